#include "morphology/watershed.hpp"

#include <windrow/morphology.hpp>

#include "core/extents.hpp"
#include "core/fail.hpp"
#include "core/rasters.hpp"
#include "cpu/parallel.hpp"
#include "primitives/flags.hpp"

namespace windrow {

Array watershed(const Array& heights, const Array& seeds, const WatershedOptions& options) {
    using namespace detail;
    constexpr std::string_view name = "watershed";
    constexpr std::int64_t max_pixels = std::int64_t{1} << 30;
    Raster source = raster_of_values(name, "heights", heights);
    source.mask = checked_mask(name, options.mask, source);
    const Device device = source.device();
    const Array labels = fitted(name, "seeds", seeds, source.extent, device);
    require(labels.dtype() == DType::u32, name, ": seeds must be u32, got ", labels.dtype());
    if (source.extent.pixels() > max_pixels) {
        fail(ErrorCode::limit_exceeded, name, ": at most ", max_pixels, " pixels, got ",
             source.extent.pixels());
    }
    if (device.is_gpu()) {
        gpu::Recorder recorder(device, name);
        if (Array flooded = watershed_gpu(recorder, source, labels)) {
            return flooded;
        }
    }
    const Device host = cpu::host_of(device);
    return watershed_cpu(moved_to(host, source), labels.to(host)).to(device);
}

}  // namespace windrow
