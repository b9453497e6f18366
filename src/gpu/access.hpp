#pragma once

#include <windrow/batch.hpp>

#include "core/fail.hpp"

namespace windrow::detail {

/// The one friend of Kernel, DispatchSize and Batch.
struct GpuAccess {
    static Kernel kernel(Device device, std::shared_ptr<const Pipeline> pipeline) {
        return {std::move(device), std::move(pipeline)};
    }
    static const std::shared_ptr<const Pipeline>& pipeline(const Kernel& kernel) {
        require(kernel.pipeline_ != nullptr, "the kernel has been moved from");
        return kernel.pipeline_;
    }

    static DispatchSize size(std::array<std::int64_t, 3> extent, bool counts_threads,
                             Array indirect = {}) {
        DispatchSize size;
        size.extent_ = extent;
        size.counts_threads_ = counts_threads;
        size.indirect_ = std::move(indirect);
        return size;
    }
    static const auto& extent(const DispatchSize& size) { return size.extent_; }
    static bool counts_threads(const DispatchSize& size) { return size.counts_threads_; }
    static const Array& indirect(const DispatchSize& size) { return size.indirect_; }

    static const Device& device(const Batch& batch) { return batch.device_; }
    static const std::string& label(const Batch& batch) { return batch.label_; }
    /// Takes a batch's commands, leaving it empty. Throws if one of them was bad.
    static std::vector<Command> take_commands(Batch& batch);
};

}  // namespace windrow::detail
