#pragma once

#include <map>
#include <optional>
#include <string_view>
#include <vector>

#include "core/fail.hpp"
#include "network/builder.hpp"

// ONNX's operators (onnx.ai/onnx/operators), each in terms of a Builder.
namespace windrow::detail::network {

using Integers = std::vector<std::int64_t>;
/// What each name in a graph stands for: one view, or a sequence of them.
using Names = std::map<std::string, std::vector<View>, std::less<>>;

/// A node with its inputs. What is missing or of the wrong kind throws ErrorCode::model.
class Call {
public:
    Call(Builder& builder, const Node& called, const Names& names, std::int64_t version)
        : build(builder), node(called), opset(version), names_(names) {}

    Builder& build;
    const Node& node;
    std::int64_t opset;
    std::vector<View> more_outputs;  ///< After the one that the operator returns.

    [[nodiscard]] bool has(std::size_t input) const;
    [[nodiscard]] const View& operator[](std::size_t input) const;
    [[nodiscard]] const std::vector<View>& sequence(std::size_t input) const;
    /// An input of rank 4.
    [[nodiscard]] const View& image(std::size_t input) const;

    /// An attribute, or else the constant input that later opsets made of it. Empty if neither.
    static constexpr std::size_t no_input = -1;
    [[nodiscard]] Integers integers(std::string_view name, std::size_t input = no_input) const;
    [[nodiscard]] std::vector<float> reals(std::string_view name,
                                           std::size_t input = no_input) const;
    [[nodiscard]] std::int64_t integer(std::string_view name, std::int64_t otherwise) const;
    [[nodiscard]] float real(std::string_view name, float otherwise,
                             std::size_t input = no_input) const;
    [[nodiscard]] std::string_view text(std::string_view name, std::string_view otherwise) const;
    /// The attribute or input "axes", each from 0 and different.
    [[nodiscard]] Integers axes(std::int64_t rank, std::size_t input = no_input) const;

private:
    [[nodiscard]] SharedNumbers numbers(std::string_view name, std::size_t input) const;

    const Names& names_;
};

/// Throws ErrorCode::model unless the condition holds.
template <class... Parts>
void expect(bool condition, const Parts&... parts) {
    if (!condition) {
        fail(ErrorCode::model, parts...);
    }
}

/// From 0, given one that may count from the end.
std::int64_t index_within(std::int64_t index, std::int64_t size);

using Operator = View (*)(Call&);
using Operators = std::map<std::string_view, Operator>;

Operators arithmetic_operators();
Operators layout_operators();
Operators reduce_operators();
Operators resize_operators();
Operators window_operators();

}  // namespace windrow::detail::network
