#include "regions/draw.hpp"

#include <bit>
#include <windrow/levels.hpp>

#include "core/images.hpp"
#include "regions/batch_labels.hpp"
#include "regions/labels.hpp"
#include "regions/stats.hpp"

namespace windrow {

using namespace detail;

namespace {

Image draw(std::string_view operation, const DrawJob& job) {
    if (job.image.device().is_gpu()) {
        gpu::Recorder recorder(job.image.device(), operation);
        draw_gpu(recorder, job);
    } else {
        draw_cpu(job);
    }
    return image_of(job.output);
}

std::uint32_t sample_bits(std::uint8_t level, DType dtype) {
    return dtype == DType::f32 ? std::bit_cast<std::uint32_t>(static_cast<float>(level) / 255)
                               : level * (dtype == DType::u16 ? 257 : 1);
}

}  // namespace

Image mean_colors(const Regions& regions, const Image& image) {
    constexpr std::string_view name = "mean_colors";
    require_no_batch(name, regions);
    const Array labels = labels_in_mask(name, regions.labels(), image);
    if (regions.count() == 0) {
        return image;
    }
    const Raster& raster = any_raster_of(image);
    return draw(name, {labels, raster, empty_like(raster), measure_moments(regions, image).mean});
}

Image draw_boundaries(const Array& labels, const Image& image, const BoundaryOptions& options) {
    constexpr std::string_view name = "draw_boundaries";
    DrawJob job{labels_in_mask(name, labels, image), any_raster_of(image)};
    if (!image.is_picture() || !job.image.origins.empty()) {
        job.image = any_raster_of(to_rgb(image));
    }
    RasterFormat format = job.image;
    format.channels.count = image.has_alpha() ? 4 : 3;
    job.output = empty_raster(image.device(), format);
    job.output.mask = job.image.mask;
    for (std::size_t c = 0; c < job.line.size(); ++c) {
        job.line[c] = sample_bits(c < 3 ? options.color[c] : 255, format.dtype);
    }
    return draw(name, job);
}

}  // namespace windrow
