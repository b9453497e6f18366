#include <algorithm>
#include <memory>
#include <utility>

#include "core/fail.hpp"
#include "io/extensions.hpp"
#include "io/pending_file.hpp"
#include "io/resolution.hpp"
#include "io/vips/codecs.hpp"
#include "io/vips/images.hpp"
#include "io/vips/session.hpp"

namespace windrow::detail {
namespace {

namespace fs = std::filesystem;
using vips::VImage;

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
VImage fitted(VImage image, const Format& format, std::span<const std::byte> profile) {
    const bool grey = channels_of(image).is_grey();
    const bool grey_profile = profile_is_for(profile, "GRAY");
    if (grey_profile && (!grey || format.codec == Codec::webp)) {
        image = grey_tones_to_srgb(image, std::exchange(profile, {}));
    } else if (!profile.empty() && format.needs_srgb()) {
        image = to_srgb(image, std::exchange(profile, {}));
    }
    if (vips_format_sizeof(image.format()) > vips_format_sizeof(band_format(format.deepest))) {
        image = with_depth(image, band_format(format.deepest));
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
};

using Blob = std::unique_ptr<VipsArea, decltype(&vips_area_unref)>;

std::span<char> bytes_of(const Blob& blob) {
    return {static_cast<char*>(blob->data), blob->length};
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
    // A JPEG comes here only for a resolution that JFIF cannot hold.
    const bool needs_exif =
        (encoding.codec == Codec::webp && encoding.resolution) || encoding.codec == Codec::jpeg;
    const auto options = [needs_exif] {
        return VImage::option()->set(
            "keep", VIPS_FOREIGN_KEEP_ICC | (needs_exif ? VIPS_FOREIGN_KEEP_EXIF : 0));
    };
    const vips::VTarget target = vips::VTarget::new_to_descriptor(file.descriptor());
    switch (encoding.codec) {
        case Codec::gif: {
            const Blob gif(VIPS_AREA(image.magicksave_buffer(options()->set("format", "gif"))),
                           vips_area_unref);
            file.write(std::as_bytes(bytes_of(gif)));
            break;
        }
        case Codec::jpeg:
            image.jpegsave_target(target, options()->set("Q", encoding.quality));
            break;
        case Codec::webp:
            image.webpsave_target(target, encoding.quality == 100
                                              ? options()->set("lossless", true)->set("exact", true)
                                              : options()->set("Q", encoding.quality));
            break;
        default:
            write_bmp(image.magicksave_buffer(options()->set("format", "bmp3")),
                      encoding.resolution, file);
    }
}

/// `samples` builds what to encode, once libvips has started.
template <class Samples>
void write_file(const fs::path& path, const Encoding& encoding, const Samples& samples) {
    start_vips();
    if ((encoding.codec == Codec::bmp || encoding.codec == Codec::gif) &&
        !load_plugin(VipsPlugin::magick)) {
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

}  // namespace

Pictures fit_format(const fs::path& path, const Pictures& pictures) {
    const auto fit = [&] {
        const VipsWarnings quiet;
        const VipsTurn turn;
        Pictures result = pictures;
        for (Image& frame : result.frames) {
            const VImage samples = fitted(borrow(frame), format_of(path), pictures.options.profile);
            if (blob_of(samples, VIPS_META_ICC_NAME).empty()) {
                result.options.profile.clear();
            }
            frame = materialise(frame.device(), samples, RowOrder::sequential);
        }
        return result;
    };
    start_vips();
    try {
        return fit();
    } catch (const vips::VError&) {
        fail(ErrorCode::io, path.string(), ": cannot write", cause_of(fit));
    }
}

void write_with_vips(const fs::path& path, const Pictures& pictures) {
    const Format& format = format_of(path);
    const WriteOptions& options = pictures.options;
    write_file(path,
               {format.codec, options.quality, options.resolution,
                pictures.animates() ? &pictures : nullptr},
               [&] {
                   std::vector<VImage> frames(pictures.frames.size());
                   std::ranges::transform(pictures.frames, frames.begin(), borrow);
                   return fitted(pictures.animates()
                                     ? VImage::arrayjoin(frames, VImage::option()->set("across", 1))
                                     : frames.front(),
                                 format, options.profile);
               });
}

}  // namespace windrow::detail
