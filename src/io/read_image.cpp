#include "io/read_image.hpp"

#include <optional>
#include <utility>

#include "io/modules.hpp"
#include "io/orientation.hpp"
#include "io/read_file.hpp"
#include "io/read_jpeg.hpp"
#include "io/read_png.hpp"
#include "io/vips/module.hpp"

namespace windrow {
namespace detail {
namespace {

/// The common formats go straight to their own libraries.
DecodedFile decode_as_stored(const Device& cpu, const InputFile& file, std::int64_t max_pixels,
                             const SizeHook& on_size, Frames frames) {
    const FileKind kind = file.type().kind;
    std::optional<DecodedFile> plain;
    if (kind == FileKind::jpeg) {
        plain = read_jpeg(cpu, file, max_pixels, on_size);
    } else if (kind == FileKind::png && (frames == Frames::first || count_png_frames(file) == 1)) {
        plain = read_png(cpu, file, max_pixels, on_size);
    } else if (!is_readable_image(kind)) {
        file.refuse();
    }
    return plain ? *std::move(plain)
                 : load_module<VipsModule>().decode(cpu, file, max_pixels, on_size, frames);
}

}  // namespace

DecodedFile decode_image(const Device& cpu, const InputFile& file, const ReadOptions& options,
                         const SizeHook& on_size, Frames frames) {
    DecodedFile result = decode_as_stored(cpu, file, options.max_pixels, on_size, frames);
    if (options.to_srgb && !result.profile.empty()) {
        load_module<VipsModule>().convert_to_srgb(file, result);
    }
    const int orientation = std::exchange(result.orientation, 1);
    result.change_pictures([=](const Image& stored) { return upright(stored, orientation); });
    if (is_on_its_side(orientation)) {
        std::swap(result.resolution.x, result.resolution.y);
    }
    return result;
}

void DecodedFile::change_pictures(const std::function<Image(const Image&)>& change) {
    for (Image& frame : animation.frames) {
        frame = change(frame);
    }
    image = animation.frames.empty() ? change(image) : animation.frames.front();
}

}  // namespace detail

ImageFile read_image(const Device& device, const std::filesystem::path& path,
                     const ReadOptions& options) {
    const detail::DecodedFile file = detail::decode_file(device.is_gpu() ? Device::cpu() : device,
                                                         detail::InputFile(path), options);
    return {file.image.to(device), file.profile, file.frames,
            file.resolution,       file.notes,   file.tags};
}

}  // namespace windrow
