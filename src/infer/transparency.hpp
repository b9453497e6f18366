#pragma once

#include <cstdint>
#include <windrow/array.hpp>

#include "infer/mix.hpp"

// Models know nothing of alpha. These two carry it round them, on the device that holds the tiles.
namespace windrow::detail {

/// In pixels: about as far as a super-resolution model lets one colour affect another. Tiles with
/// alpha are cut this much larger on each side.
inline constexpr std::int64_t colour_extension = 8;

/// Gives fully transparent pixels near visible ones their colour. Whatever was hidden there would
/// otherwise show as a fringe, once the edge has been enlarged. `tiles` is f32 NCHW, with alpha
/// last.
void extend_visible_colours(gpu::Recorder& recorder, const Array& tiles);

/// Enlarges `size` of one channel by cubic interpolation, clamped to 0..1. It reads a little
/// beyond.
void enlarge_alpha(gpu::Recorder& recorder, const TileView& source, const TensorSize& size,
                   int scale, const TileView& target);

}  // namespace windrow::detail
