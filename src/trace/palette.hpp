#pragma once

#include "trace/scene.hpp"

namespace windrow::detail::tracing {

/// What is drawn for a painting. Paints that end up alike share a fill, and their borders vanish.
struct Coloring {
    std::vector<Fill> fills;
    std::vector<std::uint32_t> fill_of_paint;
};

/// Applies TraceOptions::colors or ::palette, if either is set.
Coloring choose_fills(const Painting& painting, const TraceOptions& options);

/// A paint for each distinct pixel value.
Painting paint_exactly(const Pixels& pixels);

/// Two paints, the paper and the ink, with the pixels that are plainly one of them labelled.
Painting paint_two_tones(const Scene& scene);

}  // namespace windrow::detail::tracing
