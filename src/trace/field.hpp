#pragma once

#include "regions/field.hpp"

namespace windrow::detail::tracing {

using planar::Cell, planar::Diagonal, planar::Field;
using planar::eight_ways, planar::four_ways, planar::none, planar::skip_equal;

using Labels = Field<std::uint32_t>;

}  // namespace windrow::detail::tracing
