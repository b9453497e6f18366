#include <algorithm>
#include <bit>
#include <cstring>
#include <utility>

#include "core/arithmetic.hpp"
#include "core/arrays.hpp"
#include "gpu/commands.hpp"
#include "gpu/testing.hpp"

namespace windrow::detail::gpu {
namespace {

// Making a bind group costs more than the rest of a dispatch, and pooled buffers recur.
constexpr std::size_t max_cached_bind_groups = 4096;
constexpr std::int64_t least_params_block = 64 << 10;
// WebGPU allows 4,096 queries in a set, and a command takes two.
constexpr std::size_t commands_per_query_set = 2048;

bool has_params(const Command& command) {
    return command.kind == Command::Kind::dispatch && command.pipeline->interface.params;
}

std::int64_t params_binding_bytes(const Command& command) {
    return round_up(std::ssize(command.params.bytes()), 16);
}

/// Every command's parameters, each at its own aligned offset.
std::vector<std::byte> pack_params(const GpuDevice& device, const std::vector<Command>& commands) {
    std::vector<std::byte> packed;
    for (const Command& command : commands) {
        if (has_params(command)) {
            packed.insert(packed.end(), command.params.bytes().begin(),
                          command.params.bytes().end());
            packed.resize(round_up(std::ssize(packed), device.params_alignment));
        }
    }
    return packed;
}

/// Where a batch's packed parameters lie.
struct ParamsPlace {
    const GpuBlock* block = nullptr;
    std::uint32_t offset = 0;
};

/// Plays commands into an encoder. Hold the queue's lock while it lives.
class Encoder {
public:
    Encoder(GpuDevice& device, WGPUCommandEncoder encoder, const std::string& label,
            ParamsPlace params)
        : device_(device),
          encoder_(encoder),
          label_(label),
          params_(params.block),
          params_offset_(params.offset) {}
    Encoder(const Encoder&) = delete;
    Encoder& operator=(const Encoder&) = delete;
    ~Encoder() {
        end_pass();
        // Only now, since held commands may have bound a block that is already dead.
        if (device_.bind_groups_stale->exchange(false) ||
            device_.bind_groups.size() > max_cached_bind_groups) {
            device_.bind_groups.clear();
        }
    }

    void play(const Command& command) {
        if (command.kind == Command::Kind::dispatch) {
            dispatch(command);
        } else if (command.kind != Command::Kind::nothing) {
            end_pass();
            transfer(command);
        }
    }

    /// Between timestamps `first` and `first + 1`. Only a pass can write them.
    void play_timed(const Command& command, WGPUQuerySet queries, std::uint32_t first) {
        const bool in_pass =
            command.kind == Command::Kind::dispatch || command.kind == Command::Kind::nothing;
        constexpr std::uint32_t none = WGPU_QUERY_SET_INDEX_UNDEFINED;
        WGPUComputePassTimestampWrites writes{queries, first, in_pass ? first + 1 : none};
        begin_pass(&writes);
        play(command);
        if (!in_pass) {
            writes = {queries, none, first + 1};
            begin_pass(&writes);
        }
        end_pass();
    }

private:
    void begin_pass(const WGPUComputePassTimestampWrites* writes) {
        const WGPUComputePassDescriptor descriptor{.label = to_wgpu(label_),
                                                   .timestampWrites = writes};
        pass_.reset(wgpuCommandEncoderBeginComputePass(encoder_, &descriptor));
    }

    void end_pass() {
        if (pass_) {
            wgpuComputePassEncoderEnd(pass_.get());
            pass_.reset();
            pipeline_ = nullptr;
        }
    }

    void transfer(const Command& command) {
        const Array& to = command.arrays.back();
        const std::int64_t bytes = round_up(capacity_bytes(to), word_bytes);
        if (command.kind == Command::Kind::clear) {
            wgpuCommandEncoderClearBuffer(encoder_, live_buffer(to), Access::state(to).offset,
                                          bytes);
            return;
        }
        const Array& from = command.arrays.front();
        wgpuCommandEncoderCopyBufferToBuffer(encoder_, live_buffer(from),
                                             Access::state(from).offset, live_buffer(to),
                                             Access::state(to).offset, bytes);
    }

    void dispatch(const Command& command) {
        if (!pass_) {
            begin_pass(nullptr);
        }
        WGPUComputePassEncoder pass = pass_.get();
        if (!command.label.empty()) {
            wgpuComputePassEncoderPushDebugGroup(pass, to_wgpu(command.label));
        }
        if (pipeline_ != command.pipeline.get()) {
            pipeline_ = command.pipeline.get();
            wgpuComputePassEncoderSetPipeline(pass, pipeline_->handle.get());
        }
        for (std::uint32_t group = 0; group < pipeline_->groups.size(); ++group) {
            set_bind_group(command, group);
        }
        if (has_params(command)) {
            params_offset_ += round_up(params_binding_bytes(command), device_.params_alignment);
        }
        if (command.indirect) {
            wgpuComputePassEncoderDispatchWorkgroupsIndirect(
                pass, block_of(command.indirect).buffer.get(), 0);
        } else {
            const auto [x, y, z] = command.workgroups;
            wgpuComputePassEncoderDispatchWorkgroups(pass, x, y, z);
        }
        if (!command.label.empty()) {
            wgpuComputePassEncoderPopDebugGroup(pass);
        }
    }

    void set_bind_group(const Command& command, std::uint32_t group) {
        key_.assign({pipeline_->groups[group].id});
        entries_.clear();
        const auto add = [&](const Resource& resource, const GpuBlock& block, std::uint64_t offset,
                             std::uint64_t size) {
            key_.insert(key_.end(), {block.id, offset, size});
            entries_.push_back({.binding = resource.binding,
                                .buffer = block.buffer.get(),
                                .offset = offset,
                                .size = size});
        };
        for (std::size_t index = 0; index < command.arrays.size(); ++index) {
            const Array& array = command.arrays[index];
            if (pipeline_->arrays[index].group == group) {
                live_buffer(array);
                add(pipeline_->arrays[index], block_of(array), Access::state(array).offset,
                    round_up(capacity_bytes(array), word_bytes));
            }
        }
        const auto& params = pipeline_->interface.params;
        const bool holds_params = params && params->group == group;
        if (holds_params) {
            add(*params, *params_, 0, params_binding_bytes(command));
        }

        auto found = device_.bind_groups.find(key_);
        if (found == device_.bind_groups.end()) {
            found = device_.bind_groups.emplace(key_, make_bind_group(group)).first;
        }
        wgpuComputePassEncoderSetBindGroup(pass_.get(), group, found->second.get(),
                                           holds_params ? 1 : 0, &params_offset_);
    }

    BindGroupHandle make_bind_group(std::uint32_t group) {
        BindGroupHandle made;
        device_.checked(ErrorCode::invalid_argument, pipeline_->name, [&] {
            const WGPUBindGroupDescriptor descriptor{
                .layout = pipeline_->groups[group].layout.get(),
                .entryCount = entries_.size(),
                .entries = entries_.data()};
            made.reset(wgpuDeviceCreateBindGroup(device_.handle(), &descriptor));
        });
        return made;
    }

    GpuDevice& device_;
    WGPUCommandEncoder encoder_;
    const std::string& label_;
    const GpuBlock* params_;
    std::uint32_t params_offset_;
    PassHandle pass_;
    const Pipeline* pipeline_ = nullptr;
    std::vector<std::uint64_t> key_;
    std::vector<WGPUBindGroupEntry> entries_;
};

/// One buffer serves all batches: the queue orders each write after the submits before it. A write
/// costs a quarter of a submit, and loops repeat their parameters, so they stay until it is full.
ParamsPlace write_params(GpuDevice& device, const std::vector<Command>& commands) {
    std::vector<std::byte> packed = pack_params(device, commands);
    const auto size = std::ssize(packed);
    if (size == 0) {
        return {};
    }
    auto& [block, used, offsets] = device.params;
    if (const auto found = offsets.find(packed); found != offsets.end()) {
        return {block.get(), found->second};
    }
    if (!block || used + size > block->size) {
        offsets.clear();
        used = 0;
    }
    if (!block || size > block->size) {
        block = device.make_block(
            std::max<std::int64_t>(least_params_block, std::bit_ceil(packed.size())));
    }
    const auto offset = static_cast<std::uint32_t>(std::exchange(used, used + size));
    device.checked(ErrorCode::out_of_memory, "parameters", [&] {
        wgpuQueueWriteBuffer(device.queue(), block->buffer.get(), offset, packed.data(), size);
    });
    offsets.emplace(std::move(packed), offset);
    return {block.get(), offset};
}

std::string timing_label(const Command& command) {
    if (!command.label.empty()) {
        return command.label;
    }
    return command.pipeline                      ? command.pipeline->name
           : command.kind == Command::Kind::copy ? "copy"
                                                 : "clear";
}

}  // namespace

void encode(GpuDevice& device, const std::string& label, const std::vector<Command>& commands,
            WGPUCommandEncoder encoder) {
    Encoder player(device, encoder, label, write_params(device, commands));
    for (const Command& command : commands) {
        player.play(command);
    }
}

void submit(const Device& device, const std::string& label, const std::vector<Command>& commands) {
    GpuDevice& state = gpu_of(device);
    state.require_usable();
    if (std::ranges::all_of(commands, [](auto& c) { return c.kind == Command::Kind::nothing; })) {
        return;
    }
    finish_before_exit(device);
    const std::scoped_lock lock(state.queue_mutex);
    if (state.profile) {
        const std::vector<Timing> timings = submit_timed(device, label, commands);
        state.profile->insert(state.profile->end(), timings.begin(), timings.end());
        return;
    }
    state.submit_held();
    state.submit(
        label, [&](WGPUCommandEncoder encoder) { encode(state, label, commands, encoder); },
        ErrorCode::invalid_argument);
}

std::vector<Timing> submit_timed(const Device& device, const std::string& label,
                                 const std::vector<Command>& commands) {
    GpuDevice& state = gpu_of(device);
    if (!state.info.timestamps) {
        fail(ErrorCode::unsupported, "submit_timed: ", state.info.name, " has no timestamps");
    }
    std::vector<std::uint64_t> ticks(2 * commands.size());
    const Array resolved = Array::empty(device, DType::u32, {2 * std::ssize(ticks)});
    const auto record = [&](WGPUCommandEncoder handle) {
        Encoder encoder(state, handle, label, write_params(state, commands));
        for (std::size_t first = 0; first < commands.size(); first += commands_per_query_set) {
            const auto count = static_cast<std::uint32_t>(
                std::min(commands_per_query_set, commands.size() - first));
            const WGPUQuerySetDescriptor descriptor{.type = WGPUQueryType_Timestamp,
                                                    .count = 2 * count};
            const QuerySetHandle queries(wgpuDeviceCreateQuerySet(state.handle(), &descriptor));
            for (std::uint32_t index = 0; index < count; ++index) {
                encoder.play_timed(commands[first + index], queries.get(), 2 * index);
            }
            wgpuCommandEncoderResolveQuerySet(handle, queries.get(), 0, 2 * count,
                                              live_buffer(resolved),
                                              2 * first * sizeof(std::uint64_t));
        }
    };
    {
        const std::scoped_lock lock(state.queue_mutex);
        state.submit_held();
        state.submit(label, record, ErrorCode::invalid_argument);
    }
    resolved.read_bytes(std::as_writable_bytes(std::span(ticks)));

    const double seconds_per_tick = 1e-9 * wgpuQueueGetTimestampPeriod(state.queue());
    std::vector<Timing> timings;
    for (std::size_t index = 0; index < commands.size(); ++index) {
        const std::uint64_t begin = ticks[2 * index];
        const std::uint64_t end = std::max(begin, ticks[(2 * index) + 1]);
        timings.push_back(
            {timing_label(commands[index]), static_cast<double>(end - begin) * seconds_per_tick});
    }
    return timings;
}

Array encode_into(const Device& device, const std::string& label,
                  const std::vector<Command>& commands, WGPUCommandEncoder encoder) {
    GpuDevice& state = gpu_of(device);
    const std::vector<std::byte> packed = pack_params(state, commands);
    Array params = upload(device, packed, DType::u8, {std::ssize(packed)});
    const std::scoped_lock lock(state.queue_mutex);
    state.checked(ErrorCode::invalid_argument, "record", [&] {
        Encoder player(state, encoder, label, {&block_of(params)});
        for (const Command& command : commands) {
            player.play(command);
        }
    });
    return params;
}

void start_profile(const Device& device) {
    GpuDevice& state = gpu_of(device);
    const std::scoped_lock lock(state.queue_mutex);
    state.profile.emplace();
}

std::vector<Timing> stop_profile(const Device& device) {
    GpuDevice& state = gpu_of(device);
    const std::scoped_lock lock(state.queue_mutex);
    return std::exchange(state.profile, std::nullopt).value_or(std::vector<Timing>());
}

}  // namespace windrow::detail::gpu
