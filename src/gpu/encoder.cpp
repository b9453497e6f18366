#include "gpu/encoder.hpp"

#include <algorithm>
#include <bit>
#include <utility>

#include "core/arithmetic.hpp"

namespace windrow::detail::gpu {
namespace {

// Making a bind group costs more than the rest of a dispatch, and pooled buffers recur.
constexpr std::size_t max_cached_bind_groups = 4096;
constexpr std::int64_t least_params_bytes = 64 << 10;

bool has_params(const Command& command) {
    return command.kind == Command::Kind::dispatch && command.pipeline->interface.params;
}

std::int64_t params_binding_bytes(const Command& command) {
    return round_up(std::ssize(command.params.bytes()), 16);
}

}  // namespace

/// Plays one list of commands.
class Encoder::Player {
public:
    Player(Encoder& owner, WGPUCommandEncoder encoder, std::string_view label, const Buffer* params,
           std::uint32_t params_offset)
        : device_(owner.device_),
          bind_groups_(owner.bind_groups_),
          encoder_(encoder),
          label_(label),
          params_(params),
          params_offset_(params_offset) {}
    Player(const Player&) = delete;
    Player& operator=(const Player&) = delete;
    ~Player() {
        end_pass();
        if (device_.bind_groups_stale->exchange(false) ||
            bind_groups_.size() > max_cached_bind_groups) {
            bind_groups_.clear();
        }
    }

    void play(const Command& command) {
        if (command.starts_pass) {
            end_pass();
        }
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
        const Range& to = command.ranges.back();
        if (command.kind == Command::Kind::clear) {
            wgpuCommandEncoderClearBuffer(encoder_, to.handle(), to.offset, to.bytes);
            return;
        }
        const Range& from = command.ranges.front();
        wgpuCommandEncoderCopyBufferToBuffer(encoder_, from.handle(), from.offset, to.handle(),
                                             to.offset, to.bytes);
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
            wgpuComputePassEncoderDispatchWorkgroupsIndirect(pass, command.ranges.back().handle(),
                                                             0);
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
        const auto add = [&](const Resource& resource, const Buffer& buffer, std::uint64_t offset,
                             std::uint64_t size) {
            key_.insert(key_.end(), {buffer.id, offset, size});
            entries_.push_back({.binding = resource.binding,
                                .buffer = buffer.handle.get(),
                                .offset = offset,
                                .size = size});
        };
        for (std::size_t index = 0; index < pipeline_->arrays.size(); ++index) {
            const Range& range = command.ranges[index];
            if (pipeline_->arrays[index].group == group) {
                add(pipeline_->arrays[index], *range.buffer, range.offset, range.bytes);
            }
        }
        const auto& params = pipeline_->interface.params;
        const bool holds_params = params && params->group == group;
        if (holds_params) {
            add(*params, *params_, 0, params_binding_bytes(command));
        }

        auto found = bind_groups_.find(key_);
        if (found == bind_groups_.end()) {
            found = bind_groups_.emplace(key_, make_bind_group(group)).first;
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
    decltype(Encoder::bind_groups_)& bind_groups_;
    WGPUCommandEncoder encoder_;
    std::string_view label_;
    const Buffer* params_;
    std::uint32_t params_offset_;
    PassHandle pass_;
    const Pipeline* pipeline_ = nullptr;
    std::vector<std::uint64_t> key_;
    std::vector<WGPUBindGroupEntry> entries_;
};

void Encoder::play(std::span<const Command> commands, std::string_view label,
                   WGPUCommandEncoder target, WGPUQuerySet timestamps) {
    const std::uint32_t offset = write_params(commands);
    Player player(*this, target, label, params_ ? params_->buffer.get() : nullptr, offset);
    for (std::uint32_t index = 0; index < commands.size(); ++index) {
        if (timestamps != nullptr) {
            player.play_timed(commands[index], timestamps, 2 * index);
        } else {
            player.play(commands[index]);
        }
    }
}

void Encoder::play_with(const Buffer& params, std::span<const Command> commands,
                        std::string_view label, WGPUCommandEncoder target) {
    Player player(*this, target, label, &params, 0);
    for (const Command& command : commands) {
        player.play(command);
    }
}

std::vector<std::byte> Encoder::packed_params(std::span<const Command> commands) const {
    std::vector<std::byte> packed;
    for (const Command& command : commands) {
        if (has_params(command)) {
            packed.insert(packed.end(), command.params.bytes().begin(),
                          command.params.bytes().end());
            packed.resize(round_up(std::ssize(packed), device_.params_alignment));
        }
    }
    return packed;
}

// One buffer serves all submits: the queue orders each write after the submits before it. A write
// costs a quarter of a submit, and loops repeat their parameters, so they stay until it is full.
std::uint32_t Encoder::write_params(std::span<const Command> commands) {
    std::vector<std::byte> packed = packed_params(commands);
    const auto size = std::ssize(packed);
    if (size == 0) {
        return 0;
    }
    if (const auto found = params_offsets_.find(packed); found != params_offsets_.end()) {
        return found->second;
    }
    if (!params_ || params_used_ + size > params_->size) {
        params_offsets_.clear();
        params_used_ = 0;
    }
    if (!params_ || size > params_->size) {
        params_ = device_.make_allocation(
            std::max<std::int64_t>(least_params_bytes, std::bit_ceil(packed.size())));
    }
    const std::uint32_t offset = as_u32(std::exchange(params_used_, params_used_ + size));
    device_.checked(ErrorCode::out_of_memory, "parameters", [&] {
        device_.call_driver([&] {
            wgpuQueueWriteBuffer(queue_, params_->buffer->handle.get(), offset, packed.data(),
                                 size);
        });
    });
    params_offsets_.emplace(std::move(packed), offset);
    return offset;
}

}  // namespace windrow::detail::gpu
