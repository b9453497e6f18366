#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "network/program.hpp"

namespace windrow::detail::network {

/// Arithmetic on views. What depends on constants alone is worked out at once, and the rest is
/// added to a program as steps. A fault is ErrorCode::model, or unsupported.
class Builder {
public:
    /// `constant_elements` of the graph set how much folding is reasonable.
    explicit Builder(std::int64_t constant_elements);

    std::string label;  ///< For the steps that follow.

    View input(const Shape& shape);
    Program finish(const View& output) &&;

    View constant(const Tensor& tensor);
    View constant(const Shape& shape, std::vector<std::int64_t> integers);
    View scalar(float number, bool integer = false);
    [[nodiscard]] bool is_constant(const View& view) const;
    /// A constant's elements, in row-major order.
    SharedNumbers numbers(const View& view);

    View apply(Operation operation, const View& a, const View& b);
    View apply(Operation operation, const View& a, float b) {
        return apply(operation, a, scalar(b, a.integer));
    }
    View apply(Operation operation, const View& a) { return apply(operation, a, a); }
    View cast(const View& view, bool to_integer);

    View reshape(const View& view, const Shape& shape);
    /// As picked(), with `fill` at each index of -1.
    View pad(View view, std::int64_t axis, const std::vector<std::int64_t>& indices, float fill);
    View concatenate(std::vector<View> parts, std::int64_t axis);

    /// Runs a core over a source of rank 4.
    View run(Core core, const View& source, const Shape& result_shape);

    /// Counts host memory, so that a small file cannot ask for gigabytes of it.
    void charge(std::int64_t bytes);
    /// Counts host time likewise, if there is enough left for so many sums of products.
    bool affords(std::int64_t sums, std::int64_t terms);

private:
    int add_value(Value value);
    View add_step(Step step, const Shape& shape);
    Operand operand(const View& view);
    View fold(Operation operation, const View& a, const View& b);
    /// The same elements, in planes of their own.
    View stored(const View& view);
    [[nodiscard]] bool is_whole(const View& view) const;
    View concatenate_planes(const std::vector<View>& parts, const Shape& shape);

    Program program_;
    std::multimap<int, std::pair<View, View>> sources_;  ///< Views that were stored for a core.
    std::int64_t bytes_left_;
    std::int64_t multiply_adds_left_ = std::int64_t{1} << 27;
};

}  // namespace windrow::detail::network
