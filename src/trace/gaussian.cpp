#include "trace/gaussian.hpp"

#include "cpu/parallel.hpp"

namespace windrow::detail::tracing {

std::vector<double> gaussian_taps(double sigma, int radius) {
    std::vector<double> taps(radius + 1, 1);
    double sum = 1;
    for (int i = 1; i < std::ssize(taps); ++i) {
        taps[i] = std::exp(-square(i / sigma) / 2);
        sum += 2 * taps[i];
    }
    for (double& tap : taps) {
        tap /= sum;
    }
    return taps;
}

std::vector<Color> gaussian_taps(Color sigmas) {
    std::vector<Color> taps;
    for (float Color::* const channel : {&Color::r, &Color::g, &Color::b, &Color::a}) {
        const std::vector<double> own = gaussian_taps(sigmas.*channel);
        taps.resize(std::max(taps.size(), own.size()));
        for (std::size_t i = 0; i < own.size(); ++i) {
            taps[i].*channel = static_cast<float>(own[i]);
        }
    }
    return taps;
}

void convolve(const Field<Color>& source, std::span<const Color> taps, Cell way, Cell first,
              int end, Field<Color>& result) {
    const int radius = static_cast<int>(taps.size()) - 1;
    const int y = first.y;
    // A tap at a time, which spares the pixels between these their bounds.
    const int left = std::min(std::max(first.x, radius * way.x), end);
    const int right = std::max(std::min(end, source.width - (radius * way.x)), left);
    Color* const sums = &result[{0, y}];
    std::transform(&source[first], &source[first] + (end - first.x), sums + first.x,
                   [tap = taps[0]](Color value) { return times(value, tap); });
    for (int i = 1; i <= radius; ++i) {
        const Color tap = taps[i];
        const Color* const before = &source[{0, std::max(y - (i * way.y), 0)}];
        const Color* const after = &source[{0, std::min(y + (i * way.y), source.height - 1)}];
        const int shift = i * way.x;
        for (int x = left; x < right; ++x) {
            sums[x] = sums[x] + times(before[x - shift] + after[x + shift], tap);
        }
        for (const auto& [from, to] : {std::pair(first.x, left), std::pair(right, end)}) {
            for (int x = from; x < to; ++x) {
                sums[x] = sums[x] + times(before[std::max(x - shift, 0)] +
                                              after[std::min(x + shift, source.width - 1)],
                                          tap);
            }
        }
    }
}

Field<Color> blurred(const Device& device, Field<Color> field, Color sigmas) {
    constexpr std::int64_t rows_per_task = 32;
    const std::vector<Color> taps = gaussian_taps(sigmas);
    Field<Color> result = field;
    for (const Cell way : {Cell{1, 0}, Cell{0, 1}}) {
        cpu::parallel_for(device, field.height, rows_per_task, [&](auto begin, auto end) {
            for (auto y = static_cast<int>(begin); y < end; ++y) {
                convolve(field, taps, way, {0, y}, field.width, result);
            }
        });
        std::swap(field, result);
    }
    return field;
}

}  // namespace windrow::detail::tracing
