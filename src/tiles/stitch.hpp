#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <string_view>
#include <windrow/error.hpp>
#include <windrow/tiles.hpp>

#include "gpu/recorder.hpp"
#include "tiles/tensors.hpp"

// Gaussian blending keeps a running mean: each tile moves a pixel towards its own value by its
// share of the weight so far. Unlike a sum that is divided at the end, this returns equal values
// exactly, however many tiles overlap. Tiles come in order, so the means need only one tile's
// height of rows.
namespace windrow::detail {

/// Pixels [begin, end) along an axis.
struct Span {
    std::int64_t begin = 0;
    std::int64_t end = 0;
};

/// One axis of a grid, in the stitched frame's pixels.
struct StitchAxis {
    std::int64_t size = 0;
    std::int64_t tile = 0;
    std::int64_t overlap = 0;
    std::int64_t count = 0;

    [[nodiscard]] std::int64_t stride() const { return tile - (2 * overlap); }
    [[nodiscard]] std::int64_t start(std::int64_t index) const {
        return (index * stride()) - overlap;
    }

    /// The part of the frame to which tiles [first, end) contribute.
    [[nodiscard]] Span reach(std::int64_t first, std::int64_t end, Blend blend) const {
        const std::int64_t margin = blend == Blend::trim ? 0 : overlap;
        return {std::max<std::int64_t>((first * stride()) - margin, 0),
                std::min((end * stride()) + margin, size)};
    }

    /// A tile's weight is 1, but falls as a Gaussian over this many pixels at each end: those that
    /// it shares with its neighbour.
    [[nodiscard]] float ramp() const {
        return std::min(2.0F * static_cast<float>(overlap), 0.5F * static_cast<float>(tile));
    }
};

/// The weight at a tile's very edge is exp(-this), 1/400: a model's border errors stay unseen.
inline constexpr int edge_falloff = 6;

/// What the tiles of one frame share.
struct StitchPlan {
    StitchAxis x;
    StitchAxis y;
    Layout layout = Layout::nchw;
    Blend blend = Blend::trim;
    bool swap_red_blue = false;
    /// sample = value * gain + bias, for each of the tensor's channels.
    std::array<float, 4> gain{};
    std::array<float, 4> bias{};
    Image frame;
    /// For Gaussian blending: (rows, width * channels), with the frame's row y at y % rows.
    Array means;
    /// One u32, which becomes 1 when a NaN reaches the frame.
    Array not_finite;
};

/// Neighbours in one row of the grid.
struct TileRun {
    std::int64_t row = 0;
    std::int64_t first_column = 0;
    std::int64_t end_column = 0;
    std::int64_t first_tile = 0;  ///< In the batch.
};

/// Builds a frame from batches of tiles that come in the grid's order.
class Stitcher {
public:
    Stitcher(std::string_view operation, const TileGrid& grid, StitchOptions options);

    /// Adds the next `count` tiles. If they have any other shape than they must, throws `blame`.
    void add(const Array& tiles, std::int64_t count, ErrorCode blame);

    /// The frame, once all tiles have been added.
    [[nodiscard]] Image finish() const;

private:
    void start(const Device& device, const TensorSize& size);
    void check_finite() const;

    std::string_view operation_;
    TileGrid grid_;
    StitchOptions options_;
    StitchPlan plan_;
    std::int64_t added_ = 0;
};

void stitch_cpu(const StitchPlan& plan, const Array& tiles, const std::vector<TileRun>& runs);
void stitch_gpu(gpu::Recorder& recorder, const StitchPlan& plan, const Array& tiles,
                const std::vector<TileRun>& runs);

}  // namespace windrow::detail
