#pragma once

#include <array>
#include <cstdint>
#include <future>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <windrow/device.hpp>

namespace windrow {

namespace detail {
struct GpuAccess;
struct Pipeline;
}  // namespace detail

struct KernelOptions {
    std::string entry_point;                  ///< May be left out if the source has only one.
    std::map<std::string, double> constants;  ///< Values for `override` declarations, by name.
};

/// A compiled WGSL compute shader: a cheap shared handle.
///
/// A kernel takes arrays through `var<storage>` variables, in any bind groups, and parameters
/// through at most one `var<uniform>`.
///
/// WORKGROUP MEMORY IS NOT ZEROED, whatever the WGSL specification says: wgpu-native leaves
/// `var<workgroup>` as it finds it. Write before you read.
class Kernel {
public:
    /// Compiles, or finds the device's earlier compilation of the same source, entry point and
    /// constants. Bad WGSL throws ErrorCode::shader, with the line and column.
    Kernel(const Device& device, std::string_view wgsl, const KernelOptions& options = {});

    /// The same, on another thread.
    static std::future<Kernel> compile_ahead(const Device& device, std::string wgsl,
                                             KernelOptions options = {});

    [[nodiscard]] Device device() const { return device_; }
    [[nodiscard]] std::array<std::int64_t, 3> workgroup_size() const;

private:
    friend struct detail::GpuAccess;
    Kernel(Device device, std::shared_ptr<const detail::Pipeline> pipeline)
        : device_(std::move(device)), pipeline_(std::move(pipeline)) {}

    Device device_;
    std::shared_ptr<const detail::Pipeline> pipeline_;
};

}  // namespace windrow
