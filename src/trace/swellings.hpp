#pragma once

#include "trace/calipers.hpp"
#include "trace/skeleton.hpp"

// Where a shape is wider than the pen that drew it: dots, and areas that are no lines at all.
namespace windrow::detail::tracing {

/// Half the width that most lines have, to within half a pixel. 0 if there are no lines.
double usual_radius(std::span<const Skeleton> skeletons);

struct Swellings {
    std::vector<Disc> dots;    ///< Alone or on a line, and measured exactly.
    std::vector<Disc> solids;  ///< Along the middle of the areas.
};

/// Also cuts the solid areas out of the skeleton.
Swellings take_swellings(Skeleton& skeleton, const Calipers& calipers, double pen_radius);

/// Sets the pixels of a skeleton's solid areas, up to where its lines leave them.
void mark_solids(const Skeleton& skeleton, std::span<const Disc> solids, const Labels& shapes,
                 Field<std::uint8_t>& marks);

inline constexpr std::uint8_t solid_mark = 1;

}  // namespace windrow::detail::tracing
