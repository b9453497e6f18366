#pragma once

#include <cstddef>
#include <cstdint>

// The numbers that were chosen rather than derived, each with its reason. Shaders get the ones that
// they need as defines of the same names.
namespace windrow::detail::segment {

// Colour. These and the sections down to "Speed" decide the labels.

/// Steps of a colour's channel in one unit of a or b, where L has 2. Chroma tells objects apart
/// better than lightness does, but is noisier: SLIC, which sees single pixels, breaks up with more
/// than this.
inline constexpr int slic_chroma_steps = 3;
inline constexpr int adaptive_chroma_steps = 5;

// Clusters.

/// The weight of every centre in SLIC: a squared step of lightness is 4 in color_distance().
inline constexpr std::uint32_t plain_weight = 256;
/// In the adaptive method, the cost of a colour is 100 ΔLab² / V + 160 ln V, where V is the
/// cluster's variance plus a floor. A textured cluster tolerates more, and pays for it. The higher
/// floor smooths boundaries in plain areas, and leaves them free to follow edges.
inline constexpr std::uint32_t clustering_variance_floor = 32 * 4;
inline constexpr std::uint32_t boundary_variance_floor = 64 * 4;
inline constexpr std::uint32_t adaptive_weight = 100 * 1024;
inline constexpr std::uint32_t bias_per_octave = 7098;  ///< 160 ln 2 * 1024 / 16.
/// Costs fit 31 bits up to here, where shapes are all but square anyway.
inline constexpr double max_compactness = 200;

/// Six rows of a cell place its centre as well as all of them. Past a step of 4 there is little
/// left to save, and thin lines would go unseen.
inline constexpr std::uint32_t rows_per_cell = 6;
inline constexpr std::uint32_t max_default_row_step = 4;

/// A cell's area over that of the least component that becomes a label of its own. More follows
/// edges slightly better, but overshoots the count on textures.
inline constexpr std::int64_t cell_to_component_ratio = 2;
/// Where those add more than one label to this many clusters, as on a checkerboard, it takes twice
/// the area. A few are always allowed.
inline constexpr std::uint32_t clusters_per_extra = 12;
inline constexpr std::uint32_t extras_always_allowed = 3;

/// A cell's area over the least that a cluster of the adaptive method needs to keep its mean
/// colour. A smaller one has mostly settled on the blend along an edge.
inline constexpr std::int64_t cell_to_starved_ratio = 4;

// The adaptive method's pyramid.

/// The image is halved while the sides of its cells are at least this long.
inline constexpr double shrinkable_side = 7.5;
/// Beside a blend, one side is flat if its next pixel is within this color_distance(), and within
/// that across the edge shifted right by so many bits. Texture then stays as it is.
inline constexpr std::int32_t flat_distance = 64;
inline constexpr int flat_shift = 6;
/// Clustering needs more compactness than boundary passes, where the edge cost smooths too.
inline constexpr double clustering_compactness = 1.2;
/// Only the coarsest map updates its centres, before each pass; doing so on finer ones gains next
/// to nothing. Finer maps only have to smooth the staircase that the one before leaves.
inline constexpr int coarsest_passes = 4;
inline constexpr int finer_passes = 2;
/// Of each differing neighbour at full size, in squared steps of lightness, and its share on each
/// coarser map, whose pixels carry more evidence.
inline constexpr double edge_cost = 55;
inline constexpr double edge_cost_decay = 0.7;

// Merging.

/// Lightness counts as much as both axes of chroma together.
inline constexpr std::uint32_t merge_lightness_weight = 2;
/// Superpixels that will be merged can start from smaller cells, and are merged at half size. They
/// lose little accuracy by it, since the merged boundaries move again.
inline constexpr double oversampled_shrinkable_side = 6;
inline constexpr std::size_t merging_level = 1;
/// Merged regions are less round than clusters, which smoother boundaries make up for.
inline constexpr double merged_edge_cost = 90;

// Bands and volumes. These were chosen on a CT scan, two microscope images, a hyperspectral scene
// and noisy cells of known shape, where the optimum is flat. Costs are in squared steps of
// lightness.

/// In SLIC, the cost of a squared level of one band. Measurements use less of their range than
/// photographs do, so this is three times what a grey picture's costs.
inline constexpr double band_slic_weight = 0.5;
/// In the adaptive method the cost is this times (squared distance / V + ln V), as a Gaussian has
/// it. V is the cluster's variance plus a floor for each band, in squared levels.
inline constexpr double band_weight = 60;
inline constexpr std::uint32_t band_clustering_floor = 16;
inline constexpr std::uint32_t band_boundary_floor = 48;
inline constexpr double band_clustering_compactness = 1.5;
/// As flat_shift. No flat_distance applies, since the noise of measurements has no usual size.
inline constexpr int band_flat_shift = 6;
/// Of a pixel at full size whose neighbours all differ from it.
inline constexpr double surrounded_cost = 200;
/// Between slices so many times as far apart as a row's pixels, most labels differ. As rivals they
/// would keep the boundaries within a slice from moving.
inline constexpr double deferred_spacing = 1.4;
/// A cell's area over that of the least piece that helps to fill a count up. A piece of so many
/// cells is kept even beyond the count, since it would spoil any label that it joined.
inline constexpr std::int64_t cell_to_filler_ratio = 8;
inline constexpr std::int64_t sure_cells = 2;
/// Merging takes samples up to 1023. This puts its variance floor between the two above.
inline constexpr double merged_steps_per_level = 2;
/// A face's weight in a border, if it is the largest of a voxel that is not a cube.
inline constexpr std::int64_t largest_face_weight = 8;

// Video.

/// The most that noise changes a patch: in color_distance() of its mean, which is 4 in lightness,
/// and in the mean square of the first channel's changes, which is 5.
inline constexpr std::int32_t still_mean_distance = 64;
inline constexpr std::int32_t still_mean_square = 100;
inline constexpr std::int64_t still_patch_side = 8;

// Speed. These leave the labels alone.

/// The most threads that WebGPU guarantees in a workgroup. Tables of 256 levels have one each.
inline constexpr std::int64_t group_threads = 256;
/// Pixels a thread. The survey ends in atomics and conversion starts by building a table, and these
/// are enough to pay for that.
inline constexpr std::int64_t survey_pixels = 32;
inline constexpr std::int64_t convert_pixels = 8;
/// The threads in a row of a workgroup that shrinks. Each has 4x4 pixels.
inline constexpr std::int64_t shrink_columns = 32;
/// A workgroup's pixels in clustering, with a thread for each column. At most 512, so that two sums
/// share a word.
inline constexpr std::int64_t slab_columns = 64;
inline constexpr std::int64_t slab_rows = 8;
/// The adaptive method's cells are often no higher than this.
inline constexpr std::int64_t adaptive_slab_rows = 4;
/// Centres are few, and small workgroups spread them over more of a GPU.
inline constexpr std::int64_t group_centers = 64;
/// A workgroup's quads when boundaries move, which fill 16 KiB of workgroup memory. Tiles are made
/// lower while there are fewer than an H100 runs at once.
inline constexpr std::int64_t quads_across = 32;
inline constexpr std::int64_t quads_down = 24;
inline constexpr std::int64_t tiles_at_once = 396;
/// Each root of a component and each border costs a chain of loads, and the longest chain sets the
/// pace. So in a map of up to this many words of roots, each gets a thread. In a larger one so many
/// threads share a word, and one lists the borders of so many rows.
inline constexpr std::int64_t few_root_words = 1 << 16;
inline constexpr std::uint32_t threads_per_word = 4;
inline constexpr std::uint32_t border_rows = 4;
/// Pixels a thread when components get their labels, for loads that overlap.
inline constexpr std::int64_t paint_pixels = 4;
/// Rows a thread for bands. When they are assigned, cells are often no higher than this. When they
/// are summed, each label that a thread meets costs atomics.
inline constexpr std::int64_t assigned_rows = 4;
inline constexpr std::int64_t summed_rows = 8;
/// Where cells are this wide, a thread sums so many columns, and still meets few labels.
inline constexpr std::int64_t wide_cell = 12;
inline constexpr std::int64_t summed_columns = 4;

}  // namespace windrow::detail::segment
