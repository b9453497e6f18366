#pragma once

#include <cstdint>
#include <vector>

// Otsu, "A Threshold Selection Method from Gray-Level Histograms", 1979.
namespace windrow::detail {

/// The last bin of the background. Bin i stands for `first` + i * `step`, and pixels are summed and
/// multiplied as `Pixels`.
template <class Pixels, class Count>
std::int64_t otsu_split(const std::vector<Count>& counts, double first = 0, double step = 1) {
    struct Class {
        Pixels pixels = 0;
        double sum = 0;
    };
    const auto with_bin = [&](Class members, std::int64_t bin) {
        const auto count = static_cast<Pixels>(counts[bin]);
        return Class{members.pixels + count,
                     members.sum + (count * (first + (static_cast<double>(bin) * step)))};
    };
    std::vector<Class> from(counts.size() + 1);
    for (std::int64_t bin = std::ssize(counts) - 1; bin >= 0; --bin) {
        from[bin] = with_bin(from[bin + 1], bin);
    }
    Class below;
    std::int64_t best = 0;
    double widest = 0;
    for (std::int64_t bin = 0; bin + 1 < std::ssize(counts); ++bin) {
        below = with_bin(below, bin);
        const Class& above = from[bin + 1];
        const double gap = (below.sum / below.pixels) - (above.sum / above.pixels);
        const double variance = static_cast<double>(below.pixels * above.pixels) * (gap * gap);
        if (variance > widest) {
            widest = variance;
            best = bin;
        }
    }
    return best;
}

}  // namespace windrow::detail
