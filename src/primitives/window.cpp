#include "primitives/window.hpp"

#include <algorithm>

#include "core/arrays.hpp"
#include "gpu/shaders.hpp"

namespace windrow::detail {
namespace {

/// Keeps a shader's indices, which may run a few tiles past the end, far from overflow.
constexpr std::int64_t max_window_elements = std::int64_t{1} << 30;

}  // namespace

Array Window::of(const Array& array, std::int64_t bytes) const {
    return byte_range(array, first * bytes, size * bytes);
}

Array Window::quads_of(const Array& array) const {
    return padded(of(array, size_of(array.dtype())));
}

std::vector<Window> windows(const Array& array, std::int64_t bytes, std::int64_t tile) {
    const std::int64_t elements = capacity_elements(array);
    if (elements == 0) {
        return {};
    }
    const Device device = array.device();
    gpu::require_fits_binding("primitives", device, tile * bytes);
    const std::int64_t step =
        std::min(gpu::limits(device).max_binding_bytes / bytes, max_window_elements) / tile * tile;

    const bool counted = has_device_count(array);
    const Array count = counted ? array.count() : Array::empty(device, DType::u32, {1});
    const auto capacity = static_cast<std::uint32_t>(counted ? array.capacity() : 0);
    const auto per_entry = static_cast<std::uint32_t>(counted ? elements / capacity : 0);

    std::vector<Window> result;
    for (std::int64_t first = 0; first < elements; first += step) {
        const std::int64_t size = std::min(step, elements - first);
        const std::array params{static_cast<std::uint32_t>(first), static_cast<std::uint32_t>(size),
                                capacity, per_entry};
        result.push_back({.first = first, .size = size, .params = params, .count = count});
    }
    return result;
}

}  // namespace windrow::detail
