#include "io/write_image.hpp"

#include <algorithm>
#include <array>
#include <memory>
#include <utility>
#include <windrow/io.hpp>
#include <windrow/staging.hpp>

#include "core/arrays.hpp"
#include "core/extents.hpp"
#include "core/fail.hpp"
#include "core/images.hpp"
#include "cpu/parallel.hpp"
#include "io/extensions.hpp"
#include "io/formats.hpp"
#include "io/modules.hpp"
#include "io/resolution.hpp"
#include "io/tiff/tags.hpp"
#include "io/vips/module.hpp"
#include "io/write_data.hpp"
#include "io/write_jpeg.hpp"
#include "io/write_png.hpp"

namespace windrow {
namespace detail {
namespace {

namespace fs = std::filesystem;

void check_float_range(const fs::path& path, std::span<const float> samples) {
    const auto outside = std::ranges::find_if_not(
        samples, [](float value) { return value >= -float_slack && value <= 1 + float_slack; });
    if (outside != samples.end()) {
        fail(ErrorCode::unsupported, path.string(), ": ", extension_of(path),
             " holds only samples from 0 to 1, got ", *outside, ": write .tif or .npy");
    }
}

void check_resolution(const char* operation, Resolution resolution) {
    require(resolution == Resolution{} || resolution_of(resolution.x, resolution.y), operation,
            ": a resolution must be finite and above 0, or 0 both ways, got ", resolution.x, "x",
            resolution.y);
}

/// The array on the CPU device that does its host work. It is read where it arrives.
Array on_host(const Array& array) {
    if (!array.device().is_gpu()) {
        return array;
    }
    const auto arrived = std::make_shared<Readback>(array);
    return wrap(cpu::host_of(array.device()), arrived->bytes(), array.dtype(), array.shape(),
                arrived);
}

Raster on_host(Raster raster) {
    if (raster.device().is_gpu()) {
        raster.samples = on_host(raster.samples);
        raster.mask = raster.mask ? on_host(raster.mask) : Array();
    }
    return raster;
}

/// Without its mask.
Image as_picture(const Raster& raster) { return to_image(dense_samples(raster)); }

void check_picture(const fs::path& path, const Image& image, std::span<const std::byte> profile) {
    check_image_size(path, image.width(), image.height());
    if (image.dtype() == DType::f32 && !holds_floats(path)) {
        const Array samples = to_array(image);
        check_float_range(path,
                          {host_data<float>(samples), static_cast<std::size_t>(samples.size())});
    }
    require(profile.empty() || profile_is_for(profile, "GRAY") ||
                (!channels_of(image).is_grey() && profile_is_for(profile, "RGB ")),
            "write_image: the profile must be a whole ICC profile for the image's colour space");
}

/// Whether the format holds the samples and their profile as they are.
bool fits(const Format& format, const Pictures& pictures) {
    const Image& image = pictures.frames.front();
    return !format.rounds(image.dtype()) && !(format.flattens() && image.has_alpha()) &&
           (channels_of(image).is_grey() || !profile_is_for(pictures.options.profile, "GRAY"));
}

/// The common formats go straight to their own libraries.
void write_pictures(const fs::path& path, Pictures pictures) {
    for (const Image& frame : pictures.frames) {
        check_picture(path, frame, pictures.options.profile);
    }
    const Format& format = format_of(path);
    const bool is_jfif = format.codec == Codec::jpeg && fits_jfif(pictures.options.resolution);
    if (format.codec != Codec::png && !is_jfif) {
        load_module<VipsModule>().write(path, pictures);
        return;
    }
    if (!fits(format, pictures)) {
        pictures = load_module<VipsModule>().fit_format(path, pictures);
    }
    if (is_jfif) {
        write_jpeg(path, pictures.frames.front(), pictures.options);
    } else {
        write_png(path, pictures);
    }
}

void write_any_tiff(const fs::path& path, Raster raster, WriteOptions options) {
    if (raster.channels.meaning == Meaning::bands) {
        const bool is_rgb = options.tags && options.tags->starts_with_rgb;
        if (!is_rgb || !profile_is_for(options.profile, "RGB ")) {
            options.profile.clear();
        }
    } else if (!options.profile.empty()) {
        Pictures pictures{{.frames = {as_picture(raster)}}, options};
        check_picture(path, pictures.frames.front(), options.profile);
        if (!fits(format_of(path), pictures)) {
            pictures = load_module<VipsModule>().fit_format(path, pictures);
            const Array mask = raster.mask;
            raster = raster_of(pictures.frames.front());
            raster.mask = mask;
            options = pictures.options;
        }
    }
    write_tiff(path, raster, options);
}

void write_any_labels(const fs::path& path, const Array& labels, const ImageFile& source) {
    check_resolution("write_labels", source.resolution);
    const Shape shape = labels.shape();
    require(
        labels.dtype() == DType::u32 && (shape.size() == 2 || shape.size() == 3) &&
            labels.size() > 0,
        "write_labels: labels must be u32 of shape (height, width), or that after a depth, got ",
        labels.dtype(), " of shape ", shape);
    if (std::ranges::count(label_extensions(), extension_of(path)) == 0) {
        fail(ErrorCode::unsupported, path.string(), ": labels must end in .npy, .png or .tif");
    }
    const bool is_volume = shape.size() == 3;
    RasterFormat format{
        {shape.back(), shape[shape.size() - 2], is_volume ? shape[0] : 1, is_volume ? 3 : 2},
        {1, Meaning::bands},
        DType::u32};
    check_image_size(path, format.extent.width, format.extent.height);
    const Codec codec = format_of(path).codec;
    if (codec == Codec::npy) {
        write_npy(path, labels);
        return;
    }
    const Array host = on_host(labels);
    if (codec == Codec::tiff) {
        format.spacing = source.image ? source.image.spacing() : format.spacing;
        write_tiff_labels(path, raster_over("write_labels", host, format), source.resolution,
                          source.tags);
    } else if (is_volume) {
        check_samples_fit(path, format);
    } else if (!write_png_labels(path, host, source.resolution)) {
        check_largest_label(path, std::ranges::max(host.read<std::uint32_t>()));
    }
}

bool is_opaque(const Image& image) {
    const ImageView view = host_view(any_raster_of(image));
    return with_sample_type(view.dtype, [&view](auto sample) {
        for (std::int64_t y = 0; y < view.height; ++y) {
            const auto* const alphas = row<const decltype(sample)>(view, y) + view.channels - 1;
            for (std::int64_t x = 0; x < view.width; ++x) {
                if (alphas[x * view.channels] < white_of(view.dtype)) {
                    return false;
                }
            }
        }
        return true;
    });
}

/// What the format does to the pixels.
void add_sample_losses(const Format& format, const Image& image, std::vector<std::string>& losses) {
    if (format.rounds(image.dtype())) {
        losses.push_back(concat("holds ", 8 * size_of(format.deepest),
                                " bits a sample, so the samples were rounded"));
    }
    if (format.codec == Codec::gif) {
        losses.emplace_back(concat("holds 256 colours a frame",
                                   image.has_alpha() ? " and no partial transparency" : "",
                                   ", so any others were replaced"));
    }
    if (format.flattens() && image.has_alpha() && !is_opaque(image)) {
        losses.emplace_back("holds no alpha, so the picture was flattened on white");
    }
}

}  // namespace

bool holds_animation(const fs::path& path) {
    return std::ranges::count(std::array{".gif", ".webp", ".png"}, extension_of(path)) > 0;
}

void write_animation(const fs::path& path, const Animation& animation,
                     const WriteOptions& options) {
    write_pictures(path, {animation, options});
}

std::vector<std::string> losses_in(const fs::path& path, const Image& image,
                                   const WriteOptions& options, std::span<const int> milliseconds) {
    const Format& format = format_of(path);
    check_samples_fit(path, any_raster_of(image));
    std::vector<std::string> losses = data_losses(path, any_raster_of(image), options.tags);
    add_sample_losses(format, image, losses);
    if (!options.profile.empty() && (format.needs_srgb() || format.codec == Codec::npy) &&
        !load_module<VipsModule>().is_srgb(options.profile)) {
        losses.emplace_back(format.needs_srgb()
                                ? "holds no colour profile, so the colours were converted to sRGB"
                                : "holds no colour profile, so that was left out");
    }
    if (options.resolution && (format.codec == Codec::gif || format.codec == Codec::npy)) {
        losses.emplace_back("holds no resolution, so that was left out");
    }
    if (format.codec == Codec::gif &&
        !std::ranges::equal(milliseconds, milliseconds, {}, {}, gif_milliseconds)) {
        losses.emplace_back("counts hundredths of a second, so the frames' times were rounded");
    }
    // libvips does this, as players would.
    if (format.codec == Codec::webp &&
        std::ranges::any_of(milliseconds, [](int time) { return time <= 10; })) {
        losses.emplace_back("shows frames of 10 ms or less for 100 ms");
    }
    if (format.codec == Codec::png && !milliseconds.empty()) {
        losses.emplace_back("is an animated PNG, of which some programs show only the first frame");
    }
    for (std::string& loss : losses) {
        loss = concat(path.string(), " ", loss);
    }
    return losses;
}

std::vector<std::string> image_extensions() {
    std::vector<std::string> extensions;
    for (const Format& format : image_formats()) {
        extensions.emplace_back(format.extension);
    }
    return extensions;
}

std::vector<std::string> label_extensions() { return {".npy", ".png", ".tif", ".tiff"}; }

bool holds_floats(const fs::path& path) { return format_of(path).deepest == DType::f32; }

bool has_quality(const fs::path& path) {
    return std::ranges::any_of(
        image_formats(), [extension = extension_of(path)](const Format& format) {
            return format.extension == extension &&
                   (format.codec == Codec::jpeg || format.codec == Codec::webp);
        });
}

void check_image_size(const fs::path& path, std::int64_t width, std::int64_t height) {
    const Format& format = format_of(path);
    if (std::max(width, height) > format.max_side) {
        fail(ErrorCode::unsupported, path.string(), ": ", format.extension, " holds at most ",
             format.max_side, " pixels a side, got ", width, "x", height);
    }
}

void check_largest_label(const fs::path& path, std::int64_t label) {
    if (extension_of(path) == ".png" && label > max_png_label) {
        fail(ErrorCode::unsupported, path.string(), ": .png holds at most ", max_png_label,
             " labels, got ", label, ": write .npy or .tif");
    }
}

}  // namespace detail

void write_image(const std::filesystem::path& path, const Image& image,
                 const WriteOptions& options) {
    using namespace detail;
    require(options.quality >= 1 && options.quality <= 100,
            "write_image: quality must be from 1 to 100, got ", options.quality);
    check_resolution("write_image", options.resolution);
    check_image_size(path, image.width(), image.height());
    check_samples_fit(path, any_raster_of(image));
    const Raster raster = on_host(any_raster_of(image));
    const Codec codec = format_of(path).codec;
    if (codec == Codec::npy) {
        write_npy_samples(path, raster, options.tags);
    } else if (codec == Codec::tiff) {
        write_any_tiff(path, raster, options);
    } else {
        write_pictures(path, {{.frames = {as_picture(raster)}}, options});
    }
}

void write_labels(const std::filesystem::path& path, const Array& labels) {
    detail::write_any_labels(path, labels, {});
}

void write_labels_of(const ImageFile& source, const std::filesystem::path& path,
                     const Array& labels) {
    detail::write_any_labels(path, labels, source);
}

}  // namespace windrow
