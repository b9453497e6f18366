#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "core/arithmetic.hpp"
#include "network/graph.hpp"
#include "network/view.hpp"

// A graph at one input shape, as the steps that kernels take.
namespace windrow::detail::network {

/// Channels are stored four to an element, and such a layer of a tensor is a plane.
constexpr std::int64_t planes_of(std::int64_t channels) { return ceil_div(channels, 4); }

/// Something that is stored, and written once.
struct Value {
    enum class Kind {
        planes,
        flat,
        input,
        output,
        constant
    };  ///< All but planes are row-major f32.

    Kind kind = Kind::planes;
    Shape shape;  ///< Images, channels, height, width.
    SharedNumbers numbers;

    /// The parts of a concatenation lie behind one another, in the memory of the first.
    int home = -1;
    std::int64_t first_plane = 0;
    std::int64_t planes_at_home = 0;  ///< Of the value that is the home.
    bool concatenated = false;
};

/// What operations.wgsl can do to each element. Those from `abs` on take one argument.
enum class Operation {
    add,
    subtract,
    multiply,
    divide,
    power,
    least,
    greatest,
    leak,
    elu,
    less,
    equal,
    mask,
    abs,
    floor,
    round,
    trunc,
    sqrt,
    exp,
    log,
    sigmoid,
    tanh,
    erf,
    softplus,
    sin,
    cos,
};
inline constexpr std::array<std::string_view, 25> operation_names = {
    "add",  "subtract", "multiply", "divide", "power",    "least", "greatest", "leak", "elu",
    "less", "equal",    "mask",     "abs",    "floor",    "round", "trunc",    "sqrt", "exp",
    "log",  "sigmoid",  "tanh",     "erf",    "softplus", "sin",   "cos"};

/// One step's limits, which keep its shader short.
inline constexpr std::size_t max_operands = 8;
inline constexpr std::size_t max_instructions = 12;
/// With the result, weights, constants and overflow flag, WebGPU's eight bindings.
inline constexpr std::size_t max_tensors_read = 4;

/// A view in the shape of the step's result, or else one number for each channel.
struct Operand {
    View view;
    std::vector<float> per_channel;

    [[nodiscard]] bool is_tensor() const { return per_channel.empty(); }
    friend bool operator==(const Operand&, const Operand&) = default;
};

struct Term {
    enum class Kind { core, operand, instruction };
    Kind kind = Kind::core;
    int index = 0;
};

struct Instruction {
    Operation operation;
    Term a;
    Term b;
};

/// One axis of a convolution. Position p of its grid reads the source from p * stride - pad. A
/// transposed convolution is a plain one that makes `spread` results at each position, of which
/// the first `crop` are dropped.
struct Sweep {
    std::int64_t taps = 1;
    std::int64_t stride = 1;
    std::int64_t dilation = 1;
    std::int64_t pad = 0;
    std::int64_t spread = 1;
    std::int64_t crop = 0;
    std::int64_t transposed_dilation = 1;

    [[nodiscard]] std::int64_t position_of(std::int64_t result) const {
        return (result + crop) / spread;
    }
};

struct Convolution {
    Tensor weights;  ///< As ONNX has them.
    bool transposed = false;
    std::int64_t inputs = 0;
    std::int64_t outputs = 0;
    std::int64_t groups = 1;
    Sweep y;
    Sweep x;
};

/// Along one axis, each result takes `count` indices of the source, each with a weight.
struct Taps {
    std::int64_t count = 1;
    std::vector<std::int64_t> indices;
    std::vector<float> weights;

    [[nodiscard]] std::int64_t results() const { return std::ssize(indices) / count; }
};

/// Pooling and interpolation: a weighted sum, or the greatest, of each channel by itself.
struct Resampling {
    bool greatest = false;
    Taps y;
    Taps x;
};

using Core = std::variant<std::monostate, Convolution, Resampling>;

/// One kernel: a core that reads `source`, if any, and then arithmetic on each element.
struct Step {
    std::string label;
    Core core;
    View source;
    std::vector<Operand> operands;
    std::vector<Instruction> instructions;
    Term outcome;
    int result = -1;

    [[nodiscard]] bool has_core() const { return !std::holds_alternative<std::monostate>(core); }
    /// The source, and each operand that is a tensor.
    [[nodiscard]] std::vector<const View*> reads() const;
};

struct Program {
    std::vector<Value> values;
    std::vector<Step> steps;
    Shape output_shape;
};

/// Folds constants and shapes, and makes a step of what is left of each node. Throws
/// ErrorCode::model or unsupported, naming the node.
Program lower(const Graph& graph, const Shape& input);
/// The first thing that lower() would lack at any shape, or else empty.
std::string first_unsupported(const Graph& graph);

/// Joins each step to the only one that reads it, where a kernel can do both.
void fuse(Program& program);

/// As the definition counts them, whatever a kernel saves.
double multiply_adds(const Program& program, const Step& step);

}  // namespace windrow::detail::network
