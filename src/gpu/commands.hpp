#pragma once

#include <optional>
#include <windrow/batch.hpp>

#include "gpu/pipeline.hpp"

// Work is recorded as plain, checked data, which the queue hands to the encoder.
namespace windrow::detail {

struct Command {
    enum class Kind { nothing, dispatch, copy, clear };

    Kind kind = Kind::nothing;
    std::shared_ptr<const Pipeline> pipeline;
    /// A dispatch's bindings, and then its indirect size if it has one; a copy's source and
    /// destination; what a clear clears. Each is aligned as WebGPU needs it.
    std::vector<gpu::Range> ranges;
    /// The same as arrays, which keep them out of the pool until the command has its place in the
    /// queue.
    std::vector<Array> arrays;
    std::array<std::uint32_t, 3> workgroups{};
    bool indirect = false;
    Params params;
    std::string label;
    double seconds = 0;   ///< An estimate, as in "gpu/durations.hpp".
    bool helper = false;  ///< Added to serve the caller's command, so not among their timings.
    bool starts_pass = false;
    /// If this is the last of a transfer, the buffer to map once it is submitted.
    std::shared_ptr<gpu::StagingBuffer> completes;

    [[nodiscard]] bool uses(const gpu::Buffer& buffer) const;
    [[nodiscard]] bool writes(const gpu::Buffer& buffer) const;
};

namespace gpu {

/// Checks what a Batch or a Recorder is given, and appends the commands that do it.
struct CommandList {
    const Device& device;
    std::string_view label;
    std::vector<Command>& commands;
    /// How many times longer than its memory traffic a dispatch is taken to run.
    double caution = 1;

    /// `seconds` stands in for the estimate from memory traffic.
    void dispatch(const Kernel& kernel, std::vector<Array> arrays, const DispatchSize& size,
                  const Params& params, std::optional<double> seconds = {},
                  std::string command_label = {}) const;
    void copy(const Array& source, const Array& destination) const;
    void clear(const Array& array) const;
};

/// Throws if an application has destroyed one of the commands' buffers.
void require_live_buffers(std::span<const Command> commands);

}  // namespace gpu
}  // namespace windrow::detail
