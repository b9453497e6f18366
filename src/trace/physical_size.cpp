#include "trace/physical_size.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <sstream>

#include "core/fail.hpp"

namespace windrow::detail::tracing {
namespace {

/// Cairo's fixed-point coordinates end at about three times this.
constexpr double longest_mm = 1e6;
constexpr double shortest_mm = 1e-4;

struct Unit {
    std::string_view name;
    double mm;
};

constexpr std::array<Unit, 6> units{{{"mm", 1},
                                     {"cm", 10},
                                     {"m", 1000},
                                     {"in", mm_per_inch},
                                     {"pt", mm_per_point},
                                     {"px", mm_per_plain_pixel}}};

double parse_width(const std::string& text) {
    // Emscripten's libc++ has no from_chars for doubles.
    const std::size_t length = std::min(text.find_first_not_of("0123456789.eE+-"), text.size());
    std::istringstream digits(text.substr(0, length));
    digits.imbue(std::locale::classic());
    double number = 0;
    const bool is_number = digits >> number && digits.eof();
    std::string_view name = std::string_view(text).substr(length);
    name.remove_prefix(name.starts_with(' ') ? 1 : 0);
    const auto unit = std::ranges::find(units, name, &Unit::name);
    require(
        is_number && unit != units.end() && number > 0,
        "trace: width must be a positive number with mm, cm, m, in, pt or px, as in 100mm, got '",
        text, "'");
    return number * unit->mm;
}

void check_size(std::string_view operation, std::string_view cause, const Drawing& drawing) {
    const auto fits = [](double mm) { return mm >= shortest_mm && mm <= longest_mm; };
    require(fits(drawing.width_mm) && fits(drawing.height_mm), operation, ": ", cause,
            " must give sides from 0.0001 mm to 1 km, got ", drawing.width_mm, " by ",
            drawing.height_mm, " mm");
}

}  // namespace

void set_physical_size(Drawing& drawing, const TraceOptions& options) {
    require(options.dpi >= 0 && std::isfinite(options.dpi),
            "trace: dpi must be positive, or 0 for none, got ", options.dpi);
    require(options.dpi == 0 || options.width.empty(), "trace: give width or dpi, not both");
    if (options.dpi == 0 && options.width.empty()) {
        return;
    }
    drawing.width_mm =
        options.dpi > 0 ? drawing.width * mm_per_inch / options.dpi : parse_width(options.width);
    drawing.height_mm = drawing.width_mm * drawing.height / drawing.width;
    check_size("trace", options.dpi > 0 ? "dpi" : "width", drawing);
}

Point mm_per_pixel(std::string_view operation, const Drawing& drawing) {
    require(drawing.width >= 1 && drawing.height >= 1, operation,
            ": the drawing must be at least 1x1, got ", drawing.width, "x", drawing.height);
    if (!has_physical_size(drawing)) {
        return {mm_per_plain_pixel, mm_per_plain_pixel};
    }
    check_size(operation, "width_mm and height_mm", drawing);
    return {drawing.width_mm / drawing.width, drawing.height_mm / drawing.height};
}

}  // namespace windrow::detail::tracing
