#pragma once

#include "trace/scene.hpp"

namespace windrow::detail::tracing {

/// Takes the coloured fringes off text that was drawn for a screen's red, green and blue stripes,
/// which leaves plain antialiasing in the text's own colour. Returns whether there was such text.
bool remove_lcd_fringes(Pixels& pixels);

}  // namespace windrow::detail::tracing
