#pragma once

#include <cstdint>
#include <functional>
#include <limits>
#include <map>
#include <memory>
#include <span>
#include <string_view>
#include <windrow/error.hpp>
#include <windrow/regions.hpp>

#include "large/plan.hpp"
#include "large/scratch.hpp"
#include "large/survey.hpp"

// Takes one process through the blocks of an image in raster order, with one window in memory.
// windrow.dask takes many through the same steps. Images and labels here are on a CPU device.
namespace windrow::detail::large {

/// Says why an image cannot be taken in blocks, as in "merging takes the whole image".
class NeedsWhole : public Error {
public:
    explicit NeedsWhole(const std::string& reason) : Error(ErrorCode::unsupported, reason) {}
};

struct Source {
    RasterFormat format;
    /// Each pass asks for rows from the top down, and for each of them from left to right.
    std::function<Image(const Box&)> read;
};

/// Takes the final labels of each block.
using LabelSink = std::function<void(const Box& core, const Array& labels)>;

struct Walk {
    Device cpu;
    /// Calls job(device), and again on another device if that one fails.
    std::function<void(const std::function<void(const Device&)>& job)> run;
    std::int64_t multiple = 1;  ///< Of which blocks start on one, such as the side of a tile.
    std::function<std::unique_ptr<Scratch>()> scratch;
    /// Called before a pass, with 0 done, and after each of its blocks.
    std::function<void(std::string_view pass, std::int64_t done, std::int64_t total)> progress;
    std::int64_t max_window_pixels = std::numeric_limits<std::int64_t>::max();  ///< For tests.

    [[nodiscard]] Lattice lattice(const Extent& extent, const Point& halo,
                                  std::int64_t pixels) const;
    [[nodiscard]] Lattice lattice(const RasterFormat& format, const Point& halo = {}) const;

    /// operation(window), on the device that computes. The result stays wherever it is left.
    template <class Operation>
    auto compute(const Image& window, const Operation& operation) const {
        decltype(operation(window)) result;
        run([&](const Device& device) { result = operation(window.to(device)); });
        return result;
    }

    /// One pass: calls visit(block) for each.
    void each(std::string_view pass, const Lattice& lattice,
              const std::function<void(std::int64_t)>& visit) const;
};

/// Where every pixel is visible, it stops once no further block could change the ranges.
Survey survey_in_order(const Walk& walk, const Source& source);

/// The same pixels, of a source that is slow to read but in whole rows from the top down. Those
/// wait in scratch room for the windows that need them.
Source buffered(const Walk& walk, const Source& source);

/// The source as an operation leaves it, which keeps the size and reads only so far from a pixel.
/// `format` is that of its results.
Source filtered(const Walk& walk, const Source& source, const RasterFormat& format,
                const Point& reach, const std::function<Image(const Image&)>& operation);

struct SuperpixelWork {
    double size = 0;
    int oversample = 1;
    std::span<const ValueRange> ranges;  ///< Of the whole image: one for each channel but alpha.
    /// Gives the labels of a window on any device, for a size that may differ from the above.
    std::function<Array(const Image& window, double size)> segment;
};

/// Returns the count. Labels run from 1 without gaps, and each is one piece.
std::int64_t superpixels_in_order(const Walk& walk, const Source& source,
                                  const SuperpixelWork& work, const LabelSink& sink);

struct ComponentWork {
    std::string_view pass;
    int axes = 2;
    int connectivity = 4;
    DropOptions drop;
    /// Gives integers for `part`, which is a block's core and one pixel around it.
    std::function<Array(std::int64_t block, const Box& part)> values;
};

/// What connected_components() and drop_regions() give for the whole. Returns the count.
std::int64_t components_in_order(const Walk& walk, const Lattice& lattice,
                                 const ComponentWork& work, const LabelSink& sink);

/// How many of those components have each area, with none dropped.
std::map<std::int64_t, std::int64_t> count_areas(const Walk& walk, const Lattice& lattice,
                                                 const ComponentWork& work);

}  // namespace windrow::detail::large
