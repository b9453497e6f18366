#include "large/objects.hpp"

#include <algorithm>
#include <cmath>
#include <functional>

#include "core/extents.hpp"
#include "core/fail.hpp"
#include "core/images.hpp"
#include "large/windows.hpp"

namespace windrow::detail::large {
namespace {

/// In diameters. A clump that reaches less far beyond a block is split as in the whole image, and
/// in a larger one the cut has all but lost its effect.
constexpr double split_reach = 4;
/// In diameters, and in pixels at least: that of coarse_levels().
constexpr double coarse_reach = 0.4;
constexpr double least_reach = 4;
/// A window is at least four halos wide, and with more would not fit WebGPU's default binding.
constexpr double max_halo = 1408;

class BlockJob {
public:
    BlockJob(const Walk& walk, const Source& source, const ObjectOptions& options)
        : walk_(walk), source_(source), range_(find_range(options)) {}

    [[nodiscard]] double threshold(std::int64_t level, const ObjectOptions& options) const {
        return options.threshold.value_or(threshold_of(level, source_.format, range_, options));
    }

    [[nodiscard]] std::int64_t least_level(const ObjectOptions& options) const {
        (void)halo(options, split_reach);  // Fails now, and not after a pass.
        if (options.threshold) {
            return given_level(source_.format, range_, options);
        }
        return choose_level(count(options, false), [&] { return count(options, true); });
    }

    [[nodiscard]] Lattice lattice(const ObjectOptions& options) const {
        return walk_.lattice(source_.format, halo(options, split_reach));
    }

    [[nodiscard]] ComponentWork split(std::string_view pass, std::int64_t level,
                                      const ObjectOptions& options) const {
        const auto values = [this, level, options](std::int64_t /*block*/, const Box& part) {
            const Box window =
                part.grown(halo(options, split_reach), whole_of(source_.format.extent));
            const auto label = [&](const Image& image) {
                const Image levels = object_levels(image, range_, options);
                return split_objects(levels, level, options).labels().to(walk_.cpu);
            };
            return crop(walk_.compute(source_.read(window), label), window, part);
        };
        return {.pass = pass, .drop = drop_options(source_.format, options), .values = values};
    }

private:
    [[nodiscard]] ValueRange find_range(const ObjectOptions& options) const {
        const Lattice lattice = walk_.lattice(source_.format);
        const DType dtype = source_.format.dtype;
        std::optional<ValueRange> range;
        walk_.each("measuring", lattice, [&](std::int64_t block) {
            const bool is_settled =
                range && dtype != DType::f32 &&
                (options.range ||
                 (dtype == DType::u8 && range->high - range->low == white_of(dtype)));
            if (is_settled) {
                return;
            }
            if (const auto own = sample_range(source_.read(lattice.core(block)), options)) {
                range = {std::min(range.value_or(*own).low, own->low),
                         std::max(range.value_or(*own).high, own->high)};
            }
        });
        return range.value_or(ValueRange{});
    }

    /// For the levels, and a step after them that reaches so many diameters.
    static Point halo(const ObjectOptions& options, double diameters) {
        const double reach =
            std::ceil(levels_reach(options) + (diameters * options.diameter) + least_reach);
        if (reach > max_halo) {
            throw NeedsWhole(concat("with objects ", options.diameter,
                                    " pixels across, the steps reach ", reach,
                                    " pixels, and a block allows ", max_halo));
        }
        return {0, std::llround(reach), std::llround(reach)};
    }

    [[nodiscard]] LevelCounts count(const ObjectOptions& options, bool is_coarse) const {
        const Point reach = halo(options, is_coarse ? coarse_reach : 0);
        const Source levels =
            filtered(walk_, source_, {source_.format.extent, {1, Meaning::bands}, DType::u16},
                     reach, [&](const Image& window) {
                         const Image fine = object_levels(window, range_, options);
                         return is_coarse ? coarse_levels(fine, options) : fine;
                     });
        const Lattice lattice = walk_.lattice(source_.format, reach);
        LevelCounts counts;
        walk_.each("choosing a threshold", lattice, [&](std::int64_t block) {
            const LevelCounts own = count_levels(levels.read(lattice.core(block)));
            counts.resize(own.size());
            std::ranges::transform(counts, own, counts.begin(), std::plus());
        });
        return counts;
    }

    const Walk& walk_;
    const Source& source_;
    ValueRange range_;
};

}  // namespace

CountedObjects objects_in_order(const Walk& walk, const Source& source,
                                const ObjectOptions& options, const LabelSink& sink) {
    check_options(options);
    const BlockJob job(walk, source, options);
    ObjectOptions known = options;
    std::optional<std::int64_t> level;
    if (options.diameter == 0) {
        ObjectOptions last;
        known.diameter = estimate_diameter(source.format, options, [&](const ObjectOptions& trial) {
            last = trial;
            level = job.least_level(trial);
            return count_areas(walk, job.lattice(trial),
                               job.split("sizing objects", *level, trial));
        });
        if (last.diameter != known.diameter || last.background != known.background) {
            level.reset();
        }
    }
    if (!level) {
        level = job.least_level(known);
    }
    return {
        components_in_order(walk, job.lattice(known), job.split("splitting", *level, known), sink),
        known.diameter, job.threshold(*level, known), background_of(known)};
}

}  // namespace windrow::detail::large
