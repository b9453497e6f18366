#pragma once

#include <atomic>

namespace windrow::detail {

/// What atomicMin() is to a shader.
template <class T>
void lower_to(T& shared, T value) {
    const std::atomic_ref cell(shared);
    T seen = cell.load(std::memory_order_relaxed);
    while (value < seen && !cell.compare_exchange_weak(seen, value, std::memory_order_relaxed)) {
    }
}

}  // namespace windrow::detail
