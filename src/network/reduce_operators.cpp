// Operators that reduce a tensor along some of its axes.

#include <algorithm>
#include <functional>

#include "network/operators.hpp"
#include "network/resampling.hpp"

namespace windrow::detail::network {
namespace {

/// The mean or the greatest along some axes of a tensor of rank 4.
View reduce_image(Builder& build, View view, bool greatest, const Integers& axes) {
    const auto reduces = [&](std::int64_t axis) { return std::ranges::count(axes, axis) > 0; };
    view = reduce_pixels(build, view, greatest, reduces(2), reduces(3));
    for (const Integers& swap : {Integers{2, 1, 0, 3}, Integers{0, 2, 1, 3}}) {
        if (reduces(swap[2])) {
            view = transposed(reduce_pixels(build, transposed(view, swap), greatest, true, false),
                              swap);
        }
    }
    return view;
}

/// The same for any rank. Each axis in turn becomes one of an image's.
View reduce_tensor(Builder& build, View view, bool greatest, const Integers& axes) {
    if (view.rank() == 4) {
        return reduce_image(build, view, greatest, axes);
    }
    for (const std::int64_t axis : axes) {
        Integers order = counting(view.rank());
        const std::int64_t place = axis < 2 ? axis : view.rank() - 1;
        std::swap(order[axis], order[place]);
        view = transposed(view, order);
        Shape shape = view.shape();
        Shape sides = shape;
        sides.resize(std::max<std::size_t>(sides.size(), 3), 1);
        sides = {sides[0], sides[1], element_count({sides.begin() + 2, sides.end() - 1}),
                 sides.back()};
        view = reduce_image(build, build.reshape(view, sides), greatest, {axis < 2 ? axis : 3});
        shape[place] = 1;
        view = transposed(build.reshape(view, shape), order);
    }
    return view;
}

/// Joins the halves of each axis until one element is left. That folds, and keeps integers exact.
View reduce_by_halves(Builder& build, View view, Operation operation, const Integers& axes) {
    for (const std::int64_t axis : axes) {
        std::vector<View> left_over;
        for (std::int64_t size = view.axes[axis].size; size > 1; size /= 2) {
            if (size % 2 != 0) {
                left_over.push_back(sliced(view, axis, size - 1, 1));
            }
            view = build.apply(operation, sliced(view, axis, 0, size / 2),
                               sliced(view, axis, size / 2, size / 2));
        }
        for (const View& part : left_over) {
            view = build.apply(operation, view, part);
        }
    }
    return view;
}

/// Along the axes that the node names.
View reduce(const Call& call, const View& input, Operation operation, bool averages = false) {
    Builder& build = call.build;
    if (element_count(input.shape()) == 0) {
        fail(ErrorCode::unsupported, "an empty input");
    }
    Integers axes = call.axes(input.rank(), 1);
    if (axes.empty() && call.integer("noop_with_empty_axes", 0) == 0) {
        axes = counting(input.rank());
    }
    const bool by_halves = build.is_constant(input) || operation == Operation::multiply;
    View view = by_halves ? reduce_by_halves(build, input, operation, axes)
                          : reduce_tensor(build, input, operation == Operation::greatest, axes);
    const std::int64_t terms = element_count(input.shape()) / element_count(view.shape());
    // The one gives sums, and the other means.
    if (operation == Operation::add && averages == by_halves) {
        view = build.apply(averages ? Operation::divide : Operation::multiply, view,
                           static_cast<float>(terms));
    }
    if (call.integer("keepdims", 1) == 0) {
        std::ranges::sort(axes, std::greater());
        for (const std::int64_t axis : axes) {
            view.axes.erase(view.axes.begin() + axis);
        }
    }
    return view;
}

View reduce_to_least(Call& call) {
    const View negated = call.build.apply(Operation::multiply, call[0], -1);
    return call.build.apply(Operation::multiply, reduce(call, negated, Operation::greatest), -1);
}

View reduce_to_length(Call& call) {
    const View squares = call.build.apply(Operation::multiply, call[0], call[0]);
    return call.build.apply(Operation::sqrt, reduce(call, squares, Operation::add));
}

}  // namespace

Operators reduce_operators() {
    return {
        {"ReduceL2", reduce_to_length},
        {"ReduceMax", [](Call& c) { return reduce(c, c[0], Operation::greatest); }},
        {"ReduceMean", [](Call& c) { return reduce(c, c[0], Operation::add, true); }},
        {"ReduceMin", reduce_to_least},
        {"ReduceProd", [](Call& c) { return reduce(c, c[0], Operation::multiply); }},
        {"ReduceSum", [](Call& c) { return reduce(c, c[0], Operation::add); }},
    };
}

}  // namespace windrow::detail::network
