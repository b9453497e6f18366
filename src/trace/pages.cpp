#include "trace/pages.hpp"

#include "trace/arcs.hpp"
#include "trace/documents.hpp"
#include "trace/geometry.hpp"
#include "trace/physical_size.hpp"

namespace windrow::detail::tracing {
namespace {

Rgba on_white(Rgba color) {
    const auto level = [&](int value) {
        return static_cast<std::uint8_t>(255 - ((((255 - value) * color.a) + 127) / 255));
    };
    return {level(color.r), level(color.g), level(color.b)};
}

}  // namespace

Page page_of(std::string_view operation, const Drawing& drawing, PageFormat format) {
    check_numbers(operation, drawing);
    const Point scale = mm_per_pixel(operation, drawing) * (1 / mm_per_point);
    Page page{{scale.x * static_cast<double>(drawing.width),
               scale.y * static_cast<double>(drawing.height)},
              scale,
              drawing.paths};
    for (Path& path : page.paths) {
        for (Contour& contour : path.contours) {
            contour = without_arcs(contour);
        }
        if (format == PageFormat::eps) {
            path.fill.color = on_white(path.fill.color);
            for (GradientStop& stop : path.fill.stops) {
                stop.color = on_white(stop.color);
            }
        }
    }
    return page;
}

}  // namespace windrow::detail::tracing
