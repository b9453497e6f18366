#include "infer/transparency.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <vector>

#include "core/images.hpp"

namespace windrow::detail {
namespace {

/// In pixels: about as far as a super-resolution model lets one colour affect another.
constexpr std::uint8_t extension = 8;
constexpr std::uint8_t unreached = 255;

/// Grows the visible pixels ring by ring. A pixel takes the mean of its neighbours in earlier
/// rings.
template <class Sample>
class Extender {
public:
    explicit Extender(const ImageView& pixels)
        : pixels_(pixels), rings_(pixels.width * pixels.height) {}

    void run() {
        for (std::int64_t y = 0; y < pixels_.height; ++y) {
            for (std::int64_t x = 0; x < pixels_.width; ++x) {
                ring_of(x, y) = pixel(x, y)[pixels_.channels - 1] > 0 ? 0 : unreached;
            }
        }
        bool grew = true;
        for (std::uint8_t ring = 1; ring <= extension && grew; ++ring) {
            grew = false;
            for (std::int64_t y = 0; y < pixels_.height; ++y) {
                for (std::int64_t x = 0; x < pixels_.width; ++x) {
                    grew |= ring_of(x, y) == unreached && fill(x, y, ring);
                }
            }
        }
    }

private:
    [[nodiscard]] Sample* pixel(std::int64_t x, std::int64_t y) const {
        return row<Sample>(pixels_, y) + (x * pixels_.channels);
    }
    std::uint8_t& ring_of(std::int64_t x, std::int64_t y) {
        return rings_[(y * pixels_.width) + x];
    }

    bool fill(std::int64_t x, std::int64_t y, std::uint8_t ring) {
        const int colours = pixels_.channels - 1;
        std::array<double, 3> sum{};
        int count = 0;
        for (auto v = std::max<std::int64_t>(y - 1, 0); v < std::min(y + 2, pixels_.height); ++v) {
            for (auto u = std::max<std::int64_t>(x - 1, 0); u < std::min(x + 2, pixels_.width);
                 ++u) {
                if (ring_of(u, v) < ring) {
                    std::transform(sum.begin(), sum.begin() + colours, pixel(u, v), sum.begin(),
                                   std::plus<>());
                    ++count;
                }
            }
        }
        if (count == 0) {
            return false;
        }
        for (int c = 0; c < colours; ++c) {
            const double mean = sum[c] / count;
            pixel(x, y)[c] =
                static_cast<Sample>(std::is_integral_v<Sample> ? std::round(mean) : mean);
        }
        ring_of(x, y) = ring;
        return true;
    }

    ImageView pixels_;
    std::vector<std::uint8_t> rings_;
};

/// The four input pixels around an output pixel, and their weights.
struct Taps {
    std::array<std::int64_t, 4> index;
    std::array<float, 4> weight;

    /// By differences from one of them, so that equal values stay exactly as they are.
    [[nodiscard]] float apply(const float* values, std::int64_t stride) const {
        const float base = values[index[1] * stride];
        float change = 0;
        for (const int i : {0, 2, 3}) {
            change += weight[i] * (values[index[i] * stride] - base);
        }
        return base + change;
    }
};

std::vector<Taps> taps_along(std::int64_t size, int scale) {
    std::vector<Taps> all(size * scale);
    for (std::int64_t i = 0; i < size * scale; ++i) {
        const double position = ((static_cast<double>(i) + 0.5) / scale) - 0.5;
        const auto before = static_cast<std::int64_t>(std::floor(position));
        const auto t = static_cast<float>(position - std::floor(position));
        const float s = 1 - t;
        all[i].weight = {-0.5F * t * s * s, 1 + (t * t * ((1.5F * t) - 2.5F)),
                         1 + (s * s * ((1.5F * s) - 2.5F)), -0.5F * s * t * t};
        for (int tap = 0; tap < 4; ++tap) {
            all[i].index[tap] = std::clamp<std::int64_t>(before - 1 + tap, 0, size - 1);
        }
    }
    return all;
}

}  // namespace

Image extend_visible_colours(const Image& image) {
    Image copy = upload(image.device(), host_view(image));
    const ImageView pixels = host_view(copy);
    with_sample_type(image.dtype(), [&](auto sample) { Extender<decltype(sample)>(pixels).run(); });
    return copy;
}

void enlarge_alpha(const float* alpha, std::int64_t width, std::int64_t height, int scale,
                   float* out) {
    const std::vector<Taps> across = taps_along(width, scale);
    std::vector<float> between(width);
    for (const Taps& down : taps_along(height, scale)) {
        for (std::int64_t x = 0; x < width; ++x) {
            between[x] = down.apply(alpha + x, width);
        }
        for (const Taps& taps : across) {
            *out++ = std::clamp(taps.apply(between.data(), 1), 0.0F, 1.0F);
        }
    }
}

}  // namespace windrow::detail
