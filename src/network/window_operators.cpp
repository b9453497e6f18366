// Operators whose results each come from a window of the input.

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>
#include <span>

#include "network/operators.hpp"

namespace windrow::detail::network {
namespace {

// For kernel sizes, strides, dilations and pads.
constexpr std::int64_t max_reach = 1 << 14;
// A window of more taps is faster as two passes, one along each axis.
constexpr std::int64_t max_taps_in_one_pass = 36;
// A thread adds up this many, so that a reduction keeps the whole GPU busy.
constexpr std::int64_t reduced_in_one_pass = 16;

// A constant with longer sides is a mask or a grid rather than a kernel, and is the GPU's work.
constexpr std::int64_t max_folded_side = 31;

/// One axis of the attributes that convolutions and pools share.
struct Window {
    std::int64_t size = 0;  ///< Of the input.
    std::int64_t taps = 0;
    std::int64_t stride = 0;
    std::int64_t dilation = 0;
    std::int64_t before = 0;
    std::int64_t after = 0;

    [[nodiscard]] std::int64_t extent() const { return ((taps - 1) * dilation) + 1; }

    void share_out(std::int64_t padding, bool more_after) {
        after = more_after ? padding - (padding / 2) : padding / 2;
        before = padding - after;
    }

    [[nodiscard]] std::int64_t results(bool round_up = false) const {
        const std::int64_t room = before + size + after - extent() + (round_up ? stride - 1 : 0);
        expect(room >= 0, "a side of ", size, " is too short for its window of ", extent());
        const std::int64_t last = room / stride;
        return round_up && last * stride >= before + size ? last : last + 1;
    }
};

/// Convolutions and pools in one dimension are done on a picture of one row.
bool is_one_row(const Call& call) { return call[0].rank() == 3; }

View image_of(const Call& call, std::size_t input) {
    if (!is_one_row(call)) {
        return call.image(input);
    }
    View view = call[input];
    expect(view.rank() == 3 && element_count(view.shape()) > 0, "input ", input + 1,
           " has the shape ", view.shape());
    view.axes.insert(view.axes.begin() + 2, Axis{});
    return view;
}

View in_rank_of_input(const Call& call, View image) {
    if (is_one_row(call)) {
        image.axes.erase(image.axes.begin() + 2);
    }
    return image;
}

/// Entries alternate between y and x.
std::int64_t entry(const Call& call, std::string_view name, std::size_t count, std::size_t index,
                   std::int64_t least) {
    if (is_one_row(call)) {
        if (index % 2 == 0) {
            return least;
        }
        count /= 2;
        index /= 2;
    }
    const Integers all = call.integers(name);
    expect(all.empty() || all.size() == count, name, " must have ", count, " entries");
    const std::int64_t value = all.empty() ? least : all[index];
    expect(value >= least && value <= max_reach, name, " holds ", value);
    return value;
}

bool pads_itself(const Call& call) { return call.text("auto_pad", "").starts_with("SAME"); }
bool pads_more_after(const Call& call) { return call.text("auto_pad", "") == "SAME_UPPER"; }

/// `axis` is 0 for y, and 1 for x.
Window window_of(const Call& call, std::size_t axis, std::int64_t taps) {
    expect(taps <= max_reach, "its kernel has a side of ", taps);
    Window window{image_of(call, 0).axes[2 + axis].size, taps,
                  entry(call, "strides", 2, axis, 1),    entry(call, "dilations", 2, axis, 1),
                  entry(call, "pads", 4, axis, 0),       entry(call, "pads", 4, axis + 2, 0)};
    if (pads_itself(call)) {
        const std::int64_t last = (window.size - 1) / window.stride * window.stride;
        window.share_out(std::max<std::int64_t>(last + window.extent() - window.size, 0),
                         pads_more_after(call));
    }
    return window;
}

std::pair<Sweep, std::int64_t> sweep_of(const Window& window) {
    return {{window.taps, window.stride, window.dilation, window.before}, window.results()};
}

std::pair<Sweep, std::int64_t> transposed_sweep_of(const Call& call, std::size_t axis,
                                                   Window window) {
    const std::int64_t stride = window.stride;
    const std::int64_t full =
        ((window.size - 1) * stride) + window.extent() + entry(call, "output_padding", 2, axis, 0);
    std::int64_t results = full - window.before - window.after;
    Integers wanted = call.integers("output_shape");
    if (is_one_row(call) && !wanted.empty()) {
        wanted = {1, wanted.back()};
    }
    if (!wanted.empty() || pads_itself(call)) {
        expect(wanted.size() != 1, "output_shape must have 2 entries");
        results = wanted.empty() ? std::min(window.size * stride, full)
                                 : wanted[wanted.size() - 2 + axis];
        expect(results > 0 && results <= max_side, "it would make a side of ", results);
        window.share_out(std::max<std::int64_t>(full - results, 0), pads_more_after(call));
    }
    const std::int64_t taps = ceil_div(window.extent(), stride);
    expect(taps <= max_reach, "its kernel has a side of ", taps);
    return {{.taps = taps,
             .pad = taps - 1 - (window.before / stride),
             .spread = stride,
             .crop = window.before % stride,
             .transposed_dilation = window.dilation},
            results};
}

Tensor weights_of(Builder& build, const View& view) {
    return {view.shape(), build.numbers(build.cast(view, false))};
}

/// One channel's part in one result of a convolution.
float window_sum(const Convolution& core, std::span<const float> kernel,
                 std::span<const float> channel, std::int64_t width, std::int64_t y,
                 std::int64_t x) {
    float sum = 0;
    for (std::int64_t down = 0; down < core.y.taps; ++down) {
        const std::int64_t row = (y * core.y.stride) + (down * core.y.dilation) - core.y.pad;
        for (std::int64_t across = 0; across < core.x.taps; ++across) {
            const std::int64_t column =
                (x * core.x.stride) + (across * core.x.dilation) - core.x.pad;
            const std::int64_t at = (row * width) + column;
            if (column >= 0 && column < width && at >= 0 && at < std::ssize(channel)) {
                sum += kernel[(down * core.x.taps) + across] * channel[at];
            }
        }
    }
    return sum;
}

Tensor folded_convolution(const Convolution& core, const Tensor& input, const Shape& shape) {
    const std::int64_t area = input.shape[2] * input.shape[3];
    const std::int64_t taps = core.y.taps * core.x.taps;
    const std::int64_t inputs = core.inputs / core.groups;
    Numbers sums;
    sums.reals.resize(element_count(shape));
    for (std::int64_t at = 0; at < std::ssize(sums); ++at) {
        const std::int64_t x = at % shape[3];
        const std::int64_t y = at / shape[3] % shape[2];
        const std::int64_t channel = at / (shape[2] * shape[3]);
        const std::int64_t first_kernel = channel % core.outputs * inputs;
        const std::int64_t first_input = channel / (core.outputs / core.groups) * inputs;
        for (std::int64_t each = 0; each < inputs; ++each) {
            sums.reals[at] += window_sum(
                core,
                std::span(core.weights.numbers->reals).subspan((first_kernel + each) * taps, taps),
                std::span(input.numbers->reals).subspan((first_input + each) * area, area),
                input.shape[3], y, x);
        }
    }
    return {shape, std::make_shared<Numbers>(std::move(sums))};
}

/// Networks that were trained with branches merge their kernels by convolving them.
View run_or_fold(Builder& build, Convolution core, const View& input, const Shape& shape) {
    const std::int64_t results = element_count(shape);
    const Shape& kernel = core.weights.shape;
    if (build.is_constant(input) && !core.transposed && results > 0 &&
        std::max(input.axes[2].size, input.axes[3].size) <= max_folded_side &&
        build.affords(results, element_count({kernel[1], kernel[2], kernel[3]}))) {
        build.charge(4 * results);
        return build.constant(folded_convolution(core, weights_of(build, input), shape));
    }
    return build.run(std::move(core), input, shape);
}

View convolve(Call& call) {
    Builder& build = call.build;
    const View input = image_of(call, 0);
    const View weights = image_of(call, 1);
    const Shape sides = weights.shape();
    Convolution core{.weights = weights_of(build, weights),
                     .transposed = call.node.type == "ConvTranspose",
                     .inputs = input.axes[1].size,
                     .groups = call.integer("group", 1)};
    expect(core.groups > 0 && sides[0] % core.groups == 0 &&
               core.inputs == (core.transposed ? sides[0] : sides[1] * core.groups),
           "weights of shape ", sides, " in ", core.groups, " groups do not suit ", core.inputs,
           " channels");
    core.outputs = core.transposed ? sides[1] * core.groups : sides[0];
    Shape shape = {input.axes[0].size, core.outputs, 0, 0};
    for (const std::size_t axis : {0, 1}) {
        const Window window = window_of(call, axis, sides[2 + axis]);
        std::tie(axis == 0 ? core.y : core.x, shape[2 + axis]) =
            core.transposed ? transposed_sweep_of(call, axis, window) : sweep_of(window);
    }
    // What a stride or a dilation adds to a transposed kernel is stored, as zeros.
    build.charge(core.transposed
                     ? 4 * element_count({sides[0], sides[1], core.y.taps * core.y.spread,
                                          core.x.taps * core.x.spread})
                     : 0);
    View sums = run_or_fold(build, std::move(core), input, shape);
    if (call.has(2)) {
        sums = build.apply(Operation::add, sums, build.reshape(call[2], {shape[1], 1, 1}));
    }
    return in_rank_of_input(call, sums);
}

/// Rows times a constant matrix, as a 1x1 convolution. Channel attention is often written so.
View multiply_matrices(Call& call) {
    Builder& build = call.build;
    if (call[0].rank() != 2 || call[1].rank() != 2) {
        fail(ErrorCode::unsupported, "inputs that are not matrices");
    }
    const View rows = call.integer("transA", 0) != 0 ? transposed(call[0], {1, 0}) : call[0];
    const View matrix = call.integer("transB", 0) != 0 ? call[1] : transposed(call[1], {1, 0});
    const std::int64_t count = rows.axes[0].size;
    const std::int64_t inputs = rows.axes[1].size;
    const std::int64_t outputs = matrix.axes[0].size;
    const Convolution core{
        .weights = weights_of(build, build.reshape(matrix, {outputs, inputs, 1, 1})),
        .inputs = inputs,
        .outputs = outputs};
    const View sums = run_or_fold(build, core, build.reshape(rows, {count, inputs, 1, 1}),
                                  {count, outputs, 1, 1});
    const View product = build.apply(Operation::multiply, build.reshape(sums, {count, outputs}),
                                     call.real("alpha", 1));
    return call.has(2)
               ? build.apply(Operation::add, product,
                             build.apply(Operation::multiply, call[2], call.real("beta", 1)))
               : product;
}

/// Zeroed, and counted against what a model may ask for.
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

/// A tap in the padding repeats one that is not, with no weight.
Taps pool_taps(Builder& build, const Window& window, bool round_up, bool counts_padding) {
    Taps taps = make_taps(build, window.results(round_up), window.taps);
    for (std::int64_t result = 0; result < taps.results(); ++result) {
        const auto indices = std::span(taps.indices).subspan(result * taps.count, taps.count);
        const auto is_inside = [&](std::int64_t index) {
            return index >= 0 && index < window.size;
        };
        std::int64_t counted = 0;
        for (std::int64_t tap = 0; tap < taps.count; ++tap) {
            indices[tap] = (result * window.stride) + (tap * window.dilation) - window.before;
            counted += (counts_padding ? indices[tap] < window.size + window.after
                                       : is_inside(indices[tap]))
                           ? 1
                           : 0;
        }
        const auto inside = std::ranges::find_if(indices, is_inside);
        expect(inside != indices.end(), "one of its windows holds only padding");
        for (std::int64_t tap = 0; tap < taps.count; ++tap) {
            taps.weights[(result * taps.count) + tap] =
                is_inside(indices[tap]) ? 1 / static_cast<float>(counted) : 0;
            indices[tap] = is_inside(indices[tap]) ? indices[tap] : *inside;
        }
    }
    return taps;
}

View pool(Call& call) {
    const View input = image_of(call, 0);
    const auto taps = [&](std::size_t axis) {
        return pool_taps(call.build, window_of(call, axis, entry(call, "kernel_shape", 2, axis, 1)),
                         call.integer("ceil_mode", 0) != 0,
                         call.integer("count_include_pad", 0) != 0);
    };
    return in_rank_of_input(
        call, resample(call.build, input, {call.node.type == "MaxPool", taps(0), taps(1)}));
}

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

/// The mean or the greatest along y, x or both.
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

template <bool greatest>
View global_pool(Call& call) {
    return in_rank_of_input(call,
                            reduce_pixels(call.build, image_of(call, 0), greatest, true, true));
}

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

/// One axis of a Resize. The arithmetic is in f32, as ONNX Runtime's, so that ties fall alike.
struct Scaling {
    std::int64_t from = 0;
    std::int64_t to = 0;
    float scale = 1;
    float crop_start = 0;
    float crop_end = 1;

    [[nodiscard]] bool changes() const {
        return scale != 1 || from != to || crop_start != 0 || crop_end != 1;
    }

    [[nodiscard]] float position(std::string_view mode, std::int64_t result) const {
        const auto x = static_cast<float>(result);
        const auto last = static_cast<float>(from - 1);
        const auto last_result = static_cast<float>(to - 1);
        const float centred = ((x + 0.5F) / scale) - 0.5F;
        if (mode == "half_pixel" || mode == "pytorch_half_pixel") {
            return to > 1 || mode == "half_pixel" ? centred : 0;
        }
        if (mode == "half_pixel_symmetric") {
            return ((last + 1) / 2 * (1 - ((last_result + 1) / (scale * (last + 1))))) + centred;
        }
        if (mode == "asymmetric" || mode == "tf_half_pixel_for_nn") {
            return (mode == "asymmetric" ? x : x + 0.5F) / scale;
        }
        if (mode == "align_corners") {
            return to > 1 ? x * last / last_result : 0;
        }
        expect(mode == "tf_crop_and_resize", "it has the coordinate mode \"", mode, '"');
        return to > 1 ? (crop_start * last) + (x * (crop_end - crop_start) * last / last_result)
                      : (crop_start + crop_end) / 2 * last;
    }

    [[nodiscard]] std::int64_t clamped(float index) const {
        return std::min(
            static_cast<std::int64_t>(std::clamp(index, 0.0F, static_cast<float>(from))), from - 1);
    }
};

std::vector<Scaling> scalings_of(const Call& call) {
    const bool is_old = call.opset < 11;
    const std::vector<float> crop =
        is_old || call.text("coordinate_transformation_mode", "") != "tf_crop_and_resize"
            ? std::vector<float>()
            : call.reals("roi", 1);
    const Integers sizes = call.integers("sizes", 3);
    std::vector<float> scales = call.reals("scales", is_old ? 1 : 2);
    Integers axes = call.axes(call[0].rank());
    axes = axes.empty() ? counting(call[0].rank()) : axes;
    expect(element_count(call[0].shape()) > 0, "its input is empty");
    expect((sizes.empty() ? scales.size() : sizes.size()) == axes.size() &&
               (crop.empty() || crop.size() == 2 * axes.size()),
           "it needs a scale or a size for each axis");

    std::vector<Scaling> all;
    for (const Axis& axis : call[0].axes) {
        all.push_back({axis.size, axis.size});
    }
    const std::string_view policy = call.text("keep_aspect_ratio_policy", "stretch");
    if (!sizes.empty()) {
        scales.resize(axes.size());
        for (std::size_t at = 0; at < axes.size(); ++at) {
            scales[at] = static_cast<float>(sizes[at]) / static_cast<float>(all[axes[at]].from);
        }
        if (policy != "stretch") {
            std::ranges::fill(scales, policy == "not_larger" ? std::ranges::min(scales)
                                                             : std::ranges::max(scales));
        }
    }
    for (std::size_t at = 0; at < axes.size(); ++at) {
        Scaling& scaling = all[axes[at]];
        scaling.scale = scales[at];
        const float length = scaling.scale * static_cast<float>(scaling.from);
        const float whole = sizes.empty() ? std::floor(length) : std::round(length);
        expect(whole >= 1 && whole <= max_listed, "it would make a side of ", whole);
        scaling.to = static_cast<std::int64_t>(whole);
        if (!crop.empty()) {
            scaling.crop_start = crop[at];
            scaling.crop_end = crop[at + axes.size()];
            expect(std::abs(scaling.crop_start) + std::abs(scaling.crop_end) < max_reach,
                   "its roi is absurd");
        }
    }
    return all;
}

std::string_view coordinate_mode(const Call& call) {
    return call.text("coordinate_transformation_mode",
                     call.opset < 11 ? "asymmetric" : "half_pixel");
}

Integers nearest_indices(const Call& call, const Scaling& scaling) {
    const std::string_view old_mode = scaling.scale < 1 ? "ceil" : "floor";
    const std::string_view mode =
        call.text("nearest_mode", call.opset < 11 ? old_mode : "round_prefer_floor");
    const std::string_view coordinates = coordinate_mode(call);
    Integers indices = counting(scaling.to);
    for (std::int64_t& index : indices) {
        const float at = scaling.position(coordinates, index);
        index = scaling.clamped(mode == "floor"               ? std::floor(at)
                                : mode == "ceil"              ? std::ceil(at)
                                : mode == "round_prefer_ceil" ? std::round(at)
                                                              : std::ceil(at - 0.5F));
    }
    return indices;
}

/// Keys, "Cubic convolution interpolation for digital image processing", 1981.
float cubic(float distance, float a) {
    if (distance < 1) {
        return ((((a + 2) * distance) - (a + 3)) * distance * distance) + 1;
    }
    return distance < 2 ? a * (distance - 1) * (distance - 2) * (distance - 2) : 0;
}

Taps interpolating_taps(const Call& call, const Scaling& scaling) {
    if (!scaling.changes()) {
        return unchanged(call.build, scaling.from);
    }
    const bool is_cubic = call.text("mode", "") == "cubic";
    const float sharpness = call.real("cubic_coeff_a", -0.75F);
    const bool excludes_outside = call.integer("exclude_outside", 0) != 0;
    const float squeeze = call.integer("antialias", 0) != 0 ? std::min(scaling.scale, 1.0F) : 1;
    const auto radius = static_cast<std::int64_t>(std::ceil((is_cubic ? 2.0F : 1.0F) / squeeze));
    const std::string_view coordinates = coordinate_mode(call);
    Taps taps = make_taps(call.build, scaling.to, 2 * radius);
    for (std::int64_t result = 0; result < scaling.to; ++result) {
        const float centre = scaling.position(coordinates, result);
        const auto weights = std::span(taps.weights).subspan(result * taps.count, taps.count);
        for (std::int64_t tap = 0; tap < taps.count; ++tap) {
            const float at = std::floor(centre) + static_cast<float>(tap + 1 - radius);
            const float distance = std::abs(at - centre) * squeeze;
            const std::int64_t index = taps.indices[(result * taps.count) + tap] =
                scaling.clamped(at);
            if (!excludes_outside || static_cast<float>(index) == at) {
                weights[tap] = is_cubic ? cubic(distance, sharpness) : std::max(1 - distance, 0.0F);
            }
        }
        const float sum = std::accumulate(weights.begin(), weights.end(), 0.0F);
        for (float& weight : weights) {
            weight = sum != 0 ? weight / sum : 0;
        }
    }
    return taps;
}

View interpolate(const Call& call, const std::vector<Scaling>& scalings) {
    const View& view = call.image(0);
    const bool channels_last = scalings[1].changes();
    if (scalings[0].changes() || (channels_last && scalings[3].changes())) {
        fail(ErrorCode::unsupported, "interpolation between channels or images");
    }
    const std::size_t y = channels_last ? 1 : 2;
    const View result = resample(
        call.build, channels_last ? transposed(view, {0, 3, 1, 2}) : view,
        {false, interpolating_taps(call, scalings[y]), interpolating_taps(call, scalings[y + 1])});
    return channels_last ? transposed(result, {0, 2, 3, 1}) : result;
}

View resize(Call& call) {
    const std::vector<Scaling> scalings = scalings_of(call);
    const std::string_view mode = call.text("mode", "nearest");
    expect(mode == "nearest" || mode == "linear" || mode == "cubic", "it has the mode \"", mode,
           '"');
    View view = mode == "nearest" ? call[0] : interpolate(call, scalings);
    for (std::int64_t axis = 0; axis < view.rank(); ++axis) {
        const Scaling& scaling = scalings[axis];
        if (!scaling.changes()) {
            continue;
        }
        Integers indices =
            mode == "nearest" ? nearest_indices(call, scaling) : counting(scaling.to);
        if (const std::string_view coordinates = coordinate_mode(call);
            coordinates == "tf_crop_and_resize") {
            for (std::int64_t result = 0; result < scaling.to; ++result) {
                const float at = scaling.position(coordinates, result);
                indices[result] =
                    at < 0 || at > static_cast<float>(scaling.from - 1) ? -1 : indices[result];
            }
        }
        view = call.build.pad(view, axis, indices, call.real("extrapolation_value", 0));
    }
    return view;
}

}  // namespace

Operators window_operators() {
    return {
        {"AveragePool", pool},
        {"Conv", convolve},
        {"ConvTranspose", convolve},
        {"Gemm", multiply_matrices},
        {"GlobalAveragePool", global_pool<false>},
        {"GlobalMaxPool", global_pool<true>},
        {"MatMul", multiply_matrices},
        {"MaxPool", pool},
        {"ReduceL2", reduce_to_length},
        {"ReduceMax", [](Call& c) { return reduce(c, c[0], Operation::greatest); }},
        {"ReduceMean", [](Call& c) { return reduce(c, c[0], Operation::add, true); }},
        {"ReduceMin", reduce_to_least},
        {"ReduceProd", [](Call& c) { return reduce(c, c[0], Operation::multiply); }},
        {"ReduceSum", [](Call& c) { return reduce(c, c[0], Operation::add); }},
        {"Resize", resize},
        {"Upsample", resize},
    };
}

}  // namespace windrow::detail::network
