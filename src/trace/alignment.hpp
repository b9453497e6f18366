#pragma once

#include "trace/curves.hpp"

namespace windrow::detail::tracing {

/// Makes lines that are all but parallel exactly so, and puts short level ones that are all but in
/// a row, such as the feet of letters, on one line. None moves by much more than its tolerance.
void align_legs(std::span<Sketch> sketches);

}  // namespace windrow::detail::tracing
