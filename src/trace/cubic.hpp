#pragma once

#include "trace/legs.hpp"

namespace windrow::detail::tracing {

/// Where two curves meet.
struct Knot {
    Point at;
    Point arriving;  ///< The unit tangent of the curve that ends here.
    Point leaving;
    bool smooth =
        false;  ///< Whether both curves must keep to these tangents, which are then equal.
};

struct CubicFit {
    Point control1;
    Point control2;
    double misfit = 0;
    bool within_reach = true;  ///< Of every sample.
};

/// The cubic from one knot to another that best fits the samples between them.
CubicFit fit_cubic(const Knot& from, const Knot& to, std::span<const Sample> between);

}  // namespace windrow::detail::tracing
