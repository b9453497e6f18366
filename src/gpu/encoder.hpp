#pragma once

#include <map>
#include <span>

#include "gpu/commands.hpp"

namespace windrow::detail::gpu {

/// Plays commands into WebGPU's encoders, and keeps what recurs from one submit to the next. The
/// queue's lock guards it.
class Encoder {
public:
    Encoder(GpuDevice& device, WGPUQueue queue) : device_(device), queue_(queue) {}

    /// For a `target` that is submitted before the next call, which may overwrite its parameters.
    /// With `timestamps`, command i runs between queries 2i and 2i + 1.
    void play(std::span<const Command> commands, std::string_view label, WGPUCommandEncoder target,
              WGPUQuerySet timestamps = nullptr);

    /// For a `target` that is submitted at any time. `params` holds packed_params(commands).
    void play_with(const Buffer& params, std::span<const Command> commands, std::string_view label,
                   WGPUCommandEncoder target);

    /// Every command's parameters, each at its own aligned offset.
    [[nodiscard]] std::vector<std::byte> packed_params(std::span<const Command> commands) const;

    void forget_bind_groups() { bind_groups_.clear(); }

private:
    class Player;

    /// Where the parameters then lie in `params_`.
    std::uint32_t write_params(std::span<const Command> commands);

    GpuDevice& device_;
    WGPUQueue queue_;
    std::map<std::vector<std::uint64_t>, BindGroupHandle> bind_groups_;
    std::unique_ptr<GpuAllocation> params_;
    std::int64_t params_used_ = 0;
    std::map<std::vector<std::byte>, std::uint32_t> params_offsets_;
};

}  // namespace windrow::detail::gpu
