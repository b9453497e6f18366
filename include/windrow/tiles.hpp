#pragma once

#include <cstdint>
#include <functional>
#include <vector>
#include <windrow/image.hpp>

// A frame to tensor tiles, and tiles back to a frame, on the device that holds the input.
namespace windrow {

/// In pixels. It may lie partly or wholly outside the frame.
struct Rect {
    std::int64_t x = 0;
    std::int64_t y = 0;
    std::int64_t width = 0;
    std::int64_t height = 0;

    friend bool operator==(const Rect&, const Rect&) = default;
};

struct GridOptions {
    std::int64_t tile = 192;       ///< The whole side of a tile, context included.
    std::int64_t overlap = 16;     ///< The context on each side, within the tile.
    std::int64_t tile_height = 0;  ///< If not 0, tiles are `tile` wide and this high.
    std::int64_t multiple = 1;     ///< The sides are first rounded up to a multiple of this.
};

/// Tiles that cover a frame, numbered row by row. Along each axis the stride is tile - 2 * overlap,
/// tile i starts at i * stride - overlap, and there are ceil(size / stride) tiles.
class TileGrid {
public:
    /// For a frame of this size.
    TileGrid(std::int64_t width, std::int64_t height, const GridOptions& options = {});

    [[nodiscard]] std::int64_t width() const { return width_; }
    [[nodiscard]] std::int64_t height() const { return height_; }
    [[nodiscard]] std::int64_t tile_width() const { return tile_width_; }
    [[nodiscard]] std::int64_t tile_height() const { return tile_height_; }
    [[nodiscard]] std::int64_t overlap() const { return overlap_; }
    [[nodiscard]] std::int64_t columns() const;
    [[nodiscard]] std::int64_t rows() const;
    [[nodiscard]] std::int64_t count() const { return columns() * rows(); }
    [[nodiscard]] Rect rect(std::int64_t index) const;

private:
    std::int64_t width_;
    std::int64_t height_;
    std::int64_t tile_width_ = 0;
    std::int64_t tile_height_ = 0;
    std::int64_t overlap_;
};

enum class Layout {
    nchw,  ///< (tiles, channels, height, width)
    nhwc,  ///< (tiles, height, width, channels)
};

/// How a tensor holds pixels: value = (brightness * range - mean) / deviation, where brightness
/// runs from 0 for black to 1 for white.
struct TensorFormat {
    Layout layout = Layout::nchw;
    double range = 1;          ///< Usually 1 or 255.
    std::vector<double> mean;  ///< None, one for all channels, or one for each of the tensor's.
    std::vector<double> deviation;  ///< Likewise.
    bool swap_red_blue = false;     ///< For a BGR frame and an RGB model, or the other way round.
};

/// What lies beyond a frame whose row is a b c.
enum class Padding {
    edge,      ///< a a | a b c | c c
    reflect,   ///< c b | a b c | b a
    wrap,      ///< b c | a b c | a b
    constant,  ///< CutOptions::pad_value
};

struct CutOptions {
    TensorFormat format;
    DType dtype = DType::f32;  ///< f32 or f16.
    /// 0 keeps the frame's channels. 3 repeats grey and drops alpha. 1 drops a grey frame's alpha.
    int channels = 0;
    Padding padding = Padding::edge;
    double pad_value = 0;  ///< Goes into the tensor as it is, without range, mean or deviation.
};

/// Every tile of a grid, as one new array of rank 4. Later calls never overwrite it.
Array cut_tiles(const Image& frame, const TileGrid& grid, const CutOptions& options = {});

/// The same for one rectangle, or for several of one size, in the order given.
Array cut_tiles(const Image& frame, const std::vector<Rect>& rects, const CutOptions& options = {});

enum class Blend {
    trim,      ///< Each pixel comes from the one tile in which it is not context.
    gaussian,  ///< The mean of all tiles that hold the pixel, weighted down towards their edges.
};

struct StitchOptions {
    TensorFormat format;
    DType dtype = DType::u8;  ///< Of the frame. u8 and u16 are rounded and clamped; f32 is neither.
    Blend blend = Blend::trim;
    /// Whether a NaN or infinity that would reach the frame throws ErrorCode::model. On a GPU the
    /// check waits. Without it, NaN gives 0 in an integer frame.
    bool check_finite = true;
};

/// The frame that all the tiles of a grid make up. They are f32 or f16, have 1 to 4 channels, and
/// are a whole number of times the grid's tile size; the frame is as many times the grid's.
///
/// Tiles that were cut to f32 from an 8-bit or 16-bit frame give it back exactly.
Image stitch_tiles(const Array& tiles, const TileGrid& grid, const StitchOptions& options = {});

/// Takes a batch of tiles and returns as many, on any device. It may change their scale, channels
/// and type, in the same way for each batch.
using TileFunction = std::function<Array(const Array& tiles)>;

struct MapOptions {
    GridOptions grid;
    CutOptions cut;  ///< Its format also describes the function's results.
    Blend blend = Blend::trim;
    std::int64_t batch_size = 8;  ///< Tiles in one call. The last batch may have fewer.
    bool check_finite = true;     ///< As in StitchOptions.
};

/// Cuts the frame, calls `function` on each batch in order on this thread, and stitches the results
/// into an image of the frame's sample type. Holds one batch at a time and, for Gaussian blending,
/// one row of tiles in floats.
Image map_tiles(const Image& frame, const TileFunction& function, const MapOptions& options = {});

}  // namespace windrow
