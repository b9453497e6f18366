#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <ranges>
#include <span>
#include <vector>
#include <windrow/device.hpp>
#include <windrow/dtype.hpp>

namespace windrow {

namespace detail {
struct ArrayState;
}

/// Contiguous host memory of an element type: a std::vector, std::array or std::span.
template <class R>
concept HostRange = std::ranges::contiguous_range<R> && Element<std::ranges::range_value_t<R>>;

/// A cheap shared handle to a dense, row-major array on a device.
///
/// The first dimension may be a count that lives on the device, as after compact(). Calls marked
/// "waits for the count" then wait for the device; Windrow's operations do not.
class Array {
public:
    /// No array: converts to false, and is an error to use.
    Array() = default;

    /// An array whose contents are unspecified.
    static Array empty(const Device& device, DType dtype, const Shape& shape);
    static Array zeros(const Device& device, DType dtype, const Shape& shape);

    explicit operator bool() const { return state_ != nullptr; }

    [[nodiscard]] Device device() const;
    [[nodiscard]] DType dtype() const;
    [[nodiscard]] int rank() const;
    /// Waits for the count.
    [[nodiscard]] Shape shape() const;
    /// The number of elements. Waits for the count.
    [[nodiscard]] std::int64_t size() const;
    /// The most that the first dimension can be. Never waits.
    [[nodiscard]] std::int64_t capacity() const;
    /// The first dimension as one u32 on the device, for a kernel to bind. Never waits.
    [[nodiscard]] Array count() const;

    /// Entries [begin, end) of the first dimension, sharing this memory. Waits for the count.
    [[nodiscard]] Array slice(std::int64_t begin, std::int64_t end) const;
    /// The same memory under another shape with as many elements. Waits for the count.
    [[nodiscard]] Array reshape(const Shape& shape) const;
    /// The same bytes as another type. If its size differs, the last dimension changes to suit.
    [[nodiscard]] Array reinterpret(DType dtype) const;
    /// This array if it is on `device`, and otherwise a copy there, which waits.
    [[nodiscard]] Array to(const Device& device) const;

    /// Copies the elements to the host. Waits.
    template <Element T>
    [[nodiscard]] std::vector<T> read() const {
        std::vector<T> elements(static_cast<std::size_t>(size()));
        read_into(elements);
        return elements;
    }

    /// Fills the caller's memory, which must hold exactly size() elements. Waits.
    template <HostRange R>
    void read_into(R&& elements) const {
        detail::check_host_type(dtype(), dtype_of<std::ranges::range_value_t<R>>);
        read_bytes(std::as_writable_bytes(std::span(elements)));
    }
    void read_bytes(std::span<std::byte> bytes) const;

    /// Replaces all elements, after the work that is already queued. Waits for the count.
    template <HostRange R>
    void write(const R& elements) const {
        detail::check_host_type(dtype(), dtype_of<std::ranges::range_value_t<R>>);
        write_bytes(std::as_bytes(std::span(elements)));
    }
    void write_bytes(std::span<const std::byte> bytes) const;

private:
    friend struct detail::Access;
    std::shared_ptr<const detail::ArrayState> state_;
};

/// Copies host memory to a new array. The memory is free again when the call returns.
Array upload(const Device& device, std::span<const std::byte> bytes, DType dtype,
             const Shape& shape);

template <HostRange R>
Array upload(const Device& device, const R& elements, const Shape& shape) {
    return upload(device, std::as_bytes(std::span(elements)),
                  dtype_of<std::ranges::range_value_t<R>>, shape);
}

template <HostRange R>
Array upload(const Device& device, const R& elements) {
    return upload(device, elements, {std::ranges::ssize(elements)});
}

/// Borrows host memory as a read-only array on a CPU device. The memory must outlive the array and
/// its slices; `owner`, if given, is kept alive for that long.
Array wrap(const Device& device, std::span<const std::byte> bytes, DType dtype, const Shape& shape,
           std::shared_ptr<const void> owner = {});

template <HostRange R>
    requires std::ranges::borrowed_range<R>
Array wrap(const Device& device, R&& elements, const Shape& shape) {
    return wrap(device, std::as_bytes(std::span(elements)), dtype_of<std::ranges::range_value_t<R>>,
                shape);
}

template <HostRange R>
    requires std::ranges::borrowed_range<R>
Array wrap(const Device& device, R&& elements) {
    return wrap(device, elements, {std::ranges::ssize(elements)});
}

}  // namespace windrow
