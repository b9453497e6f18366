#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/images.hpp"
#include "io/file_header.hpp"
#include "io/image_headers.hpp"
#include "io/read_png.hpp"
#include "io/tiff_checks.hpp"
#include "io/vips/animated_png.hpp"
#include "io/vips/bmp.hpp"
#include "io/vips/codecs.hpp"
#include "io/vips/images.hpp"
#include "io/vips/session.hpp"

namespace windrow::detail {
namespace {

using vips::VImage;
using vips::VSource;
using Warnings = std::vector<std::string>;

void require_plugin(const InputFile& file, VipsPlugin plugin) {
    if (!load_plugin(plugin)) {
        file.fail(ErrorCode::unsupported, "this libvips has no module for ", file.type().name);
    }
}

/// Reads the header. Each format has its loader named, so no other can take the file, and libvips
/// gets a descriptor, so it never sees a name to find options in. With Frames::whole_animation, the
/// frames are one above the other.
VImage open_image(const InputFile& file, FileKind kind, std::int64_t max_pixels,
                  const TiffLayout& tiff, Frames frames = Frames::first) {
    const auto load = [&](const char* loader, VipsFailOn fail_on, const char* flag = nullptr) {
        ::lseek(file.descriptor(), 0, SEEK_SET);
        const VSource source = VSource::new_from_descriptor(file.descriptor());
        VImage image;
        vips::VOption* const options = VImage::option()
                                           ->set("source", source)
                                           ->set("out", &image)
                                           ->set("access", VIPS_ACCESS_SEQUENTIAL)
                                           ->set("fail_on", fail_on);
        if (frames == Frames::whole_animation) {
            options->set("n", -1);
        }
        VImage::call(loader, flag != nullptr ? options->set(flag, true) : options);
        return image;
    };
    // With "memory", a large picture does not go through a temporary file.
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
            return load("webpload_source", VIPS_FAIL_ON_WARNING, "memory");
        case FileKind::gif:
            check_gif(file, max_pixels);
            if (frames == Frames::whole_animation) {
                require_whole_gif(file);
            }
            return load("gifload_source", VIPS_FAIL_ON_WARNING);
        case FileKind::pnm:
            return load("ppmload_source", VIPS_FAIL_ON_WARNING);
        case FileKind::bmp:
            return open_bmp(file, max_pixels);
        case FileKind::heif:
            check_heif(file, max_pixels);
            require_plugin(file, VipsPlugin::heif);
            return load("heifload_source", VIPS_FAIL_ON_ERROR);
        case FileKind::jpeg_xl:
            require_plugin(file, VipsPlugin::jxl);
            return load("jxlload_source", VIPS_FAIL_ON_ERROR, "memory");
        case FileKind::jpeg2000:
            check_jpeg2000(file);
            return load("jp2kload_source", VIPS_FAIL_ON_ERROR);
        default:
            file.refuse();
    }
}

int int_or(const VImage& image, const char* name, int otherwise) {
    return image.get_typeof(name) != 0 ? image.get_int(name) : otherwise;
}

/// Without a profile, inks are taken as ideal, as web browsers take them.
VImage cmyk_to_rgb(const VImage& inks) {
    if (const auto profile = blob_of(inks, VIPS_META_ICC_NAME); profile_is_for(profile, "CMYK")) {
        return to_srgb(inks, profile);
    }
    const double white = white_of(inks);
    const VImage paper = white - inks;
    const VImage rgb = (paper.extract_band(0, VImage::option()->set("n", 3)) * paper[3])
                           .linear(1 / white, inks.format() == VIPS_FORMAT_FLOAT ? 0 : 0.5)
                           .cast(inks.format());
    return inks.has_alpha() ? labelled(rgb.bandjoin(inks[4]), {4, Meaning::color_and_alpha})
                            : labelled(rgb, {3, Meaning::color});
}

/// The profile of Display P3, for a file that only names it.
std::vector<std::byte> display_p3_profile() {
    const std::unique_ptr<VipsArea, decltype(&vips_area_unref)> blob(
        VIPS_AREA(VImage::profile_load("p3")), vips_area_unref);
    const auto* const data = static_cast<const std::byte*>(blob->data);
    return {data, data + blob->length};
}

/// libvips widens samples of 10 or 12 bits by a shift, which leaves white a little grey and opaque
/// a little transparent. Signed ones are measurements, and get their values back.
VImage undo_shift(const VImage& image) {
    const auto width = static_cast<int>(8 * vips_format_sizeof(image.format()));
    const int bits = int_or(image, VIPS_META_BITS_PER_SAMPLE, width);
    if (bits >= width) {
        return image;
    }
    const double step = std::ldexp(1, width - bits);
    if (image.format() != VIPS_FORMAT_UCHAR && image.format() != VIPS_FORMAT_USHORT) {
        return image / step;
    }
    return image.linear(white_of(image) / (white_of(image) + 1 - step), 0.5).cast(image.format());
}

VImage unpremultiplied(const VImage& image) {
    return image.unpremultiply(VImage::option()->set("max_alpha", white_of(image)))
        .linear(1, 0.5)
        .cast(image.format());
}

/// Grey or RGB, with or without alpha, as u8, u16 or f32.
VImage plain_samples(const InputFile& file, FileKind kind, VImage image) {
    if (kind == FileKind::heif || kind == FileKind::jpeg2000) {
        image = undo_shift(image);
    }
    if (kind == FileKind::heif && image.has_alpha() &&
        !nested_box(file, {"meta", "iref", "prem"}, 1).empty()) {
        image = unpremultiplied(image);
    }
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

std::int64_t count_frames(const InputFile& file, FileKind kind, const VImage& stored) {
    if (kind == FileKind::png) {
        return count_png_frames(file);
    }
    // The pages of a JPEG 2000 are one picture at several sizes.
    return kind == FileKind::jpeg2000 ? 1 : int_or(stored, VIPS_META_N_PAGES, 1);
}

/// `stored` has the frames one above the other.
Animation decode_animation(const Device& cpu, const VImage& stored, const VImage& samples,
                           std::int64_t count) {
    const auto all = std::make_shared<Image>(materialise(cpu, samples, RowOrder::sequential));
    Animation animation{.frames = {},
                        .milliseconds = stored.get_array_int("delay"),
                        .plays = int_or(stored, "loop", 0)};
    animation.milliseconds.resize(count);
    ImageView frame = host_view(*all);
    frame.height /= count;
    for (std::int64_t i = 0; i < count; ++i) {
        animation.frames.push_back(wrap(cpu, frame, all));
        frame.data = row<const std::byte>(frame, frame.height);
    }
    return animation;
}

/// Whether any float is outside these bounds.
bool exceeds(const Image& image, float low, float high) {
    if (image.dtype() != DType::f32) {
        return false;
    }
    const ImageView view = host_view(image);
    return std::ranges::any_of(
        std::span(row<const float>(view, 0), view.width * view.height * view.channels),
        [=](float value) { return value < low || value > high; });
}

std::string conversion_note(const VImage& stored) {
    switch (stored.interpretation()) {
        case VIPS_INTERPRETATION_CMYK:
            return "its CMYK was converted to RGB";
        case VIPS_INTERPRETATION_LAB:
        case VIPS_INTERPRETATION_LABQ:
        case VIPS_INTERPRETATION_LABS:
            return "its Lab was converted to sRGB";
        case VIPS_INTERPRETATION_XYZ:
            return "its XYZ was converted to sRGB, which clips the brightest colours";
        default:
            return {};
    }
}

FileHeader header_of(FileKind kind, const VImage& stored) {
    const std::span profile = blob_of(stored, VIPS_META_ICC_NAME);
    FileHeader header{.kind = kind,
                      .width = stored.width(),
                      .height = stored.height(),
                      .profile = {profile.begin(), profile.end()},
                      .exif = read_exif(blob_of(stored, VIPS_META_EXIF_NAME)),
                      .has_xmp = stored.get_typeof(VIPS_META_XMP_NAME) != 0,
                      .has_iptc = stored.get_typeof(VIPS_META_IPTC_NAME) != 0,
                      .conversion = conversion_note(stored)};
    // Some formats have one of their own, and some decoders have applied it.
    header.exif.orientation = vips_image_get_orientation(stored.get_image());
    return header;
}

/// All but the pixels.
DecodedFile describe(const InputFile& file, FileHeader header, const VImage& stored,
                     const VImage& samples, const TiffLayout& tiff) {
    const FileKind kind = header.kind;
    header.is_grey = channels_of(samples).is_grey();
    if (!header.is_grey && !profile_is_for(header.profile, "RGB ") &&
        colour_codes(file, kind).is_display_p3()) {
        header.profile = display_p3_profile();
    }
    DecodedFile result = describe(file, header);
    result.frames = count_frames(file, kind, stored);
    if (tiff.resolution) {
        result.resolution = tiff.resolution;
    }
    if (tiff.has_unnamed_channel) {
        result.notes.emplace_back(
            "its last channel was taken for alpha, which it is not said to be");
    }
    if (kind == FileKind::heif && !nested_box(file, {"moov"}, 1).empty()) {
        result.notes.emplace_back("only the first frame of its animation was used");
    }
    return result;
}

void convert(DecodedFile& decoded, int threads) {
    VipsTurn turn;
    const VipsWarnings quiet;
    // Converting from a profile that stands for sRGB would only spoil exact colours by rounding.
    if (is_srgb(decoded.profile)) {
        return;
    }
    decoded.notes.emplace_back("its colours were converted from its profile to sRGB");
    if (exceeds(decoded.image, -float_slack, 1 + float_slack)) {
        decoded.notes.emplace_back("samples outside 0 to 1 were clipped, to convert them to sRGB");
    }
    decoded.change_pictures([&](const Image& stored) {
        const VImage converted = to_srgb(borrow(stored), decoded.profile);
        Image result;
        turn.stand_aside([&] {
            result = materialise(Device::cpu({.threads = threads}), converted, RowOrder::any);
        });
        return result;
    });
}

DecodedFile decode(const Device& cpu, const InputFile& file, FileKind kind, std::int64_t max_pixels,
                   const SizeHook& on_size, Frames wanted) {
    VipsTurn turn;
    VipsWarnings warnings;
    DecodedFile result;
    Warnings header_warnings;
    {
        const TiffLayout tiff =
            kind == FileKind::tiff ? check_tiff(file, max_pixels) : TiffLayout{};
        const VImage stored = open_image(file, kind, max_pixels, tiff);
        header_warnings = warnings.take();
        const bool animates = wanted == Frames::whole_animation &&
                              (kind == FileKind::png || stored.get_typeof("delay") != 0);
        const std::int64_t count = animates ? count_frames(file, kind, stored) : 1;
        const FileHeader header = header_of(kind, stored);
        turn.stand_aside([&] { announce(file, header, max_pixels, on_size, count); });
        const VImage samples = plain_samples(file, kind, stored);
        result = describe(file, header, stored, samples, tiff);
        warnings.take();
        if (count > 1 && kind == FileKind::png) {
            result.animation = read_animated_png(cpu, file);
        } else if (count > 1) {
            const VImage all = open_image(file, kind, max_pixels, tiff, wanted);
            result.animation = decode_animation(cpu, all, plain_samples(file, kind, all), count);
        }
        result.image = count > 1 ? result.animation.frames.front()
                                 : materialise(cpu, samples, RowOrder::sequential);
        constexpr float last_exact = (1 << 24) - 1;
        if (vips_band_format_isint(stored.format()) != 0 &&
            vips_format_sizeof(stored.format()) == 4 &&
            exceeds(result.image, -last_exact, last_exact)) {
            result.notes.emplace_back("its integers were rounded to floats, which have 24 bits");
        }
    }  // The JPEG decoder gives its warnings as it closes.
    if (kind == FileKind::jpeg) {
        check_jpeg_warnings(warnings.take());
    } else if (kind == FileKind::tiff) {
        check_tiff_warnings(file, header_warnings, warnings.take());
    }
    return result;
}

}  // namespace

DecodedFile decode_with_vips(const Device& cpu, const InputFile& file, std::int64_t max_pixels,
                             const SizeHook& on_size, Frames frames) {
    const FileType type = file.type();
    start_vips();
    try {
        return decode(cpu, file, type.kind, max_pixels, on_size, frames);
    } catch (const vips::VError&) {
        file.fail(ErrorCode::io, "damaged or unreadable ", type.name, cause_of([&] {
                      ::lseek(file.descriptor(), 0, SEEK_SET);
                      decode(Device::cpu({.threads = 1}), file, type.kind, max_pixels, {}, frames);
                  }));
    }
}

void convert_to_srgb(const InputFile& file, DecodedFile& decoded) {
    start_vips();
    try {
        convert(decoded, decoded.image.device().info().threads);
    } catch (const vips::VError&) {
        file.fail(ErrorCode::io, "damaged or unreadable ", file.type().name,
                  cause_of([&] { convert(decoded, 1); }));
    }
    decoded.profile.clear();
}

}  // namespace windrow::detail
