#include "morphology/otsu.hpp"

#include <cmath>
#include <windrow/elementwise.hpp>
#include <windrow/morphology.hpp>
#include <windrow/primitives.hpp>

#include "core/arrays.hpp"
#include "core/extents.hpp"
#include "core/fail.hpp"
#include "core/images.hpp"
#include "primitives/elementwise.hpp"

namespace windrow {

using namespace detail;

namespace {

constexpr std::int64_t float_bins = 256;
constexpr double max_integer_bins = 1 << 24;

/// The samples that count, in a type that the primitives take.
Array counted_samples(const Raster& raster) {
    Array samples = flat(dense_samples(raster));
    if (size_of(raster.dtype) < 4 && (raster.mask || is_signed_integer(raster.dtype))) {
        samples = cast(samples, DType::i32);
    }
    return raster.mask ? compact(samples, flat(raster.mask)) : samples;
}

double only_element(const Array& array) {
    return with_value_type(array.dtype(),
                           [&]<class T>(T) { return static_cast<double>(array.read<T>()[0]); });
}

}  // namespace

double otsu_threshold(const Image& image) {
    constexpr std::string_view name = "otsu_threshold";
    const Raster& raster = any_raster_of(image);
    require(raster.channels.count == 1, name, ": the image must have one channel, got ",
            raster.channels.count);
    const double origin = raster.origins.empty() ? 0 : raster.origins[0];
    const Array samples = counted_samples(raster);
    const Array least = reduce(samples, Reduction::min);
    const Array greatest = reduce(samples, Reduction::max);
    const double low = only_element(least);
    const double high = only_element(greatest);
    require(!(low > high), name, ": the mask leaves no pixel");
    require(std::isfinite(high - low), name, ": a sample is NaN or infinite; mask it");
    if (low == high) {
        return origin + low;
    }

    const bool is_real = raster.dtype == DType::f32;
    if (!is_real && high - low >= max_integer_bins) {
        fail(ErrorCode::limit_exceeded, name, ": integers span at most 2^24 values, got ", low,
             " to ", high, "; cast them to f32");
    }
    const std::int64_t bins = is_real ? float_bins : std::llround(high - low) + 1;
    const ValueRange range{low, is_real ? high : high + 1};
    const double step = (range.high - low) / static_cast<double>(bins);
    const double first = is_real ? low + (step / 2) : low;
    const auto counts = histogram(samples, {.bins = bins, .range = range}).read<std::uint32_t>();
    // Pixels are summed in floats, as in scikit-image, so that close calls go the same way.
    return origin + first + (step * static_cast<double>(otsu_split<float>(counts, first, step)));
}

}  // namespace windrow
