#include "filters/levels.hpp"

#include <utility>
#include <windrow/bands.hpp>
#include <windrow/superpixels.hpp>

#include "core/fail.hpp"
#include "core/images.hpp"
#include "primitives/band_ranges.hpp"
#include "primitives/flags.hpp"

namespace windrow {

using namespace detail;

namespace {

/// Data that spans less than this share of its type's range has fewer bits than the type: 14 or
/// less of 16.
constexpr double unused_bits_share = 0.25;
/// Floats that went through a filter overshoot 0 and 1 a little, and are still an ordinary picture.
constexpr double overshoot = 0.1;

using Ranges = std::vector<ValueRange>;

/// The image's raster, which also leaves out what `mask` does.
Raster shown_part(std::string_view operation, const Image& image, const Array& mask) {
    require(static_cast<bool>(image), operation, ": image must be an image, got none");
    const Array flags = checked_mask(operation, mask, any_raster_of(image));
    return any_raster_of(flags ? masked(image, flags) : image);
}

/// The least that holds them all, in the caller's units.
std::optional<ValueRange> hull_of(const Raster& raster, const Ranges& held) {
    std::optional<ValueRange> hull;
    for (const auto [low, high] : with_origins(raster, held)) {
        hull = {hull ? std::min(hull->low, low) : low, hull ? std::max(hull->high, high) : high};
    }
    return hull;
}

/// Whether the samples are a picture's own, so that its type has a black and a white.
bool has_white(const Raster& raster) {
    return raster.channels.meaning != Meaning::bands && raster.origins.empty();
}

ValueRange picture_range(Raster picture) {
    const Array mask = std::exchange(picture.mask, {});
    return value_range(image_of(std::move(picture)), mask);
}

std::optional<ValueRange> unusual_picture_range(gpu::Recorder& recorder, const Raster& picture) {
    const ValueRange used = picture_range(picture);
    const auto fits_8_bits = [&] {
        return recorder.device().is_gpu() ? fits_8_bits_gpu(recorder, picture)
                                          : fits_8_bits_cpu(picture);
    };
    return is_unusual(picture.dtype, used, fits_8_bits) ? std::optional(used) : std::nullopt;
}

/// For each channel but alpha, or none if the type's range suits the samples.
Ranges unusual_ranges(gpu::Recorder& recorder, const Raster& raster) {
    if (raster.dtype == DType::u8) {
        return {};
    }
    if (raster.channels.meaning == Meaning::bands) {
        return finite_ranges(recorder, raster);
    }
    return given_ranges(recorder.operation(), raster,
                        has_white(raster) ? unusual_picture_range(recorder, raster)
                                          : hull_of(raster, finite_ranges(recorder, raster)),
                        {});
}

/// Those that were given, or else unusual_ranges().
Ranges stretched_ranges(gpu::Recorder& recorder, const Raster& raster, const auto& options) {
    Ranges given = given_ranges(recorder.operation(), raster, options.range, options.band_ranges);
    if (given.empty()) {
        return unusual_ranges(recorder, raster);
    }
    // Both refuse NaN.
    if (raster.dtype == DType::f32 && has_white(raster)) {
        picture_range(raster);
    } else if (raster.dtype == DType::f32) {
        finite_ranges(recorder, raster);
    }
    return given;
}

/// `job` needs its source, and any ranges and picks.
Image quantise(gpu::Recorder& recorder, LevelsJob job, Channels channels) {
    const Raster& source = job.source;
    job.ranges.resize(source.channels.colors(), {0, white_of(source.dtype)});
    job.levels =
        empty_raster(source.device(), {source.extent, channels, DType::u8, source.spacing});
    job.levels.mask = source.mask;
    if (source.device().is_gpu()) {
        quantise_gpu(recorder, job);
    } else {
        quantise_cpu(job);
    }
    return image_of(job.levels);
}

/// The source's channel for red, green, blue and any alpha.
std::vector<int> picks_of(const Channels& channels, std::vector<int> bands) {
    require(bands.size() <= 3, "to_rgb: bands must name 1 to 3 bands, got ", bands.size());
    for (const int band : bands) {
        require(band >= 0 && band < channels.colors(), "to_rgb: the image's bands are 0 to ",
                channels.colors() - 1, ", got ", band);
    }
    if (bands.empty()) {
        bands = {0, 1, 2};
        bands.resize(std::min(channels.colors(), 3));
    }
    const int first = bands[0];
    bands.resize(3, first);
    if (channels.has_alpha()) {
        bands.push_back(channels.colors());
    }
    return bands;
}

}  // namespace

bool detail::is_unusual(DType dtype, const ValueRange& used,
                        const std::function<bool()>& fits_8_bits) {
    const double white = white_of(dtype);
    const bool overshoots = used.low < -overshoot || used.high > white + overshoot;
    const bool narrow = used.high - used.low < unused_bits_share * white;
    return overshoots || (narrow && !fits_8_bits());
}

std::vector<ValueRange> band_ranges(const Image& image) {
    const Raster raster = shown_part("band_ranges", image, {});
    gpu::Recorder recorder(raster.device(), "band_ranges");
    return with_origins(raster, survey_bands(recorder, raster).ranges);
}

std::optional<ValueRange> unusual_range(const Image& image, const Array& mask) {
    const Raster raster = shown_part("unusual_range", image, mask);
    gpu::Recorder recorder(raster.device(), "unusual_range");
    return hull_of(raster, unusual_ranges(recorder, raster));
}

Levels detail::levels_of(const Image& image, const LevelsOptions& options) {
    const Raster shown = shown_part("to_levels", image, options.mask);
    gpu::Recorder recorder(shown.device(), "to_levels");
    const Ranges ranges = stretched_ranges(recorder, shown, options);
    if (shown.dtype == DType::u8 && ranges.empty()) {
        return {image};
    }
    return {quantise(recorder, {any_raster_of(image), ranges}, shown.channels), !ranges.empty()};
}

Image to_levels(const Image& image, const LevelsOptions& options) {
    return levels_of(image, options).image;
}

Image to_rgb(const Image& image, const RgbOptions& options) {
    const Raster raster = shown_part("to_rgb", image, {});
    const std::vector<int> picks = picks_of(raster.channels, options.bands);
    gpu::Recorder recorder(raster.device(), "to_rgb");
    return quantise(recorder, {raster, stretched_ranges(recorder, raster, options), picks},
                    raster.extent.axes == 3 ? Channels{3, Meaning::bands}
                                            : Channels::of_picture(static_cast<int>(picks.size())));
}

}  // namespace windrow
