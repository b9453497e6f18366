#include "cpu/prefault.hpp"

#include <utility>

#include "core/arithmetic.hpp"

#ifdef __linux__
#include <sys/mman.h>
#endif

namespace windrow::detail::cpu {
namespace {

/// The largest that systems have for their small pages, so that parts can be unmapped one by one.
constexpr std::int64_t small_page_bytes = 64 << 10;

thread_local Prefault* current = nullptr;

#ifdef __linux__

/// MADV_POPULATE_WRITE, which older headers lack. It changes no byte, so it can race with anything.
constexpr int populate = 23;

void unmap(std::byte* begin, std::byte* end) {
    if (begin < end) {
        ::munmap(begin, end - begin);
    }
}

std::byte* map_huge_pages(std::int64_t bytes) {
    void* const mapped = ::mmap(nullptr, bytes + huge_page_bytes, PROT_READ | PROT_WRITE,
                                MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (mapped == MAP_FAILED) {
        return nullptr;
    }
    auto* const first = static_cast<std::byte*>(mapped);
    std::byte* const aligned = first + (-reinterpret_cast<std::uintptr_t>(first) % huge_page_bytes);
    unmap(first, aligned);
    unmap(aligned + bytes, first + bytes + huge_page_bytes);
    ::madvise(aligned, bytes, MADV_HUGEPAGE);
    return aligned;
}

void touch(std::byte* page) { ::madvise(page, huge_page_bytes, populate); }

#else

void unmap(std::byte*, std::byte*) {}
std::byte* map_huge_pages(std::int64_t) { return nullptr; }
void touch(std::byte*) {}

#endif

}  // namespace

Prefault::Prefault(std::int64_t bytes) : outer_(current) {
    const std::int64_t pages = bytes / huge_page_bytes;
    // With room to spare, an array that is only partly within the touched pages gets them too.
    const std::int64_t room = 2 * pages * huge_page_bytes;
    next_ = pages > 1 ? map_huge_pages(room) : nullptr;
    if (next_ != nullptr) {
        end_ = next_ + room;
        touching_ = std::async([this, first = next_, pages] {
            for (std::int64_t page = 0; page < pages && !stopped_; ++page) {
                touch(first + (page * huge_page_bytes));
            }
        });
    }
    current = this;
}

Prefault::~Prefault() {
    current = outer_;
    stopped_ = true;
    if (touching_.valid()) {
        touching_.wait();
    }
    unmap(next_, end_);
}

std::byte* Prefault::take(std::int64_t bytes) {
    const std::int64_t size = round_up(bytes, small_page_bytes);
    if (current == nullptr || size > current->end_ - current->next_) {
        return nullptr;
    }
    return std::exchange(current->next_, current->next_ + size);
}

void Prefault::give_back(std::byte* memory, std::int64_t bytes) {
    unmap(memory, memory + round_up(bytes, small_page_bytes));
}

}  // namespace windrow::detail::cpu
