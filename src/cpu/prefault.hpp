#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <future>

namespace windrow::detail::cpu {

/// The first touch of fresh memory can cost more than the work on it. This has another thread touch
/// some, while the caller does something sequential such as decoding. As long as it lives, the
/// calling thread's large arrays are cut from that memory. It does nothing but on Linux.
class Prefault {
public:
    explicit Prefault(std::int64_t bytes);
    Prefault(const Prefault&) = delete;
    Prefault& operator=(const Prefault&) = delete;
    ~Prefault();

    /// The next part of this thread's memory. Null if there is not that much.
    static std::byte* take(std::int64_t bytes);
    /// Frees what take() gave. Any thread may call it, at any later time.
    static void give_back(std::byte* memory, std::int64_t bytes);

private:
    Prefault* outer_;
    std::byte* next_ = nullptr;
    std::byte* end_ = nullptr;
    std::atomic<bool> stopped_ = false;
    std::future<void> touching_;
};

}  // namespace windrow::detail::cpu
