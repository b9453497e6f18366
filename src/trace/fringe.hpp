#pragma once

#include <span>

#include "trace/scene.hpp"

namespace windrow::detail::tracing {

/// A pixel that no interior claimed: on an edge, or in a feature too thin to have an interior.
struct FringePixel {
    static constexpr int most_candidates = 5;

    Cell at;
    /// The paints that it may be a mixture of, and how far away each was seen.
    std::array<std::uint32_t, most_candidates> candidates{};
    std::array<std::uint8_t, most_candidates> distances{};
    std::uint8_t count = 0;
    /// How many inks have spread from it to its neighbours.
    std::uint8_t spreads = 0;
    std::uint32_t ink = none;  ///< The last of them.
    /// Its best explanation. `parts` index the candidates.
    std::array<std::uint8_t, 3> parts{};
    Mixture mixture;
    /// The mixture's residual, plus the price of three paints if it needs them: that they come
    /// from afar suggests an ink that is not among the candidates.
    float doubt = 0;

    /// Once full, the farthest candidate makes room.
    void offer(std::uint32_t paint, int distance);
    [[nodiscard]] std::uint32_t part(int index) const { return candidates[parts[index]]; }
    [[nodiscard]] std::uint32_t dominant() const;
    [[nodiscard]] float share_of(std::uint32_t paint) const;
};

/// The pixels without a label, each explained as a mixture of the paints around it.
class Fringe {
public:
    /// First labels those that are plainly the paint beside them.
    Fringe(const Scene& scene, Painting& painting);

    [[nodiscard]] std::span<FringePixel> pixels() { return pixels_; }
    /// Null outside the fringe.
    [[nodiscard]] FringePixel* find(Cell at) {
        const std::uint32_t index = indices_.value_or(at, none);
        return index == none ? nullptr : &pixels_[index];
    }
    [[nodiscard]] Color color_of(Cell at) const {
        return scene_.comparable(unpack(scene_.pixels.clamped(at)));
    }
    [[nodiscard]] Color paint_at(std::uint32_t paint, Cell at) const {
        return scene_.comparable(painting_.paints[paint].at(at));
    }

    /// Finds its mixture again, after its candidates have changed, and returns what that costs.
    float explain(FringePixel& pixel) const;

    /// Gives each pixel that is still without a label its main paint, or that of a hairline in it.
    void label_pixels();

private:
    void grow_interiors();
    void look_around(FringePixel& pixel) const;
    [[nodiscard]] float share_at(Cell at, std::uint32_t paint);
    [[nodiscard]] bool is_ridge(const FringePixel& pixel, std::uint32_t paint);
    void continue_line(Cell tip, Cell way);

    const Scene& scene_;
    Painting& painting_;
    Labels indices_;
    std::vector<FringePixel> pixels_;
};

}  // namespace windrow::detail::tracing
