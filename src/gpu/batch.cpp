#include <algorithm>
#include <utility>
#include <windrow/batch.hpp>

#include "core/arithmetic.hpp"
#include "core/arrays.hpp"
#include "gpu/commands.hpp"
#include "gpu/shaders.hpp"

namespace windrow {
namespace detail::gpu {
namespace {

struct CopyBytesParams {
    std::uint32_t source_start;
    std::uint32_t destination_start;
    std::uint32_t size;
};

constexpr std::int64_t copy_bytes_workgroup = 256;
constexpr std::int64_t params_padding = 16;

/// Names a command in a message, and costs nothing until then.
struct CommandName {
    Batch& batch;
    const Pipeline& pipeline;
    const std::string& label;

    friend std::ostream& operator<<(std::ostream& out, const CommandName& name) {
        if (const std::string& batch_label = Access::label(name.batch); !batch_label.empty()) {
            out << "batch \"" << batch_label << "\", ";
        }
        out << "dispatch ";
        if (!name.label.empty()) {
            out << '"' << name.label << "\" ";
        }
        return out << "of " << name.pipeline.name;
    }
};

std::array<std::uint32_t, 3> checked_workgroups(const CommandName& name, const DispatchSize& size) {
    const std::int64_t limit = limits(Access::device(name.batch)).max_workgroups;
    std::array<std::uint32_t, 3> counts{};
    for (std::size_t axis = 0; axis < counts.size(); ++axis) {
        const std::int64_t asked = Access::extent(size)[axis];
        require(asked >= 0, name, ": the size along ", "xyz"[axis], " cannot be negative, got ",
                asked);
        const std::int64_t count =
            Access::counts_threads(size)
                ? ceil_div(asked, name.pipeline.interface.workgroup_size[axis])
                : asked;
        if (count > limit) {
            fail(ErrorCode::limit_exceeded, name, ": ", count, " workgroups along ", "xyz"[axis],
                 ", but the device's limit is ", limit);
        }
        counts[axis] = static_cast<std::uint32_t>(count);
    }
    return counts;
}

void check_params(const CommandName& name, const Params& params) {
    const Interface& interface = name.pipeline.interface;
    const auto given = std::ssize(params.bytes());
    if (!interface.params) {
        require(given == 0 || interface.declares_params, name,
                ": got parameters, but the kernel has no var<uniform>");
        return;
    }
    const Resource& wanted = *interface.params;
    // Padding to 16 bytes is customary. Any other excess is a mistake, such as a double for an f32.
    const bool fits = wanted.min_bytes == 0
                          ? given > 0
                          : (given >= wanted.data_bytes && given <= wanted.min_bytes) ||
                                given == round_up(wanted.min_bytes, params_padding);
    require(fits, name, ": ", wanted.name, " has ", wanted.min_bytes,
            " bytes in WGSL, but the parameters have ", given);
}

/// Leaves one array for each variable that the entry point uses.
void keep_used_arrays(const CommandName& name, std::vector<Array>& arrays) {
    const Pipeline& pipeline = name.pipeline;
    if (arrays.size() == pipeline.arrays.size()) {
        return;
    }
    const std::vector<Resource>& declared = pipeline.interface.arrays;
    if (arrays.size() != declared.size()) {
        std::string names;
        for (const Resource& array : pipeline.arrays) {
            names += (names.empty() ? "" : ", ") + array.name;
        }
        fail(ErrorCode::invalid_argument, name, ": the kernel uses ", pipeline.arrays.size(),
             " arrays (", names, "), got ", arrays.size());
    }
    for (std::size_t index = declared.size(); index-- > 0;) {
        if (!declared[index].used) {
            arrays.erase(arrays.begin() + static_cast<std::ptrdiff_t>(index));
        }
    }
}

void check_binding(const CommandName& name, const Resource& resource, const Array& array) {
    const Device& device = Access::device(name.batch);
    const std::int64_t bytes = capacity_bytes(array);
    require(bytes > 0, name, ": the array for ", resource.name,
            " is empty, and WebGPU cannot bind that");
    require(round_up(bytes, word_bytes) >= resource.min_bytes, name, ": ", resource.name,
            " needs at least ", resource.min_bytes, " bytes, but its array has ", bytes);
    if (bytes > limits(device).max_binding_bytes) {
        require_fits_binding(concat(name, ", ", resource.name), device, bytes);
    }
}

bool can_bind_in_place(const Pipeline& pipeline, const std::vector<Array>& arrays,
                       std::size_t index) {
    const ArrayState& state = Access::state(arrays[index]);
    if (state.offset % limits(state.device).slice_alignment_bytes != 0) {
        return false;
    }
    if (pipeline.arrays[index].writable) {
        return is_word_aligned(arrays[index]);
    }
    for (std::size_t other = 0; other < arrays.size(); ++other) {
        if (pipeline.arrays[other].writable &&
            block_of(arrays[other]).buffer.get() == block_of(arrays[index]).buffer.get()) {
            return false;
        }
    }
    return true;
}

void mark_as_helpers(Batch& batch, std::size_t first) {
    for (Command& command : std::span(Access::commands(batch)).subspan(first)) {
        command.helper = true;
    }
}

Array limited_counts(const CommandName& name, const Array& counts) {
    const Device& device = Access::device(name.batch);
    require(counts.dtype() == DType::u32 && capacity_elements(counts) == 3, name,
            ": an indirect size is 3 u32, got ", counts.dtype(), " with shape ",
            capacity_shape(counts));
    Array allowed = Array::empty(device, DType::u32, {3});
    name.batch.dispatch(builtin(device, "gpu/limit_indirect.wgsl", "main"), {counts, allowed},
                        workgroups(1), static_cast<std::uint32_t>(limits(device).max_workgroups));
    return allowed;
}

void record_dispatch(Batch& batch, const Kernel& kernel, const DispatchSize& size,
                     Command command) {
    const Device& device = Access::device(batch);
    const Pipeline& pipeline = *command.pipeline;
    const CommandName name{batch, pipeline, command.label};
    std::vector<Array>& arrays = command.arrays;
    std::vector<Command>& commands = Access::commands(batch);

    require_text("dispatch: the label", command.label);
    require(kernel.device() == device, name, ": the kernel is on another device than the batch");
    keep_used_arrays(name, arrays);
    for (std::size_t index = 0; index < arrays.size(); ++index) {
        require(arrays[index] && Access::state(arrays[index]).device == device, name,
                ": the array for ", pipeline.arrays[index].name,
                arrays[index] ? " is on another device than the kernel" : " is null");
    }
    check_params(name, command.params);
    command.workgroups = checked_workgroups(name, size);
    if (std::ranges::count(command.workgroups, 0U) > 0) {
        command.kind = Command::Kind::nothing;
        commands.push_back(std::move(command));
        return;
    }

    const std::size_t first = commands.size();
    if (Access::indirect(size)) {
        command.indirect = limited_counts(name, Access::indirect(size));
    }
    std::vector<std::pair<Array, Array>> to_copy_back;
    for (std::size_t index = 0; index < arrays.size(); ++index) {
        check_binding(name, pipeline.arrays[index], arrays[index]);
        if (!can_bind_in_place(pipeline, arrays, index)) {
            Array stand_in = Array::empty(device, DType::u8, {capacity_bytes(arrays[index])});
            copy(batch, arrays[index], stand_in);
            if (pipeline.arrays[index].writable) {
                to_copy_back.emplace_back(stand_in, arrays[index]);
            }
            arrays[index] = std::move(stand_in);
        }
    }
    mark_as_helpers(batch, first);
    commands.push_back(std::move(command));
    const std::size_t after = commands.size();
    for (const auto& [stand_in, original] : to_copy_back) {
        copy(batch, stand_in, original);
    }
    mark_as_helpers(batch, after);
}

/// The smallest range that can be bound and holds `array`, and where `array` starts in it.
std::pair<Array, std::uint32_t> bindable_window(const Array& array) {
    const ArrayState& state = Access::state(array);
    const std::int64_t lead = state.offset % limits(state.device).slice_alignment_bytes;
    const std::int64_t words = ceil_div(lead + capacity_bytes(array), word_bytes);
    return {Access::array({state.device, state.block, state.offset - lead, DType::u32, {words}}),
            static_cast<std::uint32_t>(lead)};
}

}  // namespace

void copy(Batch& batch, const Array& source, const Array& destination) {
    const Device& device = Access::device(batch);
    const std::int64_t bytes = capacity_bytes(source);
    require_same_device("copy", device, source.device());
    require_same_device("copy", device, destination.device());
    if (bytes != capacity_bytes(destination)) {
        fail(ErrorCode::internal, "copy: ", bytes, " bytes to ", capacity_bytes(destination));
    }
    if (bytes == 0) {
        return;
    }
    if (Access::state(source).offset % word_bytes == 0 && is_word_aligned(destination)) {
        Access::commands(batch).push_back(
            {.kind = Command::Kind::copy, .arrays = {source, destination}});
        return;
    }
    const std::int64_t step = limits(device).max_binding_bytes / 2;
    for (std::int64_t begin = 0; begin < bytes; begin += step) {
        const std::int64_t size = std::min(step, bytes - begin);
        const auto [from, from_start] = bindable_window(byte_range(source, begin, size));
        const auto [to, to_start] = bindable_window(byte_range(destination, begin, size));
        batch.dispatch(builtin(device, "gpu/copy_bytes.wgsl", "main"), {from, to},
                       spread(device, ceil_div(to.capacity(), copy_bytes_workgroup)),
                       CopyBytesParams{from_start, to_start, static_cast<std::uint32_t>(size)});
    }
}

void clear(Batch& batch, const Array& array) {
    require_same_device("clear", Access::device(batch), array.device());
    if (capacity_bytes(array) == 0) {
        return;
    }
    if (is_word_aligned(array)) {
        Access::commands(batch).push_back({.kind = Command::Kind::clear, .arrays = {array}});
        return;
    }
    const Array zeros = Array::empty(array.device(), DType::u8, {capacity_bytes(array)});
    clear(batch, zeros);
    copy(batch, zeros, array);
}

DispatchSize spread(const Device& device, std::int64_t count) {
    const std::int64_t rows = ceil_div(count, limits(device).max_workgroups);
    return rows <= 1 ? workgroups(count) : workgroups(ceil_div(count, rows), rows);
}

std::vector<Command> take_commands(Batch& batch) {
    std::vector<Command> commands = std::exchange(Access::commands(batch), {});
    if (const std::exception_ptr failure = std::exchange(Access::failure(batch), nullptr)) {
        std::rethrow_exception(failure);
    }
    return commands;
}

}  // namespace detail::gpu

using namespace detail;

DispatchSize workgroups(std::int64_t x, std::int64_t y, std::int64_t z) {
    return Access::size({x, y, z}, false);
}

DispatchSize threads(std::int64_t x, std::int64_t y, std::int64_t z) {
    return Access::size({x, y, z}, true);
}

DispatchSize indirect(const Array& counts) {
    require(static_cast<bool>(counts), "indirect: the array is null");
    return Access::size({1, 1, 1}, false, counts);
}

Batch::Batch(const Device& device, std::string label) : device_(device), label_(std::move(label)) {
    gpu::gpu_of(device, "batch");
    gpu::require_text("batch: the label", label_);
}

Batch::Batch(Batch&&) noexcept = default;
Batch& Batch::operator=(Batch&&) noexcept = default;
Batch::~Batch() = default;

Batch& Batch::dispatch(const Kernel& kernel, std::vector<Array> arrays, const DispatchSize& size,
                       const Params& params, std::string label) {
    try {
        gpu::record_dispatch(*this, kernel, size,
                             {.kind = Command::Kind::dispatch,
                              .pipeline = Access::pipeline(kernel),
                              .arrays = std::move(arrays),
                              .params = params,
                              .label = std::move(label)});
    } catch (...) {
        failure_ = std::current_exception();
        throw;
    }
    return *this;
}

void Batch::submit() { gpu::submit(device_, label_, gpu::take_commands(*this)); }

std::vector<Timing> Batch::submit_timed() {
    const std::vector<Command> commands = gpu::take_commands(*this);
    std::vector<Timing> all = gpu::submit_timed(device_, label_, commands);
    std::vector<Timing> callers;
    for (std::size_t index = 0; index < commands.size(); ++index) {
        if (!commands[index].helper) {
            callers.push_back(std::move(all[index]));
        }
    }
    return callers;
}

void dispatch(const Kernel& kernel, std::vector<Array> arrays, const DispatchSize& size,
              const Params& params, std::string label) {
    Batch(kernel.device())
        .dispatch(kernel, std::move(arrays), size, params, std::move(label))
        .submit();
}

}  // namespace windrow
