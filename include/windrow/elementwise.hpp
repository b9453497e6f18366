#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>
#include <windrow/array.hpp>

// Element-wise operators, on the device that holds their operands. On a GPU each is compiled on its
// first use with an element type.
//
// Arrays have one type and one shape, which the result shares; cast() converts. An array of shape
// (1), such as reduce() gives, stands for its one element. Counts on the device are treated as in
// primitives.hpp. Integers wrap, and are the same bytes on every device. Floats have WGSL's
// accuracy on a GPU, which promises nothing for infinities, NaNs and subnormals. f16 is computed as
// f32.
namespace windrow {

namespace detail {
struct OperandAccess;
}

/// An array, or a number that takes the arrays' type. An integer type must hold the number exactly.
class Operand {
public:
    Operand(Array array) : array_(std::move(array)) {}

    template <class T>
        requires std::is_arithmetic_v<T>
    Operand(T number)
        : number_(static_cast<double>(number)),
          kind_(std::is_integral_v<T> ? Kind::integer : Kind::real) {}

private:
    friend struct detail::OperandAccess;
    enum class Kind { array, integer, real };

    Array array_;
    double number_ = 0;
    Kind kind_ = Kind::array;
};

Array add(const Operand& a, const Operand& b);
Array subtract(const Operand& a, const Operand& b);
Array multiply(const Operand& a, const Operand& b);
/// For floats.
Array divide(const Operand& a, const Operand& b);
/// For integers. As in NumPy, the quotient is rounded down, and a `b` of zero gives 0.
Array floor_divide(const Operand& a, const Operand& b);
/// What floor_divide() leaves, which has the sign of `b`. A `b` of zero gives 0.
Array remainder(const Operand& a, const Operand& b);
Array minimum(const Operand& a, const Operand& b);
Array maximum(const Operand& a, const Operand& b);
/// For floats. A negative `a` gives NaN unless `b` is whole.
Array power(const Operand& a, const Operand& b);

// For integers, and so for flags.
Array bitwise_and(const Operand& a, const Operand& b);
Array bitwise_or(const Operand& a, const Operand& b);
Array bitwise_xor(const Operand& a, const Operand& b);

// Comparisons give flags: u8 that are 0 or 1.
Array equal(const Operand& a, const Operand& b);
Array not_equal(const Operand& a, const Operand& b);
Array less(const Operand& a, const Operand& b);
Array less_equal(const Operand& a, const Operand& b);
Array greater(const Operand& a, const Operand& b);
Array greater_equal(const Operand& a, const Operand& b);

/// `a` where the flag, u8 or u32, is not zero, and `b` elsewhere. Two numbers give i32 if both are
/// of integer types, and otherwise f32.
Array select(const Array& flags, const Operand& a, const Operand& b);

/// Integers wrap into a narrower integer type. Floats round toward zero into one, and stop at the
/// ends of its range; NaN gives 0. Conversions to floats round to nearest.
Array cast(const Array& a, DType dtype);

Array negative(const Array& a);
Array abs(const Array& a);

// For floats.
Array floor(const Array& a);
Array ceil(const Array& a);
/// Halves go to the even neighbour.
Array round(const Array& a);
Array sqrt(const Array& a);
Array exp(const Array& a);
Array log(const Array& a);
Array sin(const Array& a);
Array cos(const Array& a);
Array tanh(const Array& a);

/// Applies an operator by name: one of the functions above but cast(), or a registered one.
Array elementwise(std::string_view name, const std::vector<Operand>& operands);

struct OperatorOptions {
    int operands = 1;          ///< 1 to 3.
    bool gives_flags = false;  ///< Whether the expression is a bool, to be stored as u8.
    /// The same function for arrays on a CPU device, which cannot run WGSL. It is called for each
    /// element, from several threads, with 0 for operands that the operator lacks. Without it such
    /// arrays throw ErrorCode::unsupported.
    std::function<double(double a, double b, double c)> cpu;
};

/// Adds an operator for elementwise(), or replaces a registered one. Safe from any thread.
///
/// `wgsl` is an expression in `a`, `b` and `c`, such as "a * b + T(1)". They and the result have
/// the type `T`: f32 for floats, i32 for i32, and otherwise u32. An expression that does not
/// compile for a type throws ErrorCode::shader when it is used with that type.
void register_operator(const std::string& name, const std::string& wgsl,
                       const OperatorOptions& options = {});

}  // namespace windrow
