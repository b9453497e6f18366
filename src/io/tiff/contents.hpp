#pragma once

#include <optional>
#include <vector>

#include "io/tiff/decoder.hpp"
#include "io/tiff/reader.hpp"
#include "io/tiff/stack.hpp"

namespace windrow::detail {

/// The bands that come from one channel's pages.
struct ChannelRoutes {
    std::int64_t channel = 0;
    std::vector<BandRoute> routes;
};

/// What a TIFF means, and where in it the samples are that the options ask for.
struct TiffContents {
    TiffDescription description;
    TiffPages pages;
    Stack stack;
    std::vector<ChannelRoutes> channels;
    /// The sample that leaves a pixel out where it is 0.
    std::optional<int> masking_alpha;
    /// Whether nodata and NaN leave a pixel out.
    bool has_missing_samples = false;

    [[nodiscard]] TiffPlane plane(std::int64_t slice, std::int64_t channel) const;
    /// Null if the file stores none.
    [[nodiscard]] const TiffPage* mask(std::int64_t slice) const;
    [[nodiscard]] const TiffPage& first() const { return *plane(0, 0).page; }
};

/// Reads the directories, and throws for what neither the decoder nor libvips could read.
TiffContents read_contents(const InputFile& file, const ReadOptions& options);

}  // namespace windrow::detail
