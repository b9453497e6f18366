#pragma once

#include <cstddef>
#include <string_view>
#include <windrow/array.hpp>

// What operations may know about arrays, beyond the public interface. None of it waits.
namespace windrow::detail {

/// Windrow's own allocations start on a multiple of this, and have at least this many readable
/// bytes past their end on the CPU. Slices and wrapped memory promise neither.
inline constexpr std::int64_t allocation_padding = 64;

/// The memory of an array on a CPU device.
std::byte* host_bytes(const Array& array);

template <class T>
T* host_data(const Array& array) {
    return reinterpret_cast<T*>(host_bytes(array));
}

/// The shape with the capacity as its first dimension.
const Shape& capacity_shape(const Array& array);
std::int64_t capacity_elements(const Array& array);
std::int64_t capacity_bytes(const Array& array);

bool has_device_count(const Array& array);
/// Whether two arrays start at the same place in one allocation.
bool same_memory(const Array& a, const Array& b);
/// `array` with its first dimension given by `count`, one u32 on the same device, up to the
/// capacity. On a CPU device the count is known, so this is a plain slice.
Array with_count(const Array& array, const Array& count);

/// `size` bytes from `offset`, within the capacity, as a flat array of `dtype`.
Array byte_range(const Array& array, std::int64_t offset, std::int64_t size,
                 DType dtype = DType::u8);
/// The whole capacity as a flat array, with no device count.
Array flat(const Array& array);

/// The same bytes as flat u32, rounded up to 16 bytes so that a kernel can load whole vec4s. What
/// lies past the end is unspecified. Kernels may write there only if the array is a whole new one.
Array padded(const Array& array);

/// Whether two arrays of one device share a byte of their capacities.
bool overlap(const Array& a, const Array& b);

/// Throws for an array of wrap(), whose memory is the caller's and may be read-only.
void require_writable(std::string_view operation, const Array& array);
void require_same_device(std::string_view operation, const Device& a, const Device& b);

/// The element count of a shape. Throws if a dimension is negative or the product overflows.
std::int64_t checked_elements(std::string_view operation, const Shape& shape);

}  // namespace windrow::detail
