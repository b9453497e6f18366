#include "primitives/reduce.hpp"

#include "core/arrays.hpp"
#include "core/fail.hpp"
#include "primitives/inputs.hpp"

namespace windrow {
namespace {

template <class T>
Array upload_identity(const Device& device, Reduction reduction) {
    return upload(device, std::array{detail::identity_of<T>(reduction)});
}

}  // namespace

Array reduce(const Array& values, Reduction reduction) {
    detail::require(
        reduction == Reduction::sum || reduction == Reduction::min || reduction == Reduction::max,
        "reduce: the reduction must be sum, min or max, got ", static_cast<int>(reduction));
    const Array input = detail::summands("reduce", values);
    const Device device = input.device();
    if (detail::capacity_elements(input) > 0) {
        detail::gpu::Recorder recorder(device, "reduce");
        return device.is_gpu() ? detail::reduce_gpu(recorder, input, reduction)
                               : detail::reduce_cpu(input, reduction);
    }
    switch (input.dtype()) {
        case DType::f32:
            return upload_identity<float>(device, reduction);
        case DType::i32:
            return upload_identity<std::int32_t>(device, reduction);
        default:
            return upload_identity<std::uint32_t>(device, reduction);
    }
}

}  // namespace windrow
