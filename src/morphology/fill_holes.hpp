#pragma once

#include <optional>
#include <windrow/array.hpp>

namespace windrow::detail {

/// fill_holes(), for only those of at most so many pixels, if that is given.
Array fill_holes_up_to(const Array& flags, std::optional<std::uint32_t> max_area);

}  // namespace windrow::detail
