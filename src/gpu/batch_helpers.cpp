#include "gpu/access.hpp"
#include "gpu/queue.hpp"
#include "gpu/shaders.hpp"

namespace windrow::detail::gpu {

void clear(Batch& batch, const Array& array) {
    CommandList{GpuAccess::device(batch), {}, GpuAccess::commands(batch)}.clear(array);
}

void copy(Batch& batch, const Array& source, const Array& destination) {
    CommandList{GpuAccess::device(batch), {}, GpuAccess::commands(batch)}.copy(source, destination);
}

void submit_soon(Batch& batch) { batch.submit(); }

}  // namespace windrow::detail::gpu
