#include "large/survey.hpp"

#include <algorithm>
#include <limits>

#include "core/arrays.hpp"
#include "core/images.hpp"
#include "filters/levels.hpp"
#include "large/windows.hpp"
#include "primitives/band_ranges.hpp"

namespace windrow::detail::large {
namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();
constexpr ValueRange nothing{infinity, -infinity};

ValueRange joined(const ValueRange& a, const ValueRange& b) {
    return {std::min(a.low, b.low), std::max(a.high, b.high)};
}

bool is_picture(const RasterFormat& format) { return format.channels.meaning != Meaning::bands; }

}  // namespace

void Survey::add(const Survey& other) {
    area += other.area;
    extremes.resize(other.extremes.size(), nothing);
    std::ranges::transform(extremes, other.extremes, extremes.begin(), joined);
    all_finite = all_finite && other.all_finite;
    fits_8_bits = fits_8_bits && other.fits_8_bits;
}

ValueRange Survey::hull() const {
    ValueRange all = nothing;
    for (const ValueRange& range : extremes) {
        all = joined(all, range);
    }
    return all;
}

std::vector<ValueRange> Survey::ranges(const RasterFormat& format) const {
    if (is_picture(format)) {
        const ValueRange all = hull();
        return std::vector(extremes.size(),
                           all.low < all.high ? all : ValueRange{0, white_of(format.dtype)});
    }
    std::vector<ValueRange> each;
    each.reserve(extremes.size());
    for (const ValueRange& range : extremes) {
        each.push_back(range.low <= range.high ? scaling_range(range) : ValueRange{});
    }
    return each;
}

std::vector<ValueRange> Survey::unusual_ranges(const RasterFormat& format) const {
    std::vector<ValueRange> found = ranges(format);
    if (format.dtype == DType::u8 ||
        (is_picture(format) && !is_unusual(format.dtype, found[0], [&] { return fits_8_bits; }))) {
        found.clear();
    }
    return found;
}

Survey survey_of(const Image& image) {
    Raster raster = any_raster_of(image);
    raster.mask = visible_flags(raster);
    gpu::Recorder recorder(raster.device(), "survey");
    const BandSurvey bands = survey_bands(recorder, raster);
    Survey survey{.area = raster.extent.pixels(), .all_finite = bands.all_finite};
    if (raster.mask) {
        const auto* const flags = host_data<const std::uint8_t>(raster.mask);
        survey.area -= std::count(flags, flags + survey.area, 0);
    }
    for (int band = 0; band < raster.channels.colors(); ++band) {
        survey.extremes.push_back(bands.extremes[band].value_or(nothing));
    }
    survey.extremes = with_origins(raster, survey.extremes);
    survey.fits_8_bits = raster.dtype == DType::u8 ||
                         (is_picture(raster) && raster.origins.empty() && fits_8_bits_cpu(raster));
    return survey;
}

}  // namespace windrow::detail::large
