#include "network/view.hpp"

#include <algorithm>
#include <numeric>
#include <span>
#include <utility>

#include "core/fail.hpp"
#include "network/graph.hpp"

namespace windrow::detail::network {
namespace {

constexpr std::int64_t max_elements = std::int64_t{1} << 40;

Axis even_axis(std::int64_t size, const Place& step) { return {size, size > 1 ? step : Place{}}; }

bool is_outside(const Place& place) { return place.outside > 0; }

/// In even steps if the moves allow it, and then `origin` takes the first move.
Axis axis_of(std::vector<Place> moves, Place& origin) {
    const auto size = std::ssize(moves);
    const Place step = size > 1 ? moves[1] - moves[0] : Place{};
    const auto uneven = [&](const Place& a, const Place& b) { return b - a != step; };
    if (size > 1 && (std::ranges::any_of(moves, is_outside) ||
                     std::ranges::adjacent_find(moves, uneven) != moves.end())) {
        return {size, {}, std::make_shared<const std::vector<Place>>(std::move(moves))};
    }
    origin = size > 0 ? origin + moves[0] : origin;
    return {size, step};
}

std::optional<Axis> merged(const Axis& outer, const Axis& inner, Place& origin) {
    const std::int64_t size = outer.size * inner.size;
    if (!outer.list && !inner.list && outer.step == inner.step * inner.size) {
        return Axis{size, inner.step};
    }
    if (size > max_listed) {
        return std::nullopt;
    }
    std::vector<Place> moves(size);
    for (std::int64_t index = 0; index < size; ++index) {
        moves[index] = outer.at(index / inner.size) + inner.at(index % inner.size);
    }
    return axis_of(std::move(moves), origin);
}

/// Takes an outer axis of `size` off `axis`, which keeps the inner part.
std::optional<Axis> split_off(Axis& axis, std::int64_t size, Place& origin) {
    const std::int64_t inner_size = axis.size / size;
    if (inner_size == 1) {
        return std::exchange(axis, {});
    }
    if (!axis.list) {
        axis.size = inner_size;
        return Axis{size, axis.step * inner_size};
    }
    std::vector<Place> outer(size);
    std::vector<Place> inner(inner_size);
    for (std::int64_t index = 0; index < axis.size; ++index) {
        const Place first = outer[index / inner_size] = axis.at(index - (index % inner_size));
        const Place move = inner[index % inner_size] = axis.at(index % inner_size) - axis.at(0);
        if (is_outside(axis.at(index)) || axis.at(index) != first + move) {
            return std::nullopt;
        }
    }
    axis = axis_of(std::move(inner), origin);
    return axis_of(std::move(outer), origin);
}

}  // namespace

Shape View::shape() const {
    Shape sides(axes.size());
    std::ranges::transform(axes, sides.begin(), &Axis::size);
    return sides;
}

bool View::has_padding() const {
    return is_outside(origin) || std::ranges::any_of(axes, [](const Axis& axis) {
               return axis.list && std::ranges::any_of(*axis.list, is_outside);
           });
}

bool View::keeps_planes() const {
    const auto keeps_channel = [](const Axis& axis) {
        return axis.list ? std::ranges::all_of(*axis.list, [](auto& at) { return at.channel == 0; })
                         : axis.step.channel == 0;
    };
    return origin.channel % 4 == 0 && axes[1] == even_axis(axes[1].size, {.channel = 1}) &&
           keeps_channel(axes[0]) && keeps_channel(axes[2]) && keeps_channel(axes[3]);
}

std::int64_t element_count(const Shape& shape) {
    std::int64_t count = 1;
    for (const std::int64_t side : shape) {
        if (side < 0) {
            fail(ErrorCode::model, "it would make a tensor of shape ", shape);
        }
        if (side > max_side || shape.size() > max_rank ||
            (side > 0 && count > max_elements / side)) {
            fail(ErrorCode::model, "it would make a tensor of the absurd shape ", shape);
        }
        count *= std::max<std::int64_t>(side, 1);
    }
    return std::ranges::count(shape, 0) > 0 ? 0 : count;
}

View whole_view(int value, const Shape& shape) {
    return {.value = value,
            .axes = {even_axis(shape[0], {.image = 1}), even_axis(shape[1], {.channel = 1}),
                     even_axis(shape[2], {.y = 1}), even_axis(shape[3], {.x = 1})}};
}

View flat_view(int value, const Shape& shape) {
    View view{.value = value, .axes = std::vector<Axis>(shape.size())};
    Place step{.x = element_count(shape) > 0 ? 1 : 0};
    for (std::size_t axis = shape.size(); axis-- > 0;) {
        view.axes[axis] = even_axis(shape[axis], step);
        step = step * shape[axis];
    }
    return view;
}

View picked(View view, std::int64_t axis, const std::vector<std::int64_t>& indices) {
    std::vector<Place> moves(indices.size());
    std::ranges::transform(indices, moves.begin(), [&](std::int64_t index) {
        return index < 0 ? Place{.outside = 1} : view.axes[axis].at(index);
    });
    view.axes[axis] = axis_of(std::move(moves), view.origin);
    return view;
}

View sliced(View view, std::int64_t axis, std::int64_t first, std::int64_t count,
            std::int64_t step) {
    Axis& along = view.axes[axis];
    if (along.list || count <= 1) {
        std::vector<std::int64_t> indices = counting(count);
        for (std::int64_t& index : indices) {
            index = first + (index * step);
        }
        return picked(std::move(view), axis, indices);
    }
    view.origin = view.origin + along.at(first);
    along = {count, along.step * step};
    return view;
}

View transposed(const View& view, const std::vector<std::int64_t>& order) {
    View result = view;
    std::ranges::transform(order, result.axes.begin(), [&](auto from) { return view.axes[from]; });
    return result;
}

Shape broadcast_shape(const Shape& a, const Shape& b) {
    Shape shape = a.size() > b.size() ? a : b;
    const Shape& shorter = a.size() > b.size() ? b : a;
    for (std::size_t axis = 0; axis < shorter.size(); ++axis) {
        std::int64_t& side = shape[shape.size() - shorter.size() + axis];
        if (side != shorter[axis] && side != 1 && shorter[axis] != 1) {
            fail(ErrorCode::model, "the shapes ", a, " and ", b, " do not go together");
        }
        side = side == 1 ? shorter[axis] : side;
    }
    element_count(shape);
    return shape;
}

View broadcast(View view, const Shape& shape) {
    view.axes.insert(view.axes.begin(), shape.size() - view.axes.size(), Axis{});
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
        view.axes[axis].size = shape[axis];
    }
    return view;
}

std::optional<View> reshaped(const View& view, const Shape& shape) {
    View result = view;
    result.axes.clear();
    std::vector<Axis> left;
    std::copy_if(view.axes.rbegin(), view.axes.rend(), std::back_inserter(left),
                 [](const Axis& axis) { return axis.size != 1; });
    Axis held;
    for (const std::int64_t side : shape) {
        for (; held.size % side != 0; left.pop_back()) {
            const auto more =
                held.size == 1 ? left.back() : merged(held, left.back(), result.origin);
            if (!more) {
                return std::nullopt;
            }
            held = *more;
        }
        const auto axis = side == 1 ? Axis{} : split_off(held, side, result.origin);
        if (!axis) {
            return std::nullopt;
        }
        result.axes.push_back(*axis);
    }
    return result;
}

std::vector<std::int64_t> counting(std::int64_t count) {
    if (count < 0 || count > max_listed) {
        fail(ErrorCode::model, "it would make a side of ", count);
    }
    std::vector<std::int64_t> indices(count);
    std::iota(indices.begin(), indices.end(), 0);
    return indices;
}

}  // namespace windrow::detail::network
