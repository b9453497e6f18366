#include "overlay_lines.hpp"

#include "core/fail.hpp"
#include "flag_values.hpp"
#include "io/formats.hpp"
#include "io/tiff/tags.hpp"

namespace windrow::cli {

void add_boundary_flag(Flags& flags, BoundaryOptions& lines) {
    const auto read = [&lines](const std::string& text) {
        const auto [red, green, blue, alpha] = parse_color("--boundary-color", text);
        detail::require(alpha == 255, "--boundary-color must be opaque, got '", text, "'");
        lines.color = {red, green, blue};
    };
    flags.add_custom("--boundary-color", "HEX", read, "Of the overlay's lines [ffff00]");
}

BoundaryOptions visible_lines(BoundaryOptions lines, const std::filesystem::path& path,
                              const ImageFile& source) {
    if (source.tags && source.tags->nodata &&
        detail::format_of(path).codec == detail::Codec::tiff) {
        for (std::uint8_t& level : lines.color) {
            if (level == source.tags->of_view().nodata) {
                level ^= 1;
            }
        }
    }
    return lines;
}

}  // namespace windrow::cli
