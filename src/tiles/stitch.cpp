#include "tiles/stitch.hpp"

#include <utility>

#include "core/images.hpp"
#include "core/interrupt.hpp"
#include "core/pictures.hpp"
#include "tiles/cut.hpp"
#include "tiles/limits.hpp"

namespace windrow {
namespace detail {

Stitcher::Stitcher(std::string_view operation, const TileGrid& grid, StitchOptions options)
    : operation_(operation), grid_(grid), options_(std::move(options)) {
    const DType dtype = options_.dtype;
    require(dtype == DType::u8 || dtype == DType::u16 || dtype == DType::f32, operation,
            ": dtype must be u8, u16 or f32, got ", dtype);
}

void Stitcher::add(const Array& tiles, std::int64_t count, ErrorCode blame) {
    if (tiles.dtype() != DType::f32 && tiles.dtype() != DType::f16) {
        fail(blame, operation_, ": the tiles must be f32 or f16, got ", tiles.dtype());
    }
    const Layout layout = options_.format.layout;
    const Shape shape = tiles.shape();
    const TensorSize size = shape.size() == 4 ? TensorSize::of(shape, layout) : TensorSize{};
    const std::int64_t scale = size.width / grid_.tile_width();
    if (size.count != count || size.channels < 1 || size.channels > 4 || scale < 1 ||
        size.width != scale * grid_.tile_width() || size.height != scale * grid_.tile_height()) {
        fail(blame, operation_, ": there must be ", count, " tiles in ",
             layout == Layout::nchw ? "NCHW" : "NHWC", " order, of 1 to 4 channels and of ",
             grid_.tile_width(), "x", grid_.tile_height(),
             " pixels times a whole scale, got the shape ", shape);
    }
    if (added_ == 0) {
        start(tiles.device(), size);
    } else if (size.channels != plan_.frame.channels() || size.width != plan_.x.tile) {
        const TensorSize expected{count, plan_.frame.channels(), plan_.y.tile, plan_.x.tile};
        fail(blame, operation_, ": every batch must have the scale and channels of the first, so ",
             expected.shape(layout), ", got ", shape);
    }

    std::vector<TileRun> runs;
    for (std::int64_t tile = 0; tile < count;) {
        const std::int64_t column = (added_ + tile) % plan_.x.count;
        const std::int64_t length = std::min(count - tile, plan_.x.count - column);
        runs.push_back({(added_ + tile) / plan_.x.count, column, column + length, tile});
        tile += length;
    }
    if (tiles.device().is_gpu()) {
        gpu::Recorder recorder(tiles.device(), operation_);
        stitch_gpu(recorder, plan_, tiles, runs);
    } else {
        stitch_cpu(plan_, tiles, runs);
        check_finite();  // It costs no wait here, so stop early.
    }
    added_ += count;
}

void Stitcher::start(const Device& device, const TensorSize& size) {
    const std::int64_t scale = size.width / grid_.tile_width();
    require_at_most(operation_, "the pixels of a tile", size.width * size.height, max_tile_pixels);
    plan_.x = {grid_.width() * scale, size.width, grid_.overlap() * scale, grid_.columns()};
    plan_.y = {grid_.height() * scale, size.height, grid_.overlap() * scale, grid_.rows()};
    require_extent(operation_, "the frame's width", plan_.x.size);
    require_extent(operation_, "the frame's height", plan_.y.size);
    plan_.layout = options_.format.layout;
    plan_.blend = grid_.overlap() == 0 ? Blend::trim : options_.blend;

    const ValueMap map = value_map(operation_, options_.format, size.channels, options_.dtype);
    for (std::int64_t c = 0; c < size.channels; ++c) {
        plan_.gain[c] = static_cast<float>(1 / map.gain[c]);
        plan_.bias[c] = static_cast<float>(-map.bias[c] / map.gain[c]);
    }

    plan_.frame = empty_image(device, plan_.x.size, plan_.y.size, static_cast<int>(size.channels),
                              options_.dtype);
    plan_.swap_red_blue = options_.format.swap_red_blue && channels_of(plan_.frame).is_rgb();
    if (plan_.blend == Blend::gaussian) {
        plan_.means =
            Array::empty(device, DType::f32,
                         {std::min(plan_.y.tile, plan_.y.size), plan_.x.size * size.channels});
    }
    plan_.not_finite = Array::zeros(device, DType::u32, {1});
}

void Stitcher::check_finite() const {
    if (options_.check_finite && plan_.not_finite.read<std::uint32_t>().front() != 0) {
        fail(ErrorCode::model, operation_, ": the tiles hold NaN or infinity");
    }
}

Image Stitcher::finish() const {
    check_finite();
    return plan_.frame;
}

}  // namespace detail

using namespace detail;

Image stitch_tiles(const Array& tiles, const TileGrid& grid, const StitchOptions& options) {
    require(static_cast<bool>(tiles), "stitch_tiles: there are no tiles");
    Stitcher stitcher("stitch_tiles", grid, options);
    stitcher.add(tiles, grid.count(), ErrorCode::invalid_argument);
    return stitcher.finish();
}

Image map_tiles(const Image& frame, const TileFunction& function, const MapOptions& options) {
    require(static_cast<bool>(frame), "map_tiles: there is no frame");
    require_picture("map_tiles", frame);
    require(static_cast<bool>(function), "map_tiles: there is no function");
    require(options.batch_size >= 1, "map_tiles: batch_size must be at least 1, got ",
            options.batch_size);
    const TileGrid grid(frame.width(), frame.height(), options.grid);
    Stitcher stitcher("map_tiles", grid,
                      {.format = options.cut.format,
                       .dtype = frame.dtype(),
                       .blend = options.blend,
                       .check_finite = options.check_finite});
    for (std::int64_t begin = 0; begin < grid.count();) {
        poll_interrupt();
        const std::int64_t count = std::min(options.batch_size, grid.count() - begin);
        const Array tiles = cut_grid(frame, grid, begin, begin + count, options.cut);
        const Array results = function(tiles);
        if (!results) {
            fail(ErrorCode::model, "map_tiles: the function returned no array");
        }
        stitcher.add(results.to(frame.device()), count, ErrorCode::model);
        begin += count;
    }
    return stitcher.finish();
}

}  // namespace windrow
