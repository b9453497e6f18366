#include "io/read_image.hpp"

#include <unistd.h>

#include <algorithm>
#include <utility>

#include "io/image_headers.hpp"
#include "io/resolution.hpp"
#include "io/tiff_checks.hpp"
#include "io/vips_images.hpp"
#include "io/vips_session.hpp"

namespace windrow {
namespace detail {
namespace {

using vips::VImage;
using vips::VSource;
using Warnings = std::vector<std::string>;

/// Reads the header. Each format has its loader named, so no other can take the file, and libvips
/// gets a descriptor, so it never sees a name to find options in.
VImage open_image(const InputFile& file, FileKind kind, std::int64_t max_pixels,
                  const TiffLayout& tiff) {
    const auto load = [&file](const char* loader, VipsFailOn fail_on, const char* flag = nullptr) {
        const VSource source = VSource::new_from_descriptor(file.descriptor());
        VImage image;
        vips::VOption* const options = VImage::option()
                                           ->set("source", source)
                                           ->set("out", &image)
                                           ->set("access", VIPS_ACCESS_SEQUENTIAL)
                                           ->set("fail_on", fail_on);
        VImage::call(loader, flag != nullptr ? options->set(flag, true) : options);
        return image;
    };
    switch (kind) {
        case FileKind::png:
            return load("pngload_source", VIPS_FAIL_ON_ERROR);
        case FileKind::jpeg:
            return load("jpegload_source", VIPS_FAIL_ON_ERROR);
        case FileKind::tiff:
            // libvips reports a bad tile only at the strictest level, at which any private tag
            // would fail a file in strips. Its memory limit would refuse one large strip.
            return load("tiffload_source", tiff.tiled ? VIPS_FAIL_ON_WARNING : VIPS_FAIL_ON_ERROR,
                        "unlimited");
        case FileKind::webp:
            // A large one would otherwise go through a temporary file.
            return load("webpload_source", VIPS_FAIL_ON_WARNING, "memory");
        case FileKind::gif:
            check_gif(file, max_pixels);
            return load("gifload_source", VIPS_FAIL_ON_WARNING);
        case FileKind::pnm:
            return load("ppmload_source", VIPS_FAIL_ON_WARNING);
        case FileKind::bmp:
            check_bmp(file, max_pixels);
            if (!load_magick_module()) {
                file.fail(ErrorCode::unsupported, "BMP needs the ImageMagick module of libvips");
            }
            return load("magickload_source", VIPS_FAIL_ON_WARNING);
        default:
            file.refuse();
    }
}

int int_or(const VImage& image, const char* name, int otherwise) {
    return image.get_typeof(name) != 0 ? image.get_int(name) : otherwise;
}

std::vector<std::byte> profile_for(const VImage& image, std::string_view space) {
    if (image.get_typeof(VIPS_META_ICC_NAME) == 0) {
        return {};
    }
    std::size_t size = 0;
    const auto* const data =
        static_cast<const std::byte*>(image.get_blob(VIPS_META_ICC_NAME, &size));
    return profile_is_for({data, size}, space) ? std::vector(data, data + size)
                                               : std::vector<std::byte>();
}

/// Without a profile, inks are taken as ideal, as web browsers take them.
VImage cmyk_to_rgb(const VImage& inks) {
    if (const std::vector<std::byte> profile = profile_for(inks, "CMYK"); !profile.empty()) {
        return to_srgb(inks, profile);
    }
    const double white = white_of(inks);
    const VImage paper = white - inks;
    const VImage rgb = (paper.extract_band(0, VImage::option()->set("n", 3)) * paper[3])
                           .linear(1 / white, inks.format() == VIPS_FORMAT_FLOAT ? 0 : 0.5)
                           .cast(inks.format());
    return inks.bands() > 4 ? rgb.bandjoin(inks[4]) : rgb;
}

/// Grey or RGB, with or without alpha, as u8, u16 or f32.
VImage plain_samples(const InputFile& file, VImage image) {
    const VipsInterpretation space = image.interpretation();
    if (space == VIPS_INTERPRETATION_LABQ || space == VIPS_INTERPRETATION_LAB ||
        space == VIPS_INTERPRETATION_LABS || space == VIPS_INTERPRETATION_XYZ) {
        const bool deep = int_or(image, VIPS_META_BITS_PER_SAMPLE, 8) > 8;
        image = image.colourspace(deep ? VIPS_INTERPRETATION_RGB16 : VIPS_INTERPRETATION_sRGB);
    }
    const bool inks = space == VIPS_INTERPRETATION_CMYK;
    if (image.bands() > (inks ? 5 : 4)) {
        file.fail(ErrorCode::unsupported, "an image may have at most 4 channels, got ",
                  image.bands());
    }
    if (vips_band_format_iscomplex(image.format()) != 0 ||
        (space == VIPS_INTERPRETATION_MULTIBAND && image.bands() > 1)) {
        file.fail(ErrorCode::unsupported, "its samples are not grey, RGB, CMYK or Lab");
    }
    if (image.format() != VIPS_FORMAT_UCHAR && image.format() != VIPS_FORMAT_USHORT) {
        image = image.cast(VIPS_FORMAT_FLOAT);
    }
    // A PNM file says which value is white, and libvips leaves the scaling to its caller.
    if (image.get_typeof("ppm-max-value") != 0) {
        const double white = image.get_double("ppm-max-value");
        if (white > 0 && white != white_of(image)) {
            image = image.linear(white_of(image) / white, 0.5).cast(image.format());
        }
    }
    return inks ? cmyk_to_rgb(image) : image;
}

/// Many profiles stand for sRGB. Converting from one would only spoil exact colours by rounding.
bool is_srgb(std::span<const std::byte> profile) {
    constexpr int steps = 16;
    constexpr int spacing = 255 / (steps - 1);
    std::vector<std::uint8_t> cube;
    for (int i = 0; i < steps * steps * steps; ++i) {
        for (const int step : {i % steps, i / steps % steps, i / steps / steps}) {
            cube.push_back(step * spacing);
        }
    }
    const int channels = profile_is_for(profile, "GRAY") ? 1 : 3;
    const Device cpu = Device::cpu({.threads = 1});
    const Image before = wrap(cpu, {cube.data(), std::ssize(cube) / channels, 1, channels});
    const Image after = materialise(cpu, to_srgb(borrow(before), profile), RowOrder::sequential);
    return std::ranges::equal(cube, after.read<std::uint8_t>(),
                              [](int a, int b) { return a - b <= 1 && b - a <= 1; });
}

bool has(const std::string& line, std::string_view words) {
    return line.find(words) != std::string::npos;
}

// The JPEG and TIFF decoders make up pixels for damaged data, and only warn. They also warn of
// harmless things in a header, which they read again for the pixels. So only what is new counts.

void check_tiff_warnings(const InputFile& file, const Warnings& of_header,
                         const Warnings& of_pixels) {
    for (const std::string& line : of_pixels) {
        if (std::ranges::count(of_header, line) == 0 && !has(line, "Old-style LZW")) {
            file.fail(ErrorCode::io, "damaged TIFF: ", line);
        }
    }
}

/// Each of the two readings ends in a line that counts its warnings, and one that quotes the first.
void check_jpeg_warnings(const Warnings& of_both) {
    const bool only_pixels_warned = of_both.size() == 2;
    const bool harmless = of_both.empty() || (of_both.size() == 4 && of_both[0] == of_both[2]) ||
                          // Many phones write this fault.
                          (only_pixels_warned && has(of_both[0], " 1 warning") &&
                           has(of_both[1], "Invalid SOS parameters"));
    if (!harmless) {
        throw vips::VError(only_pixels_warned ? of_both[1] : "");
    }
}

ImageFile decode(const Device& cpu, const InputFile& file, FileKind kind,
                 const ReadOptions& options, const SizeHook& on_size) {
    VipsTurn turn;
    VipsWarnings warnings;
    ImageFile result;
    int orientation = 1;
    Warnings header_warnings;
    {
        const TiffLayout tiff =
            kind == FileKind::tiff ? check_tiff(file, options.max_pixels) : TiffLayout{};
        const VImage stored = open_image(file, kind, options.max_pixels, tiff);
        header_warnings = warnings.take();
        file.check_pixels(stored.width(), stored.height(), options.max_pixels);
        orientation = int_or(stored, VIPS_META_ORIENTATION, 1);
        const bool on_its_side = vips_image_get_orientation_swap(stored.get_image()) != 0;
        result.resolution =
            tiff.resolution ? tiff.resolution : stated_resolution(file, kind, stored);
        if (on_its_side) {
            std::swap(result.resolution.x, result.resolution.y);
        }
        if (on_size) {
            turn.stand_aside([&] {
                on_size(on_its_side ? stored.height() : stored.width(),
                        on_its_side ? stored.width() : stored.height());
            });
        }
        result.frames =
            kind == FileKind::png ? count_png_frames(file) : int_or(stored, VIPS_META_N_PAGES, 1);
        const VImage samples = plain_samples(file, stored);
        result.profile = profile_for(stored, samples.bands() < 3 ? "GRAY" : "RGB ");
        warnings.take();
        result.image = materialise(cpu, samples, RowOrder::sequential);
    }  // The JPEG decoder gives its warnings as it closes.
    if (kind == FileKind::jpeg) {
        check_jpeg_warnings(warnings.take());
    } else if (kind == FileKind::tiff) {
        check_tiff_warnings(file, header_warnings, warnings.take());
    }

    if (options.to_srgb && !result.profile.empty() && is_srgb(result.profile)) {
        result.profile.clear();
    }
    const bool converts = options.to_srgb && !result.profile.empty();
    if (orientation != 1 || converts) {
        VImage upright = borrow(result.image);
        upright.set(VIPS_META_ORIENTATION, orientation);
        upright = upright.autorot();
        if (converts) {
            upright = to_srgb(upright, std::exchange(result.profile, {}));
        }
        turn.stand_aside([&] { result.image = materialise(cpu, upright, RowOrder::any); });
    }
    return result;
}

}  // namespace

ImageFile decode_image(const Device& cpu, const InputFile& file, const ReadOptions& options,
                       const SizeHook& on_size) {
    require(options.max_pixels >= 1, "read_image: max_pixels must be at least 1, got ",
            options.max_pixels);
    const FileType type = file.type();
    start_vips();
    try {
        return decode(cpu, file, type.kind, options, on_size);
    } catch (const vips::VError&) {
        file.fail(ErrorCode::io, "damaged or unreadable ", type.name, cause_of([&] {
                      ::lseek(file.descriptor(), 0, SEEK_SET);
                      decode(Device::cpu({.threads = 1}), file, type.kind, options, {});
                  }));
    }
}

}  // namespace detail

ImageFile read_image(const Device& device, const std::filesystem::path& path,
                     const ReadOptions& options) {
    ImageFile file = detail::decode_image(device.is_gpu() ? Device::cpu() : device,
                                          detail::InputFile(path), options);
    file.image = file.image.to(device);
    return file;
}

}  // namespace windrow
