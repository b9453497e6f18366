#include <algorithm>
#include <cstring>
#include <windrow/staging.hpp>

#include "core/access.hpp"
#include "core/arrays.hpp"

namespace windrow {

using namespace detail;

Staging::Staging(const Device& device, DType dtype, const Shape& shape)
    : dtype_(dtype), shape_(shape) {
    const std::int64_t elements = checked_elements("staging", shape);
    require(elements > 0, "staging: shape ", shape, " is empty");
    buffer_ = Access::state(device)->make_upload_buffer(device, elements * size_of(dtype));
}

std::span<std::byte> Staging::bytes() {
    require(buffer_ != nullptr, "staging: it has been moved from");
    return buffer_->bytes();
}

Array Staging::upload() {
    require(buffer_ != nullptr, "staging: it has been moved from");
    return buffer_->upload(dtype_, shape_);
}

Readback::Readback(const Array& array) : array_(array) {
    if (capacity_bytes(array) == 0) {
        return;
    }
    DeviceState& device = *Access::state(array.device());
    if (has_device_count(array)) {
        count_ = device.start_read(array.count());
    }
    buffer_ = device.start_read(array);
}

bool Readback::ready() const { return !buffer_ || buffer_->ready(); }

std::span<const std::byte> Readback::bytes() const& {
    if (!buffer_) {
        return {};
    }
    const std::span<const std::byte> all = buffer_->bytes();
    if (!count_) {
        return all;
    }
    std::uint32_t count = 0;
    std::memcpy(&count, count_->bytes().data(), sizeof(count));
    const auto capacity = static_cast<std::size_t>(array_.capacity());
    return all.first(all.size() / capacity * std::min<std::size_t>(count, capacity));
}

}  // namespace windrow
