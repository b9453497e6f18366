#pragma once

#include <windrow/device.hpp>

#include "trace/paint.hpp"

namespace windrow::detail::tracing {

/// 8-bit RGBA, red lowest. Every fully transparent pixel is 0.
using Pixels = Field<std::uint32_t>;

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

    /// Colours that are no farther apart than this, once comparable, are the same.
    [[nodiscard]] float same_color() const { return 2 + noise; }

    /// A colour in the space where mixtures are compared. JPEG blurs chroma, so that in a noisy
    /// picture it counts for less than luma.
    [[nodiscard]] Color comparable(Color color) const {
        if (noise == 0) {
            return color;
        }
        constexpr float chroma_weight = 0.3F;
        const float grey = luma(color);
        return blend({grey, grey, grey, color.a}, color, chroma_weight);
    }
};

/// A fully opaque pixel has nothing translucent in it, and a fully transparent one nothing visible.
inline bool may_contain(Color pixel, Color paint) {
    return pixel.a == 255 ? paint.a > 254.5F : pixel.a > 0 || paint.a < 128;
}

/// A paint for each pixel. Paints need not be connected.
struct Painting {
    Labels labels;  ///< Indices of paints, or `none` while undecided.
    std::vector<Paint> paints;

    std::uint32_t add(Paint paint) {
        paints.push_back(std::move(paint));
        return paints.size() - 1;
    }
};

}  // namespace windrow::detail::tracing
