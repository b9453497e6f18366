#pragma once

#include <span>
#include <windrow/image.hpp>
#include <windrow/primitives.hpp>

#include "large/lattice.hpp"

// Superpixels that are too large for a window are found in a coarse copy of the image. Its pixel c
// stands for the pixel c * factor, and is the mean of those nearest to that. Factors are powers of
// two. Each step reads only a window, and gives the same bytes however the image is cut.
namespace windrow::detail::large {

struct Coarsening {
    Box whole;  ///< Of the image.
    Point factors{1, 1, 1};

    /// The coarse pixels that stand for one in `part`. There may be none.
    [[nodiscard]] Box within(const Box& part) const;
    /// What shrink() reads for these coarse pixels.
    [[nodiscard]] Box under(const Box& coarse) const;
    /// The coarse pixels that refine() needs for `part`.
    [[nodiscard]] Box around(const Box& part) const;
    /// What refine() reads for `part`, and labels.
    [[nodiscard]] Box between(const Box& part) const;

    /// It has no alpha. A volume's spacing grows with the factors.
    [[nodiscard]] RasterFormat coarse_format(RasterFormat format) const;

    /// `image` is under(coarse), on a CPU device. The result is masked where nothing was visible.
    [[nodiscard]] Image shrink(const Image& image, const Box& coarse) const;

    /// The labels of `part`, from those around() it and the image between() them, whose channels
    /// but alpha have these ranges. It halves the gaps between labelled pixels, and gives each new
    /// one the label of the neighbour that it resembles more. That homes in on edges, and keeps
    /// each label in one piece unless a mask cuts it.
    [[nodiscard]] Array refine(const Array& labels, const Image& image,
                               std::span<const ValueRange> ranges, const Box& part) const;
};

}  // namespace windrow::detail::large
