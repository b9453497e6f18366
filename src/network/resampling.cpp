#include "network/resampling.hpp"

#include <algorithm>
#include <numeric>

#include "network/operators.hpp"

namespace windrow::detail::network {
namespace {

// A window of more taps is faster as two passes, one along each axis.
constexpr std::int64_t max_taps_in_one_pass = 36;
// A thread adds up this many, so that a reduction keeps the whole GPU busy.
constexpr std::int64_t reduced_in_one_pass = 16;

/// Shortens an axis by up to `factor`, and keeps its mean.
Taps reducing_taps(Builder& build, std::int64_t size, std::int64_t factor) {
    Taps taps = make_taps(build, ceil_div(size, factor), factor);
    const float weight = static_cast<float>(taps.results()) / static_cast<float>(size);
    for (std::int64_t at = 0; at < std::ssize(taps.indices); ++at) {
        taps.indices[at] = std::min(at, size - 1);
        taps.weights[at] = at < size ? weight : 0;
    }
    return taps;
}

}  // namespace

Taps make_taps(Builder& build, std::int64_t results, std::int64_t count) {
    const std::int64_t entries = element_count({results, count});
    expect(entries > 0, "it would make an empty tensor");
    build.charge(entries * 12);
    return {count, Integers(entries), std::vector<float>(entries)};
}

Taps unchanged(Builder& build, std::int64_t size) {
    Taps taps = make_taps(build, size, 1);
    std::iota(taps.indices.begin(), taps.indices.end(), 0);
    std::ranges::fill(taps.weights, 1);
    return taps;
}

View resample(Builder& build, const View& view, Resampling core) {
    if (core.y.count > 1 && core.x.count > 1 &&
        core.y.count * core.x.count > max_taps_in_one_pass) {
        Taps rows_made = unchanged(build, core.y.results());
        const View half = resample(
            build, view, {core.greatest, std::move(core.y), unchanged(build, view.axes[3].size)});
        return resample(build, half, {core.greatest, std::move(rows_made), std::move(core.x)});
    }
    const Shape shape = {view.axes[0].size, view.axes[1].size, core.y.results(), core.x.results()};
    return build.run(std::move(core), view, shape);
}

View reduce_pixels(Builder& build, View view, bool greatest, bool along_y, bool along_x) {
    while ((along_y && view.axes[2].size > 1) || (along_x && view.axes[3].size > 1)) {
        const std::int64_t down = along_y ? std::min(view.axes[2].size, reduced_in_one_pass) : 1;
        const std::int64_t across =
            along_x ? std::min(view.axes[3].size, reduced_in_one_pass / down) : 1;
        view = resample(build, view,
                        {greatest, reducing_taps(build, view.axes[2].size, down),
                         reducing_taps(build, view.axes[3].size, across)});
    }
    return view;
}

}  // namespace windrow::detail::network
