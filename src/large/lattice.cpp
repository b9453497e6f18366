#include "large/lattice.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "core/arithmetic.hpp"
#include "core/extents.hpp"
#include "core/fail.hpp"

namespace windrow::detail::large {
namespace {

/// Claims hold coordinates in 32 bits.
constexpr std::int64_t max_side = std::numeric_limits<std::int32_t>::max();

/// Operations limit a side, and a thin image would have windows as long as itself.
constexpr std::int64_t longest_window = 1 << 15;

std::int64_t turn_of(const Point& position) {
    return ((position[0] % 2) * 4) + ((position[1] % 2) * 2) + (position[2] % 2);
}

}  // namespace

Box Box::grown(const Point& margin, const Box& limits) const {
    Box box;
    for (int axis = 0; axis < 3; ++axis) {
        box.begin[axis] = std::max(begin[axis] - margin[axis], limits.begin[axis]);
        box.end[axis] = std::min(end[axis] + margin[axis], limits.end[axis]);
    }
    return box;
}

Box whole_of(const Extent& extent) { return {.end = sides_of(extent)}; }

RasterFormat format_of(RasterFormat whole, const Box& part) {
    const auto [depth, height, width] = part.sides();
    whole.extent = {width, height, depth, whole.extent.axes};
    return whole;
}

Lattice::Lattice(const Cuts& allowed, const Point& halo) : halo_(halo) {
    for (int axis = 0; axis < 3; ++axis) {
        const std::int64_t side = allowed[axis].back();
        if (side > max_side) {
            fail(ErrorCode::limit_exceeded, "an image in blocks may have at most ", max_side,
                 " pixels a side, got ", side);
        }
        std::vector<std::int64_t>& cuts = cuts_[axis];
        cuts.push_back(0);
        for (const std::int64_t cut : allowed[axis]) {
            const std::int64_t room = cuts.size() == 1 ? halo[axis] + 1 : 2 * halo[axis];
            if (cut > cuts.back() && cut < side && cut - cuts.back() >= room &&
                side - cut >= halo[axis]) {
                cuts.push_back(cut);
            }
        }
        cuts.push_back(side);
    }
}

Lattice Lattice::within(const Extent& extent, const Point& halo, std::int64_t pixels,
                        std::int64_t multiple) {
    const Point sides = sides_of(extent);
    // From the shortest axis, so that a longer one takes what a thin image leaves.
    std::array axes{0, 1, 2};
    std::ranges::stable_sort(axes, {}, [&](int axis) { return sides[axis]; });
    Cuts cuts;
    int remaining = 3;
    for (const int axis : axes) {
        std::int64_t window = pixels;
        if (remaining > 1) {
            // Whole numbers, since roots differ between platforms.
            const auto fits = [&](std::int64_t side) {
                return side * side * (remaining == 3 ? side : 1) <= pixels;
            };
            for (window = 1; fits(window + 1);) {
                ++window;
            }
        }
        window = std::min(window, longest_window);
        const std::int64_t step =
            sides[axis] <= window
                ? sides[axis]
                : std::max(round_up(std::max<std::int64_t>(2 * halo[axis], 1), multiple),
                           (window - (2 * halo[axis])) / multiple * multiple);
        for (std::int64_t cut = 0; cut < sides[axis]; cut += step) {
            cuts[axis].push_back(cut);
        }
        cuts[axis].push_back(sides[axis]);
        pixels /= std::min(sides[axis], step + (2 * halo[axis]));
        --remaining;
    }
    return {cuts, halo};
}

Box Lattice::whole() const { return {.end = {cuts_[0].back(), cuts_[1].back(), cuts_[2].back()}}; }

Point Lattice::position(std::int64_t block) const {
    return {block / along(2) / along(1), block / along(2) % along(1), block % along(2)};
}

Box Lattice::core(std::int64_t block) const {
    const Point at = position(block);
    Box box;
    for (int axis = 0; axis < 3; ++axis) {
        box.begin[axis] = cuts_[axis][at[axis]];
        box.end[axis] = cuts_[axis][at[axis] + 1];
    }
    return box;
}

std::int64_t Lattice::block_at(const Point& pixel) const {
    std::int64_t block = 0;
    for (int axis = 0; axis < 3; ++axis) {
        const auto next = std::ranges::upper_bound(cuts_[axis], pixel[axis]);
        block = (block * along(axis)) + (next - cuts_[axis].begin() - 1);
    }
    return block;
}

Box Lattice::window(std::int64_t block) const {
    const Box own = core(block);
    Box box = own.grown(halo_, whole());
    for (int axis = 0; axis < 3; ++axis) {
        if (halo_[axis] > 2 && box.begin[axis] > 0 && (own.end[axis] - box.begin[axis]) % 4 == 0) {
            box.begin[axis] += 2;
        }
    }
    return box;
}

Mirrors Lattice::mirrors(std::int64_t block) const {
    const Point at = position(block);
    return {at[0] == 0 && along(0) > 1, at[1] == 0 && along(1) > 1, at[2] == 0 && along(2) > 1};
}

std::vector<std::int64_t> Lattice::earlier(std::int64_t block, Order order) const {
    const Point at = position(block);
    const Box all{.end = {along(0), along(1), along(2)}};
    const Box around = Box{at, {at[0] + 1, at[1] + 1, at[2] + 1}}.grown({1, 1, 1}, all);
    std::vector<std::int64_t> found;
    around.for_each_row([&](std::int64_t z, std::int64_t y) {
        for (std::int64_t x = around.begin[2]; x < around.end[2]; ++x) {
            const std::int64_t other = all.index(z, y, x);
            if (order == Order::raster ? other < block : turn_of({z, y, x}) < turn_of(at)) {
                found.push_back(other);
            }
        }
    });
    return found;
}

std::int64_t Lattice::furthest_neighbor() const {
    return (along(0) > 1 ? along(1) * along(2) : 0) + (along(1) > 1 ? along(2) : 0) + 1;
}

}  // namespace windrow::detail::large
