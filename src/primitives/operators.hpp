#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>

namespace windrow::detail {

/// A row of the table of element-wise operators.
struct Operator {
    enum class Takes {
        any,
        integers,
        floats,
        bits,  ///< Any type, as the u32 that holds its widened value.
    };
    enum class Gives {
        same,
        flags,
        bits,  ///< A u32 that holds the widened result.
    };

    std::string name;
    int operands = 1;
    Takes takes = Takes::any;
    Gives gives = Gives::same;
    std::string wgsl;
    /// The CPU twins of built-in operators are in elementwise_cpu.cpp, under the same names.
    bool registered = false;
    std::function<double(double, double, double)> cpu;
};

/// Throws for an unknown name.
std::shared_ptr<const Operator> find_operator(std::string_view name);

// The steps of cast(), which have no public names.
const Operator& copy_operator();
const Operator& to_float_operator();
const Operator& to_signed_operator();
/// Its second operand is the greatest result.
const Operator& to_unsigned_operator();

}  // namespace windrow::detail
