#include "primitives/band_ranges.hpp"

#include <algorithm>
#include <cmath>

#include "core/arithmetic.hpp"
#include "core/extents.hpp"
#include "core/fail.hpp"
#include "gpu/blocks.hpp"
#include "primitives/keys.hpp"
#include "primitives/rows.hpp"
#include "primitives/value_range.hpp"

namespace windrow::detail {
namespace {

// At least the most bands, so that a workgroup takes whole pixels in each turn.
constexpr std::int64_t threads = 256;
constexpr std::int64_t turns = 64;

struct BandKeysParams {
    std::uint32_t pixels;
    std::uint32_t bands;
};

Array band_keys_gpu(gpu::Recorder& recorder, const Raster& raster) {
    const std::int64_t bands = raster.channels.count;
    const Extent& extent = raster.extent;
    const Kernel kernel = gpu::builtin(recorder.device(), "primitives/band_ranges.wgsl", "main",
                                       {{"TYPE", name_of(raster.dtype)},
                                        {"SAMPLE_BYTES", size_of(raster.dtype)},
                                        {"CHANNELS", 1},
                                        {"MASKED", static_cast<bool>(raster.mask)},
                                        {"THREADS", threads},
                                        {"TURNS", turns}});
    const Array keys = Array::empty(recorder.device(), DType::u32, {(2 * bands) + 1});
    recorder.clear(keys);
    const Array rows = in_rows(raster.samples, extent);
    for (const Block& block :
         gpu::blocks(recorder, extent.rows(), {.item_bytes = raster.row_bytes()})) {
        std::vector<Array> arrays{block.of(rows), keys};
        if (raster.mask) {
            arrays.push_back(block.of(in_rows(raster.mask, extent)));
        }
        const std::int64_t pixels = block.size() * extent.width;
        recorder.dispatch(kernel, std::move(arrays), ceil_div(pixels, threads / bands * turns),
                          BandKeysParams{as_u32(pixels), as_u32(bands)});
    }
    return keys;
}

std::vector<ValueRange> shifted(std::vector<ValueRange> ranges, const RasterFormat& format,
                                double sign) {
    for (std::size_t band = 0; band < std::min(ranges.size(), format.origins.size()); ++band) {
        ranges[band].low += sign * format.origins[band];
        ranges[band].high += sign * format.origins[band];
    }
    return ranges;
}

}  // namespace

Array band_keys(gpu::Recorder& recorder, const Raster& raster) {
    return recorder.device().is_gpu() ? band_keys_gpu(recorder, raster) : band_keys_cpu(raster);
}

ValueRange scaling_range(ValueRange range) {
    if (range.low == range.high) {
        range.high += std::max(1.0, std::abs(range.low) * 0x1p-32);
    }
    return range;
}

BandSurvey survey_bands(gpu::Recorder& recorder, const Raster& raster) {
    const std::vector<std::uint32_t> keys = band_keys(recorder, raster).read<std::uint32_t>();
    const auto sample = [&](std::uint32_t key) {
        return with_value_type(
            raster.dtype, [&]<class T>(T) { return static_cast<double>(value_of_key<T>(key)); });
    };
    BandSurvey survey{.all_finite = keys.back() == 0};
    for (std::size_t first = 0; first + 1 < keys.size(); first += 2) {
        std::optional<ValueRange> found;
        if (~keys[first] <= keys[first + 1]) {
            found = ValueRange{sample(~keys[first]), sample(keys[first + 1])};
        }
        survey.extremes.push_back(found);
        survey.ranges.push_back(scaling_range(found.value_or(ValueRange{})));
    }
    return survey;
}

std::vector<ValueRange> finite_ranges(gpu::Recorder& recorder, const Raster& raster) {
    BandSurvey survey = survey_bands(recorder, raster);
    require(survey.all_finite, recorder.operation(),
            ": samples must be finite outside the mask, got NaN or infinity");
    survey.ranges.resize(raster.channels.colors());
    return survey.ranges;
}

std::vector<ValueRange> given_ranges(std::string_view operation, const RasterFormat& format,
                                     const std::optional<ValueRange>& range,
                                     const std::vector<ValueRange>& band_ranges) {
    check_range(operation, range);
    if (band_ranges.empty()) {
        return range ? shifted(std::vector(format.channels.colors(), *range), format, -1)
                     : band_ranges;
    }
    require(!range, operation, ": give range or band_ranges, got both");
    require(format.channels.meaning == Meaning::bands, operation,
            ": a picture has one range for all its colours; for one each, wrap it in bands()");
    require(std::ssize(band_ranges) == format.channels.count, operation, ": the image has ",
            format.channels.count, " bands, got ", band_ranges.size(), " ranges");
    for (const ValueRange& each : band_ranges) {
        check_range(operation, each);
    }
    return shifted(band_ranges, format, -1);
}

std::vector<ValueRange> ranges_of(gpu::Recorder& recorder, const Raster& raster,
                                  const std::optional<ValueRange>& range,
                                  const std::vector<ValueRange>& band_ranges) {
    std::vector<ValueRange> given = given_ranges(recorder.operation(), raster, range, band_ranges);
    return given.empty() ? survey_bands(recorder, raster).ranges : given;
}

std::vector<ValueRange> with_origins(const RasterFormat& format, std::vector<ValueRange> ranges) {
    return shifted(std::move(ranges), format, 1);
}

}  // namespace windrow::detail
