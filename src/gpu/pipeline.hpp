#pragma once

#include "gpu/gpu_device.hpp"
#include "gpu/reflect.hpp"

namespace windrow::detail {

struct Pipeline {
    struct Group {
        gpu::BindGroupLayoutHandle layout;
        std::uint64_t id = gpu::unique_id();
    };

    std::string name;
    gpu::Interface interface;
    std::vector<gpu::Resource> arrays;  ///< Those of the interface that the entry point uses.
    std::vector<Group> groups;
    gpu::PipelineHandle handle;

    // A built-in kernel may get its groups and its handle on another thread.
    std::atomic<bool> is_ready{false};
    std::shared_future<void> built;
};

}  // namespace windrow::detail
