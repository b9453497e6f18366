#include <map>

#include "core/blocks.hpp"
#include "core/fail.hpp"
#include "cpu/parallel.hpp"
#include "gpu/durations.hpp"
#include "gpu/recorder.hpp"
#include "network/launch.hpp"

namespace windrow::detail::network {
namespace {

// Kernels count elements in an i32.
constexpr std::int64_t max_addressed_bytes = std::int64_t{1} << 32;

Program fused_program(const Graph& graph, const Shape& input) {
    try {
        Program program = lower(graph, input);
        fuse(program);
        return program;
    } catch (const Error& error) {
        if (error.code() == ErrorCode::unsupported) {
            fail(error.code(), graph.name, ": Windrow's executor lacks ", error.what());
        }
        fail(error.code(), graph.name, " cannot take an input of shape ", input, ": ",
             error.what());
    }
}

/// All of a plan that can be known without allocating or compiling.
struct Blueprint {
    Blueprint(const Graph& graph, const Device& device, const Shape& input, Precision precision,
              const Tuning& tuning) {
        if (!device.is_gpu() || (precision == Precision::f16 && !device.info().f16)) {
            fail(ErrorCode::unsupported, graph.name, ": Windrow's executor needs a GPU",
                 precision == Precision::f16 ? " with f16" : "", ", and got ", device.info().name);
        }
        const std::int64_t most =
            std::min(gpu::limits(device).max_binding_bytes, max_addressed_bytes);
        const auto bound = [&](std::int64_t size, std::string_view what) {
            if (size > most) {
                fail(ErrorCode::limit_exceeded, graph.name, ": for an input of shape ", input, ", ",
                     what, " would take ", size, " bytes, and the device can bind ", most);
            }
            return size;
        };
        program = fused_program(graph, input);
        memory = plan_memory(program, precision);
        for (int buffer = 0; buffer < std::ssize(memory.buffers); ++buffer) {
            const std::int64_t size = bound(memory.buffers[buffer].bytes, "one tensor");
            bytes += buffer > Memory::output ? size : 0;
        }
        for (const Step& step : program.steps) {
            const Launch& launch =
                launches.emplace_back(make_launch(program, step, memory, tuning, precision));
            bytes +=
                bound(std::ssize(std::as_bytes(std::span(launch.constants))), "one layer's tables");
            if (launch.weights) {
                bytes += bound(
                    packed_bytes(std::get<Convolution>(step.core), *launch.weights, precision),
                    "one layer's weights");
            }
        }
    }

    Program program;
    Memory memory;
    std::vector<Launch> launches;
    std::int64_t bytes = 0;
};

/// Each kernel that differs from the others is compiled on a thread of its own.
void compile(const Device& device, const std::vector<Launch>& launches) {
    std::map<std::string, const Launch*> by_source;
    for (const Launch& launch : launches) {
        std::string key(launch.file);
        for (const gpu::Define& define : launch.defines) {
            key.append(" ").append(define.value);
        }
        by_source.emplace(std::move(key), &launch);
    }
    const std::vector<std::pair<std::string, const Launch*>> distinct(by_source.begin(),
                                                                      by_source.end());
    cpu::parallel_for(device, std::ssize(distinct), 1, [&](std::int64_t begin, std::int64_t end) {
        for (const auto& [key, launch] : std::span(distinct).subspan(begin, end - begin)) {
            gpu::builtin(device, launch->file, "main", launch->defines);
        }
    });
}

std::vector<std::vector<std::byte>> pack_all(const Device& device, const Blueprint& blueprint,
                                             Precision precision) {
    std::vector<std::vector<std::byte>> packed(blueprint.launches.size());
    cpu::parallel_for(device, std::ssize(packed), 1, [&](std::int64_t begin, std::int64_t end) {
        for (std::int64_t step = begin; step < end; ++step) {
            if (const auto& layout = blueprint.launches[step].weights) {
                packed[step] = pack(std::get<Convolution>(blueprint.program.steps[step].core),
                                    *layout, precision);
            }
        }
    });
    return packed;
}

Array upload_bytes(const Device& device, std::span<const std::byte> bytes) {
    return upload(device, bytes, DType::u8, {std::ssize(bytes)});
}

Array make_buffer(const Device& device, const Memory::Buffer& buffer) {
    if (!buffer.constant) {
        return Array::zeros(device, DType::u8, {buffer.bytes});
    }
    std::vector<float> reals(buffer.constant->size());
    for (std::size_t index = 0; index < reals.size(); ++index) {
        reals[index] = buffer.constant->real(index);
    }
    return upload(device, reals);
}

struct Dispatch {
    std::string label;
    Kernel kernel;
    StepParams params;
    Array constants;
    Array weights;
    int result_buffer;
    std::vector<int> read_buffers;
    double seconds;
};

}  // namespace

struct Plan::State {
    Device device;
    Shape input_shape;
    Shape output_shape;
    Array overflowed;
    std::vector<Array> buffers;  ///< The input's and the output's stay null.
    std::vector<Dispatch> dispatches;

    /// Calls add(dispatch, arrays, size) for each.
    template <class Add>
    void record(const Array& input, const Array& output, const Add& add) const {
        const auto check = [&](std::string_view name, const Array& array, const Shape& shape) {
            require(array && array.device() == device, "network: the ", name,
                    " is not on the plan's device");
            require(array.dtype() == DType::f32 && array.shape() == shape, "network: the ", name,
                    " must be f32 of shape ", shape, ", got ", array.dtype(), " of shape ",
                    array.shape());
        };
        check("input", input, input_shape);
        check("output", output, output_shape);
        const auto buffer = [&](int index) {
            return index == Memory::input    ? input
                   : index == Memory::output ? output
                                             : buffers[index];
        };
        for (const Dispatch& dispatch : dispatches) {
            std::vector<Array> arrays = {dispatch.constants, overflowed,
                                         buffer(dispatch.result_buffer)};
            if (dispatch.weights) {
                arrays.push_back(dispatch.weights);
            }
            std::ranges::transform(dispatch.read_buffers, std::back_inserter(arrays), buffer);
            add(dispatch, std::move(arrays),
                gpu::spread(device,
                            dispatch.params.end_workgroup - dispatch.params.first_workgroup));
        }
    }
};

std::int64_t Network::plan_bytes(const Device& device, const Shape& input,
                                 Precision precision) const {
    return Blueprint(*graph_, device, input, precision, tuning_for(device, precision)).bytes;
}

Plan::Plan(const Network& network, const Device& device, const Shape& input, Precision precision)
    : Plan(network, device, input, precision, tuning_for(device, precision)) {}

Plan::Plan(const Network& network, const Device& device, const Shape& input, Precision precision,
           const Tuning& tuning) {
    const Blueprint blueprint(*network.graph_, device, input, precision, tuning);
    state_ = std::make_unique<State>(State{device, input, blueprint.program.output_shape,
                                           Array::zeros(device, DType::u32, {1}),
                                           std::vector<Array>(2)});
    for (const Memory::Buffer& buffer : std::span(blueprint.memory.buffers).subspan(2)) {
        state_->buffers.push_back(make_buffer(device, buffer));
    }
    compile(device, blueprint.launches);
    const auto packed = pack_all(device, blueprint, precision);
    const std::int64_t most_along_axis =
        std::min<std::int64_t>(gpu::limits(device).max_workgroups, 1 << 15);
    for (std::size_t step = 0; step < packed.size(); ++step) {
        const Launch& launch = blueprint.launches[step];
        Dispatch dispatch{blueprint.program.steps[step].label,
                          gpu::builtin(device, launch.file, "main", launch.defines),
                          launch.params,
                          upload_bytes(device, std::as_bytes(std::span(launch.constants))),
                          launch.weights ? upload_bytes(device, packed[step]) : Array(),
                          launch.result_buffer,
                          launch.read_buffers};
        const double each = launch.seconds / static_cast<double>(launch.workgroups);
        const double most = std::clamp(gpu::longest_dispatch_seconds / each, 1.0,
                                       static_cast<double>(most_along_axis * most_along_axis));
        for (const Block& block : partition(launch.workgroups, static_cast<std::int64_t>(most))) {
            dispatch.params.first_workgroup = as_u32(block.begin);
            dispatch.params.end_workgroup = as_u32(block.end);
            dispatch.seconds = each * static_cast<double>(block.size());
            state_->dispatches.push_back(dispatch);
        }
    }
}

Plan::Plan(Plan&&) noexcept = default;
Plan& Plan::operator=(Plan&&) noexcept = default;
Plan::~Plan() = default;

const Shape& Plan::output_shape() const { return state_->output_shape; }

void Plan::run(const Array& input, const Array& output) {
    gpu::Recorder recorder(state_->device, "network");
    state_->record(
        input, output,
        [&](const Dispatch& dispatch, std::vector<Array> arrays, const DispatchSize& size) {
            recorder.dispatch(dispatch.kernel, std::move(arrays), size, dispatch.params,
                              dispatch.seconds);
        });
}

Array Plan::run(const Array& input) {
    Array output = Array::empty(state_->device, DType::f32, state_->output_shape);
    run(input, output);
    return output;
}

std::vector<Timing> Plan::run_timed(const Array& input, const Array& output) {
    Batch batch(state_->device, "network");
    state_->record(
        input, output,
        [&](const Dispatch& dispatch, std::vector<Array> arrays, const DispatchSize& size) {
            batch.dispatch(dispatch.kernel, std::move(arrays), size, dispatch.params,
                           dispatch.label);
        });
    return batch.submit_timed();
}

bool Plan::overflowed() {
    const bool met = state_->overflowed.read<std::uint32_t>()[0] != 0;
    if (met) {
        gpu::Recorder(state_->device, "network").clear(state_->overflowed);
    }
    return met;
}

}  // namespace windrow::detail::network
