#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>
#include <windrow/array.hpp>
#include <windrow/batch.hpp>

// Windrow's executor for image-to-image ONNX models, on a GPU. docs/networks.md has the design.
namespace windrow::detail::network {

struct Graph;
struct Tuning;

/// What activations and weights are kept and multiplied in, whatever the file holds.
enum class Precision { f32, f16 };

/// Whether the device has f16, and is of a kind that gains by it.
bool f16_is_faster(const Device& device);

/// An input or output as the file declares it.
struct Declared {
    std::string name;
    std::optional<DType> dtype;  ///< Nothing for a type that an Array cannot hold.
    Shape shape;                 ///< In the file's order, with 0 for a free side. Empty if unsaid.
};

/// What follows from an input's shape, with nothing run.
struct Inferred {
    Shape output;     ///< Empty if the input's shape does not work,
    std::string why;  ///< and then the node and the reason.
    /// Set if it is this executor that falls short, so that ONNX Runtime may still do it.
    bool unsupported = false;
    double multiply_adds = 0;

    explicit operator bool() const { return !output.empty(); }
};

/// A parsed model: a cheap shared handle, safe to use from any thread. It needs no device.
class Network {
public:
    /// A file that cannot be read is ErrorCode::io, and a damaged or absurd one ErrorCode::model.
    /// A sound model that the executor cannot run loads, and says so in unsupported().
    static Network load(const std::filesystem::path& path);
    /// `name` stands for the model in messages. External data is refused.
    static Network parse(std::span<const std::byte> bytes, const std::string& name);

    /// Without the weights, which old files list among the inputs.
    [[nodiscard]] const std::vector<Declared>& inputs() const;
    [[nodiscard]] const std::vector<Declared>& outputs() const;

    /// The first thing that the executor lacks, such as "the operator LSTM", or else empty. What
    /// shows only with shapes, such as a Transpose of an odd kind, is in Inferred::unsupported.
    [[nodiscard]] const std::string& unsupported() const;

    /// For an input of rank 4 in the file's order, be that NCHW or NHWC. It touches no weights,
    /// and is not held to the sides that the file declares.
    [[nodiscard]] Inferred infer(const Shape& input) const;

    /// The bytes that a Plan would hold on the device. It allocates and compiles nothing, and
    /// throws as Plan's constructor does.
    [[nodiscard]] std::int64_t plan_bytes(const Device& device, const Shape& input,
                                          Precision precision) const;

private:
    friend class Plan;
    explicit Network(std::shared_ptr<const Graph> graph) : graph_(std::move(graph)) {}

    std::shared_ptr<const Graph> graph_;
};

/// A network made ready for one device, input shape and precision. Use it from one thread at a
/// time. Shaders do not depend on the sides, so a plan for another size seldom compiles any.
class Plan {
public:
    /// Compiles, and allocates all that run() needs. Throws ErrorCode::model for a shape that does
    /// not work, unsupported for what the executor or the device lacks, and limit_exceeded or
    /// out_of_memory where a smaller input may do.
    Plan(const Network& network, const Device& device, const Shape& input, Precision precision);
    /// With other shapes of kernels than the device would get, to test or to time them.
    Plan(const Network& network, const Device& device, const Shape& input, Precision precision,
         const Tuning& tuning);
    Plan(Plan&&) noexcept;
    Plan& operator=(Plan&&) noexcept;
    ~Plan();

    [[nodiscard]] const Shape& output_shape() const;

    /// Queues the network, and returns at once. Both arrays are f32 on the plan's device, whatever
    /// types the file declares: a tensor of bytes holds 0 to 255. Nothing visits the host.
    void run(const Array& input, const Array& output);
    /// The same, into an array from the pool.
    Array run(const Array& input);
    /// The same, and waits for each dispatch's time on the GPU.
    std::vector<Timing> run_timed(const Array& input, const Array& output);

    /// Whether any run since the last call made a value too large for f16, in that precision, or
    /// an output that is not finite. Those runs' outputs are then not to be trusted. Waits.
    bool overflowed();

private:
    struct State;
    std::unique_ptr<State> state_;
};

}  // namespace windrow::detail::network
