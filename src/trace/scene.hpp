#pragma once

#include <optional>
#include <unordered_map>
#include <windrow/device.hpp>

#include "trace/paint.hpp"

namespace windrow::detail::tracing {

/// 8-bit RGBA, red lowest. Every fully transparent pixel is 0.
using Pixels = Field<std::uint32_t>;

/// What lies between a drawing and its pixels.
struct Damage {
    float blur = 0;         ///< A Gaussian's standard deviation, in pixels.
    float chroma_blur = 0;  ///< The same for hue. It is more in a JPEG.
    float grain = 0;        ///< The standard deviation of noise that is everywhere, in levels.
    float ringing = 0;      ///< The same for what is only near edges.

    [[nodiscard]] bool any() const { return chroma_blur > 0 || grain > 0 || ringing > 0; }
};

/// Where the small picture's pixels lie along one side of the large one.
struct Lattice {
    double origin = 0;  ///< Where the first one starts: 0, or before it in a cropped picture.
    double pitch = 1;
    int count = 0;
};

struct Enlargement {
    Lattice x;
    Lattice y;
    /// Whether the lattices are those of a resampler, which passes through the small picture's
    /// values. Otherwise the picture is only much softer than its pixels.
    bool interpolated = false;
};

/// The picture on the host, and what every stage needs to know about it.
struct Scene {
    Device device;
    Pixels pixels;
    /// How far ringing or grain moves a pixel near an edge, in levels. 0 for clean art.
    float noise = 0;
    /// The width of a typical edge, over that of a crisp antialiased one. At least 1.
    float softness = 1;
    /// Scales every tolerance: 1 at the default detail, and more for less detail.
    float coarseness = 1;
    bool gradients = true;
    /// Whether strokes are wanted, and not outlines.
    bool centerline = false;
    /// Set if these pixels are those of the small picture that the input was enlarged from.
    std::optional<Enlargement> enlargement;
    /// JPEG blurs chroma, so that there it counts for less than luma.
    float chroma_weight = 1;
    /// Whether the pixels have been through deconvolve().
    bool restored = false;
    /// Whether they are taken for exact coverages, so that even a faint one tells where a line
    /// lies.
    bool exact_pixels = false;
    /// How far blur or noise may have cut a corner back, in pixels.
    float rounding = 0.15F;

    /// How many of the input's pixels one of these spans, along a side.
    [[nodiscard]] double scale() const { return enlargement ? enlargement->x.pitch : 1; }

    /// Colours that are no farther apart than this, once comparable, are the same.
    [[nodiscard]] float same_color() const { return 2 + noise; }

    /// A colour in the space where mixtures are compared.
    [[nodiscard]] Color comparable(Color color) const {
        if (chroma_weight == 1) {
            return color;
        }
        const float grey = luma(color);
        return blend({grey, grey, grey, color.a}, color, chroma_weight);
    }
};

/// A fully opaque pixel has nothing translucent in it, and a fully transparent one nothing visible.
inline bool may_contain(Color pixel, Color paint) {
    return pixel.a == 255 ? paint.a > 254.5F : pixel.a > 0 || paint.a < 128;
}

/// Scales the rounds of a fit. The last ones mend thin strokes and tight corners, which a small
/// picture is full of.
inline double patience_for(std::int64_t pixels) {
    constexpr double small = 90000;
    return std::clamp(std::sqrt(small / static_cast<double>(pixels)), 0.55, 1.0);
}

/// Names the line between two neighbouring pixels.
using Crack = std::uint64_t;
inline constexpr Crack no_crack = ~Crack{0};

/// A paint for each pixel. Paints need not be connected.
struct Painting {
    Labels labels;  ///< Indices of paints, or `none` while undecided.
    std::vector<Paint> paints;
    /// Where the true edge passes a crack, if that is known better than the pixels beside it tell.
    std::unordered_map<Crack, Point> edge_points;

    std::uint32_t add(Paint paint) {
        paints.push_back(std::move(paint));
        return paints.size() - 1;
    }
};

}  // namespace windrow::detail::tracing
