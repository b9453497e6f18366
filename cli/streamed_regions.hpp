#pragma once

#include <functional>
#include <optional>
#include <vector>
#include <windrow/regions.hpp>

#include "stream.hpp"

namespace windrow::cli {

/// Those that `segment` and `objects` share.
struct RegionFlags {
    std::filesystem::path mask;  ///< Or nothing.
    std::optional<ValueRange> range;
    BoundaryOptions lines;
};

enum class RegionKind { superpixels, objects };

/// A streamed image as `segment` and `objects` see it, and their outputs.
class StreamedRegions {
public:
    StreamedRegions(const Stream& stream, RegionFlags flags);

    /// The image, less what the mask leaves out.
    [[nodiscard]] const detail::large::Source& shown() const { return shown_; }
    /// Of that. The first call takes a pass.
    [[nodiscard]] const detail::large::Survey& survey();
    /// For each channel but alpha: the range given, or else that found.
    [[nodiscard]] std::vector<ValueRange> ranges();
    /// What to_levels() would stretch the whole image by, or nothing.
    [[nodiscard]] std::vector<ValueRange> stretches();
    /// That of any part, on any device.
    [[nodiscard]] std::function<Image(const Image&)> to_levels();

    /// Writes all the item's outputs. `find` hands over the labels, and returns their count.
    void write(const std::function<std::int64_t(const detail::large::LabelSink&)>& find,
               RegionKind kind);

private:
    class Outputs;

    const Stream& stream_;
    RegionFlags flags_;
    detail::large::Source shown_;
    std::optional<detail::large::Survey> survey_;
};

/// Options with the whole image's ranges, one for each channel but alpha, in the member for its
/// kind.
template <class Options>
Options with_ranges(Options options, const detail::RasterFormat& format,
                    const std::vector<ValueRange>& ranges) {
    if (format.channels.meaning == detail::Meaning::bands) {
        options.range.reset();
        options.band_ranges = ranges;
    } else {
        options.range = ranges.front();
    }
    return options;
}

}  // namespace windrow::cli
