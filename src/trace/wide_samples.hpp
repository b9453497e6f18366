#pragma once

#include <windrow/trace.hpp>

namespace windrow::detail::tracing {

/// The image, or a copy in which `range` is black to white. With no range, floats that lie well
/// outside 0 to 1 are stretched. A note tells of that, and of what to_rgba8() will clip. It waits
/// for floats.
Image with_samples_in_range(const Image& image, const std::optional<ValueRange>& range,
                            std::vector<std::string>& notes);

}  // namespace windrow::detail::tracing
