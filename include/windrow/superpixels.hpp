#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>
#include <windrow/array.hpp>
#include <windrow/image.hpp>
#include <windrow/primitives.hpp>

// Superpixels: small connected regions that follow an image's edges. Labels are the same bytes on
// every device, and for the same picture as u8, u16 or f32.
//
// superpixels() and slic() take bands and volumes too, and honour an image's own mask. Each band is
// stretched over its own range, and all count alike.
//
// On a GPU these calls queue their work and return, with four exceptions. They wait for a float
// image, to check it for NaN; to measure a mask or alpha, except in slic() with a `size`; to merge,
// with `oversample`; and for bands and volumes, to count their pieces.
namespace windrow {

namespace detail {
struct WarmStart;
class SlicState;
}  // namespace detail

/// The least and greatest colour sample of the pixels that are neither masked nor transparent, or
/// the type's whole range if they are equal. Superpixels of a picture use it where no range is
/// given. Of bands it is the least range that holds all their band_ranges(). Waits.
ValueRange value_range(const Image& image, const Array& mask = {});

/// A result also holds what a later call needs to take it as `previous`, which is 4 bytes a pixel.
/// To free that, keep only the labels.
class Superpixels {
public:
    /// u32 (height, width): 1 to n with no gaps, each one 4-connected piece. 0 is masked out. Those
    /// of a volume have shape (depth, height, width), and are 6-connected.
    Array labels;
    /// One u32 on the same device: n.
    Array count;

    /// Whether the labels are a volume's. Any others of rank 3 are a batch's.
    [[nodiscard]] bool is_volume() const { return is_volume_; }

private:
    friend struct detail::WarmStart;
    std::shared_ptr<const detail::WarmStart> warm_start_;
    bool is_volume_ = false;
};

struct SuperpixelsOptions {
    std::int64_t count = 512;  ///< About how many to make, of the pixels that are not masked.
    /// If not 0, the side of a grid cell in place of `count`: in pixels, or in a spacing's unit.
    double size = 0;
    double compactness = 8;  ///< Higher gives squarer shapes; lower follows colour more closely.
    int iterations = 6;      ///< Rounds of clustering, before the boundaries are refined.
    /// Integers of the labels' shape, which may have a last axis of 1 more. Pixels where it or the
    /// image's own is 0 get label 0, as do those of alpha 0.
    Array mask;
    /// The samples that stand for black and white; those outside it are clamped. By default that of
    /// `previous`, or else value_range(), or for bands and volumes each band's own.
    std::optional<ValueRange> range;
    /// The result for the frame before, of the same size and method, whose grid is kept.
    /// Superpixels then hold still where the picture does. Only pictures take it.
    Superpixels previous;
    /// From 1 to 100. Above 1, makes this many times as many, and merges them by variance down to
    /// exactly `count`, which follows edges better and takes longer. 6 is a good choice.
    int oversample = 1;
    std::vector<ValueRange> band_ranges;  ///< One for each band, in place of `range`.
};

/// The adaptive method: the more accurate of the two, and the one to use by default.
Superpixels superpixels(const Image& image, const SuperpixelsOptions& options = {});

/// Grey counts as three equal channels. Compactness is in units of L, or of two levels of RGB.
/// Bands and volumes have no colour space, and are measured as they are.
enum class ColorSpace { lab, rgb };

/// The members that SuperpixelsOptions has too mean the same.
struct SlicOptions {
    std::int64_t count = 512;
    double size = 0;
    double compactness = 18;
    int iterations = 10;  ///< Rounds of assignment, with an update of the centres between them.
    ColorSpace color_space = ColorSpace::lab;
    /// Centres move to the mean of their pixels in every row_step-th row; 1 takes every row. By
    /// default it grows with the cells, up to 4.
    int row_step = 0;
    Array mask;
    std::optional<ValueRange> range;
    Superpixels previous;
    std::vector<ValueRange> band_ranges;
};

/// SLIC (Achanta et al., 2012).
Superpixels slic(const Image& image, const SlicOptions& options = {});

/// Many images of one size in one call: samples of shape (images, height, width) or (images,
/// height, width, channels). The mask and the labels have shape (images, height, width), and the
/// count has one entry an image. Each image gets the labels that it would get alone. `previous` is
/// not supported.
Superpixels superpixels_batch(const Array& images, const SuperpixelsOptions& options = {});
Superpixels slic_batch(const Array& images, const SlicOptions& options = {});

/// The steps of slic() on one picture, which is converted once. slic() gives the same labels as
///
///     Array centers = steps.initial_centers();
///     for (int round = 1; round < options.iterations; ++round) {
///         centers = steps.update(steps.assign(centers), centers);
///     }
///     return steps.connect(steps.assign(centers), centers);
///
/// Centres are f32 of shape (rows, columns, 5), one for each cell of an even grid over the image:
/// x and y in pixels, then L, a and b, or R, G and B from 0 to 255. Any grid of at most one cell a
/// pixel will do. A centre whose x is negative or NaN is unused. Arrays must be on the image's
/// device.
class SlicSteps {
public:
    /// `iterations` is not used, and `previous` is not supported.
    explicit SlicSteps(const Image& image, const SlicOptions& options = {});

    /// The mean of each cell.
    [[nodiscard]] Array initial_centers() const;
    /// u32 (height, width): for each pixel, 1 + the index of the nearest centre of the 3x3 cells
    /// around it, or 0 if it is masked.
    [[nodiscard]] Array assign(const Array& centers) const;
    /// Each centre moved to the mean of its pixels. One that has none stays where it is, and takes
    /// the colour of the pixel there.
    [[nodiscard]] Array update(const Array& assignment, const Array& centers) const;
    /// Joins each small fragment to the neighbour nearest in colour, and numbers what is left.
    [[nodiscard]] Superpixels connect(const Array& assignment, const Array& centers) const;

private:
    std::shared_ptr<const detail::SlicState> state_;
};

/// slic() from SlicSteps, with assignment on `gpu` and updates on the CPU device that holds the
/// image and the mask. It uploads the image once, waits in each round, and leaves the labels on
/// `gpu`.
Superpixels slic_hybrid(const Image& image, const Device& gpu, const SlicOptions& options = {});

}  // namespace windrow
