#include "streamed_jobs.hpp"

#include <cmath>

#include "filters/reach.hpp"
#include "large/windows.hpp"
#include "range_flag.hpp"

namespace windrow::cli {
namespace {

namespace large = detail::large;
using detail::RasterFormat;

large::Point reach_of(const DenoiseOptions& options) {
    return {0, detail::reach_of(options), detail::reach_of(options)};
}

large::Source denoised(const Stream& stream, const DenoiseOptions& options) {
    return large::filtered(stream.walk, stream.source, stream.source.format, reach_of(options),
                           [options](const Image& window) { return denoise(window, options); });
}

/// Replaces the ranges of the image by those of its 8-bit levels, and gives those levels denoised.
large::Source denoised_levels(const Stream& stream, StreamedRegions& image, DenoiseOptions options,
                              std::vector<ValueRange>& ranges) {
    const RasterFormat& source = stream.source.format;
    const RasterFormat format{source.extent, source.channels, DType::u8};
    const ValueRange all = whole_range(DType::u8);
    const double levels = all.high / whole_range(source.dtype).high;
    const bool is_stretched = !image.stretches().empty();
    for (ValueRange& range : ranges) {
        range = is_stretched
                    ? all
                    : ValueRange{std::floor(range.low * levels), std::ceil(range.high * levels)};
    }
    if (format.channels.meaning == detail::Meaning::bands) {
        options = with_ranges(options, format, ranges);
    }
    return large::filtered(stream.walk, image.shown(), format, reach_of(options),
                           [options, to_levels = image.to_levels()](const Image& window) {
                               return denoise(to_levels(window), options);
                           });
}

}  // namespace

std::optional<ValueRange> stream_denoised(const Stream& stream, DenoiseOptions options) {
    const RasterFormat& format = stream.source.format;
    const bool adapts = !options.range && options.radius > 0;
    const bool is_picture = format.channels.meaning != detail::Meaning::bands;
    if (adapts && !is_picture) {
        const large::Source medians = denoised(stream, {.median = options.median, .radius = 0});
        options.band_ranges = large::survey_in_order(stream.walk, medians).ranges(format);
    }
    const large::Lattice lattice = stream.walk.lattice(format, reach_of(options));
    TiledOutput output(stream, stream.item.output(), format.extent, TiledOutput::Kind::samples);
    large::Survey survey;
    Stream watched = stream;
    if (adapts && is_picture && format.dtype != DType::u8) {
        watched.source.read = [&](const large::Box& part) {
            Image window = stream.source.read(part);
            survey.add(large::survey_of(window));
            return window;
        };
    }
    const large::Source result = denoised(watched, options);
    stream.walk.each("denoising", lattice, [&](std::int64_t block) {
        output.write(lattice.core(block), result.read(lattice.core(block)));
    });
    output.commit();
    const std::vector<ValueRange> unusual =
        survey.area > 0 ? survey.unusual_ranges(format) : std::vector<ValueRange>();
    return unusual.empty() ? std::nullopt : std::optional(unusual.front());
}

void stream_superpixels(const Stream& stream, const StreamedSegmenting& how) {
    StreamedRegions image(stream, how.flags);
    std::vector<ValueRange> ranges = image.ranges();
    const large::Source source =
        how.denoise ? denoised_levels(stream, image, *how.denoise, ranges) : image.shown();
    large::SuperpixelWork work{how.options.size, how.options.oversample, ranges};
    if (work.size == 0) {
        const std::int64_t area = image.survey().area;
        work.size = large::size_for_count(
            source.format, area > 0 ? area : source.format.extent.pixels(), how.options.count);
    }
    work.segment = [&](const Image& window, double size) {
        const auto fitted = [&](auto options) {
            options.size = size;
            return with_ranges(options, source.format, ranges);
        };
        return how.slic ? slic(window, fitted(*how.slic)).labels
                        : superpixels(window, fitted(how.options)).labels;
    };
    const auto find = [&](const large::LabelSink& sink) {
        const std::int64_t count = large::superpixels_in_order(stream.walk, source, work, sink);
        stream.item.facts.emplace_back("regions", count);
        return count;
    };
    image.write(find, RegionKind::superpixels);
}

large::CountedObjects stream_objects(const Stream& stream, const detail::ObjectOptions& options,
                                     const RegionFlags& flags) {
    StreamedRegions image(stream, flags);
    large::CountedObjects objects;
    const auto find = [&](const large::LabelSink& sink) {
        objects = large::objects_in_order(stream.walk, image.shown(), options, sink);
        return objects.count;
    };
    image.write(find, RegionKind::objects);
    return objects;
}

}  // namespace windrow::cli
