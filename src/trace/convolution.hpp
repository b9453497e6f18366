#pragma once

#include <span>

#include "trace/color.hpp"
#include "trace/field.hpp"

namespace windrow::detail::tracing {

/// Filters the pixels from `first` to before x = `end`, across or down, into another field. `taps`
/// is half of a symmetric filter, from its middle outwards. The border's pixels are repeated
/// outwards. Every instruction set gives the same bits.
void convolve(const Field<Color>& source, std::span<const Color> taps, Cell way, Cell first,
              int end, Field<Color>& result);

}  // namespace windrow::detail::tracing
