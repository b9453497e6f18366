#pragma once

#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include "gpu/shaders.hpp"

namespace windrow::detail::segment {

/// Where the stages of one call run. A GPU's commands gather here, to go in one submit.
class Queue {
public:
    Queue(std::string_view operation, const Device& device)
        : operation_(operation), device_(device) {
        if (device.is_gpu()) {
            batch_.emplace(device, std::string(operation));
        }
    }

    [[nodiscard]] std::string_view operation() const { return operation_; }
    [[nodiscard]] const Device& device() const { return device_; }
    [[nodiscard]] bool on_gpu() const { return batch_.has_value(); }

    /// Throws if a GPU could not bind so many words.
    void require_room(std::int64_t words) const {
        if (batch_) {
            gpu::require_fits_binding(operation_, device_, words * 4);
        }
    }

    /// New u32 whose contents are unspecified.
    [[nodiscard]] Array words(std::int64_t count) const {
        require_room(count);
        return Array::empty(device_, DType::u32, {count});
    }

    [[nodiscard]] Array zeros(std::int64_t count) {
        if (!batch_) {
            return Array::zeros(device_, DType::u32, {count});
        }
        Array array = words(count);
        gpu::clear(*batch_, array);
        return array;
    }

    void dispatch(std::string_view file, std::string_view entry_point, std::vector<Array> arrays,
                  std::int64_t workgroups, const Params& params, const gpu::Defines& defines = {}) {
        if (batch_) {
            batch_->dispatch(gpu::builtin(device_, file, entry_point, defines), std::move(arrays),
                             gpu::spread(device_, workgroups), params);
        }
    }

    void submit() {
        if (batch_) {
            batch_->submit();
        }
    }

private:
    std::string_view operation_;
    Device device_;
    std::optional<Batch> batch_;
};

}  // namespace windrow::detail::segment
