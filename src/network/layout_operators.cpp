// Operators that make constants, or only move elements.

#include <algorithm>
#include <cmath>

#include "network/operators.hpp"

namespace windrow::detail::network {
namespace {

View identity(Call& call) { return call[0]; }

View constant(Call& call) {
    for (const auto& [name, attribute] : call.node.attributes) {
        if (name.starts_with("value") && !name.starts_with("value_string")) {
            return call.build.constant(attribute.tensor);
        }
    }
    fail(ErrorCode::unsupported, "a value that is not numbers");
}

View constant_of_shape(Call& call) {
    const View value = call.node.attributes.empty() ? call.build.scalar(0) : constant(call);
    return broadcast(call.build.reshape(value, {}), broadcast_shape({}, call.integers("shape", 0)));
}

View range(Call& call) {
    const double span = call.real("limit", 0, 1) - call.real("start", 0, 0);
    const double steps = std::ceil(span / call.real("delta", 0, 2));
    expect(steps <= max_listed, "it would count to ", steps);
    const auto count = static_cast<std::int64_t>(std::max(steps, 0.0));
    Builder& build = call.build;
    const View indices = build.constant({count}, counting(count));
    return build.apply(Operation::add, call[0], build.apply(Operation::multiply, indices, call[2]));
}

/// An index that may count from the end, brought within bounds.
std::int64_t clamped(std::int64_t index, std::int64_t size, std::int64_t least, std::int64_t most) {
    return std::max(least, std::min(index < 0 ? index + size : index, most));
}

View shape(Call& call) {
    const Shape sides = call[0].shape();
    const std::int64_t rank = call[0].rank();
    const std::int64_t start = clamped(call.integer("start", 0), rank, 0, rank);
    const std::int64_t end = clamped(call.integer("end", rank), rank, start, rank);
    return call.build.constant({end - start}, {sides.begin() + start, sides.begin() + end});
}

View reshape(Call& call) {
    Shape sides = call.integers("shape", 1);
    for (std::int64_t axis = 0; axis < std::ssize(sides); ++axis) {
        if (sides[axis] == 0 && call.integer("allowzero", 0) == 0) {
            sides[axis] = call[0].axes[index_within(axis, call[0].rank())].size;
        }
    }
    if (const auto free = std::ranges::find(sides, -1); free != sides.end()) {
        *free = 1;
        *free = element_count(call[0].shape()) / std::max<std::int64_t>(element_count(sides), 1);
    }
    return call.build.reshape(call[0], sides);
}

View flatten(Call& call) {
    const Shape sides = call[0].shape();
    const auto cut =
        sides.begin() + clamped(call.integer("axis", 1), call[0].rank(), 0, call[0].rank());
    return call.build.reshape(
        call[0], {element_count({sides.begin(), cut}), element_count({cut, sides.end()})});
}

View squeeze(Call& call) {
    const Integers axes = call.axes(call[0].rank(), 1);
    Shape sides;
    for (std::int64_t axis = 0; axis < call[0].rank(); ++axis) {
        const std::int64_t side = call[0].axes[axis].size;
        if (axes.empty() ? side != 1 : std::ranges::count(axes, axis) == 0) {
            sides.push_back(side);
        }
    }
    return call.build.reshape(call[0], sides);
}

View unsqueeze(Call& call) {
    View view = call[0];
    Integers axes = call.axes(view.rank() + std::ssize(call.integers("axes", 1)), 1);
    std::ranges::sort(axes);
    for (const std::int64_t axis : axes) {
        view.axes.insert(view.axes.begin() + axis, Axis{});
    }
    return view;
}

View transpose(Call& call) {
    const Integers all = counting(call[0].rank());
    Integers order = call.integers("perm");
    order = order.empty() ? Integers(all.rbegin(), all.rend()) : order;
    expect(std::ranges::is_permutation(order, all), "perm is no order of ", all.size(), " axes");
    return transposed(call[0], order);
}

View expand(Call& call) {
    return broadcast(call[0], broadcast_shape(call[0].shape(), call.integers("shape", 1)));
}

View tile(Call& call) {
    View view = call[0];
    const Integers repeats = call.integers("repeats", 1);
    expect(std::ssize(repeats) == view.rank(), "it needs a count for each axis");
    for (std::int64_t axis = 0; axis < view.rank(); ++axis) {
        const std::int64_t size = view.axes[axis].size;
        Integers indices = counting(element_count({size, repeats[axis]}));
        for (std::int64_t& index : indices) {
            index %= size;
        }
        view = picked(view, axis, indices);
    }
    return view;
}

View gather(Call& call) {
    const std::int64_t axis = index_within(call.integer("axis", 0), call[0].rank());
    Integers indices = call.integers("indices", 1);
    for (std::int64_t& index : indices) {
        index = index_within(index, call[0].axes[axis].size);
    }
    Shape sides = call[0].shape();
    const Shape inner = call[1].shape();
    sides.insert(sides.erase(sides.begin() + axis), inner.begin(), inner.end());
    return call.build.reshape(call.build.pad(call[0], axis, indices, 0), sides);
}

View slice(Call& call) {
    View view = call[0];
    const Integers starts = call.integers("starts", 1);
    const Integers ends = call.integers("ends", 2);
    Integers axes = call.axes(view.rank(), 3);
    Integers steps = call.integers("steps", 4);
    axes = axes.empty() ? counting(std::min<std::int64_t>(std::ssize(starts), view.rank())) : axes;
    steps = steps.empty() ? Integers(axes.size(), 1) : steps;
    expect(
        starts.size() == axes.size() && ends.size() == axes.size() && steps.size() == axes.size(),
        "its lists differ in length");
    for (std::size_t at = 0; at < axes.size(); ++at) {
        const std::int64_t size = view.axes[axes[at]].size;
        const std::int64_t step = std::clamp(steps[at], -max_side, max_side);
        expect(step != 0, "it has a step of 0");
        const std::int64_t most = step > 0 ? size : size - 1;
        const std::int64_t start = clamped(starts[at], size, 0, most);
        const std::int64_t end = clamped(ends[at], size, step > 0 ? 0 : -1, most);
        const std::int64_t length =
            std::clamp<std::int64_t>(step > 0 ? end - start : start - end, 0, size);
        view = sliced(view, axes[at], start, ceil_div(length, std::abs(step)), step);
    }
    return view;
}

/// Parts of `length`, and a shorter one for what is left.
Integers even_lengths(std::int64_t size, std::int64_t length) {
    expect(length > 0, "it has parts of length ", length);
    Integers lengths = counting(ceil_div(size, length));
    for (std::int64_t& part : lengths) {
        part = std::min(length, size - (part * length));
    }
    return lengths;
}

View split(Call& call) {
    const std::int64_t axis = index_within(call.integer("axis", 0), call[0].rank());
    const std::int64_t size = call[0].axes[axis].size;
    Integers lengths = call.integers("split", 1);
    const bool to_sequence = call.node.type == "SplitToSequence";
    const bool squeezes = to_sequence && lengths.empty() && call.integer("keepdims", 1) == 0;
    if (lengths.empty()) {
        lengths =
            even_lengths(size, to_sequence ? 1 : ceil_div(size, std::ssize(call.node.outputs)));
    } else if (to_sequence && call[1].rank() == 0) {
        lengths = even_lengths(size, lengths[0]);
    }
    call.build.charge(std::ssize(lengths) * std::int64_t{sizeof(Axis) * max_rank});
    std::vector<View> parts;
    std::int64_t start = 0;
    for (const std::int64_t length : lengths) {
        expect(length >= 0 && length <= size - start, "its parts do not add up to ", size);
        View& part = parts.emplace_back(sliced(call[0], axis, start, length));
        if (squeezes) {
            part.axes.erase(part.axes.begin() + axis);
        }
        start += length;
    }
    expect(start == size && !parts.empty(), "its parts do not add up to ", size);
    call.more_outputs.assign(parts.begin() + 1, parts.end());
    return parts[0];
}

View sequence_at(Call& call) {
    const Integers position = call.integers("position", 1);
    expect(position.size() == 1, "it needs one position");
    return call.sequence(0)[index_within(position[0], std::ssize(call.sequence(0)))];
}

View concatenate(Call& call) {
    const std::int64_t axis = index_within(call.integer("axis", 1), call[0].rank());
    std::vector<View> parts;
    parts.reserve(call.node.inputs.size());
    for (std::size_t input = 0; input < call.node.inputs.size(); ++input) {
        parts.push_back(call[input]);
    }
    return call.build.concatenate(std::move(parts), axis);
}

std::int64_t padded_index(std::string_view mode, std::int64_t index, std::int64_t size) {
    if (index >= 0 && index < size) {
        return index;
    }
    if (mode == "constant") {
        return -1;
    }
    expect(size > 0, "it has nothing to pad with");
    if (mode == "edge") {
        return index < 0 ? 0 : size - 1;
    }
    if (mode == "wrap") {
        return ((index % size) + size) % size;
    }
    expect(mode == "reflect", "it has the mode \"", mode, '"');
    const std::int64_t period = std::max<std::int64_t>(2 * (size - 1), 1);
    const std::int64_t turn = std::abs(index) % period;
    return turn < size ? turn : period - turn;
}

View pad(Call& call) {
    View view = call[0];
    const Integers pads = call.integers("pads", 1);
    const Integers axes = call.has(3) ? call.axes(view.rank(), 3) : counting(view.rank());
    expect(pads.size() == 2 * axes.size(), "it needs two pads for each axis");
    const std::string_view mode = call.text("mode", "constant");
    for (std::size_t at = 0; at < axes.size(); ++at) {
        const std::int64_t before = std::clamp(pads[at], -max_side, max_side);
        const std::int64_t after = std::clamp(pads[at + axes.size()], -max_side, max_side);
        const std::int64_t size = view.axes[axes[at]].size;
        // Negative pads crop, and they come first.
        const std::int64_t first = std::max<std::int64_t>(-before, 0);
        const std::int64_t kept = size - first + std::min<std::int64_t>(after, 0);
        Integers indices = counting(before + size + after);
        for (std::int64_t& index : indices) {
            index = padded_index(mode, index - before - first, kept);
            index += index < 0 ? 0 : first;
        }
        view = call.build.pad(view, axes[at], indices, call.real("value", 0, 2));
    }
    return view;
}

std::int64_t block_size(Call& call) {
    const std::int64_t block = call.integer("blocksize", 0);
    expect(block > 0 && block <= max_listed, "it has a blocksize of ", block);
    return block;
}

View depth_to_space(Call& call) {
    const Shape sides = call.image(0).shape();
    const std::int64_t block = block_size(call);
    const std::int64_t channels = sides[1] / (block * block);
    Builder& build = call.build;
    const View parts =
        call.text("mode", "DCR") == "CRD"
            ? transposed(
                  build.reshape(call[0], {sides[0], channels, block, block, sides[2], sides[3]}),
                  {0, 1, 4, 2, 5, 3})
            : transposed(
                  build.reshape(call[0], {sides[0], block, block, channels, sides[2], sides[3]}),
                  {0, 3, 4, 1, 5, 2});
    return build.reshape(parts, {sides[0], channels, sides[2] * block, sides[3] * block});
}

View space_to_depth(Call& call) {
    const Shape sides = call.image(0).shape();
    const std::int64_t block = block_size(call);
    const std::int64_t height = sides[2] / block;
    const std::int64_t width = sides[3] / block;
    const View parts =
        call.build.reshape(call[0], {sides[0], sides[1], height, block, width, block});
    return call.build.reshape(transposed(parts, {0, 3, 5, 1, 2, 4}),
                              {sides[0], sides[1] * block * block, height, width});
}

}  // namespace

Operators layout_operators() {
    return {
        {"Concat", concatenate},
        {"Constant", constant},
        {"ConstantOfShape", constant_of_shape},
        {"DepthToSpace", depth_to_space},
        {"Dropout", identity},
        {"Expand", expand},
        {"Flatten", flatten},
        {"Gather", gather},
        {"Identity", identity},
        {"Pad", pad},
        {"Range", range},
        {"Reshape", reshape},
        {"SequenceAt", sequence_at},
        {"Shape", shape},
        {"Size", [](Call& c) { return c.build.constant({}, {element_count(c[0].shape())}); }},
        {"Slice", slice},
        {"SpaceToDepth", space_to_depth},
        {"Split", split},
        {"SplitToSequence", split},
        {"Squeeze", squeeze},
        {"Tile", tile},
        {"Transpose", transpose},
        {"Unsqueeze", unsqueeze},
    };
}

}  // namespace windrow::detail::network
