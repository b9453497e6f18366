#include "primitives/clear.hpp"

#include "core/arithmetic.hpp"
#include "core/arrays.hpp"
#include "primitives/elements.hpp"

namespace windrow::detail {

void clear_words_gpu(gpu::Recorder& recorder, const Array& words) {
    if (const std::int64_t count = capacity_elements(words); count > 0) {
        recorder.dispatch(
            element_kernel(recorder.device(), "primitives/clear.wgsl", "clear_words", {}), {words},
            ceil_div(count, primitive_threads));
    }
}

}  // namespace windrow::detail
