#include "network/builder.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/fail.hpp"

namespace windrow::detail::network {
namespace {

constexpr std::int64_t free_bytes = std::int64_t{512} << 20;
constexpr std::int64_t bytes_per_constant_element = 64;

/// The twin of operations.wgsl.
float operate(Operation operation, float a, float b) {
    switch (operation) {
        case Operation::add:
            return a + b;
        case Operation::subtract:
            return a - b;
        case Operation::multiply:
            return a * b;
        case Operation::divide:
            return a / b;
        case Operation::power:
            return std::pow(a, b);
        case Operation::least:
            return std::min(a, b);
        case Operation::greatest:
            return std::max(a, b);
        case Operation::leak:
            return a < 0 ? a * b : a;
        case Operation::elu:
            return a < 0 ? b * std::expm1(a) : a;
        case Operation::less:
            return a < b ? 1 : 0;
        case Operation::equal:
            return a == b ? 1 : 0;
        case Operation::mask:
            return b != 0 ? a : 0;
        case Operation::abs:
            return std::abs(a);
        case Operation::floor:
            return std::floor(a);
        case Operation::round:
            return std::nearbyint(a);
        case Operation::trunc:
            return std::trunc(a);
        case Operation::sqrt:
            return std::sqrt(a);
        case Operation::exp:
            return std::exp(a);
        case Operation::log:
            return std::log(a);
        case Operation::sigmoid:
            return 1 / (1 + std::exp(-a));
        case Operation::tanh:
            return std::tanh(a);
        case Operation::erf:
            return std::erf(a);
        case Operation::softplus:
            return std::max(a, 0.0F) + std::log1p(std::exp(-std::abs(a)));
        case Operation::sin:
            return std::sin(a);
        case Operation::cos:
            return std::cos(a);
    }
    return 0;
}

std::int64_t to_integer(double number) {
    constexpr double most = 0x1p62;
    return std::isnan(number) ? 0 : static_cast<std::int64_t>(std::clamp(number, -most, most));
}

/// Sums and products wrap round.
std::int64_t operate(Operation operation, std::int64_t a, std::int64_t b) {
    const auto bits_a = static_cast<std::uint64_t>(a);
    const auto bits_b = static_cast<std::uint64_t>(b);
    switch (operation) {
        case Operation::add:
            return static_cast<std::int64_t>(bits_a + bits_b);
        case Operation::subtract:
            return static_cast<std::int64_t>(bits_a - bits_b);
        case Operation::multiply:
            return static_cast<std::int64_t>(bits_a * bits_b);
        case Operation::divide:
            if (b == 0) {
                fail(ErrorCode::model, "it divides by zero");
            }
            return b == -1 ? static_cast<std::int64_t>(-bits_a) : a / b;
        case Operation::power:
            return to_integer(std::pow(static_cast<double>(a), static_cast<double>(b)));
        case Operation::least:
            return std::min(a, b);
        case Operation::greatest:
            return std::max(a, b);
        case Operation::less:
            return a < b ? 1 : 0;
        case Operation::equal:
            return a == b ? 1 : 0;
        case Operation::mask:
            return b != 0 ? a : 0;
        case Operation::abs:
            return a < 0 ? static_cast<std::int64_t>(-bits_a) : a;
        case Operation::floor:
        case Operation::round:
        case Operation::trunc:
            return a;
        default:
            return to_integer(operate(operation, static_cast<float>(a), static_cast<float>(b)));
    }
}

template <class T>
void gather(const View& view, std::size_t axis, const Place& place, const std::vector<T>& from,
            T fill, std::vector<T>& to) {
    if (axis == view.axes.size()) {
        to.push_back(place.outside > 0 ? fill : from[place.x]);
        return;
    }
    for (std::int64_t index = 0; index < view.axes[axis].size; ++index) {
        gather(view, axis + 1, place + view.axes[axis].at(index), from, fill, to);
    }
}

/// How a tensor of any rank is stored.
Shape as_rank_4(const Shape& shape) {
    switch (shape.size()) {
        case 0:
            return {1, 1, 1, 1};
        case 1:
            return {1, shape[0], 1, 1};
        case 2:
            return {shape[0], shape[1], 1, 1};
        case 3:
            return {1, shape[0], shape[1], shape[2]};
        default:
            return {shape[0], shape[1], element_count({shape.begin() + 2, shape.end() - 1}),
                    shape.back()};
    }
}

void require_elements(const Shape& shape) {
    if (element_count(shape) == 0) {
        fail(ErrorCode::model, "it would make an empty tensor, of shape ", shape);
    }
}

View must_reshape(const View& view, const Shape& shape) {
    require_elements(shape);
    std::optional<View> result = reshaped(view, shape);
    if (!result) {
        fail(ErrorCode::unsupported, "a change of shape from ", view.shape(), " to ", shape);
    }
    return *std::move(result);
}

constexpr Term first_operand{Term::Kind::operand, 0};

}  // namespace

Builder::Builder(std::int64_t constant_elements)
    : bytes_left_(free_bytes + (constant_elements * bytes_per_constant_element)) {}

void Builder::charge(std::int64_t bytes) {
    bytes_left_ -= bytes;
    if (bytes_left_ < 0) {
        // A limit, since tables grow with the input, and smaller tiles may fit.
        fail(ErrorCode::limit_exceeded, "its constants would take an absurd amount of memory");
    }
}

bool Builder::affords(std::int64_t sums, std::int64_t terms) {
    if (terms == 0 || sums > multiply_adds_left_ / terms) {
        return false;
    }
    multiply_adds_left_ -= sums * terms;
    return true;
}

int Builder::add_value(Value value) {
    charge(sizeof(Value) + sizeof(Step));
    const auto index = static_cast<int>(program_.values.size());
    if (value.kind != Value::Kind::constant) {
        require_elements(value.shape);
    }
    value.home = index;
    value.planes_at_home = planes_of(value.shape[1]);
    program_.values.push_back(std::move(value));
    return index;
}

View Builder::add_step(Step step, const Shape& shape) {
    step.label = label;
    step.result = add_value({.shape = shape});
    return whole_view(program_.steps.emplace_back(std::move(step)).result, shape);
}

View Builder::input(const Shape& shape) {
    const Shape sides = as_rank_4(shape);
    return must_reshape(whole_view(add_value({Value::Kind::input, sides}), sides), shape);
}

Program Builder::finish(const View& output) && {
    program_.output_shape = output.shape();
    const Shape shape = as_rank_4(program_.output_shape);
    const View copy =
        add_step({.operands = {operand(reshape(output, shape))}, .outcome = first_operand}, shape);
    program_.values[copy.value].kind = Value::Kind::output;
    return std::move(program_);
}

View Builder::constant(const Tensor& tensor) {
    const Shape flat = {1, 1, 1, std::ssize(*tensor.numbers)};
    View view = flat_view(add_value({Value::Kind::constant, flat, tensor.numbers}), tensor.shape);
    view.integer = tensor.numbers->integer;
    return view;
}

View Builder::constant(const Shape& shape, std::vector<std::int64_t> integers) {
    return constant({shape, std::make_shared<Numbers>(Numbers{true, {}, std::move(integers)})});
}

View Builder::scalar(float number, bool integer) {
    return integer ? constant({}, {to_integer(number)})
                   : constant({{}, std::make_shared<Numbers>(Numbers{false, {number}})});
}

bool Builder::is_constant(const View& view) const {
    return program_.values[view.value].kind == Value::Kind::constant;
}

SharedNumbers Builder::numbers(const View& view) {
    if (!is_constant(view)) {
        fail(ErrorCode::unsupported, "an argument that depends on the picture");
    }
    SharedNumbers all = program_.values[view.value].numbers;
    const std::int64_t count = element_count(view.shape());
    if (count == std::ssize(*all) && view.origin == Place{} &&
        view.axes == flat_view(0, view.shape()).axes) {
        return all;
    }
    charge(count * (all->integer ? 8 : 4));
    Numbers some{all->integer};
    if (count > 0 && all->integer) {
        gather(view, 0, view.origin, all->integers, to_integer(view.fill), some.integers);
    } else if (count > 0) {
        gather(view, 0, view.origin, all->reals, view.fill, some.reals);
    }
    return std::make_shared<Numbers>(std::move(some));
}

Operand Builder::operand(const View& view) {
    require_elements(view.shape());
    const auto& axes = view.axes;
    if (!is_constant(view) ||
        !(axes[0].stands_still() && axes[2].stands_still() && axes[3].stands_still())) {
        Operand tensor{view};
        tensor.view.integer = false;
        return tensor;
    }
    View channels = view;
    channels.axes = {axes[1]};
    const SharedNumbers each = numbers(channels);
    Operand result;
    for (std::size_t channel = 0; channel < each->size(); ++channel) {
        result.per_channel.push_back(each->real(channel));
    }
    return result;
}

View Builder::fold(Operation operation, const View& a, const View& b) {
    const SharedNumbers first = numbers(a);
    const SharedNumbers second = numbers(b);
    Numbers result{a.integer && b.integer};
    charge(std::ssize(*first) * (result.integer ? 8 : 4));
    for (std::size_t index = 0; index < first->size(); ++index) {
        if (result.integer) {
            result.integers.push_back(
                operate(operation, first->integers[index], second->integers[index]));
        } else {
            result.reals.push_back(operate(operation, first->real(index), second->real(index)));
        }
    }
    return constant({a.shape(), std::make_shared<Numbers>(std::move(result))});
}

View Builder::apply(Operation operation, const View& a, const View& b) {
    const Shape shape = broadcast_shape(a.shape(), b.shape());
    const bool compares = operation == Operation::less || operation == Operation::equal;
    if (is_constant(a) && is_constant(b)) {
        const View folded = fold(operation, broadcast(a, shape), broadcast(b, shape));
        return compares ? cast(folded, true) : folded;
    }
    const Shape sides = as_rank_4(shape);
    Step step{.operands = {operand(reshape(broadcast(a, shape), sides))},
              .instructions = {{operation, first_operand, first_operand}},
              .outcome = {Term::Kind::instruction, 0}};
    if (a != b) {
        step.operands.push_back(operand(reshape(broadcast(b, shape), sides)));
        step.instructions[0].b.index = 1;
    }
    View result = must_reshape(add_step(std::move(step), sides), shape);
    const bool integer = a.integer && b.integer;
    if (integer && operation == Operation::divide) {
        // A GPU's quotient may fall just short of a whole number.
        return cast(apply(Operation::multiply, result, 1 + 0x1p-21F), true);
    }
    result.integer = integer || compares;
    return result;
}

View Builder::cast(const View& view, bool to_integers) {
    if (view.integer == to_integers) {
        return view;
    }
    if (!is_constant(view)) {
        View result = to_integers ? apply(Operation::trunc, view) : view;
        result.integer = to_integers;
        return result;
    }
    const SharedNumbers from = numbers(view);
    charge(std::ssize(*from) * 8);
    Numbers result{to_integers};
    for (std::size_t index = 0; index < from->size(); ++index) {
        to_integers ? result.integers.push_back(to_integer(from->real(index)))
                    : result.reals.push_back(from->real(index));
    }
    return constant({view.shape(), std::make_shared<Numbers>(std::move(result))});
}

View Builder::stored(const View& view) {
    const Shape sides = as_rank_4(view.shape());
    const View copy = add_step(
        {.operands = {operand(must_reshape(view, sides))}, .outcome = first_operand}, sides);
    View result = must_reshape(copy, view.shape());
    result.integer = view.integer;
    return result;
}

View Builder::reshape(const View& view, const Shape& shape) {
    const std::int64_t count = element_count(shape);
    if (count != element_count(view.shape())) {
        fail(ErrorCode::model, "the shape ", view.shape(), " cannot become ", shape);
    }
    if (std::optional<View> result = count > 0 ? reshaped(view, shape) : std::nullopt) {
        return *std::move(result);
    }
    if (is_constant(view)) {
        return constant({shape, numbers(view)});
    }
    // In row-major order, it can be seen in any shape.
    if (count > max_side) {
        fail(ErrorCode::unsupported, "a change of shape from ", view.shape(), " to ", shape);
    }
    View flat = flat_view(stored(view).value, shape);
    program_.values[flat.value].kind = Value::Kind::flat;
    flat.integer = view.integer;
    return flat;
}

View Builder::pad(View view, std::int64_t axis, const std::vector<std::int64_t>& indices,
                  float fill) {
    charge(std::ssize(indices) * std::int64_t{sizeof(Place)});
    if (std::ranges::count(indices, -1) > 0) {
        if (view.fill != fill && view.has_padding()) {
            view = is_constant(view) ? constant({view.shape(), numbers(view)}) : stored(view);
        }
        view.fill = fill;
    }
    return picked(std::move(view), axis, indices);
}

bool Builder::is_whole(const View& view) const {
    const Value& value = program_.values[view.value];
    return value.kind == Value::Kind::planes && view.origin == Place{} &&
           view.axes == whole_view(view.value, value.shape).axes;
}

View Builder::concatenate(std::vector<View> parts, std::int64_t axis) {
    Shape shape = parts[0].shape();
    std::int64_t total = 0;
    for (const View& part : parts) {
        Shape sides = part.shape();
        if (sides.size() == shape.size()) {
            total += std::exchange(sides[axis], shape[axis]);
        }
        if (sides != shape) {
            fail(ErrorCode::model, "the shapes ", shape, " and ", part.shape(),
                 " do not go together");
        }
    }
    shape[axis] = total;
    if (element_count(shape) == 0) {
        return constant(shape, {});
    }
    std::erase_if(parts, [&](const View& part) { return part.axes[axis].size == 0; });
    const auto fills_planes = [](const View& part) { return part.axes[1].size % 4 == 0; };
    if (shape.size() == 4 && axis == 1 &&
        std::all_of(parts.begin(), parts.end() - 1, fills_planes) &&
        !std::ranges::all_of(parts, [&](const View& part) { return is_constant(part); })) {
        return concatenate_planes(parts, shape);
    }
    // Otherwise it is the sum of the parts, each padded with zeros to the whole length.
    View sum;
    std::int64_t start = 0;
    for (const View& part : parts) {
        std::vector<std::int64_t> indices = counting(total);
        for (std::int64_t& index : indices) {
            index = index >= start && index - start < part.axes[axis].size ? index - start : -1;
        }
        const View padded = pad(part, axis, indices, 0);
        sum = start == 0 ? padded : apply(Operation::add, sum, padded);
        start += part.axes[axis].size;
    }
    return sum;
}

/// Each part is made where it is to lie. A dense block's ever longer lists share one home.
View Builder::concatenate_planes(const std::vector<View>& parts, const Shape& shape) {
    std::vector<Value>& values = program_.values;
    int first = parts[0].value;
    std::size_t in_place = 0;
    std::int64_t end = values[first].first_plane;
    for (; in_place < parts.size() && is_whole(parts[in_place]); ++in_place) {
        const Value& part = values[parts[in_place].value];
        if (part.home != values[first].home || part.first_plane != end) {
            break;
        }
        end += planes_of(part.shape[1]);
    }
    if (in_place == 0 ||
        (in_place < parts.size() && end != values[values[first].home].planes_at_home)) {
        first = stored(parts[0]).value;
        in_place = 1;
    }
    values[first].concatenated = true;
    const int home = values[first].home;
    for (const View& part : std::span(parts).subspan(in_place)) {
        const bool is_free = is_whole(part) && !values[part.value].concatenated;
        const int value = is_free ? part.value : stored(part).value;
        values[value].concatenated = true;
        values[value].home = home;
        values[value].first_plane = values[home].planes_at_home;
        values[home].planes_at_home += planes_of(part.axes[1].size);
    }
    View all = whole_view(add_value({.shape = shape, .concatenated = true}), shape);
    values[all.value].home = home;
    values[all.value].first_plane = values[first].first_plane;
    all.integer = parts[0].integer;
    return all;
}

View Builder::run(Core core, const View& source, const Shape& result_shape) {
    const bool pads_with_zeros = std::holds_alternative<Convolution>(core) && source.fill == 0;
    if (program_.values[source.value].kind == Value::Kind::planes && source.keeps_planes() &&
        (pads_with_zeros || !source.has_padding())) {
        return add_step({.core = std::move(core), .source = source}, result_shape);
    }
    const auto [begin, end] = sources_.equal_range(source.value);
    auto found =
        std::find_if(begin, end, [&](const auto& at) { return at.second.first == source; });
    if (found == end) {
        found = sources_.emplace(source.value, std::pair(source, stored(source)));
    }
    return add_step({.core = std::move(core), .source = found->second.second}, result_shape);
}

}  // namespace windrow::detail::network
