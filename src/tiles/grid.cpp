#include <algorithm>
#include <windrow/tiles.hpp>

#include "core/arithmetic.hpp"
#include "tiles/limits.hpp"

namespace windrow {

using namespace detail;

TileGrid::TileGrid(std::int64_t width, std::int64_t height, const GridOptions& options)
    : width_(width), height_(height), overlap_(options.overlap) {
    const std::int64_t tile_height = options.tile_height == 0 ? options.tile : options.tile_height;
    require_extent("tiles", "the frame's width", width);
    require_extent("tiles", "the frame's height", height);
    require_extent("tiles", "tile", options.tile);
    require_extent("tiles", "tile_height", tile_height);
    require_extent("tiles", "multiple", options.multiple);
    require(overlap_ >= 0, "tiles: overlap must be at least 0, got ", overlap_);

    tile_width_ = round_up(options.tile, options.multiple);
    tile_height_ = round_up(tile_height, options.multiple);
    const std::int64_t side = std::min(tile_width_, tile_height_);
    require(overlap_ <= (side - 1) / 2, "tiles: an overlap of ", overlap_,
            " leaves no stride in a tile of ", side, "; it must be less than half the tile");
    require_at_most("tiles", "the pixels of a tile", tile_width_ * tile_height_, max_tile_pixels);
    require_at_most("tiles", "the number of tiles", count(), max_tile_count);
}

std::int64_t TileGrid::columns() const { return ceil_div(width_, tile_width_ - (2 * overlap_)); }

std::int64_t TileGrid::rows() const { return ceil_div(height_, tile_height_ - (2 * overlap_)); }

Rect TileGrid::rect(std::int64_t index) const {
    require(index >= 0 && index < count(), "tiles: index must be from 0 to ", count() - 1, ", got ",
            index);
    return {.x = (index % columns() * (tile_width_ - (2 * overlap_))) - overlap_,
            .y = (index / columns() * (tile_height_ - (2 * overlap_))) - overlap_,
            .width = tile_width_,
            .height = tile_height_};
}

}  // namespace windrow
