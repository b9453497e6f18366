#pragma once

#include <string_view>
#include <vector>
#include <windrow/trace.hpp>

// PDF and EPS are written by Cairo, which the core library does not link: src/io and Python each
// hand it a Page.
namespace windrow::detail::tracing {

enum class PageFormat { pdf, eps };

/// A drawing in Cairo's terms.
struct Page {
    Point size;   ///< In points.
    Point scale;  ///< Points to a pixel.
    /// Only lines and cubics. A contour that ends at its start is closed.
    std::vector<Path> paths;
};

/// Refuses what no page can hold, in the operation's name. EPS has no transparency, and Cairo would
/// draw pixels for it, so there colours are mixed with white paper.
Page page_of(std::string_view operation, const Drawing& drawing, PageFormat format);

}  // namespace windrow::detail::tracing
