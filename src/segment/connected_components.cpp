#include <windrow/components.hpp>

#include "core/arrays.hpp"
#include "core/extents.hpp"
#include "core/fail.hpp"
#include "segment/components.hpp"
#include "segment/volume_components.hpp"

namespace windrow {
namespace {

/// The most axes along which neighbours differ, or 0 if this is not a volume's connectivity.
int steps_in_volume(int connectivity) {
    switch (connectivity) {
        case 6:
            return 1;
        case 18:
            return 2;
        case 26:
            return 3;
        default:
            return 0;
    }
}

}  // namespace

Components connected_components(const Array& values, const ComponentsOptions& options) {
    using namespace detail;
    constexpr std::string_view name = "connected_components";
    const int connectivity = options.connectivity;
    const int volume_steps = steps_in_volume(connectivity);
    require(connectivity == 4 || connectivity == 8 || volume_steps != 0, name,
            ": connectivity must be 4 or 8, or in a volume 6, 18 or 26, got ", connectivity);
    Extent extent = extent_of(name, "values", values);
    if (volume_steps != 0 && values.rank() == 3 && extent.axes == 2) {
        extent = {.width = 1, .height = extent.width, .depth = extent.height, .axes = 3};
    }
    require(connectivity == 4 || (extent.axes == 3) == (volume_steps != 0), name,
            ": connectivity must be ", extent.axes == 3 ? "6, 18 or 26" : "4 or 8", " for shape ",
            values.shape(), ", got ", connectivity);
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
        const int steps = std::max(volume_steps, 1);
        return device.is_gpu() ? segment::volume_components_gpu(recorder, values, extent, steps)
                               : segment::volume_components_cpu(values, extent, steps);
    }
    const segment::PixelMap map{values.reshape(shape), static_cast<std::uint32_t>(shape[1]),
                                static_cast<std::uint32_t>(shape[0])};
    const segment::Labeling labeling = label_components(recorder, map, options.connectivity == 8);
    return {labeling.labels.words.reshape(shape), labeling.count};
}

}  // namespace windrow
