#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <vector>
#include <windrow/array.hpp>

#include "core/arithmetic.hpp"
#include "large/lattice.hpp"

// Labels as runs along rows, which is how blocks keep them and tell each other of them.
namespace windrow::detail::large {

/// It starts where the one before it ends, or at the start of a row.
struct Run {
    std::int32_t end = 0;  ///< From the left of its box. A row's last is the box's width.
    std::uint32_t label = 0;
};

/// Of u32 labels on a CPU device, whose rows are `width` long.
std::vector<Run> runs_of(const Array& labels, std::int64_t width);

/// The reverse: u32 of the box's shape, with each label l but 0 replaced by table[l - 1].
Array paint_runs(const Device& cpu, std::span<const Run> runs, const Box& box, int axes,
                 std::span<const std::uint32_t> table);

/// A run with its place in the whole image.
struct Claim {
    std::int32_t z = 0;
    std::int32_t y = 0;
    std::int32_t begin = 0;
    std::int32_t end = 0;
    std::uint64_t label = 0;
};

/// Calls visit(claim) for each of the runs that fill `box`, those of label 0 too.
template <class Visit>
void for_each_run(std::span<const Run> runs, const Box& box, const Visit& visit) {
    auto run = runs.begin();
    box.for_each_row([&](std::int64_t z, std::int64_t y) {
        Claim placed{static_cast<std::int32_t>(z), static_cast<std::int32_t>(y), 0,
                     static_cast<std::int32_t>(box.begin[2])};
        while (placed.end < box.end[2]) {
            placed.begin = placed.end;
            placed.end = static_cast<std::int32_t>(box.begin[2] + run->end);
            placed.label = run++->label;
            visit(placed);
        }
    });
}

/// The part that lies in the box. If there is none, it ends where it begins.
inline Claim inside(Claim claim, const Box& box) {
    claim.begin = std::max(claim.begin, as_i32(box.begin[2]));
    claim.end = box.has_row(claim.z, claim.y)
                    ? std::max(claim.begin, std::min(claim.end, as_i32(box.end[2])))
                    : claim.begin;
    return claim;
}

/// Appends the parts that lie outside the box.
void add_outside(std::vector<Claim>& claims, const Claim& claim, const Box& box);

/// The parts of claims that lie in the box, in raster order.
std::vector<Claim> sorted_within(std::span<const Claim> claims, const Box& box);

/// The core without its outermost pixels, wherever the window goes on beyond them.
Box interior_of(const Box& core, const Box& window);

/// Appends a claim that lies in `box` to the runs that fill it from the top.
void append_run(std::vector<Run>& runs, const Claim& claim, const Box& box);

}  // namespace windrow::detail::large
