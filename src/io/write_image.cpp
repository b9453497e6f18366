#include "io/write_image.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <memory>
#include <utility>
#include <windrow/io.hpp>
#include <windrow/staging.hpp>

#include "core/fail.hpp"
#include "io/animated_png.hpp"
#include "io/extensions.hpp"
#include "io/pending_file.hpp"
#include "io/resolution.hpp"
#include "io/vips_images.hpp"
#include "io/vips_session.hpp"
#include "io/write_png.hpp"

namespace windrow {
namespace detail {
namespace {

namespace fs = std::filesystem;
using vips::VImage;

enum class Codec { png, jpeg, tiff, webp, bmp, npy, gif };

struct Format {
    std::string_view extension;
    Codec codec;
    std::int64_t max_side;
    VipsBandFormat deepest;

    [[nodiscard]] bool flattens() const { return codec == Codec::jpeg || codec == Codec::bmp; }
    [[nodiscard]] bool needs_srgb() const { return codec == Codec::bmp || codec == Codec::gif; }
};

/// What libvips allows by default.
constexpr std::int64_t vips_max_side = 10'000'000;

constexpr Format formats[] = {
    {".png", Codec::png, vips_max_side, VIPS_FORMAT_USHORT},
    {".jpg", Codec::jpeg, 65'500, VIPS_FORMAT_UCHAR},
    {".jpeg", Codec::jpeg, 65'500, VIPS_FORMAT_UCHAR},
    {".tif", Codec::tiff, vips_max_side, VIPS_FORMAT_FLOAT},
    {".tiff", Codec::tiff, vips_max_side, VIPS_FORMAT_FLOAT},
    {".webp", Codec::webp, 16'383, VIPS_FORMAT_UCHAR},
    {".bmp", Codec::bmp, vips_max_side, VIPS_FORMAT_UCHAR},
    {".npy", Codec::npy, INT64_MAX, VIPS_FORMAT_FLOAT},
    {".gif", Codec::gif, 65'535, VIPS_FORMAT_UCHAR},
};

/// Encoding takes longer than any operation, so zlib runs at its fastest.
constexpr int deflate_level = 1;

/// Offsets in a classic TIFF have 32 bits. This leaves room for its tables and profile.
constexpr std::uint64_t classic_tiff_bytes = 4'000'000'000;

const Format& format_of(const fs::path& path) {
    const auto* const found = std::ranges::find(formats, extension_of(path), &Format::extension);
    if (found == std::end(formats)) {
        fail(ErrorCode::unsupported, path.string(),
             ": an image must end in .png, .jpg, .tif, .webp, .bmp, .gif or .npy");
    }
    return *found;
}

void check_float_range(const fs::path& path, std::span<const float> samples) {
    const auto outside = std::ranges::find_if_not(
        samples, [](float value) { return value >= -float_slack && value <= 1 + float_slack; });
    if (outside != samples.end()) {
        fail(ErrorCode::unsupported, path.string(), ": ", extension_of(path),
             " holds only samples from 0 to 1, got ", *outside, ": write .tif or .npy");
    }
}

VImage flatten_on_white(const VImage& image) {
    const int colours = channels_of(image).colors();
    const double white = white_of(image);
    const VImage colour = image.extract_band(0, VImage::option()->set("n", colours));
    return ((colour - white) * image[colours]).linear(1 / white, white + 0.5).cast(image.format());
}

/// For colour that was drawn on a grey picture, or a format that has no grey.
VImage grey_tones_to_srgb(const VImage& image, std::span<const std::byte> profile) {
    const int colours = channels_of(image).colors();
    std::vector<VImage> bands = image.bandsplit();
    for (int i = 0; i < colours; ++i) {
        bands[i] = to_srgb(bands[i], profile);
    }
    return VImage::bandjoin(bands).copy(
        VImage::option()->set("interpretation", image.interpretation()));
}

/// Converts whatever the format cannot hold.
VImage fit_format(VImage image, const Format& format, std::span<const std::byte> profile) {
    const bool grey = channels_of(image).is_grey();
    const bool grey_profile = profile_is_for(profile, "GRAY");
    require(profile.empty() || grey_profile || (!grey && profile_is_for(profile, "RGB ")),
            "write_image: the profile must be a whole ICC profile for the image's colour space");
    if (grey_profile && (!grey || format.codec == Codec::webp)) {
        image = grey_tones_to_srgb(image, std::exchange(profile, {}));
    } else if (!profile.empty() && format.needs_srgb()) {
        image = to_srgb(image, std::exchange(profile, {}));
    }
    if (vips_format_sizeof(image.format()) > vips_format_sizeof(format.deepest)) {
        image = with_depth(image, format.deepest);
    }
    if (image.has_alpha() && format.flattens()) {
        image = flatten_on_white(image);
    }
    return profile.empty() ? image : with_profile(image, profile);
}

struct Encoding {
    Codec codec;
    int quality = 0;
    Resolution resolution;
    const Animation* animation = nullptr;  ///< If the samples are its frames, one above the other.
    bool labels = false;  ///< Rows repeat, so even the fastest compression shrinks them a lot.
};

/// JFIF has 16 bits for it, and no fractions.
bool fits_jfif(Resolution resolution) {
    const auto fits = [](double value) { return value == std::round(value) && value <= 65'535; };
    return fits(resolution.x) && fits(resolution.y);
}

using Blob = std::unique_ptr<VipsArea, decltype(&vips_area_unref)>;

std::span<char> bytes_of(const Blob& blob) {
    return {static_cast<char*>(blob->data), blob->length};
}

/// libvips writes no JFIF segment, which is where most programs look for a resolution.
void write_with_jfif(VipsBlob* jpeg, Resolution resolution, PendingFile& file) {
    using namespace std::string_literals;
    const Blob owner(VIPS_AREA(jpeg), vips_area_unref);
    // The start of the file, and the segment's marker, length, name, version and unit.
    std::string start = "\xff\xd8\xff\xe0\0\x10JFIF\0\1\1\1"s;
    for (const double per_inch : {resolution.x, resolution.y}) {
        start += static_cast<char>(std::lround(per_inch) >> 8);
        start += static_cast<char>(std::lround(per_inch));
    }
    file.write(start + "\0\0"s);  // No thumbnail.
    file.write(std::as_bytes(bytes_of(owner).subspan(2)));
}

/// libvips does not pass a resolution on to ImageMagick.
void write_bmp(VipsBlob* bmp, Resolution resolution, PendingFile& file) {
    const Blob owner(VIPS_AREA(bmp), vips_area_unref);
    std::size_t offset = 38;
    for (const double per_inch : {resolution.x, resolution.y}) {
        for (int shift = 0; shift < 32; shift += 8) {
            bytes_of(owner)[offset++] = static_cast<char>(pixels_per_metre(per_inch) >> shift);
        }
    }
    file.write(std::as_bytes(bytes_of(owner)));
}

/// GIF counts hundredths of a second, and players slow a frame of only one to a tenth.
int gif_milliseconds(int milliseconds) {
    return milliseconds <= 10 ? milliseconds / 10 * 10 : std::max(20, (milliseconds + 5) / 10 * 10);
}

void set_timing(VImage& frames, const Animation& animation, Codec codec) {
    std::vector<int> delays = animation.milliseconds;
    if (codec == Codec::gif) {
        std::ranges::transform(delays, delays.begin(), gif_milliseconds);
    }
    frames.set(VIPS_META_PAGE_HEIGHT, static_cast<int>(animation.frames.front().height()));
    frames.set("delay", delays);
    frames.set("loop", std::min(animation.plays, int{UINT16_MAX}));
}

void encode(const VImage& samples, const Encoding& encoding, PendingFile& file) {
    // libvips always writes one to TIFF.
    const Resolution resolution = encoding.resolution ? encoding.resolution : Resolution{72, 72};
    VImage image = samples.copy();
    // Directly, since the options of copy() stop short of what a microscope states.
    image.get_image()->Xres = resolution.x / millimetres_per_inch;
    image.get_image()->Yres = resolution.y / millimetres_per_inch;
    if (encoding.resolution) {
        image.set(VIPS_META_RESOLUTION_UNIT, "in");
    }
    if (encoding.animation != nullptr) {
        set_timing(image, *encoding.animation, encoding.codec);
    }
    image.set(VIPS_META_CONCURRENCY, 1);  // Every encoder is sequential.
    const bool needs_exif = (encoding.codec == Codec::webp && encoding.resolution) ||
                            (encoding.codec == Codec::jpeg && !fits_jfif(resolution));
    const auto options = [needs_exif] {
        return VImage::option()->set(
            "keep", VIPS_FOREIGN_KEEP_ICC | (needs_exif ? VIPS_FOREIGN_KEEP_EXIF : 0));
    };
    const vips::VTarget target = vips::VTarget::new_to_descriptor(file.descriptor());
    switch (encoding.codec) {
        case Codec::png:
            if (encoding.animation != nullptr) {
                write_animated_png(image, *encoding.animation, encoding.resolution, file);
            } else {
                write_png(image, encoding.resolution,
                          [&file](std::string_view bytes) { file.write(bytes); });
            }
            break;
        case Codec::gif: {
            const Blob gif(VIPS_AREA(image.magicksave_buffer(options()->set("format", "gif"))),
                           vips_area_unref);
            file.write(std::as_bytes(bytes_of(gif)));
            break;
        }
        case Codec::jpeg:
            if (encoding.resolution && !needs_exif) {
                write_with_jfif(image.jpegsave_buffer(options()->set("Q", encoding.quality)),
                                resolution, file);
            } else {
                image.jpegsave_target(target, options()->set("Q", encoding.quality));
            }
            break;
        case Codec::webp:
            image.webpsave_target(target, encoding.quality == 100
                                              ? options()->set("lossless", true)->set("exact", true)
                                              : options()->set("Q", encoding.quality));
            break;
        case Codec::tiff: {
            const bool big = VIPS_IMAGE_SIZEOF_IMAGE(image.get_image()) > classic_tiff_bytes;
            vips::VOption* const tiff = options()->set("bigtiff", big);
            if (encoding.labels) {
                tiff->set("compression", VIPS_FOREIGN_TIFF_COMPRESSION_DEFLATE)
                    ->set("level", deflate_level);
            }
            image.tiffsave_target(target, tiff);
            break;
        }
        default:
            write_bmp(image.magicksave_buffer(options()->set("format", "bmp3")),
                      encoding.resolution, file);
    }
}

void check_resolution(const char* operation, Resolution resolution) {
    require(resolution == Resolution{} || resolution_of(resolution.x, resolution.y), operation,
            ": a resolution must be finite and above 0, or 0 both ways, got ", resolution.x, "x",
            resolution.y);
}

/// `samples` builds what to encode, once libvips has started.
template <class Samples>
void write_file(const fs::path& path, const Encoding& encoding, const Samples& samples) {
    start_vips();
    if ((encoding.codec == Codec::bmp || encoding.codec == Codec::gif) &&
        !load_module(VipsModule::magick)) {
        fail(ErrorCode::unsupported, path.string(), ": ", extension_of(path),
             " needs the ImageMagick module of libvips");
    }
    const VipsWarnings quiet;
    PendingFile file(path);
    try {
        const VipsTurn turn;
        encode(samples(), encoding, file);
    } catch (const vips::VError&) {
        // libvips does not say why a write failed. If the disk is full, another write will.
        constexpr std::size_t more_than_a_block = 1 << 16;
        file.write(std::string(more_than_a_block, '\0'));
        fail(ErrorCode::io, path.string(), ": cannot write", cause_of([&] {
                 PendingFile again(path);
                 encode(samples(), encoding, again);
             }));
    }
    file.commit();
}

/// What the format does to the pixels.
void add_sample_losses(const Format& format, const Image& image, std::vector<std::string>& losses) {
    const VImage samples = borrow(image);
    if (vips_format_sizeof(samples.format()) > vips_format_sizeof(format.deepest)) {
        const auto bits = 8 * vips_format_sizeof(format.deepest);
        losses.push_back(concat("holds ", bits, " bits a sample, so the samples were rounded"));
    }
    if (format.codec == Codec::gif) {
        losses.emplace_back(concat("holds 256 colours a frame",
                                   image.has_alpha() ? " and no partial transparency" : "",
                                   ", so any others were replaced"));
    }
    if (format.flattens() && image.has_alpha() &&
        samples[channels_of(samples).colors()].min() < white_of(samples)) {
        losses.emplace_back("holds no alpha, so the picture was flattened on white");
    }
}

}  // namespace

bool holds_animation(const fs::path& path) {
    return std::ranges::count(std::array{".gif", ".webp", ".png"}, extension_of(path)) > 0;
}

void write_animation(const fs::path& path, const Animation& animation,
                     const WriteOptions& options) {
    const Format& format = format_of(path);
    std::vector<VImage> frames;
    start_vips();
    for (const Image& frame : animation.frames) {
        check_image_size(path, frame.width(), frame.height());
        if (frame.dtype() == DType::f32) {
            check_float_range(path, frame.read<float>());
        }
        frames.push_back(borrow(frame));
    }
    write_file(path, {format.codec, options.quality, options.resolution, &animation}, [&] {
        return fit_format(VImage::arrayjoin(frames, VImage::option()->set("across", 1)), format,
                          options.profile);
    });
}

std::vector<std::string> losses_in(const fs::path& path, const Image& image,
                                   const WriteOptions& options, std::span<const int> milliseconds) {
    const Format& format = format_of(path);
    start_vips();
    const VipsTurn turn;
    std::vector<std::string> losses;
    add_sample_losses(format, image, losses);
    if (!options.profile.empty() && (format.needs_srgb() || format.codec == Codec::npy) &&
        !is_srgb(options.profile)) {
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
    for (const Format& format : formats) {
        extensions.emplace_back(format.extension);
    }
    return extensions;
}

std::vector<std::string> label_extensions() { return {".npy", ".png", ".tif", ".tiff"}; }

bool holds_floats(const fs::path& path) { return format_of(path).deepest == VIPS_FORMAT_FLOAT; }

bool has_quality(const fs::path& path) {
    return std::ranges::any_of(formats, [extension = extension_of(path)](const Format& format) {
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
    const Array samples = to_array(image);
    check_image_size(path, image.width(), image.height());
    const Format& format = format_of(path);
    if (format.codec == Codec::npy) {
        write_npy(path, image.channels() == 1 ? samples.reshape({image.height(), image.width()})
                                              : samples);
        return;
    }
    const Readback host(samples);
    if (image.dtype() == DType::f32 && !holds_floats(path)) {
        check_float_range(path, host.data<float>());
    }
    const Image pixels = wrap(Device::cpu(), {host.bytes().data(), image.width(), image.height(),
                                              image.channels(), image.dtype()});
    write_file(path, {format.codec, options.quality, options.resolution},
               [&] { return fit_format(borrow(pixels), format, options.profile); });
}

void write_labels(const std::filesystem::path& path, const Array& labels, Resolution resolution) {
    using namespace detail;
    check_resolution("write_labels", resolution);
    const Shape shape = labels.shape();
    require(labels.dtype() == DType::u32 && shape.size() == 2 && labels.size() > 0,
            "write_labels: labels must be u32 of shape (height, width), got ", labels.dtype(),
            " of shape ", shape);
    if (std::ranges::count(label_extensions(), extension_of(path)) == 0) {
        fail(ErrorCode::unsupported, path.string(), ": labels must end in .npy, .png or .tif");
    }
    check_image_size(path, shape[1], shape[0]);
    const Codec codec = format_of(path).codec;
    if (codec == Codec::npy) {
        write_npy(path, labels);
        return;
    }
    const Readback host(labels);
    if (codec == Codec::png) {
        check_largest_label(path, std::ranges::max(host.data<std::uint32_t>()));
    }
    write_file(path, {.codec = codec, .resolution = resolution, .labels = true}, [&] {
        const VImage wide = VImage::new_from_memory(
            const_cast<std::byte*>(host.bytes().data()), host.bytes().size(),
            static_cast<int>(shape[1]), static_cast<int>(shape[0]), 1, VIPS_FORMAT_UINT);
        return codec == Codec::png
                   ? wide.cast(VIPS_FORMAT_USHORT)
                         .copy(VImage::option()->set("interpretation", VIPS_INTERPRETATION_GREY16))
                   : wide.copy(VImage::option()->set("interpretation", VIPS_INTERPRETATION_B_W));
    });
}

}  // namespace windrow
