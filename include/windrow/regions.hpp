#pragma once

#include <array>
#include <cstdint>
#include <limits>
#include <memory>
#include <optional>
#include <vector>
#include <windrow/components.hpp>
#include <windrow/image.hpp>
#include <windrow/superpixels.hpp>

// Regions are given by labels: a u32 array of shape (height, width) or (height, width, 1), or
// (depth, height, width) for a volume. A label's pixels need not
// be connected. 0 is no region, and row i of every table is label i + 1. Sums are exact, so every
// result here is the same bytes on every device and run.
namespace windrow {

namespace detail {
struct MergeOrder;
}  // namespace detail

/// Labels, with the number of rows that their tables have. Whatever takes regions thus takes bare
/// labels, superpixels and components too. Convert once for several calls, to wait once.
class Regions {
public:
    /// Rows for the labels from 1 to the largest, which has to be found: on a GPU this waits.
    Regions(const Array& labels);
    /// These read the count: on a GPU they wait. The labels of a batch then count on from one image
    /// to the next, so that one table holds all its regions, and one graph all its borders.
    Regions(const Superpixels& superpixels);
    Regions(const Components& components);
    /// Rows for the labels from 1 to `count`. Pixels with a larger label belong to no region.
    Regions(const Array& labels, std::int64_t count);

    [[nodiscard]] Array labels() const { return labels_; }
    [[nodiscard]] std::int64_t count() const { return count_; }
    /// Only region_stats(), region_adjacency() and region_mean() take a batch.
    [[nodiscard]] bool is_batch() const { return is_batch_; }

private:
    Array labels_;
    std::int64_t count_;
    bool is_batch_ = false;
};

/// A label that no pixel has gets a row of zeros. In a volume a centroid is x, y and z, and bounds
/// are left, top, front, right, bottom and back. All three count voxels, whatever the spacing.
struct RegionStats {
    Array area;      ///< u32 (n): in pixels.
    Array centroid;  ///< f32 (n, 2): x and y, with the top left pixel at (0, 0).
    Array bounds;    ///< u32 (n, 4): left, top, right and bottom, the last two exclusive.
    Array mean;      ///< f32 (n, channels): in the image's own units.
    Array variance;  ///< f32 (n, channels): about the mean, divided by the area.
    Array minimum;   ///< f32 (n, channels): the least sample, or NaN if any is.
    Array maximum;   ///< f32 (n, channels): the greatest.
    Array batch;     ///< u32 (n): the index of the region's image. Null unless it is a batch's.
};

/// The image may be a picture, bands or a volume, and pixels that its mask leaves out belong to no
/// region. The images of a batch come as one volume(), and places are those within each image.
/// Without an image, the mean, variance and extremes are null. Floats are summed in fixed point, to
/// 2^-24 of the largest magnitude in their region and channel. Where one is not finite, the mean
/// and variance are NaN.
RegionStats region_stats(const Regions& regions, const Image& image = {});

struct ShapesOptions {
    std::vector<double> spacing;  ///< A number for each axis of the labels. By default 1.
};

/// Each is f32 (n), as scikit-image's regionprops defines it, and 0 for a label that no pixel has.
/// Lengths are in the spacing's unit. A volume has only the first two, and the rest are null.
struct RegionShapes {
    Array axis_major_length;  ///< Of the ellipse or ellipsoid with the same second moments.
    Array axis_minor_length;
    Array eccentricity;  ///< Of that ellipse: 0 for a circle, and 1 for a line.
    Array orientation;   ///< From the y axis to the major axis, in radians from -pi/2 to pi/2.
    Array perimeter;     ///< Through the centres of border pixels. Null unless pixels are square.
};

/// No side may exceed 2^20. Waits.
RegionShapes region_shapes(const Regions& regions, const ShapesOptions& options = {});

/// Which regions touch.
struct Adjacency {
    Array edges;    ///< u32 (m, 2): two labels, the smaller first, in ascending order.
    Array lengths;  ///< u32 (m): the pixel sides, or voxel faces, that the two share.
};

/// Waits, to learn how many edges there are.
Adjacency region_adjacency(const Regions& regions);

struct DropOptions {
    std::int64_t min_area = 0;  ///< In pixels.
    std::int64_t max_area = 0;  ///< 0 for no limit.
    bool border = false;        ///< Whether to drop those that touch the border too.
};

/// Gives label 0 to the regions whose area is outside the limits, and numbers the rest from 1 in
/// their order, without gaps. Waits.
Regions drop_regions(const Regions& regions, const DropOptions& options);

enum class MergeMethod {
    /// Weighs size, variance and shared border, so that regions follow objects. It merges many
    /// pairs a round, on the labels' device. Colour is measured as by superpixels().
    variance,
    /// Merges the two neighbours whose mean colours are most alike, and repeats, on the host.
    color,
};

struct MergeOptions {
    /// Stop when no neighbours are this alike: the Euclidean distance between mean colours, in
    /// 8-bit levels whatever the image's type. Alpha counts as a channel, and scales the others.
    double tolerance = std::numeric_limits<double>::infinity();
    /// Stop at this many regions. At least one of the two must be given.
    std::int64_t count = 0;
    /// The samples that stand for black and white, such as 0 and 4095 for 12 bits. By default each
    /// band has its own. A picture has its regions' value_range(), but for `color` its type's range
    /// if it lies within that and spans an eighth of it.
    std::optional<ValueRange> range;
    /// By default `color` with a tolerance, which only it takes, and otherwise `variance`.
    std::optional<MergeMethod> method;
    std::vector<ValueRange> band_ranges;  ///< One for each band, in place of `range`.
};

/// Merges neighbours. The new labels run from 1 without gaps, and are connected if the old ones
/// were. The image may be a picture, bands or a volume, and pixels that its mask leaves out get
/// label 0. Waits.
Regions merge_regions(const Regions& regions, const Image& image, const MergeOptions& options);

struct MergeTreeOptions {
    std::optional<ValueRange> range;  ///< As in MergeOptions.
    std::vector<ValueRange> band_ranges;
};

/// All the merges of MergeMethod::variance, in their order, for trying many counts. It keeps the
/// labels, and 16 bytes a region.
class MergeTree {
public:
    /// Waits.
    MergeTree(const Regions& regions, const Image& image, const MergeTreeOptions& options = {});

    /// The groups of regions that do not touch each other.
    [[nodiscard]] std::int64_t min_count() const;
    /// The regions that have a pixel.
    [[nodiscard]] std::int64_t max_count() const;

    /// What merge_regions() gives for this count, without a wait. Each region of a cut lies within
    /// one region of any cut at a lower count.
    [[nodiscard]] Regions cut(std::int64_t count) const;

private:
    Array labels_;
    std::shared_ptr<const detail::MergeOrder> merged_;
};

/// Each region's mean of `features`, which has the labels' shape and then any further axes, and any
/// type but f16. The result is f32 (n, ...). Floats are summed as in region_stats().
Array region_mean(const Regions& regions, const Array& features);

/// Gives each pixel its region's row of `values`, which has shape (n, ...) and any type. The result
/// has the labels' shape and then a row's, and is zero where there is no region.
Array paint_regions(const Array& labels, const Array& values);

/// The image with each region in its mean colour. Alpha, and pixels in no region, are unchanged.
Image mean_colors(const Regions& regions, const Image& image);

struct BoundaryOptions {
    std::array<std::uint8_t, 3> color{255, 255, 0};  ///< Red, green and blue, in 8-bit levels.
};

/// The image, in colour and at its own depth, with an opaque line on each pixel whose label differs
/// from that to its right or below it.
Image draw_boundaries(const Array& labels, const Image& image, const BoundaryOptions& options = {});

}  // namespace windrow
