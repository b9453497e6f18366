#pragma once

#include <windrow/batch.hpp>
#include <windrow/image.hpp>

#include "core/device_state.hpp"
#include "core/fail.hpp"

namespace windrow::detail {

struct ArrayState {
    Device device;
    std::shared_ptr<Block> block;
    std::int64_t offset = 0;  ///< In bytes.
    DType dtype = DType::u8;
    Shape shape;  ///< Its first dimension is the capacity.
    Array count;  ///< If the first dimension lives on the device.
};

/// The one friend of the public handles. Operations do without it.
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

    static Image image(Array samples, const ImageView& layout) {
        Image image;
        image.samples_ = std::move(samples);
        image.width_ = layout.width;
        image.height_ = layout.height;
        image.channels_ = layout.channels;
        image.row_stride_ = layout.row_stride;
        return image;
    }
    static const Array& samples(const Image& image) { return image.samples_; }
    static std::int64_t row_stride(const Image& image) { return image.row_stride_; }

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

    static const Device& device(const Batch& batch) { return batch.device_; }
    static const std::string& label(const Batch& batch) { return batch.label_; }
    static std::vector<Command>& commands(Batch& batch) { return batch.commands_; }
    static std::exception_ptr& failure(Batch& batch) { return batch.failure_; }
    static const auto& extent(const DispatchSize& size) { return size.extent_; }
    static bool counts_threads(const DispatchSize& size) { return size.counts_threads_; }
    static const Array& indirect(const DispatchSize& size) { return size.indirect_; }
};

/// Fills the capacity of an array from `source`.
void write_from(const Array& array, const ByteSource& source);

}  // namespace windrow::detail
