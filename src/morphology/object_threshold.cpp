// Otsu's split follows means, so a few very bright objects pull it above the dim ones. It only
// sorts the pixels here, and the threshold lies halfway between the medians of its two classes.

#include <algorithm>
#include <numeric>

#include "morphology/objects.hpp"
#include "morphology/otsu.hpp"

namespace windrow::detail {
namespace {

/// The share of normal noise that lies more than one deviation below its median.
constexpr double lower_tail = 0.16;
/// Where Otsu's method splits mere noise, the medians lie 1.85 deviations of the lower class apart.
constexpr double least_deviations_apart = 2.2;
/// Smoothing again leaves under half the spread of noise, and 0.7 or more of that of gravel.
constexpr double most_coarse_spread = 0.58;
constexpr std::int64_t deviations_of_noise = 3;

/// The pixels up to a level, and those above it.
class Classes {
public:
    explicit Classes(const LevelCounts& counts) : up_to_(counts.size()) {
        std::partial_sum(counts.begin(), counts.end(), up_to_.begin());
    }

    [[nodiscard]] bool has_both(std::int64_t split) const {
        return split < std::ssize(up_to_) && up_to_[split] > 0 && up_to_[split] < up_to_.back();
    }
    [[nodiscard]] std::int64_t background(std::int64_t split) const {
        return level_of(up_to_[split] / 2);
    }
    [[nodiscard]] std::int64_t foreground(std::int64_t split) const {
        return level_of(std::midpoint(up_to_[split], up_to_.back()));
    }
    /// Measured on the side where no object disturbs it.
    [[nodiscard]] std::int64_t deviation(std::int64_t split) const {
        const double rank = lower_tail * static_cast<double>(up_to_[split]);
        return background(split) - level_of(static_cast<std::uint64_t>(rank));
    }
    /// Between the quartiles of all pixels.
    [[nodiscard]] double spread() const {
        return static_cast<double>(level_of(up_to_.back() / 4 * 3) - level_of(up_to_.back() / 4));
    }

private:
    [[nodiscard]] std::int64_t level_of(std::uint64_t rank) const {
        return std::ranges::upper_bound(up_to_, rank) - up_to_.begin();
    }

    LevelCounts up_to_;
};

}  // namespace

std::int64_t choose_level(const LevelCounts& counts,
                          const std::function<LevelCounts()>& count_coarse) {
    const Classes classes(counts);
    std::int64_t split = otsu_split<double>(counts);
    const bool is_noise =
        classes.has_both(split) &&
        static_cast<double>(classes.foreground(split) - classes.background(split)) <
            least_deviations_apart * static_cast<double>(classes.deviation(split)) &&
        Classes(count_coarse()).spread() < most_coarse_spread * classes.spread();
    // Objects are then few or none, and the split climbs out of the noise.
    std::int64_t noise_top = 0;
    while (is_noise && classes.has_both(split)) {
        noise_top = classes.background(split) + (deviations_of_noise * classes.deviation(split));
        if (noise_top <= split) {
            break;
        }
        split = noise_top;
    }
    if (!classes.has_both(split)) {
        return std::ssize(counts);
    }
    return 1 + std::max(noise_top, (classes.background(split) + classes.foreground(split)) / 2);
}

}  // namespace windrow::detail
