#pragma once

#include <string>
#include <windrow/tiles.hpp>

#include "flags.hpp"

// The flags that `tiles` and `upscale` share.
namespace windrow::cli {

inline void add_range_flag(Flags& flags, double& range, const std::string& help) {
    flags.add_choice("--range", range, {{"1", 1.0}, {"255", 255.0}}, help);
}

inline void add_padding_flag(Flags& flags, Padding& padding) {
    flags.add_choice("--padding", padding,
                     {{"edge", Padding::edge},
                      {"reflect", Padding::reflect},
                      {"wrap", Padding::wrap},
                      {"constant", Padding::constant}},
                     "What lies beyond the picture");
}

inline void add_grid_flags(Flags& flags, GridOptions& grid) {
    flags.add("--tile", "PX", grid.tile, "The whole side of a tile");
    flags.add("--overlap", "PX", grid.overlap, "The context on each side, within a tile");
    flags.add("--multiple", "N", grid.multiple, "Pad a tile's sides to a multiple of this");
}

}  // namespace windrow::cli
