#include "core/arithmetic.hpp"
#include "core/arrays.hpp"
#include "core/fail.hpp"
#include "gpu/recorder.hpp"
#include "primitives/elements.hpp"
#include "primitives/elementwise.hpp"

namespace windrow::detail {
namespace {

using Kind = ElementwiseInput::Kind;

/// The groups of four elements that a thread takes. With fewer, narrow types leave memory idle.
constexpr std::int64_t elementwise_rows = 2;
constexpr std::int64_t elementwise_tile = primitive_threads * elementwise_rows * 4;

struct ElementwiseParams {
    std::array<std::uint32_t, 4> block;
    std::array<std::uint32_t, 4> numbers;
};

std::string_view result_type(const Operator& op) {
    if (op.gives == Operator::Gives::same) {
        return "T";
    }
    return op.gives == Operator::Gives::flags ? "bool" : "u32";
}

/// How the shader loads or stores a type: u32, i32 and f32 are all just words.
std::int64_t storage_code(DType dtype) {
    if (dtype == DType::i8 || dtype == DType::i16) {
        return 4 + size_of(dtype);
    }
    return dtype == DType::f16 ? 3 : size_of(dtype);
}

Kernel kernel_for(const ElementwiseJob& job) {
    std::int64_t kinds = 0;
    std::int64_t storage = 0;
    int shift = 0;
    for (const ElementwiseInput& input : job.inputs) {
        kinds |= static_cast<int>(input.kind) << shift;
        storage |= (input.array ? storage_code(input.array.dtype()) : 0) << shift;
        shift += 4;
    }
    try {
        return element_kernel(job.result.device(), "primitives/elementwise.wgsl", "apply",
                              {{"TYPE", name_of(job.computed)},
                               {"EXPRESSION", job.op.wgsl},
                               {"RESULT_TYPE", result_type(job.op)},
                               {"KINDS", kinds},
                               {"STORAGE", storage},
                               {"RESULT_STORAGE", storage_code(job.result.dtype())},
                               {"ROWS", elementwise_rows}});
    } catch (const Error& error) {
        if (error.code() != ErrorCode::shader) {
            throw;
        }
        fail(ErrorCode::shader, job.op.name, ": `", job.op.wgsl,
             "` does not compile for T = ", job.computed, ": ", error.what());
    }
}

}  // namespace

void elementwise_gpu(std::string_view operation, const ElementwiseJob& job) {
    // Ahead of the recorder, under which a user's bad expression would not throw in the call.
    const Kernel kernel = kernel_for(job);
    gpu::Recorder recorder(job.result.device(), operation);
    for (const ElementBlock& block :
         element_blocks(recorder, job.result, {.item_bytes = 4, .multiple = elementwise_tile})) {
        ElementwiseParams params{.block = block.params};
        std::vector<Array> arrays{block.count, block.quads_of(job.result)};
        for (std::size_t i = 0; i < job.inputs.size(); ++i) {
            const ElementwiseInput& input = job.inputs[i];
            params.numbers[i] = input.bits;
            if (input.array) {
                arrays.push_back(input.kind == Kind::each_element ? block.quads_of(input.array)
                                                                  : padded(input.array));
            }
        }
        recorder.dispatch(kernel, std::move(arrays), ceil_div(block.size(), elementwise_tile),
                          params);
    }
}

}  // namespace windrow::detail
