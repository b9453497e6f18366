#include "io/formats.hpp"

#include <algorithm>

#include "core/fail.hpp"
#include "io/extensions.hpp"

namespace windrow::detail {
namespace {

constexpr Format formats[] = {
    {".png", Codec::png, max_file_side, DType::u16},
    {".jpg", Codec::jpeg, 65'500, DType::u8},
    {".jpeg", Codec::jpeg, 65'500, DType::u8},
    {".tif", Codec::tiff, max_file_side, DType::f32},
    {".tiff", Codec::tiff, max_file_side, DType::f32},
    {".webp", Codec::webp, 16'383, DType::u8},
    {".bmp", Codec::bmp, max_file_side, DType::u8},
    {".npy", Codec::npy, INT64_MAX, DType::f32},
    {".gif", Codec::gif, 65'535, DType::u8},
};

}  // namespace

std::span<const Format> image_formats() { return formats; }

const Format& format_of(const std::filesystem::path& path) {
    const auto* const found = std::ranges::find(formats, extension_of(path), &Format::extension);
    if (found == std::end(formats)) {
        fail(ErrorCode::unsupported, path.string(),
             ": an image must end in .png, .jpg, .tif, .webp, .bmp, .gif or .npy");
    }
    return *found;
}

int gif_milliseconds(int milliseconds) {
    return milliseconds <= 10 ? milliseconds / 10 * 10 : std::max(20, (milliseconds + 5) / 10 * 10);
}

bool profile_is_for(std::span<const std::byte> profile, std::string_view space) {
    constexpr std::size_t space_offset = 16;
    constexpr std::size_t least_bytes = 132;  // The header, and the number of tags.
    if (profile.size() < least_bytes) {
        return false;
    }
    std::size_t stated_size = 0;
    for (const std::byte digit : profile.first(4)) {
        stated_size = (stated_size << 8) | std::to_integer<std::size_t>(digit);
    }
    return stated_size <= profile.size() &&
           std::ranges::equal(profile.subspan(space_offset, 4), std::as_bytes(std::span(space)));
}

}  // namespace windrow::detail
