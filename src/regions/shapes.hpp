#pragma once

#include <windrow/regions.hpp>

#include "gpu/recorder.hpp"

// Shapes come from whole-number totals, which the labels' device adds up and the host finishes.
namespace windrow::detail {

/// A region's counters are its area, the sum of each coordinate, the sums of their products (xx,
/// xy, yy, and in a volume xz, yz, zz), and in an image how many border pixels make each kind of
/// Step.
constexpr int first_product(int axes) { return 1 + axes; }
constexpr int first_step(int axes) { return first_product(axes) + (axes * (axes + 1) / 2); }
constexpr int shape_counters(int axes) { return first_step(axes) + (axes == 2 ? 3 : 0); }
/// Of 32 bits, lowest first.
inline constexpr int counter_words = 3;

/// How the outline passes through a border pixel, which is one with a side on anything else. After
/// Benkrid, Crookes and Benkrid, "Design and FPGA Implementation of a Perimeter Estimator", 2000.
enum class Step { straight, diagonal, turning, none };

// These add to u32 zeros of shape (regions, counters, words).
void sum_shapes_cpu(const Regions& regions, const Extent& extent, const Array& totals);
void sum_shapes_gpu(gpu::Recorder& recorder, const Regions& regions, const Extent& extent,
                    const Array& totals);

RegionShapes shapes_of_totals(const Array& totals, int axes, const std::array<double, 3>& spacing);

}  // namespace windrow::detail
