#include <windrow/bands.hpp>
#include <windrow/filters.hpp>

#include "random_input.hpp"
#include "support.hpp"

namespace windrow::bench {
namespace {

/// Steps of 500 along each row, under noise of 256.
template <class T>
Array noisy_steps(const Device& device, const Shape& shape) {
    std::vector<T> samples(shape[0] * shape[1] * shape[2]);
    for (std::uint32_t i = 0; i < samples.size(); ++i) {
        samples[i] = static_cast<T>((i % shape[2] / 50 % 8 * 500) + (random_value(i) % 256));
    }
    return upload(device, samples, shape);
}

/// A result is the samples, and what the filters made of them.
template <class Make>
void add_case(const std::string& name, Make make, const DenoiseOptions& options) {
    const Setup setup = [=](const Device& device) {
        return [options, image = make(device)] {
            return std::vector{to_array(image), to_array(denoise(image, options))};
        };
    };
    add_gpu(name, setup);
    add_cpu(name, setup, 3);
}

template <class T, std::int64_t Depth>
Image scan(const Device& device) {
    return volume(noisy_steps<T>(device, {Depth, 512, 512}));
}

Image scene(const Device& device) {
    return bands(noisy_steps<std::uint16_t>(device, {1, 2160, 30720}).reshape({2160, 3840, 8}));
}

const Cases cases([] {
    add_case("median of a volume", scan<float, 256>, {.radius = 0});
    add_case("median of a volume, int16", scan<std::int16_t, 256>, {.radius = 0});
    add_case("denoise of a volume", scan<std::int16_t, 64>, {.range = ValueRange{0, 4095}});
    add_case("denoise of bands", scene, {.range = ValueRange{0, 4095}});
});

}  // namespace
}  // namespace windrow::bench
