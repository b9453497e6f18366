#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <windrow/tiles.hpp>

#include "gpu/recorder.hpp"
#include "tiles/tensors.hpp"

namespace windrow::detail {

/// Where tiles start: as listed or, with no list, on a lattice, which a shader needs no array for.
struct TileOrigins {
    std::span<const Rect> listed;
    std::int64_t left = 0;
    std::int64_t top = 0;
    std::int64_t stride_x = 0;
    std::int64_t stride_y = 0;
    std::int64_t columns = 1;
    std::int64_t first = 0;  ///< The lattice point of tile 0.

    [[nodiscard]] std::int64_t x(std::int64_t tile) const {
        return listed.empty() ? left + ((first + tile) % columns * stride_x) : listed[tile].x;
    }
    [[nodiscard]] std::int64_t y(std::int64_t tile) const {
        return listed.empty() ? top + ((first + tile) / columns * stride_y) : listed[tile].y;
    }
};

/// A checked request.
struct CutPlan {
    TileOrigins origins;
    TensorSize size;
    Channels channels;  ///< The tensor's.
    Layout layout = Layout::nchw;
    bool swap_red_blue = false;
    Padding padding = Padding::edge;
    float pad_value = 0;
    /// value = sample * gain + (sample * gain_rest + bias). For integer samples `gain` has only 8
    /// bits, so its product is exact, and the sum rounds as a true division by 255 or 65535 would.
    std::array<float, 4> gain{};
    std::array<float, 4> gain_rest{};
    std::array<float, 4> bias{};
};

/// Tiles [begin, end) of a grid.
Array cut_grid(const Image& frame, const TileGrid& grid, std::int64_t begin, std::int64_t end,
               const CutOptions& options);

void cut_cpu(const Image& frame, const CutPlan& plan, const Array& tiles);
void cut_gpu(gpu::Recorder& recorder, const Image& frame, const CutPlan& plan, const Array& tiles);

}  // namespace windrow::detail
