#include "primitives/elementwise.hpp"

#include <hwy/base.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <optional>
#include <span>
#include <windrow/elementwise.hpp>

#include "core/arrays.hpp"
#include "core/fail.hpp"
#include "primitives/inputs.hpp"

namespace windrow {
namespace detail {

struct OperandAccess {
    static bool is_array(const Operand& operand) { return operand.kind_ == Operand::Kind::array; }
    static bool is_real(const Operand& operand) { return operand.kind_ == Operand::Kind::real; }
    static const Array& array(const Operand& operand) { return operand.array_; }
    static double number(const Operand& operand) { return operand.number_; }
};

namespace {

using Kind = ElementwiseInput::Kind;

double greatest_integer(DType dtype) {
    return std::ldexp(1.0,
                      static_cast<int>(8 * size_of(dtype)) - (is_signed_integer(dtype) ? 1 : 0)) -
           1;
}

std::uint32_t widened_bits(std::string_view operation, double number, DType dtype) {
    if (is_float(dtype)) {
        const auto single = static_cast<float>(number);
        return std::bit_cast<std::uint32_t>(
            dtype == DType::f16 ? hwy::F32FromF16(hwy::F16FromF32(single)) : single);
    }
    const double greatest = greatest_integer(dtype);
    const double least = is_signed_integer(dtype) ? -greatest - 1 : 0;
    require(number >= least && number <= greatest && number == std::trunc(number), operation,
            ": a number must be a value of the array's type ", dtype, ", got ", number);
    return static_cast<std::uint32_t>(static_cast<std::int64_t>(number));
}

DType common_type(std::string_view operation, std::span<const Operand> operands) {
    std::optional<DType> common;
    for (const Operand& operand : operands) {
        if (OperandAccess::is_array(operand)) {
            const DType dtype = OperandAccess::array(operand).dtype();
            require(dtype == common.value_or(dtype), operation,
                    ": arrays must have one type, so cast() one; got ", common.value_or(dtype),
                    " and ", dtype);
            common = dtype;
        }
    }
    return common.value_or(std::ranges::any_of(operands, OperandAccess::is_real) ? DType::f32
                                                                                 : DType::i32);
}

/// Tells arrays that stand for one element from the rest, and returns one of the result's shape.
Array match_shapes(std::string_view operation, std::vector<ElementwiseInput>& inputs) {
    std::vector<Array*> full;
    const Array* last = nullptr;
    for (ElementwiseInput& input : inputs) {
        if (!input.array) {
            continue;
        }
        if (last != nullptr) {
            require_same_device(operation, last->device(), input.array.device());
        }
        last = &input.array;
        const bool single = input.array.rank() <= 1 && capacity_elements(input.array) == 1 &&
                            !has_device_count(input.array);
        input.kind = single ? Kind::first_element : Kind::each_element;
        if (!single) {
            full.push_back(&input.array);
        }
    }
    require(last != nullptr, operation,
            ": at least one operand must be an array, got only numbers");
    if (full.empty()) {
        return *last;
    }
    share_count(operation, full);
    const Shape& shape = capacity_shape(*full.front());
    for (const Array* array : full) {
        require(capacity_shape(*array) == shape, operation, ": arrays must have one shape, got ",
                shape, " and ", capacity_shape(*array));
    }
    return *full.front();
}

/// `dtype` is that of the operands, flags aside.
Array run(std::string_view operation, const Operator& op, std::span<const Operand> operands,
          DType dtype, DType result_type) {
    ElementwiseJob job{.op = op,
                       .computed = op.takes == Operator::Takes::bits ? DType::u32 : widened(dtype)};
    for (const Operand& operand : operands) {
        job.inputs.push_back(
            OperandAccess::is_array(operand)
                ? ElementwiseInput{.array = OperandAccess::array(operand)}
                : ElementwiseInput{
                      .bits = widened_bits(operation, OperandAccess::number(operand), dtype)});
    }
    job.result = empty_like(match_shapes(operation, job.inputs), result_type);
    if (capacity_elements(job.result) == 0) {
        return job.result;
    }
    if (job.result.device().is_gpu()) {
        elementwise_gpu(operation, job);
    } else {
        elementwise_cpu(job);
    }
    return job.result;
}

}  // namespace
}  // namespace detail

Array elementwise(std::string_view name, const std::vector<Operand>& operands) {
    using namespace detail;
    const std::shared_ptr<const Operator> op = find_operator(name);
    require(std::ssize(operands) == op->operands, name, ": the number of operands must be ",
            op->operands, ", got ", operands.size());
    for (const Operand& operand : operands) {
        if (OperandAccess::is_array(operand)) {
            require_input(name, "an operand", OperandAccess::array(operand));
        }
    }
    std::span<const Operand> typed = operands;
    if (name == "select") {
        require_input(name, "flags", OperandAccess::array(operands[0]), {DType::u8, DType::u32});
        typed = typed.subspan(1);
    }
    const DType dtype = common_type(name, typed);
    require(op->takes != Operator::Takes::floats || is_float(dtype), name,
            ": operands must be f16 or f32, got ", dtype,
            name == "divide" ? "; cast them, or use floor_divide" : "");
    require(op->takes != Operator::Takes::integers || !is_float(dtype), name,
            ": operands must be integers, got ", dtype);
    return run(name, *op, operands, dtype, op->gives == Operator::Gives::flags ? DType::u8 : dtype);
}

Array cast(const Array& a, DType dtype) {
    using namespace detail;
    require_input("cast", "the input", a);
    const DType from = a.dtype();
    if (is_float(from) == is_float(dtype)) {
        return run("cast", copy_operator(), {{a}}, from, dtype);
    }
    if (is_float(dtype)) {
        return run("cast", to_float_operator(), {{a}}, from, dtype);
    }
    if (is_signed_integer(dtype)) {
        const Array wide = run("cast", to_signed_operator(), {{a}}, from, DType::i32);
        const double greatest = greatest_integer(dtype);
        return dtype == DType::i32 ? wide
                                   : cast(maximum(minimum(wide, greatest), -greatest - 1), dtype);
    }
    return run("cast", to_unsigned_operator(), {{a, greatest_integer(dtype)}}, DType::f32, dtype);
}

Array add(const Operand& a, const Operand& b) { return elementwise("add", {a, b}); }
Array subtract(const Operand& a, const Operand& b) { return elementwise("subtract", {a, b}); }
Array multiply(const Operand& a, const Operand& b) { return elementwise("multiply", {a, b}); }
Array divide(const Operand& a, const Operand& b) { return elementwise("divide", {a, b}); }
Array floor_divide(const Operand& a, const Operand& b) {
    return elementwise("floor_divide", {a, b});
}
Array remainder(const Operand& a, const Operand& b) { return elementwise("remainder", {a, b}); }
Array minimum(const Operand& a, const Operand& b) { return elementwise("minimum", {a, b}); }
Array maximum(const Operand& a, const Operand& b) { return elementwise("maximum", {a, b}); }
Array power(const Operand& a, const Operand& b) { return elementwise("power", {a, b}); }
Array bitwise_and(const Operand& a, const Operand& b) { return elementwise("bitwise_and", {a, b}); }
Array bitwise_or(const Operand& a, const Operand& b) { return elementwise("bitwise_or", {a, b}); }
Array bitwise_xor(const Operand& a, const Operand& b) { return elementwise("bitwise_xor", {a, b}); }
Array equal(const Operand& a, const Operand& b) { return elementwise("equal", {a, b}); }
Array not_equal(const Operand& a, const Operand& b) { return elementwise("not_equal", {a, b}); }
Array less(const Operand& a, const Operand& b) { return elementwise("less", {a, b}); }
Array less_equal(const Operand& a, const Operand& b) { return elementwise("less_equal", {a, b}); }
Array greater(const Operand& a, const Operand& b) { return elementwise("greater", {a, b}); }
Array greater_equal(const Operand& a, const Operand& b) {
    return elementwise("greater_equal", {a, b});
}
Array select(const Array& flags, const Operand& a, const Operand& b) {
    return elementwise("select", {flags, a, b});
}
Array negative(const Array& a) { return elementwise("negative", {a}); }
Array abs(const Array& a) { return elementwise("abs", {a}); }
Array floor(const Array& a) { return elementwise("floor", {a}); }
Array ceil(const Array& a) { return elementwise("ceil", {a}); }
Array round(const Array& a) { return elementwise("round", {a}); }
Array sqrt(const Array& a) { return elementwise("sqrt", {a}); }
Array exp(const Array& a) { return elementwise("exp", {a}); }
Array log(const Array& a) { return elementwise("log", {a}); }
Array sin(const Array& a) { return elementwise("sin", {a}); }
Array cos(const Array& a) { return elementwise("cos", {a}); }
Array tanh(const Array& a) { return elementwise("tanh", {a}); }

}  // namespace windrow
