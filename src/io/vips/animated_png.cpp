#include "io/vips/animated_png.hpp"

#include <algorithm>

#include "io/image_headers.hpp"
#include "io/png_chunks.hpp"
#include "io/vips/images.hpp"

namespace windrow::detail {
namespace {

using vips::VImage;

struct Chunk {
    std::string_view type;
    std::string_view data;
};

std::string bytes_of(const Chunk& chunk) {
    std::string bytes;
    append_chunk(bytes, chunk.type, chunk.data);
    return bytes;
}

/// Those before IEND.
std::vector<Chunk> chunks_of(std::string_view png) {
    constexpr std::size_t overhead = 12;
    std::vector<Chunk> chunks;
    for (png.remove_prefix(png_signature.size());;) {
        const std::size_t length = big_endian(png, 0, 4);
        if (png.size() < length + overhead) {
            throw vips::VError("the file is cut short");
        }
        const std::string_view checked = png.substr(4, length + 4);
        if (checked == "IEND") {
            return chunks;
        }
        if (chunk_checksum(checked.substr(0, 4), checked.substr(4)) !=
            big_endian(png, length + 8, 4)) {
            throw vips::VError("a chunk fails its checksum");
        }
        chunks.push_back({checked.substr(0, 4), checked.substr(4)});
        png.remove_prefix(length + overhead);
    }
}

/// A rectangle that is drawn on what the frames before it left.
struct StoredFrame {
    std::string_view control;  ///< The fcTL chunk.
    std::string pixel_chunks;

    enum Afterwards : std::uint32_t { stays, is_cleared, is_undone };
    [[nodiscard]] std::int64_t width() const { return big_endian(control, 4, 4); }
    [[nodiscard]] std::int64_t height() const { return big_endian(control, 8, 4); }
    [[nodiscard]] std::int64_t left() const { return big_endian(control, 12, 4); }
    [[nodiscard]] std::int64_t top() const { return big_endian(control, 16, 4); }
    [[nodiscard]] std::uint32_t afterwards() const { return big_endian(control, 24, 1); }
    [[nodiscard]] bool blends() const { return big_endian(control, 25, 1) != 0; }
    [[nodiscard]] int milliseconds() const {
        const std::uint32_t per_second = big_endian(control, 22, 2);
        return static_cast<int>(
            std::lround(1000.0 * big_endian(control, 20, 2) / (per_second > 0 ? per_second : 100)));
    }
};

struct StoredAnimation {
    std::string_view header;
    std::string colour_chunks;  ///< The palette and transparency, which all frames share.
    std::vector<StoredFrame> frames;
    std::size_t stated_frames = 0;
    int plays = 0;
};

StoredAnimation parse_animation(std::string_view png) {
    StoredAnimation stored;
    for (const auto& [type, data] : chunks_of(png)) {
        if (type == "IHDR") {
            stored.header = data;
        } else if (type == "PLTE" || type == "tRNS") {
            stored.colour_chunks += bytes_of({type, data});
        } else if (type == "acTL") {
            stored.stated_frames = big_endian(data, 0, 4);
            stored.plays = static_cast<int>(big_endian(data, 4, 4) & INT32_MAX);
        } else if (type == "fcTL") {
            stored.frames.push_back({.control = data, .pixel_chunks = {}});
        } else if ((type == "IDAT" || (type == "fdAT" && data.size() >= 4)) &&
                   !stored.frames.empty()) {
            // Pixels before the first fcTL are for programs that know no animation.
            stored.frames.back().pixel_chunks +=
                bytes_of({"IDAT", data.substr(type == "fdAT" ? 4 : 0)});
        }
    }
    if (stored.header.size() != 13 || stored.frames.size() != stored.stated_frames) {
        throw vips::VError("it does not have the frames that it states");
    }
    return stored;
}

Image decode_frame(const Device& cpu, const StoredAnimation& stored, const StoredFrame& frame) {
    const std::string header = big_endian_bytes(frame.width()) + big_endian_bytes(frame.height()) +
                               std::string(stored.header.substr(8));
    const std::string png = std::string(png_signature) + bytes_of({"IHDR", header}) +
                            stored.colour_chunks + frame.pixel_chunks + bytes_of({"IEND", ""});
    const VImage samples =
        VImage::pngload_source(vips::VSource::new_from_memory(png.data(), png.size()),
                               VImage::option()
                                   ->set("access", VIPS_ACCESS_SEQUENTIAL)
                                   ->set("fail_on", VIPS_FAIL_ON_ERROR));
    return materialise(cpu, samples.has_alpha() ? samples : samples.bandjoin(white_of(samples)),
                       RowOrder::sequential);
}

}  // namespace

Animation read_animated_png(const Device& cpu, const InputFile& file) {
    const std::string png = file.read(0, file.size());
    const StoredAnimation stored = parse_animation(png);
    const auto width = static_cast<int>(big_endian(stored.header, 0, 4));
    const auto height = static_cast<int>(big_endian(stored.header, 4, 4));
    Animation animation{.frames = {}, .milliseconds = {}, .plays = stored.plays};
    Image canvas;
    for (const StoredFrame& frame : stored.frames) {
        if (frame.left() + frame.width() > width || frame.top() + frame.height() > height) {
            throw vips::VError("a frame lies outside the picture");
        }
        const auto left = static_cast<int>(frame.left());
        const auto top = static_cast<int>(frame.top());
        const Image pixels = decode_frame(cpu, stored, frame);
        const VImage patch = borrow(pixels);
        const VImage clear = patch.new_from_image(std::vector<double>(patch.bands(), 0));
        if (!canvas) {
            canvas = materialise(cpu, clear.embed(0, 0, width, height), RowOrder::any);
        }
        const VImage before = borrow(canvas);
        const VImage drawn = frame.blends() ? before.crop(left, top, patch.width(), patch.height())
                                                  .composite2(patch, VIPS_BLEND_MODE_OVER)
                                                  .cast(patch.format())
                                            : patch;
        const Image seen = materialise(cpu, before.insert(drawn, left, top), RowOrder::sequential);
        animation.frames.push_back(seen);
        animation.milliseconds.push_back(frame.milliseconds());
        if (frame.afterwards() == StoredFrame::is_cleared) {
            canvas = materialise(cpu, borrow(seen).insert(clear, left, top), RowOrder::sequential);
        } else if (frame.afterwards() == StoredFrame::stays) {
            canvas = seen;
        }
    }
    return animation;
}

}  // namespace windrow::detail
