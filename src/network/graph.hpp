#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "network/network.hpp"

// An ONNX model as its file has it.
namespace windrow::detail::network {

/// The most that a side of a tensor, or the elements of a constant, may be.
inline constexpr std::int64_t max_side = std::int64_t{1} << 29;
inline constexpr std::size_t max_rank = 8;

/// The elements of a constant. Every float type becomes f32, and every other i64.
struct Numbers {
    bool integer = false;
    std::vector<float> reals;
    std::vector<std::int64_t> integers;

    [[nodiscard]] std::size_t size() const { return integer ? integers.size() : reals.size(); }
    [[nodiscard]] float real(std::size_t index) const {
        return integer ? static_cast<float>(integers[index]) : reals[index];
    }
};
using SharedNumbers = std::shared_ptr<const Numbers>;

struct Tensor {
    Shape shape;
    SharedNumbers numbers;
};

/// A number, a list or a tensor, all as a tensor; or else text.
struct Attribute {
    Tensor tensor;
    std::string text;
};

struct Node {
    std::string type;  ///< With its domain in front, unless that is ONNX's own.
    std::string name;
    std::vector<std::string> inputs;  ///< One that is left out is empty.
    std::vector<std::string> outputs;
    std::map<std::string, Attribute, std::less<>> attributes;
};

struct Graph {
    std::string name;
    std::int64_t opset = 0;
    std::vector<Node> nodes;  ///< Those that the first output needs, in an order that works.
    std::map<std::string, Tensor> constants;
    std::int64_t constant_elements = 0;
    std::vector<Declared> inputs;
    std::vector<Declared> outputs;
    std::string unsupported;
};

/// What the numbers of onnx.proto's TensorProto.DataType stand for, as far as Cast cares.
enum class TypeClass { real, integer, boolean, other };
TypeClass class_of_type(std::int64_t onnx_type);

/// Reads a ModelProto. External data must lie in `folder`, and is refused without one.
Graph read_onnx(std::string_view bytes, const std::optional<std::filesystem::path>& folder);

/// A regular file's bytes from `offset`, to its end or for `length`. Throws ErrorCode::io.
std::string read_bytes(const std::filesystem::path& path, std::uint64_t offset = 0,
                       std::optional<std::uint64_t> length = {});

/// Text from a file, made fit for a message.
std::string printable(std::string_view text);

}  // namespace windrow::detail::network
