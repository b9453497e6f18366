#pragma once

#include <cstdint>
#include <string_view>
#include <vector>
#include <windrow/array.hpp>

#include "primitives/operators.hpp"

// Operators compute in 32 bits: narrower types are widened to u32, i32 or f32, and back.
namespace windrow::detail {

constexpr bool is_float(DType dtype) { return dtype == DType::f16 || dtype == DType::f32; }

constexpr bool is_signed_integer(DType dtype) {
    return dtype == DType::i8 || dtype == DType::i16 || dtype == DType::i32;
}

constexpr DType widened(DType dtype) {
    if (is_float(dtype)) {
        return DType::f32;
    }
    return is_signed_integer(dtype) ? DType::i32 : DType::u32;
}

struct ElementwiseInput {
    /// The shader knows these by number.
    enum class Kind { number, first_element, each_element };

    Kind kind = Kind::number;
    Array array;
    std::uint32_t bits = 0;  ///< Of a number, widened.
};

/// A checked call, with at least one element of capacity.
struct ElementwiseJob {
    const Operator& op;
    DType computed;  ///< The `T` of the operator's expression.
    std::vector<ElementwiseInput> inputs;
    Array result;
};

void elementwise_cpu(const ElementwiseJob& job);
void elementwise_gpu(std::string_view operation, const ElementwiseJob& job);

}  // namespace windrow::detail
