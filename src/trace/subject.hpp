#pragma once

#include <functional>

#include "trace/palette.hpp"

// The fills of a picture whose background is left out.
namespace windrow::detail::tracing {

/// Whether only one colour may show, which is then the ink's: all in one colour would show nothing.
bool has_one_ink(const TraceOptions& options);

using ChooseFills = std::function<Coloring(const Painting&, const TraceOptions&)>;

/// What `choose` gives, but with the background transparent if the options ask for that or imply
/// it.
Coloring color_subject(const Scene& scene, const Painting& painting, const TraceOptions& options,
                       const ChooseFills& choose, std::vector<std::string>& notes);

}  // namespace windrow::detail::tracing
