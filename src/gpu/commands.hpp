#pragma once

#include "gpu/pipeline.hpp"

// A batch is recorded as plain, checked data (batch.cpp), which one engine plays (encode.cpp).
namespace windrow::detail {

/// Every array in a command is aligned as WebGPU needs it.
struct Command {
    enum class Kind { nothing, dispatch, copy, clear };

    Kind kind = Kind::nothing;
    std::shared_ptr<const Pipeline> pipeline;
    /// A dispatch's bindings; a copy's source and destination; what a clear clears.
    std::vector<Array> arrays;
    std::array<std::uint32_t, 3> workgroups{};
    Array indirect;
    Params params;
    std::string label;
    bool helper = false;  ///< Added to serve the caller's command, so not among their timings.
};

namespace gpu {

/// Takes a batch's commands, leaving it empty. Throws if one of them was bad.
std::vector<Command> take_commands(Batch& batch);

/// For an encoder that is submitted under the same hold of the queue's lock, and with no other
/// parameters.
void encode(GpuDevice& device, const std::string& label, const std::vector<Command>& commands,
            WGPUCommandEncoder encoder);

void submit(const Device& device, const std::string& label, const std::vector<Command>& commands);

/// Waits, and gives one timing for each command.
std::vector<Timing> submit_timed(const Device& device, const std::string& label,
                                 const std::vector<Command>& commands);

/// Encodes into someone else's encoder. Keep the result, and the commands, until they submit it.
Array encode_into(const Device& device, const std::string& label,
                  const std::vector<Command>& commands, WGPUCommandEncoder encoder);

}  // namespace gpu
}  // namespace windrow::detail
