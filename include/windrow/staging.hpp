#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <windrow/array.hpp>

// Copying through ordinary host memory costs more than most kernels. These two types let a decoder
// write, and a consumer read, the very memory that the device transfers. Use each from one thread
// at a time.
namespace windrow {

namespace detail {
class HostBuffer;
class UploadBuffer;
}  // namespace detail

/// Host memory to fill in place and then upload, any number of times.
class Staging {
public:
    Staging(const Device& device, DType dtype, const Shape& shape);

    /// The memory to write, valid until the next upload(). Waits for the previous upload. Write all
    /// of it each time, and avoid reading it: it may be uncached.
    [[nodiscard]] std::span<std::byte> bytes();

    template <Element T>
    [[nodiscard]] std::span<T> data() {
        detail::check_host_type(dtype_, dtype_of<T>);
        const std::span<std::byte> memory = bytes();
        return {reinterpret_cast<T*>(memory.data()), memory.size() / sizeof(T)};
    }

    /// Queues the transfer to a new array, and returns at once.
    [[nodiscard]] Array upload();

private:
    DType dtype_;
    Shape shape_;
    std::shared_ptr<detail::UploadBuffer> buffer_;
};

/// A read that starts when constructed, and is collected later, in place.
class Readback {
public:
    /// Returns at once. On a CPU device this shares the array's memory.
    explicit Readback(const Array& array);

    /// Whether bytes() would return without waiting.
    [[nodiscard]] bool ready() const;

    /// The array's bytes, valid while this object or a copy lives. Waits.
    [[nodiscard]] std::span<const std::byte> bytes() const&;
    [[nodiscard]] std::span<const std::byte> bytes() const&& = delete;

    template <Element T>
    [[nodiscard]] std::span<const T> data() const& {
        detail::check_host_type(array_.dtype(), dtype_of<T>);
        const std::span<const std::byte> memory = bytes();
        return {reinterpret_cast<const T*>(memory.data()), memory.size() / sizeof(T)};
    }
    template <Element T>
    [[nodiscard]] std::span<const T> data() const&& = delete;

private:
    Array array_;
    std::shared_ptr<detail::HostBuffer> buffer_;
    std::shared_ptr<detail::HostBuffer> count_;
};

}  // namespace windrow
