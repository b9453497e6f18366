#include "regions/draw.hpp"

#include <bit>

#include "core/images.hpp"
#include "regions/labels.hpp"
#include "regions/stats.hpp"

namespace windrow {

using namespace detail;

namespace {

Image draw(const DrawJob& job) {
    if (job.image.device().is_gpu()) {
        gpu::Recorder recorder(job.image.device(), job.means ? "mean_colors" : "draw_boundaries");
        draw_gpu(recorder, job);
    } else {
        draw_cpu(job);
    }
    return job.output;
}

std::uint32_t sample_bits(std::uint8_t level, DType dtype) {
    return dtype == DType::f32 ? std::bit_cast<std::uint32_t>(static_cast<float>(level) / 255)
                               : level * (dtype == DType::u16 ? 257 : 1);
}

}  // namespace

Image mean_colors(const Regions& regions, const Image& image) {
    require_over_labels("mean_colors", regions.labels(), image);
    if (regions.count() == 0) {
        return image;
    }
    return draw({regions.labels(), image, empty_like(image), measure_moments(regions, image).mean});
}

Image draw_boundaries(const Array& labels, const Image& image, const BoundaryOptions& options) {
    require_over_labels("draw_boundaries", labels, image);
    DrawJob job{labels.reshape({image.height(), image.width()}), image,
                empty_image(image.device(), image.width(), image.height(),
                            image.has_alpha() ? 4 : 3, image.dtype())};
    for (std::size_t c = 0; c < job.line.size(); ++c) {
        job.line[c] = sample_bits(c < 3 ? options.color[c] : 255, image.dtype());
    }
    return draw(job);
}

}  // namespace windrow
