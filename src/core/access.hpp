#pragma once

#include <windrow/image.hpp>

#include "core/device_state.hpp"
#include "core/fail.hpp"

namespace windrow::detail {

struct ArrayState {
    Device device;
    std::shared_ptr<Allocation> allocation;
    std::int64_t offset = 0;  ///< In bytes.
    DType dtype = DType::u8;
    Shape shape;  ///< Its first dimension is the capacity.
    Array count;  ///< If the first dimension lives on the device.
};

/// The one friend of Device, Array and Image. Operations do without it.
struct Access {
    static Device device(std::shared_ptr<DeviceState> state, const char* reason = "") {
        Device device(std::move(state));
        device.reason_ = reason;
        return device;
    }
    static const std::shared_ptr<DeviceState>& state(const Device& device) {
        require(device.state_ != nullptr, "the device has been moved from");
        return device.state_;
    }

    static Array array(ArrayState state) {
        Array array;
        array.state_ = std::make_shared<const ArrayState>(std::move(state));
        return array;
    }
    static const ArrayState& state(const Array& array) {
        require(array.state_ != nullptr, "an array or image is null: it was never assigned");
        return *array.state_;
    }

    static Image image(Raster raster) {
        Image image;
        image.raster_ = std::move(raster);
        return image;
    }
    static const Raster& raster(const Image& image) { return image.raster_; }
};

/// Fills the capacity of an array from `source`.
void write_from(const Array& array, const ByteSource& source);

}  // namespace windrow::detail
