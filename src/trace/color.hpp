#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>

namespace windrow::detail::tracing {

/// Premultiplied RGBA in 8-bit levels, in which antialiasing is a weighted mean.
struct alignas(16) Color {
    float r = 0;
    float g = 0;
    float b = 0;
    float a = 0;

    friend Color operator+(Color p, Color q) {
        return {p.r + q.r, p.g + q.g, p.b + q.b, p.a + q.a};
    }
    friend Color operator-(Color p, Color q) {
        return {p.r - q.r, p.g - q.g, p.b - q.b, p.a - q.a};
    }
    friend Color operator*(Color p, float s) { return {p.r * s, p.g * s, p.b * s, p.a * s}; }
};

inline float dot(Color p, Color q) { return (p.r * q.r) + (p.g * q.g) + (p.b * q.b) + (p.a * q.a); }
inline float squared_distance(Color p, Color q) { return dot(p - q, p - q); }
inline float distance(Color p, Color q) { return std::sqrt(squared_distance(p, q)); }
inline float luma(Color c) { return (0.299F * c.r) + (0.587F * c.g) + (0.114F * c.b); }
inline float chroma_of(Color c) {
    return std::sqrt(((c.r - luma(c)) * (c.r - luma(c))) + ((c.b - luma(c)) * (c.b - luma(c))));
}
inline Color blend(Color p, Color q, float share) { return p + ((q - p) * share); }

inline Color times(Color p, Color q) { return {p.r * q.r, p.g * q.g, p.b * q.b, p.a * q.a}; }

/// From an 8-bit RGBA pixel, red lowest, that is not premultiplied.
inline Color unpack(std::uint32_t pixel) {
    const auto level = [&](int shift) { return static_cast<float>((pixel >> shift) & 0xff); };
    const float alpha = level(24) * (1.F / 255);
    return {level(0) * alpha, level(8) * alpha, level(16) * alpha, level(24)};
}

/// A weighted mean of many colours.
class ColorMean {
public:
    void add(Color color, double weight = 1) {
        sums_ = {sums_[0] + (color.r * weight), sums_[1] + (color.g * weight),
                 sums_[2] + (color.b * weight), sums_[3] + (color.a * weight)};
        weight_ += weight;
    }
    [[nodiscard]] double weight() const { return weight_; }
    [[nodiscard]] Color mean() const {
        const auto part = [&](int c) { return static_cast<float>(sums_[c] / weight_); };
        return weight_ > 0 ? Color{part(0), part(1), part(2), part(3)} : Color{};
    }

private:
    std::array<double, 4> sums_{};
    double weight_ = 0;
};

/// A colour explained as a mixture of up to three others.
struct Mixture {
    std::array<float, 3> shares{};
    float residual = 0;  ///< The distance from the colour to the mixture.
};

inline Mixture unmix(Color color, Color first, Color second) {
    const Color span = second - first;
    const float share = std::clamp(dot(color - first, span) / (dot(span, span) + 1e-3F), 0.F, 1.F);
    return {{1 - share, share, 0}, distance(color, first + (span * share))};
}

/// Whether three colours are so nearly in line that their mixtures cannot be told apart.
inline bool are_in_line(Color first, Color second, Color third) {
    constexpr float thinnest_triangle = 12;  // In levels.
    const float uu = squared_distance(second, first);
    const float vv = squared_distance(third, first);
    const float uv = dot(second - first, third - first);
    return (uu * vv) - (uv * uv) <= thinnest_triangle * thinnest_triangle * std::max(uu, vv);
}

/// Where the three are in line, it favours the first.
inline Mixture unmix(Color color, Color first, Color second, Color third) {
    const bool in_line = are_in_line(first, second, third);
    if (!in_line) {
        const Color u = second - first;
        const Color v = third - first;
        const float uu = dot(u, u);
        const float uv = dot(u, v);
        const float vv = dot(v, v);
        const float determinant = (uu * vv) - (uv * uv);
        const float s = ((vv * dot(color - first, u)) - (uv * dot(color - first, v))) / determinant;
        const float t = ((uu * dot(color - first, v)) - (uv * dot(color - first, u))) / determinant;
        if (s >= 0 && t >= 0 && s + t <= 1) {
            return {{1 - s - t, s, t}, distance(color, first + (u * s) + (v * t))};
        }
    }
    Mixture best = unmix(color, first, second);
    const Mixture other = unmix(color, first, third);
    const bool both_do = in_line && std::abs(other.residual - best.residual) < 2;
    if (both_do ? other.shares[0] > best.shares[0] : other.residual < best.residual) {
        best = {{other.shares[0], 0, other.shares[1]}, other.residual};
    }
    const Mixture far = unmix(color, second, third);
    if (!in_line && far.residual < best.residual) {
        best = {{0, far.shares[0], far.shares[1]}, far.residual};
    }
    return best;
}

}  // namespace windrow::detail::tracing
