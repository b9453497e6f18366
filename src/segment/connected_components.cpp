#include <windrow/components.hpp>

#include "core/arrays.hpp"
#include "core/fail.hpp"
#include "segment/components.hpp"

namespace windrow {

Components connected_components(const Array& values, const ComponentsOptions& options) {
    using namespace detail;
    constexpr std::string_view name = "connected_components";
    require(static_cast<bool>(values), name, ": values must be an array, got none");
    require(options.connectivity == 4 || options.connectivity == 8, name,
            ": connectivity must be 4 or 8, got ", options.connectivity);
    require(values.dtype() != DType::f16 && values.dtype() != DType::f32, name,
            ": values must be integers, got ", values.dtype());
    Shape shape = values.shape();
    require(shape.size() == 2 || (shape.size() == 3 && shape[2] == 1), name,
            ": values must have shape (height, width) or (height, width, 1), got ", shape);
    shape.resize(2);

    const Device device = values.device();
    const std::int64_t pixels = shape[0] * shape[1];
    if (pixels == 0) {
        return {Array::empty(device, DType::u32, shape), Array::zeros(device, DType::u32, {1})};
    }
    if (pixels > segment::max_pixels) {
        fail(ErrorCode::limit_exceeded, name, ": at most ", segment::max_pixels, " pixels, got ",
             pixels);
    }
    gpu::Recorder recorder(device, name);
    const segment::PixelMap map{values.reshape(shape), static_cast<std::uint32_t>(shape[1]),
                                static_cast<std::uint32_t>(shape[0])};
    const segment::Labeling labeling = label_components(recorder, map, options.connectivity == 8);
    return {labeling.labels.words.reshape(shape), labeling.count};
}

}  // namespace windrow
