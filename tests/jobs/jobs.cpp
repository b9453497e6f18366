#include "jobs/jobs.hpp"

#include <cstring>
#include <random>

namespace windrow::test {
namespace {

std::string denoise_job(const Device& device, const ImageView& pixels) {
    return bytes_of(to_array(denoise(upload(device, pixels))));
}

std::string segment_job(const Device& device, const ImageView& pixels) {
    const Image photo = upload(device, pixels);
    const Regions merged =
        merge_regions(superpixels(photo, {.size = 16}).labels, photo, {.tolerance = 20});
    return bytes_of(merged.labels()) + bytes_of(to_array(mean_colors(merged, photo))) +
           bytes_of(to_array(draw_boundaries(merged.labels(), photo)));
}

std::string oversample_job(const Device& device, const ImageView& pixels) {
    return bytes_of(
        superpixels(upload(device, pixels), {.count = 3, .iterations = 1, .oversample = 2}).labels);
}

std::string slic_job(const Device& device, const ImageView& pixels) {
    return bytes_of(slic(upload(device, pixels), {.count = 6, .iterations = 3}).labels);
}

std::string hybrid_job(const Device& device, const ImageView& pixels) {
    const Image photo = wrap(Device::cpu(), pixels);
    const SlicOptions options{.count = 6, .iterations = 3};
    return bytes_of(
        (device.is_gpu() ? slic_hybrid(photo, device, options) : slic(photo, options)).labels);
}

std::string tiles_job(const Device& device, const ImageView& pixels) {
    const auto same = [](const Array& tiles) { return tiles; };
    return bytes_of(to_array(map_tiles(upload(device, pixels), same,
                                       {.grid = {.tile = 32, .overlap = 4}, .batch_size = 3})));
}

std::string trace_job(const Device& device, const ImageView& pixels) {
    return to_svg(trace(upload(device, pixels)));
}

std::string primitives_job(const Device& device, const ImageView& pixels) {
    const Array samples = to_array(upload(device, pixels));
    const Array values = cast(samples.reshape({samples.size()}), DType::u32);
    return bytes_of(exclusive_scan(sort(compact(values, greater(values, 99)))));
}

}  // namespace

std::vector<Job> jobs() {
    return {{"denoise", denoise_job},       {"segment", segment_job},      {"slic", slic_job},
            {"hybrid", hybrid_job},         {"tiles", tiles_job},          {"trace", trace_job},
            {"oversample", oversample_job}, {"primitives", primitives_job}};
}

std::string bytes_of(const Array& array) {
    std::string bytes(array.size() * size_of(array.dtype()), '\0');
    array.read_bytes(std::as_writable_bytes(std::span(bytes)));
    return bytes;
}

Scene::Scene(std::int64_t width, std::int64_t height, int channels, DType dtype,
             std::int64_t padding, unsigned seed)
    : layout_{nullptr,  width, height,
              channels, dtype, (width * channels * size_of(dtype)) + padding},
      bytes_(layout_.row_stride * height, 0xAB) {
    std::mt19937 random(seed);
    for (std::int64_t y = 0; y < height; ++y) {
        for (std::int64_t i = 0; i < width * channels; ++i) {
            const std::int64_t x = i / channels;
            const std::int64_t blob = (((x * x) + (2 * y * y)) / 700) + (i % channels) + seed;
            const bool clear = channels % 2 == 0 && i % channels == channels - 1 && blob % 4 == 0;
            const auto level =
                static_cast<std::uint8_t>(clear ? 0 : (blob * 67 % 240) + (random() % 9));
            // In 16 bits, two equal bytes are the same level.
            std::memset(&bytes_[(y * layout_.row_stride) + (i * size_of(dtype))], level,
                        size_of(dtype));
        }
    }
}

}  // namespace windrow::test
