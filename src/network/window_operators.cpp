// Convolutions, products with a matrix, and pools.

#include <algorithm>
#include <numeric>
#include <span>

#include "network/operators.hpp"
#include "network/resampling.hpp"

namespace windrow::detail::network {
namespace {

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

template <bool greatest>
View global_pool(Call& call) {
    return in_rank_of_input(call,
                            reduce_pixels(call.build, image_of(call, 0), greatest, true, true));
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
    };
}

}  // namespace windrow::detail::network
