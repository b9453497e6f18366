// PDF and EPS are Cairo's. python/windrow/_cairo.py makes the same calls.

#include <cairo-pdf.h>
#include <cairo-ps.h>

#include <array>
#include <memory>
#include <windrow/trace.hpp>

#include "core/fail.hpp"
#include "io/cairo/module.hpp"
#include "trace/geometry.hpp"

namespace windrow::detail {
namespace {

using tracing::PageFormat;
using Surface = std::unique_ptr<cairo_surface_t, decltype(&cairo_surface_destroy)>;
using Context = std::unique_ptr<cairo_t, decltype(&cairo_destroy)>;
using Pattern = std::unique_ptr<cairo_pattern_t, decltype(&cairo_pattern_destroy)>;

cairo_status_t append_bytes(void* text, const unsigned char* bytes, unsigned count) noexcept {
    try {
        static_cast<std::string*>(text)->append(reinterpret_cast<const char*>(bytes), count);
        return CAIRO_STATUS_SUCCESS;
    } catch (const std::exception&) {
        return CAIRO_STATUS_NO_MEMORY;
    }
}

Surface open_page(PageFormat format, Point size, std::string& text) {
    if (format == PageFormat::pdf) {
        Surface page(cairo_pdf_surface_create_for_stream(append_bytes, &text, size.x, size.y),
                     cairo_surface_destroy);
        // Older RIPs and sign software cannot read the object streams of 1.5.
        cairo_pdf_surface_restrict_to_version(page.get(), CAIRO_PDF_VERSION_1_4);
        // No date, so that a drawing is always the same bytes.
        cairo_pdf_surface_set_metadata(page.get(), CAIRO_PDF_METADATA_CREATE_DATE, "");
        return page;
    }
    Surface page(cairo_ps_surface_create_for_stream(append_bytes, &text, size.x, size.y),
                 cairo_surface_destroy);
    cairo_ps_surface_set_eps(page.get(), 1);
    return page;
}

std::array<double, 4> channels_of(Rgba color) {
    return {color.r / 255.0, color.g / 255.0, color.b / 255.0, color.a / 255.0};
}

Pattern pattern_of(const Fill& fill) {
    if (fill.kind == FillKind::solid) {
        const auto [r, g, b, a] = channels_of(fill.color);
        return {cairo_pattern_create_rgba(r, g, b, a), cairo_pattern_destroy};
    }
    const auto [x, y] = fill.start;
    Pattern pattern(
        fill.kind == FillKind::linear
            ? cairo_pattern_create_linear(x, y, fill.end.x, fill.end.y)
            : cairo_pattern_create_radial(x, y, 0, x, y, tracing::distance(fill.start, fill.end)),
        cairo_pattern_destroy);
    for (const GradientStop& stop : fill.stops) {
        const auto [r, g, b, a] = channels_of(stop.color);
        cairo_pattern_add_color_stop_rgba(pattern.get(), stop.offset, r, g, b, a);
    }
    return pattern;
}

void draw_path(cairo_t* pen, const Path& path) {
    for (const Contour& contour : path.contours) {
        cairo_move_to(pen, contour.start.x, contour.start.y);
        for (const Curve& curve : contour.curves) {
            if (curve.kind == CurveKind::line) {
                cairo_line_to(pen, curve.end.x, curve.end.y);
            } else {
                cairo_curve_to(pen, curve.control1.x, curve.control1.y, curve.control2.x,
                               curve.control2.y, curve.end.x, curve.end.y);
            }
        }
        if (contour.curves.empty() || contour.curves.back().end == contour.start) {
            cairo_close_path(pen);
        }
    }
    cairo_set_source(pen, pattern_of(path.fill).get());
    cairo_set_line_width(pen, path.stroke_width);
    (path.stroke_width > 0 ? cairo_stroke : cairo_fill)(pen);
}

std::string to_document(const tracing::Page& content, PageFormat format) {
    const auto& [size, scale, paths] = content;
    std::string text;
    const Surface page = open_page(format, size, text);
    const Context pen(cairo_create(page.get()), cairo_destroy);
    cairo_scale(pen.get(), scale.x, scale.y);
    cairo_set_line_cap(pen.get(), CAIRO_LINE_CAP_ROUND);
    cairo_set_line_join(pen.get(), CAIRO_LINE_JOIN_ROUND);
    for (const Path& path : paths) {
        draw_path(pen.get(), path);
    }
    cairo_show_page(pen.get());
    cairo_surface_finish(page.get());
    for (const cairo_status_t status :
         {cairo_status(pen.get()), cairo_surface_status(page.get())}) {
        if (status != CAIRO_STATUS_SUCCESS) {
            fail(ErrorCode::io, "write_drawing: Cairo failed: ", cairo_status_to_string(status));
        }
    }
    // Cairo has no way to leave the date out of PostScript.
    if (const auto date = text.find("%%CreationDate:");
        format == PageFormat::eps && date != std::string::npos) {
        text.erase(date, text.find('\n', date) + 1 - date);
    }
    return text;
}

}  // namespace

extern "C" const CairoModule windrow_cairo{to_document};

}  // namespace windrow::detail
