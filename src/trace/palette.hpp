#pragma once

#include <span>

#include "trace/scene.hpp"

namespace windrow::detail::tracing {

struct Swatch {
    Color color;
    double weight = 0;
};

/// At most `count` colours by Lloyd's k-means, started from the swatches that lower the error most.
std::vector<Color> cluster(std::span<const Swatch> swatches, std::size_t count);

/// What is drawn for a painting. Paints that end up alike share a fill, and their borders vanish.
struct Coloring {
    std::vector<Fill> fills;
    std::vector<std::uint32_t> fill_of_paint;
};

/// Applies TraceOptions::colors or ::palette, if either is set.
Coloring choose_fills(const Painting& painting, const TraceOptions& options);

/// A paint for each distinct pixel value.
Painting paint_exactly(const Pixels& pixels);

}  // namespace windrow::detail::tracing
