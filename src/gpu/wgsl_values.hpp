#pragma once

#include <cstdint>
#include <stdexcept>
#include <vector>

#include "gpu/tokens.hpp"

// The values of WGSL's constant expressions, and its operators and functions on them. The compiler
// has already checked their types.
namespace windrow::detail::gpu {

/// Thrown for what may be valid WGSL but is not worked out here. Nothing is ever guessed.
struct Unevaluated : std::runtime_error {
    using std::runtime_error::runtime_error;
};

/// Where two meet, the earlier converts to the later.
enum class Scalar { abstract_int, abstract_float, i32, u32, f32, boolean };

/// A scalar, or else a vector, an array or a struct, which has parts.
struct Value {
    Scalar kind = Scalar::abstract_int;
    std::int64_t integer = 0;  ///< Also of a boolean.
    double real = 0;
    std::vector<Value> parts;
    std::vector<Token> members;  ///< The names of a struct's parts.
};
using Values = std::vector<Value>;

Value literal(Token token);

/// Each scalar in it, converted as `u32(x)` and the like would.
Value converted(const Value& value, Scalar to);
/// With abstract numbers as i32 and f32.
Value concrete(const Value& value);
/// All converted to the one kind that they can share. Structs are left as they are.
Values unified(Values values);
Value bitcast(const Value& value, Scalar to);

Value unary(Token op, const Value& operand);
Value binary(std::string_view op, const Value& left, const Value& right);
/// The same on two abstract integers. A comparison gives 0 or 1.
std::int64_t integer_binary(std::string_view op, std::int64_t left, std::int64_t right);
/// A built-in function that is not a type's constructor.
Value call_builtin(Token name, Values arguments);

}  // namespace windrow::detail::gpu
