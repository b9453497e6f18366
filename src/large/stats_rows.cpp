#include "large/stats_rows.hpp"

#include <algorithm>
#include <cmath>

namespace windrow::detail::large {

void add_stats_row(std::span<double> sum, std::span<const double> part, int axes) {
    if (part[0] == 0) {
        return;
    }
    if (sum[0] == 0) {
        std::ranges::copy(part, sum.begin());
        return;
    }
    sum[0] += part[0];
    const double share = part[0] / sum[0];
    const auto blend = [&](int at, double more) { sum[at] += share * (more - sum[at]); };
    const auto keep_least = [&](int at) {
        sum[at] = std::isnan(part[at]) ? part[at] : std::min(sum[at], part[at]);
    };
    const auto keep_greatest = [&](int at) {
        sum[at] = std::isnan(part[at]) ? part[at] : std::max(sum[at], part[at]);
    };

    for (int centroid = 1; centroid <= axes; ++centroid) {
        blend(centroid, part[centroid]);
        keep_least(centroid + axes);
        keep_greatest(centroid + (2 * axes));
    }
    const int first_mean = 1 + (3 * axes);
    const int channels = (static_cast<int>(sum.size()) - first_mean) / 4;
    for (int mean = first_mean; mean < first_mean + channels; ++mean) {
        // The variance within the parts, and that between their means (Chan, Golub and LeVeque).
        const double gap = part[mean] - sum[mean];
        blend(mean + channels, part[mean + channels] + ((1 - share) * gap * gap));
        blend(mean, part[mean]);
        keep_least(mean + (2 * channels));
        keep_greatest(mean + (3 * channels));
    }
}

}  // namespace windrow::detail::large
