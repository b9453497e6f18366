#include "gpu/commands.hpp"

#include <algorithm>
#include <utility>

#include "core/arithmetic.hpp"
#include "core/arrays.hpp"
#include "core/blocks.hpp"
#include "gpu/access.hpp"
#include "gpu/durations.hpp"
#include "gpu/shaders.hpp"

namespace windrow::detail::gpu {
namespace {

struct CopyBytesParams {
    std::uint32_t source_start;
    std::uint32_t destination_start;
    std::uint32_t size;
};

constexpr std::int64_t copy_bytes_workgroup = 256;
constexpr std::int64_t params_padding = 16;
// So that a small dispatch on a large array does not count as moving all of it.
constexpr double most_bytes_per_thread = 4096;

/// Names a command in a message, and costs nothing until then.
struct CommandName {
    const CommandList& list;
    const Pipeline& pipeline;
    const std::string& label;

    friend std::ostream& operator<<(std::ostream& out, const CommandName& name) {
        if (!name.list.label.empty()) {
            out << "batch \"" << name.list.label << "\", ";
        }
        out << "dispatch ";
        if (!name.label.empty()) {
            out << '"' << name.label << "\" ";
        }
        return out << "of " << name.pipeline.name;
    }
};

std::array<std::uint32_t, 3> checked_workgroups(const CommandName& name, const DispatchSize& size) {
    const std::int64_t limit = limits(name.list.device).max_workgroups;
    std::array<std::uint32_t, 3> counts{};
    for (std::size_t axis = 0; axis < counts.size(); ++axis) {
        const std::int64_t asked = GpuAccess::extent(size)[axis];
        require(asked >= 0, name, ": the size along ", "xyz"[axis], " cannot be negative, got ",
                asked);
        const std::int64_t count =
            GpuAccess::counts_threads(size)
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
    const Device& device = name.list.device;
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
            buffer_of(arrays[other])->handle.get() == buffer_of(arrays[index])->handle.get()) {
            return false;
        }
    }
    return true;
}

void mark_as_helpers(std::vector<Command>& commands, std::size_t first) {
    for (Command& command : std::span(commands).subspan(first)) {
        command.helper = true;
    }
}

Array limited_counts(const CommandName& name, const Array& counts) {
    const Device& device = name.list.device;
    require(counts.dtype() == DType::u32 && capacity_elements(counts) == 3, name,
            ": an indirect size is 3 u32, got ", counts.dtype(), " with shape ",
            capacity_shape(counts));
    Array allowed = Array::empty(device, DType::u32, {3});
    name.list.dispatch(builtin(device, "gpu/limit_indirect.wgsl", "main"), {counts, allowed},
                       workgroups(1), static_cast<std::uint32_t>(limits(device).max_workgroups));
    return allowed;
}

/// The smallest range that can be bound and holds `array`, and where `array` starts in it.
std::pair<Array, std::uint32_t> bindable_range(const Array& array) {
    const ArrayState& state = Access::state(array);
    const std::int64_t lead = state.offset % limits(state.device).slice_alignment_bytes;
    const std::int64_t words = ceil_div(lead + capacity_bytes(array), word_bytes);
    return {
        Access::array({state.device, state.allocation, state.offset - lead, DType::u32, {words}}),
        as_u32(lead)};
}

/// Gives a command its arrays, and the time that moving them takes.
Command with_arrays(Command command, std::vector<Array> arrays) {
    command.ranges.reserve(arrays.size());
    for (const Array& array : arrays) {
        command.ranges.push_back(range_of(array));
        command.seconds +=
            static_cast<double>(command.ranges.back().bytes) / memory_bytes_per_second;
    }
    command.arrays = std::move(arrays);
    return command;
}

double traffic_seconds(const Command& dispatch) {
    double threads = 1;
    for (std::size_t axis = 0; axis < dispatch.workgroups.size(); ++axis) {
        threads *= static_cast<double>(dispatch.workgroups[axis] *
                                       dispatch.pipeline->interface.workgroup_size[axis]);
    }
    return dispatch.indirect ? dispatch.seconds
                             : std::min(dispatch.seconds,
                                        threads * most_bytes_per_thread / memory_bytes_per_second);
}

}  // namespace

void CommandList::dispatch(const Kernel& kernel, std::vector<Array> arrays,
                           const DispatchSize& size, const Params& params,
                           std::optional<double> seconds, std::string command_label) const {
    Command command{.pipeline = GpuAccess::pipeline(kernel),
                    .params = params,
                    .label = std::move(command_label)};
    const Pipeline& pipeline = *command.pipeline;
    const CommandName name{*this, pipeline, command.label};

    require_text("dispatch: the label", command.label);
    require(kernel.device() == device, name, ": the kernel is on another device than the batch");
    keep_used_arrays(name, arrays);
    for (std::size_t index = 0; index < arrays.size(); ++index) {
        require(arrays[index] && Access::state(arrays[index]).device == device, name,
                ": the array for ", pipeline.arrays[index].name,
                arrays[index] ? " is on another device than the kernel" : " is null");
    }
    check_params(name, params);
    command.workgroups = checked_workgroups(name, size);
    if (std::ranges::count(command.workgroups, 0U) > 0) {
        commands.push_back(std::move(command));
        return;
    }

    const std::size_t first = commands.size();
    const Array counts =
        GpuAccess::indirect(size) ? limited_counts(name, GpuAccess::indirect(size)) : Array();
    std::vector<std::pair<Array, Array>> to_copy_back;
    for (std::size_t index = 0; index < arrays.size(); ++index) {
        check_binding(name, pipeline.arrays[index], arrays[index]);
        if (!can_bind_in_place(pipeline, arrays, index)) {
            Array stand_in = Array::empty(device, DType::u8, {capacity_bytes(arrays[index])});
            copy(arrays[index], stand_in);
            if (pipeline.arrays[index].writable) {
                to_copy_back.emplace_back(stand_in, arrays[index]);
            }
            arrays[index] = std::move(stand_in);
        }
    }
    mark_as_helpers(commands, first);

    command.kind = Command::Kind::dispatch;
    command.indirect = static_cast<bool>(counts);
    if (counts) {
        arrays.push_back(counts);
    }
    Command& added = commands.emplace_back(with_arrays(std::move(command), std::move(arrays)));
    added.seconds = seconds.value_or(caution * traffic_seconds(added));

    const std::size_t after = commands.size();
    for (const auto& [stand_in, original] : to_copy_back) {
        copy(stand_in, original);
    }
    mark_as_helpers(commands, after);
}

void CommandList::copy(const Array& source, const Array& destination) const {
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
        commands.push_back(with_arrays({.kind = Command::Kind::copy}, {source, destination}));
        return;
    }
    for (const Block& block : partition(bytes, limits(device).max_binding_bytes / 2)) {
        const auto [from, from_start] =
            bindable_range(byte_range(source, block.begin, block.size()));
        const auto [to, to_start] =
            bindable_range(byte_range(destination, block.begin, block.size()));
        dispatch(
            builtin(device, "gpu/copy_bytes.wgsl", "main", {{"THREADS", copy_bytes_workgroup}}),
            {from, to}, spread(device, ceil_div(to.capacity(), copy_bytes_workgroup)),
            CopyBytesParams{from_start, to_start, as_u32(block.size())});
    }
}

void CommandList::clear(const Array& array) const {
    require_same_device("clear", device, array.device());
    if (capacity_bytes(array) == 0) {
        return;
    }
    if (is_word_aligned(array)) {
        commands.push_back(with_arrays({.kind = Command::Kind::clear}, {array}));
        return;
    }
    const Array zeros = Array::empty(device, DType::u8, {capacity_bytes(array)});
    clear(zeros);
    copy(zeros, array);
}

void require_live_buffers(std::span<const Command> commands) {
    for (const Command& command : commands) {
        for (const Array& array : command.arrays) {
            live_buffer(array);
        }
    }
}

DispatchSize spread(const Device& device, std::int64_t count) {
    const std::int64_t rows = ceil_div(count, limits(device).max_workgroups);
    return rows <= 1 ? workgroups(count) : workgroups(ceil_div(count, rows), rows);
}

}  // namespace windrow::detail::gpu

namespace windrow::detail {

bool Command::uses(const gpu::Buffer& buffer) const {
    return std::ranges::any_of(
        ranges, [&](const gpu::Range& range) { return range.buffer.get() == &buffer; });
}

bool Command::writes(const gpu::Buffer& buffer) const {
    if (kind != Kind::dispatch) {
        return !ranges.empty() && ranges.back().buffer.get() == &buffer;
    }
    for (std::size_t index = 0; index < pipeline->arrays.size(); ++index) {
        if (pipeline->arrays[index].writable && ranges[index].buffer.get() == &buffer) {
            return true;
        }
    }
    return false;
}

}  // namespace windrow::detail
