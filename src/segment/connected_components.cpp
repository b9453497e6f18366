#include <windrow/components.hpp>

#include "core/arrays.hpp"
#include "core/extents.hpp"
#include "core/fail.hpp"
#include "segment/components.hpp"
#include "segment/connectivity.hpp"
#include "segment/volume_components.hpp"

namespace windrow {

Components connected_components(const Array& values, const ComponentsOptions& options) {
    using namespace detail;
    constexpr std::string_view name = "connected_components";
    Extent extent = extent_of(name, "values", values);
    if (segment::is_connectivity_of_volumes(options.connectivity) && values.rank() == 3 &&
        extent.axes == 2) {
        extent = {.width = 1, .height = extent.width, .depth = extent.height, .axes = 3};
    }
    const int steps = segment::steps_of_connectivity(name, options.connectivity, extent);
    require(values.dtype() != DType::f16 && values.dtype() != DType::f32, name,
            ": values must be integers, got ", values.dtype());
    const Shape shape = pixel_shape(extent);

    const Device device = values.device();
    const std::int64_t pixels = extent.pixels();
    if (pixels == 0) {
        return {Array::empty(device, DType::u32, shape), Array::zeros(device, DType::u32, {1})};
    }
    if (pixels > segment::max_pixels) {
        fail(ErrorCode::limit_exceeded, name, ": at most ", segment::max_pixels, " pixels, got ",
             pixels);
    }
    gpu::Recorder recorder(device, name);
    if (extent.axes == 3) {
        return device.is_gpu() ? segment::volume_components_gpu(recorder, values, extent, steps)
                               : segment::volume_components_cpu(values, extent, steps);
    }
    const segment::PixelMap map{values.reshape(shape), static_cast<std::uint32_t>(shape[1]),
                                static_cast<std::uint32_t>(shape[0])};
    const segment::Labeling labeling = label_components(recorder, map, options.connectivity == 8);
    return {labeling.labels.words.reshape(shape), labeling.count};
}

}  // namespace windrow
