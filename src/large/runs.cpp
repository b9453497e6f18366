#include "large/runs.hpp"

#include <algorithm>
#include <tuple>

#include "core/arithmetic.hpp"
#include "core/arrays.hpp"
#include "cpu/parallel.hpp"

namespace windrow::detail::large {
namespace {

std::int64_t rows_per_task(std::int64_t width) { return ceil_div(cpu::copy_grain, width); }

}  // namespace

std::vector<Run> runs_of(const Array& labels, std::int64_t width) {
    const std::int64_t rows = labels.size() / width;
    const std::int64_t step = rows_per_task(width);
    std::vector<std::vector<Run>> parts(ceil_div(rows, step));
    cpu::parallel_for(labels.device(), rows, step, [&](std::int64_t top, std::int64_t bottom) {
        for (std::int64_t y = top; y < bottom; ++y) {
            const std::uint32_t* const row = host_data<const std::uint32_t>(labels) + (y * width);
            for (const std::uint32_t* at = row; at != row + width;) {
                const std::uint32_t label = *at;
                at = std::find_if(at, row + width, [label](auto next) { return next != label; });
                parts[top / step].push_back({as_i32(at - row), label});
            }
        }
    });
    std::vector<Run> runs;
    for (const std::vector<Run>& part : parts) {
        runs.insert(runs.end(), part.begin(), part.end());
    }
    return runs;
}

Array paint_runs(const Device& cpu, std::span<const Run> runs, const Box& box, int axes,
                 std::span<const std::uint32_t> table) {
    const Point sides = box.sides();
    const std::int64_t width = box.width();
    const Array labels = Array::empty(cpu, DType::u32, Shape(sides.end() - axes, sides.end()));
    std::vector<const Run*> starts{runs.data()};
    for (const Run& run : runs) {
        if (run.end == width) {
            starts.push_back(&run + 1);
        }
    }
    const auto paint_rows = [&](std::int64_t top, std::int64_t bottom) {
        for (std::int64_t y = top; y < bottom; ++y) {
            std::uint32_t* const row = host_data<std::uint32_t>(labels) + (y * width);
            std::int32_t x = 0;
            for (const Run& run : std::span(starts[y], starts[y + 1])) {
                std::fill(row + x, row + run.end, run.label == 0 ? 0 : table[run.label - 1]);
                x = run.end;
            }
        }
    };
    cpu::parallel_for(cpu, box.rows(), rows_per_task(width), paint_rows);
    return labels;
}

void add_outside(std::vector<Claim>& claims, const Claim& claim, const Box& box) {
    const Claim middle = inside(claim, box);
    const auto add = [&](std::int32_t begin, std::int32_t end) {
        if (begin < end) {
            claims.push_back({claim.z, claim.y, begin, end, claim.label});
        }
    };
    if (middle.begin == middle.end) {
        add(claim.begin, claim.end);
    } else {
        add(claim.begin, middle.begin);
        add(middle.end, claim.end);
    }
}

std::vector<Claim> sorted_within(std::span<const Claim> claims, const Box& box) {
    std::vector<Claim> kept;
    for (const Claim& claim : claims) {
        if (const Claim part = inside(claim, box); part.begin < part.end) {
            kept.push_back(part);
        }
    }
    // No two claims share a pixel, so this order is total.
    std::ranges::sort(kept, {}, [](const Claim& c) { return std::tuple(c.z, c.y, c.begin); });
    return kept;
}

Box interior_of(const Box& core, const Box& window) {
    Box interior = core;
    for (int axis = 0; axis < 3; ++axis) {
        interior.begin[axis] += window.begin[axis] < core.begin[axis] ? 1 : 0;
        interior.end[axis] -= window.end[axis] > core.end[axis] ? 1 : 0;
    }
    return interior;
}

void append_run(std::vector<Run>& runs, const Claim& claim, const Box& box) {
    const Run run{as_i32(claim.end - box.begin[2]), static_cast<std::uint32_t>(claim.label)};
    if (claim.begin > box.begin[2] && runs.back().label == run.label) {
        runs.back() = run;
    } else {
        runs.push_back(run);
    }
}

}  // namespace windrow::detail::large
