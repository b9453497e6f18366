#pragma once

#include <optional>
#include <span>

#include "trace/borders.hpp"
#include "trace/geometry.hpp"

namespace windrow::detail::tracing {

/// Measures one face from within, against the curves that were fitted to its borders.
class Calipers {
public:
    /// `curves` are those of all chains, and `sides` are the face's.
    Calipers(std::span<const Contour> curves, std::span<const Side> sides);

    struct Exit {
        double distance = 0;
        Point tangent;  ///< Of the outline, which has the face on its right.
    };

    /// Where a ray of unit direction leaves the face, if it does within `reach`. A pixel's centre
    /// may lie just off a hairline, so the distance can be a little below 0.
    [[nodiscard]] std::optional<Exit> exit(Point from, Point way, double reach) const;

private:
    struct Segment {
        std::uint64_t square;  ///< Of a grid. A segment is listed in each that it comes near.
        Point from;
        Point to;
    };

    void add(Point from, Point to);

    std::vector<Segment> segments_;
};

}  // namespace windrow::detail::tracing
