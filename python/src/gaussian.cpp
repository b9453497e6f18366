#include "gaussian.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/fail.hpp"
#include "core/images.hpp"
#include "cpu/parallel.hpp"

namespace windrow::python {
namespace {

using namespace detail;

constexpr double sigmas_in_reach = 4;
constexpr double max_sigma = 1000;  // Bounds the work for a pixel.
constexpr std::int64_t rows_per_task = 8;

std::vector<float> weights_for(double sigma) {
    require(sigma >= 0 && sigma <= max_sigma, "slic: sigma must be from 0 to ", max_sigma, ", got ",
            sigma);
    const std::int64_t reach = std::lround(sigmas_in_reach * sigma);
    std::vector<float> weights{1};
    for (std::int64_t step = 1; step <= reach; ++step) {
        const auto weight = static_cast<float>(std::exp(-0.5 * step * step / (sigma * sigma)));
        weights.insert(weights.begin(), weight);
        weights.push_back(weight);
    }
    const float total = std::reduce(weights.begin(), weights.end());
    for (float& weight : weights) {
        weight /= total;
    }
    return weights;
}

/// b a | a b c | c b
std::int64_t mirrored(std::int64_t position, std::int64_t length) {
    const std::int64_t period = 2 * length;
    const std::int64_t phase = ((position % period) + period) % period;
    return std::min(phase, period - 1 - phase);
}

template <class T>
void add_scaled(float* sums, const T* samples, std::int64_t count, float weight) {
    for (std::int64_t i = 0; i < count; ++i) {
        sums[i] += weight * samples[i];
    }
}

template <class T>
void smooth_rows(const ImageView& in, const ImageView& out, const std::vector<float>& down,
                 const std::vector<float>& across, std::int64_t begin, std::int64_t end) {
    const std::int64_t samples = in.width * in.channels;
    const std::int64_t margin = std::ssize(across) / 2;
    std::vector<float> padded(samples + (2 * margin * in.channels));
    const auto pixel = [&](std::int64_t x) { return &padded[(margin + x) * in.channels]; };
    for (std::int64_t y = begin; y < end; ++y) {
        std::ranges::fill(padded, 0.0F);
        for (std::int64_t tap = 0; tap < std::ssize(down); ++tap) {
            const std::int64_t source = mirrored(y + tap - (std::ssize(down) / 2), in.height);
            add_scaled(pixel(0), row<const T>(in, source), samples, down[tap]);
        }
        for (std::int64_t step = 1; step <= margin; ++step) {
            for (const std::int64_t x : {-step, in.width - 1 + step}) {
                std::copy_n(pixel(mirrored(x, in.width)), in.channels, pixel(x));
            }
        }
        std::fill_n(row<float>(out, y), samples, 0.0F);
        for (std::int64_t tap = 0; tap < std::ssize(across); ++tap) {
            add_scaled(row<float>(out, y), pixel(tap - margin), samples, across[tap]);
        }
    }
}

}  // namespace

Image gaussian(const Image& image, double sigma_y, double sigma_x) {
    const std::vector<float> down = weights_for(sigma_y);
    const std::vector<float> across = weights_for(sigma_x);
    Image result =
        empty_image(image.device(), image.width(), image.height(), image.channels(), DType::f32);
    const auto smooth = with_sample_type(image.dtype(), []<class T>(T) { return &smooth_rows<T>; });
    cpu::parallel_for(image.device(), image.height(), rows_per_task,
                      [&](std::int64_t begin, std::int64_t end) {
                          smooth(host_view(image), host_view(result), down, across, begin, end);
                      });
    return result;
}

}  // namespace windrow::python
