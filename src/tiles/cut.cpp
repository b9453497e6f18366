#include "tiles/cut.hpp"

#include <cmath>
#include <limits>

#include "core/images.hpp"
#include "core/pictures.hpp"
#include "tiles/limits.hpp"

namespace windrow {
namespace detail {
namespace {

constexpr std::string_view operation = "cut_tiles";

/// Tiles have the frame's channels, or its colour without alpha, or its grey as RGB.
Channels tensor_channels(Channels frame, int wanted) {
    if (wanted == 0 || wanted == frame.count) {
        return frame;
    }
    const Channels opaque{wanted, Meaning::color};
    require(opaque.is_rgb() || (opaque.is_grey() && frame.is_grey()), "cut_tiles: a frame of ",
            frame.count, " channels cannot give tiles of ", wanted);
    return opaque;
}

void require_rect(const Rect& rect) {
    require_extent(operation, "a rectangle's width", rect.width);
    require_extent(operation, "a rectangle's height", rect.height);
    require_at_most(operation, "the pixels of a tile", rect.width * rect.height, max_tile_pixels);
    for (const std::int64_t start : {rect.x, rect.y}) {
        if (start < -max_tile_extent || start > max_tile_extent) {
            fail(ErrorCode::limit_exceeded, "cut_tiles: a rectangle must start within ",
                 max_tile_extent, " pixels of the origin, got ", start);
        }
    }
}

float top_eight_bits(double value) {
    int exponent = 0;
    const double fraction = std::frexp(value, &exponent);
    return static_cast<float>(std::ldexp(std::floor(fraction * 256), exponent - 8));
}

Array cut(const Image& frame, const TileOrigins& origins, TensorSize size,
          const CutOptions& options) {
    require(static_cast<bool>(frame), "cut_tiles: there is no frame");
    require_picture(operation, frame);
    require_extent(operation, "the frame's width", frame.width());
    require_extent(operation, "the frame's height", frame.height());
    require(options.dtype == DType::f32 || options.dtype == DType::f16,
            "cut_tiles: dtype must be f32 or f16, got ", options.dtype);
    require(!std::isfinite(options.pad_value) ||
                std::abs(options.pad_value) <= std::numeric_limits<float>::max(),
            "cut_tiles: pad_value must fit a float, got ", options.pad_value);
    const Channels channels = tensor_channels(channels_of(frame), options.channels);
    size.channels = channels.count;

    CutPlan plan{.origins = origins,
                 .size = size,
                 .channels = channels,
                 .layout = options.format.layout,
                 .swap_red_blue = options.format.swap_red_blue && channels_of(frame).is_rgb(),
                 .padding = options.padding,
                 .pad_value = static_cast<float>(options.pad_value)};
    const ValueMap map = value_map(operation, options.format, size.channels, frame.dtype());
    for (std::int64_t c = 0; c < size.channels; ++c) {
        plan.gain[c] = frame.dtype() == DType::f32 ? static_cast<float>(map.gain[c])
                                                   : top_eight_bits(map.gain[c]);
        plan.gain_rest[c] = static_cast<float>(map.gain[c] - plan.gain[c]);
        plan.bias[c] = static_cast<float>(map.bias[c]);
    }

    Array tiles = Array::empty(frame.device(), options.dtype, size.shape(plan.layout));
    if (size.count == 0) {
        return tiles;
    }
    if (frame.device().is_gpu()) {
        gpu::Recorder recorder(frame.device(), operation);
        cut_gpu(recorder, frame, plan, tiles);
    } else {
        cut_cpu(frame, plan, tiles);
    }
    return tiles;
}

}  // namespace

Array cut_grid(const Image& frame, const TileGrid& grid, std::int64_t begin, std::int64_t end,
               const CutOptions& options) {
    require(!frame || (frame.width() == grid.width() && frame.height() == grid.height()),
            "cut_tiles: the grid is for a frame of ", grid.width(), "x", grid.height(), ", got ",
            frame.width(), "x", frame.height());
    const TileOrigins origins{.left = -grid.overlap(),
                              .top = -grid.overlap(),
                              .stride_x = grid.tile_width() - (2 * grid.overlap()),
                              .stride_y = grid.tile_height() - (2 * grid.overlap()),
                              .columns = grid.columns(),
                              .first = begin};
    return cut(frame, origins,
               {.count = end - begin, .height = grid.tile_height(), .width = grid.tile_width()},
               options);
}

}  // namespace detail

using namespace detail;

Array cut_tiles(const Image& frame, const TileGrid& grid, const CutOptions& options) {
    return cut_grid(frame, grid, 0, grid.count(), options);
}

Array cut_tiles(const Image& frame, const std::vector<Rect>& rects, const CutOptions& options) {
    const Rect first = rects.empty() ? Rect{} : rects.front();
    for (const Rect& rect : rects) {
        require_rect(rect);
        require(rect.width == first.width && rect.height == first.height,
                "cut_tiles: the rectangles must have one size, got ", first.width, "x",
                first.height, " and ", rect.width, "x", rect.height);
    }
    // One rectangle is a lattice of one point, which saves a GPU the upload of a list.
    const TileOrigins origins = rects.size() == 1 ? TileOrigins{.left = first.x, .top = first.y}
                                                  : TileOrigins{.listed = rects};
    return cut(frame, origins,
               {.count = std::ssize(rects), .height = first.height, .width = first.width}, options);
}

}  // namespace windrow
