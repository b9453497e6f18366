#include <memory>
#include <vector>
#include <windrow/windrow.hpp>

#include "support.hpp"

namespace windrow::bench {
namespace {

constexpr double cell_size = 32;
/// Three bytes in and four out.
constexpr std::int64_t frame_bytes = std::int64_t{3840} * 2160 * 7;

constexpr std::int64_t photos = 64;
constexpr std::int64_t photo_width = 481;
constexpr std::int64_t photo_height = 321;

using Method = Superpixels (*)(const Image&);

void add_method(const std::string& name, Method method) {
    const Setup on_device = [method](const Device& device) {
        return [method, image = upload(device, picture())] { method(image); };
    };
    add_gpu(name, on_device, frame_bytes);
    add_cpu(name, on_device);
    add_host_to_host(name, [method](const Device& device) {
        const auto labels =
            std::make_shared<std::vector<std::uint32_t>>(picture().width * picture().height);
        return [=] { method(upload(device, picture())).labels.read_into(*labels); };
    });
}

/// An 8x8 patchwork of crops from the picture.
std::vector<std::uint8_t> small_photos() {
    const ImageView whole = picture();
    std::vector<std::uint8_t> samples;
    for (std::int64_t photo = 0; photo < photos; ++photo) {
        const std::int64_t left = photo % 8 * (whole.width - photo_width) / 7;
        const std::int64_t top = photo / 8 * (whole.height - photo_height) / 7;
        for (std::int64_t y = top; y < top + photo_height; ++y) {
            const auto* const row =
                static_cast<const std::uint8_t*>(whole.data) + (((y * whole.width) + left) * 3);
            samples.insert(samples.end(), row, row + (photo_width * 3));
        }
    }
    return samples;
}

void add_cases() {
    add_method("slic", [](const Image& image) { return slic(image, {.size = cell_size}); });
    add_method("slic_every_row",
               [](const Image& image) { return slic(image, {.size = cell_size, .row_step = 1}); });
    add_method("superpixels",
               [](const Image& image) { return superpixels(image, {.size = cell_size}); });

    const Setup components = [](const Device& device) {
        return [labels = superpixels(upload(device, picture()), {.size = cell_size}).labels] {
            connected_components(labels);
        };
    };
    add_gpu("connected_components", components, frame_bytes / 7 * 8);
    add_cpu("connected_components", components);

    const Setup batch = [](const Device& device) {
        const auto labels =
            std::make_shared<std::vector<std::uint32_t>>(photos * photo_height * photo_width);
        return [device, labels, samples = small_photos()] {
            superpixels_batch(upload(device, samples, {photos, photo_height, photo_width, 3}))
                .labels.read_into(*labels);
        };
    };
    add_host_to_host("superpixels_64_photos", batch);
    add_cpu("superpixels_64_photos", batch);
}

const Cases cases(add_cases);

}  // namespace
}  // namespace windrow::bench
