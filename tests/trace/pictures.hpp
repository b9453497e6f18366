#pragma once

#include <array>
#include <functional>
#include <random>
#include <vector>
#include <windrow/trace.hpp>

// Draws pictures to trace, and renders drawings, by plain means that share nothing with the tracer.
namespace windrow::test {

inline constexpr Rgba white{255, 255, 255};
inline constexpr Rgba black{0, 0, 0};
inline constexpr Rgba red{200, 30, 40};
inline constexpr Rgba blue{20, 70, 190};
inline constexpr Rgba clear{0, 0, 0, 0};

inline std::mt19937 generator(unsigned seed) { return std::mt19937(seed); }

struct Picture {
    int width = 0;
    int height = 0;
    std::vector<Rgba> pixels;

    Rgba& at(int x, int y) { return pixels[(y * width) + x]; }
    [[nodiscard]] Rgba at(int x, int y) const { return pixels[(y * width) + x]; }
    [[nodiscard]] Image on(const Device& device = Device::cpu()) const {
        return upload(device, ImageView{pixels.data(), width, height, 4});
    }
};

/// Each pixel is the premultiplied mean of `samples` by `samples` points.
Picture draw(int width, int height, const std::function<Rgba(double x, double y)>& scene,
             int samples = 12);

/// The share of each pixel that a path covers, by the non-zero rule.
std::vector<double> coverage(const Path& path, int width, int height);

/// Blends each path by its own coverage, as most renderers do, so that shared edges would leak.
Picture render(const Drawing& drawing);

/// Of premultiplied channels, in levels.
double rms_error(const Picture& a, const Picture& b);
double largest_error(const Picture& a, const Picture& b);

/// Points along a curve, from after `start` to its end.
std::vector<Point> flatten(Point start, const Curve& curve);

}  // namespace windrow::test
