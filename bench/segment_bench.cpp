#include <random>
#include <vector>
#include <windrow/windrow.hpp>

#include "support.hpp"

namespace windrow::bench {
namespace {

constexpr double cell_size = 32;
constexpr double voxel_cell_size = 16;
constexpr std::int64_t scene_bands = 8;
/// Three bytes in and four out.
constexpr std::int64_t frame_bytes = std::int64_t{3840} * 2160 * 7;

constexpr std::int64_t photos = 64;
constexpr std::int64_t photo_width = 481;
constexpr std::int64_t photo_height = 321;

using Method = Superpixels (*)(const Image&);

Superpixels adaptive(const Image& image) { return superpixels(image, {.size = cell_size}); }
Superpixels oversampled(const Image& image) {
    return superpixels(image, {.count = 8100, .oversample = 6});
}
Superpixels classic(const Image& image) { return slic(image, {.size = cell_size}); }
Superpixels every_row(const Image& image) {
    return slic(image, {.size = cell_size, .row_step = 1});
}

Setup from_host(Method method) {
    return [method](const Device& device) {
        return
            [=, labels = std::vector<std::uint32_t>(picture().width * picture().height)]() mutable {
                method(upload(device, picture())).labels.read_into(labels);
                return wrap(Device::cpu(), labels);
            };
    };
}

void add_method(const std::string& name, Method method) {
    const Setup on_device = [method](const Device& device) {
        return [method, image = upload(device, picture())] { return method(image).labels; };
    };
    add_gpu(name, on_device, frame_bytes);
    add_host_to_host(name, from_host(method));
    add_cpu(name, on_device);
}

/// Each result starts with the values that went in.
void add_components(const std::string& name, Array (*make)(const Device&), std::int64_t bytes) {
    const Setup setup = [make](const Device& device) {
        return [values = make(device)] {
            return std::vector{values, connected_components(values).labels};
        };
    };
    add_gpu(name, setup, bytes);
    add_cpu(name, setup);
}

Array superpixel_labels(const Device& device) { return adaptive(upload(device, picture())).labels; }

/// 1 where the picture's green is bright.
Array bright_mask(const Device& device) {
    const ImageView photo = picture();
    std::vector<std::uint8_t> mask(photo.width * photo.height);
    for (std::size_t i = 0; i < mask.size(); ++i) {
        mask[i] = static_cast<const std::uint8_t*>(photo.data)[(3 * i) + 1] / 128;
    }
    return upload(device, mask, {photo.height, photo.width});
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

int sample_at(const ImageView& photo, std::int64_t x, std::int64_t y, std::int64_t channel) {
    return static_cast<const std::uint8_t*>(photo.data)[(((y * photo.width) + x) * 3) + channel];
}

/// Each voxel is the sum of three pixels, one for each plane that it lies in, so that there are
/// edges and texture along every axis. It has noise too.
Array scan(const Device& device, std::int64_t depth) {
    const ImageView photo = picture();
    const std::int64_t side = 2 * depth;
    std::mt19937 random(1);
    std::vector<std::int16_t> samples(depth * side * side);
    for (std::int64_t i = 0; i < std::ssize(samples); ++i) {
        const std::int64_t x = i % side;
        const std::int64_t y = i / side % side;
        const std::int64_t z = i / side / side;
        const int sum = sample_at(photo, 1000 + x, 800 + y, 0) +
                        sample_at(photo, 1600 + y, 800 + z, 1) +
                        sample_at(photo, 2200 + x, 1200 + z, 2);
        samples[i] = static_cast<std::int16_t>((4 * sum) - 1000 + static_cast<int>(random() % 64));
    }
    return upload(device, samples, {depth, side, side});
}

/// Each band is a mix of two of the picture's channels, with noise.
Array scene(const Device& device) {
    const ImageView photo = picture();
    std::mt19937 random(1);
    std::vector<std::uint16_t> samples(photo.width * photo.height * scene_bands);
    for (std::int64_t i = 0; i < std::ssize(samples); ++i) {
        const std::int64_t band = i % scene_bands;
        const auto channel = [&](std::int64_t index) {
            return sample_at(photo, i / scene_bands, 0, index % 3);
        };
        samples[i] =
            ((40 - (4 * band)) * channel(band)) + (4 * band * channel(band + 1)) + (random() % 200);
    }
    return upload(device, samples, {photo.height, photo.width, scene_bands});
}

/// Of both methods. A result is the samples, and then the labels.
void add_band_methods(const std::string& name, const std::function<Image(const Device&)>& make,
                      double size) {
    for (const bool is_slic : {false, true}) {
        const Setup setup = [=](const Device& device) {
            return [=, image = make(device)] {
                const Superpixels found =
                    is_slic ? slic(image, {.size = size}) : superpixels(image, {.size = size});
                return std::vector{to_array(image), found.labels};
            };
        };
        add_gpu(name + (is_slic ? ", slic" : ""), setup);
        add_cpu(name + (is_slic ? ", slic" : ""), setup, 3);
    }
}

void add_cases() {
    add_method("superpixels", adaptive);
    add_first_call("superpixels", from_host(adaptive));
    add_method("superpixels, oversampled", oversampled);
    add_method("slic", classic);
    add_first_call("slic", from_host(classic));
    add_method("slic, every row", every_row);

    const Setup batch = [](const Device& device) {
        return [device, samples = small_photos(),
                labels =
                    std::vector<std::uint32_t>(photos * photo_height * photo_width)]() mutable {
            const Array images = upload(device, samples, {photos, photo_height, photo_width, 3});
            superpixels_batch(images).labels.read_into(labels);
            return wrap(Device::cpu(), labels);
        };
    };
    add_host_to_host("superpixels, 64 photos", batch);
    add_cpu("superpixels, 64 photos", batch);

    add_band_methods(
        "supervoxels", [](const Device& device) { return volume(scan(device, 256)); },
        voxel_cell_size);
    add_band_methods(
        "supervoxels, an eighth", [](const Device& device) { return volume(scan(device, 128)); },
        voxel_cell_size);
    add_band_methods(
        "superpixels of bands", [](const Device& device) { return bands(scene(device)); },
        cell_size);

    add_components("connected_components, superpixels", superpixel_labels, frame_bytes / 7 * 8);
    add_components("connected_components, mask", bright_mask, frame_bytes / 7 * 5);
}

const Cases cases(add_cases);

}  // namespace
}  // namespace windrow::bench
