#include "trace/gaussian.hpp"

#include "cpu/parallel.hpp"
#include "trace/convolution.hpp"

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
