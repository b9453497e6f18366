#pragma once

#include <functional>
#include <map>
#include <optional>
#include <vector>
#include <windrow/primitives.hpp>
#include <windrow/regions.hpp>

// The whole job of finding objects: smooth, take away the background, threshold, fill, split and
// drop. It works on 16-bit levels, so its labels are the same bytes on every device.
//
// Only the range and the threshold depend on the whole image. The stages are declared one by one,
// for an image that comes in blocks.
namespace windrow::detail {

/// Lengths are in pixels, or in the unit of a volume's spacing. Samples are in the caller's units.
struct ObjectOptions {
    double diameter = 0;  ///< Of a typical object. find_objects() takes 0 for not known.
    bool dark = false;
    std::optional<ValueRange> range;  ///< Samples are clamped to it. By default those found.
    std::optional<double> sigma;      ///< By default a twentieth of the diameter.
    /// The side of a square that no object can hold, or 0 to leave the background as it is. By
    /// default two diameters, or 0 with a threshold.
    std::optional<double> background;
    /// The sample beyond which objects lie, or with a background how far beyond that.
    std::optional<double> threshold;
    bool fill = true;
    bool split = true;
    std::optional<std::int64_t> min_area;  ///< By default that of a third of the diameter.
    std::int64_t max_area = 0;
    bool drop_border = false;
};

struct Objects {
    Regions regions;
    double diameter = 0;
    double threshold = 0;  ///< As in ObjectOptions.
    double background = 0;
};

/// Takes any image, and the mean of its colours or bands. Pixels that are masked or fully
/// transparent belong to no object. Waits.
Objects find_objects(const Image& image, const ObjectOptions& options = {});

/// Throws for options that no image could take.
void check_options(const ObjectOptions& options);

/// The range of the options, or else of all colours or bands, in the units of the held samples.
/// None if no pixel counts. Throws for NaN and infinity. Waits.
std::optional<ValueRange> sample_range(const Image& image, const ObjectOptions& options);

/// How many objects have each area.
using AreaCounts = std::map<std::int64_t, std::int64_t>;

/// That of the object in the middle, by area. `find` runs the job on a guess, and drops nothing.
double estimate_diameter(const RasterFormat& format, const ObjectOptions& options,
                         const std::function<AreaCounts(const ObjectOptions& trial)>& find);

/// One band of u16 in which objects are bright, smoothed and less its background.
Image object_levels(const Image& image, const ValueRange& range, const ObjectOptions& options);

/// The levels smoothed again, by a tenth of the diameter. Noise fades there, and objects stay.
Image coarse_levels(const Image& levels, const ObjectOptions& options);

/// How far a pixel's level depends on others, in the diameter's unit.
double levels_reach(const ObjectOptions& options);

/// How many pixels in the mask have each level. The counts of blocks add up. Waits.
using LevelCounts = std::vector<std::uint64_t>;
LevelCounts count_levels(const Image& levels);

/// The least level of an object, which may be above all levels: from the counts, or from the
/// threshold of the options. The counts of coarse_levels() are only asked for if the others have a
/// single hump, as those of noise have, and those of packed grains.
std::int64_t choose_level(const LevelCounts& counts,
                          const std::function<LevelCounts()>& count_coarse);
std::int64_t given_level(const RasterFormat& format, const ValueRange& range,
                         const ObjectOptions& options);

/// The reverse of given_level().
double threshold_of(std::int64_t level, const RasterFormat& format, const ValueRange& range,
                    const ObjectOptions& options);

/// Thresholds, fills holes that are no larger than an object, and splits. What becomes of a clump
/// depends only on it, its holes, and the clumps that come within half a diameter of it. Waits.
Regions split_objects(const Image& levels, std::int64_t least_level, const ObjectOptions& options);

/// The side of the square whose opening is taken away, or 0.
double background_of(const ObjectOptions& options);

DropOptions drop_options(const RasterFormat& format, const ObjectOptions& options);

}  // namespace windrow::detail
