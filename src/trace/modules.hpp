#pragma once

#include <optional>

#include "trace/legs.hpp"

namespace windrow::detail::tracing {

/// For each ring that runs along the square modules of a code, such as a QR code at any angle, its
/// exact outline. A few pixels cannot tell one module from a dot, but the lattice of them all can.
/// `rounding` is how far blur may have cut a corner back. Empty rings are passed over.
std::vector<std::optional<Contour>> fit_modules(std::span<const std::span<const Sample>> rings,
                                                double rounding);

}  // namespace windrow::detail::tracing
