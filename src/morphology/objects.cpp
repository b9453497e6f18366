#include "morphology/objects.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>
#include <span>
#include <windrow/bands.hpp>
#include <windrow/elementwise.hpp>
#include <windrow/filters.hpp>
#include <windrow/morphology.hpp>

#include "core/extents.hpp"
#include "core/fail.hpp"
#include "core/images.hpp"
#include "morphology/fill_holes.hpp"
#include "morphology/grey_levels.hpp"
#include "primitives/band_ranges.hpp"
#include "primitives/value_range.hpp"
#include "regions/bare_spacing.hpp"

namespace windrow::detail {
namespace {

constexpr std::string_view objects_name = "objects";

// In diameters. On nuclei and on drawn ellipses, a third more or less of any scores about the same.
constexpr double smoothing = 1.0 / 20;
constexpr double background_side = 2;
constexpr double peak_radius = 1.0 / 5;
constexpr double least_diameter = 1.0 / 3;
constexpr double greatest_depth = 4;

// In pixels.
constexpr double first_guess = 20;
constexpr double least_estimate = 3;
constexpr double least_coarse_sigma = 0.7;
constexpr double max_diameter = 10'000;

constexpr int most_guesses = 3;
constexpr double settled_share = 0.15;

/// Distances are exact on every device if the steps have a common unit: this share of the least.
constexpr double spacing_unit = 1.0 / 4;

double least_spacing(const RasterFormat& format) {
    return std::ranges::min(std::span(format.spacing).last(format.extent.axes));
}

double sigma_of(const ObjectOptions& options) {
    return options.sigma.value_or(smoothing * options.diameter);
}

/// What the mean of the held samples lacks.
double origin_of(const RasterFormat& format) {
    const auto colors =
        std::min<std::ptrdiff_t>(format.channels.colors(), std::ssize(format.origins));
    return std::accumulate(format.origins.begin(), format.origins.begin() + colors, 0.0) /
           format.channels.colors();
}

/// One band, with the extent and spacing of `format`.
Raster band_like(const RasterFormat& format, const Array& samples, const Array& mask = {}) {
    Raster band = raster_over(objects_name, samples,
                              {.extent = format.extent,
                               .channels = {.count = 1, .meaning = Meaning::bands},
                               .dtype = samples.dtype(),
                               .spacing = format.spacing});
    band.mask = mask;
    return band;
}

Array values_of(const Image& band) {
    return to_array(band).reshape(pixel_shape(any_raster_of(band).extent));
}

/// With a mask that leaves out what is fully transparent.
Raster visible(gpu::Recorder& recorder, const Image& image) {
    const Raster& source = any_raster_of(image);
    if (!source.channels.has_alpha()) {
        return source;
    }
    const Array alpha = grey_levels(recorder, source, {source.dtype, {0, white_of(source.dtype)}},
                                    {.first_channel = source.channels.colors()});
    return any_raster_of(masked(image, alpha));
}

/// How deep each pixel lies in its clump, smoothed, as u16.
Array depths_of(const RasterFormat& format, const Array& flags, double diameter) {
    const double unit = spacing_unit * least_spacing(format);
    std::vector<double> steps = bare_spacing(format);
    for (double& step : steps) {
        step = std::round(step / unit);
    }
    const Raster distances = band_like(format, distance_transform(flags, {steps}));
    gpu::Recorder recorder(flags.device(), objects_name);
    const Array depths =
        grey_levels(recorder, distances, {DType::f32, {0, greatest_depth * diameter / unit}});
    return values_of(gaussian(image_of(band_like(format, depths)), {smoothing * diameter}));
}

/// The pixels in a disc or ball, as far as the image has room for one.
double round_area(const RasterFormat& format, double diameter) {
    double area = std::numbers::pi / (2 * format.extent.axes);
    for (int axis = 3 - format.extent.axes; axis < 3; ++axis) {
        area *= std::min(diameter / format.spacing[axis],
                         static_cast<double>(sides_of(format.extent)[axis]));
    }
    return area;
}

/// Of the object that holds the middle pixel, when all are in the order of their size.
double middle_diameter(const RasterFormat& format, const AreaCounts& areas) {
    std::int64_t left = 0;
    for (const auto& [area, count] : areas) {
        left += area * count;
    }
    left /= 2;
    const auto is_middle = [&](const auto& next) { return (left -= next.first * next.second) < 0; };
    const auto area = static_cast<double>(std::ranges::find_if(areas, is_middle)->first);
    const auto [depth, height, width] = format.spacing;
    const int axes = format.extent.axes;
    const double size = area * width * height * (axes == 3 ? depth : 1);
    return std::pow(size * 2 * axes / std::numbers::pi, 1.0 / axes);
}

/// Before any is dropped.
Objects all_objects(const Image& image, const ValueRange& range, const ObjectOptions& options) {
    const RasterFormat& format = any_raster_of(image);
    const Image levels = object_levels(image, range, options);
    const auto count_coarse = [&] { return count_levels(coarse_levels(levels, options)); };
    const std::int64_t level = options.threshold ? given_level(format, range, options)
                                                 : choose_level(count_levels(levels), count_coarse);
    return {split_objects(levels, level, options), options.diameter,
            options.threshold.value_or(threshold_of(level, format, range, options)),
            background_of(options)};
}

}  // namespace

void check_options(const ObjectOptions& options) {
    for (const auto& [option, length] : {std::pair{"diameter", options.diameter},
                                         {"sigma", options.sigma.value_or(0)},
                                         {"background", options.background.value_or(0)}}) {
        require(length >= 0 && std::isfinite(length), objects_name, ": ", option,
                " must be finite and at least 0, got ", length);
    }
    check_range(objects_name, options.range);
    require(std::isfinite(options.threshold.value_or(0)), objects_name,
            ": threshold must be finite");
    const std::int64_t min_area = options.min_area.value_or(0);
    require(min_area >= 0, objects_name, ": min_area must be at least 0, got ", min_area);
    require(options.max_area == 0 || options.max_area >= min_area, objects_name,
            ": max_area must be 0 or at least ", min_area, ", got ", options.max_area);
}

std::optional<ValueRange> sample_range(const Image& image, const ObjectOptions& options) {
    gpu::Recorder recorder(image.device(), objects_name);
    const Raster source = visible(recorder, image);
    const BandSurvey survey = survey_bands(recorder, source);
    require(survey.all_finite, objects_name, ": a sample is NaN or infinite; mask it");
    if (!survey.extremes[0]) {
        return std::nullopt;
    }
    if (options.range) {
        require(
            std::ranges::adjacent_find(source.origins, std::not_equal_to()) == source.origins.end(),
            objects_name, ": one range cannot serve 64-bit bands on different offsets");
        return ValueRange{options.range->low - origin_of(source),
                          options.range->high - origin_of(source)};
    }
    ValueRange range{std::numeric_limits<double>::max(), std::numeric_limits<double>::lowest()};
    for (const auto& band : std::span(survey.extremes).first(source.channels.colors())) {
        range.low = std::min(range.low, band.value_or(range).low);
        range.high = std::max(range.high, band.value_or(range).high);
    }
    return range;
}

double estimate_diameter(const RasterFormat& format, const ObjectOptions& options,
                         const std::function<AreaCounts(const ObjectOptions& trial)>& find) {
    const double pixel = least_spacing(format);
    ObjectOptions trial = options;
    trial.diameter = first_guess * pixel;
    for (int guess = 0; guess < most_guesses; ++guess) {
        // A background from too small a guess would swallow the objects.
        trial.background = guess == 0 ? options.background.value_or(0) : options.background;
        const AreaCounts found = find(trial);
        if (found.empty()) {
            break;
        }
        // In whole pixels, so that the last bits of a root have no say.
        const double pixels = std::round(middle_diameter(format, found) / pixel);
        const double before =
            std::exchange(trial.diameter, pixel * std::clamp(pixels, least_estimate, max_diameter));
        if (guess > 0 && std::abs(trial.diameter - before) <= settled_share * before) {
            break;
        }
    }
    return trial.diameter;
}

Image object_levels(const Image& image, const ValueRange& range, const ObjectOptions& options) {
    gpu::Recorder recorder(image.device(), objects_name);
    const Raster source = visible(recorder, image);
    if (options.diameter > max_diameter * least_spacing(source)) {
        fail(ErrorCode::limit_exceeded, objects_name, ": a diameter is at most ", max_diameter,
             " pixels, got ", options.diameter / least_spacing(source));
    }
    const Array grey =
        grey_levels(recorder, source, {source.dtype, range},
                    {.channels = source.channels.colors(), .inverted = options.dark});
    Image smooth = gaussian(image_of(band_like(source, grey, source.mask)), {sigma_of(options)});
    if (background_of(options) == 0) {
        return smooth;
    }
    const MorphologyOptions square{.radius = background_of(options) / 2};
    const Image background = dilate(erode(smooth, square), square);
    return image_of(
        band_like(source, subtract(to_array(smooth), to_array(background)), source.mask));
}

Image coarse_levels(const Image& levels, const ObjectOptions& options) {
    const double least = least_coarse_sigma * least_spacing(any_raster_of(levels));
    return gaussian(levels, {std::max(2 * smoothing * options.diameter, least)});
}

double levels_reach(const ObjectOptions& options) {
    constexpr double sigmas_in_reach = 4;
    return (sigmas_in_reach * sigma_of(options)) + background_of(options);
}

LevelCounts count_levels(const Image& levels) {
    constexpr std::int64_t bins = top_level + 1;
    const Array values = values_of(levels);
    const Array counted =
        levels.mask() ? select(levels.mask(), cast(values, DType::u32), bins) : values;
    const auto counts = histogram(counted, {.bins = bins}).read<std::uint32_t>();
    return {counts.begin(), counts.end()};
}

std::int64_t given_level(const RasterFormat& format, const ValueRange& range,
                         const ObjectOptions& options) {
    const LevelScale scale(format.dtype, range);
    const auto level_of = [&](double above) {
        // In floats, as the levels of samples are found.
        const float level = static_cast<float>(std::clamp(above, 0.0, scale.high - scale.low)) *
                            scale.levels_per_unit;
        return static_cast<std::int64_t>(level);
    };
    const double threshold = options.threshold.value_or(0);
    if (background_of(options) > 0) {
        return threshold < 0 ? 0 : level_of(threshold) + 1;
    }
    const double held = threshold - origin_of(format);
    if (options.dark) {
        return held > scale.high ? 0 : top_level + 1 - level_of(held - scale.low);
    }
    return held < scale.low ? 0 : level_of(held - scale.low) + 1;
}

double threshold_of(std::int64_t level, const RasterFormat& format, const ValueRange& range,
                    const ObjectOptions& options) {
    const LevelScale scale(format.dtype, range);
    const double middle = static_cast<double>(level) - (options.dark ? 1 : 0.5);
    const double beyond = scale.levels_per_unit > 0 ? middle / scale.levels_per_unit : 0;
    if (background_of(options) > 0) {
        return beyond;
    }
    return origin_of(format) + (options.dark ? scale.high - beyond : scale.low + beyond);
}

Regions split_objects(const Image& levels, std::int64_t least_level, const ObjectOptions& options) {
    const Raster& source = any_raster_of(levels);
    if (least_level > top_level) {
        return {Array::zeros(source.device(), DType::u32, pixel_shape(source.extent)), 0};
    }
    const auto in_mask = [&](const Array& flags) {
        return source.mask ? select(source.mask, flags, 0) : flags;
    };
    Array flags = in_mask(greater_equal(values_of(levels), least_level));
    const Shape shape = flags.shape();
    // All of a volume that is one voxel wide is border.
    if (options.fill && source.extent.width > 1) {
        // A larger one is the ground within a ring of objects.
        flags =
            in_mask(fill_holes_up_to(flags, std::llround(round_area(source, options.diameter))));
    }
    if (!options.split) {
        const Components pieces = connected_components(flags);
        return Components{pieces.labels.reshape(shape), pieces.count};
    }
    const Array depths = depths_of(source, flags, options.diameter);
    const Components peaks =
        local_maxima(depths, {.radius = peak_radius * options.diameter,
                              .mask = flags,
                              .spacing = bare_spacing(source),
                              .connectivity = source.extent.axes == 3 ? 26 : 8});
    const Array labels = watershed(subtract(top_level, depths), peaks.labels, {flags});
    return Components{labels.reshape(shape), peaks.count};
}

double background_of(const ObjectOptions& options) {
    return options.background.value_or(options.threshold ? 0 : background_side * options.diameter);
}

DropOptions drop_options(const RasterFormat& format, const ObjectOptions& options) {
    std::int64_t least = std::llround(round_area(format, least_diameter * options.diameter));
    if (options.max_area != 0) {
        least = std::min(least, options.max_area);
    }
    return {options.min_area.value_or(least), options.max_area, options.drop_border};
}

Objects find_objects(const Image& image, const ObjectOptions& options) {
    check_options(options);
    const ValueRange range = sample_range(image, options).value_or(ValueRange{});
    ObjectOptions known = options;
    if (known.diameter == 0) {
        known.diameter = estimate_diameter(any_raster_of(image), options, [&](const auto& trial) {
            const Regions found = all_objects(image, range, trial).regions;
            AreaCounts areas;
            for (const std::uint32_t area : region_stats(found).area.read<std::uint32_t>()) {
                ++areas[area];
            }
            return areas;
        });
    }
    Objects objects = all_objects(image, range, known);
    objects.regions = drop_regions(objects.regions, drop_options(any_raster_of(image), known));
    return objects;
}

}  // namespace windrow::detail
