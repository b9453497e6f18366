#include "cpu/prefault.hpp"

#include <utility>

#include "core/arithmetic.hpp"
#include "core/system.hpp"

namespace windrow::detail::cpu {
namespace {

/// The largest that systems have for their small pages, so that parts can be unmapped one by one.
constexpr std::int64_t small_page_bytes = 64 << 10;

thread_local Prefault* current = nullptr;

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
                populate_pages(first + (page * huge_page_bytes), huge_page_bytes);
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
    unmap_pages(next_, end_);
}

std::byte* Prefault::take(std::int64_t bytes) {
    const std::int64_t size = round_up(bytes, small_page_bytes);
    if (current == nullptr || size > current->end_ - current->next_) {
        return nullptr;
    }
    return std::exchange(current->next_, current->next_ + size);
}

void Prefault::give_back(std::byte* memory, std::int64_t bytes) {
    unmap_pages(memory, memory + round_up(bytes, small_page_bytes));
}

}  // namespace windrow::detail::cpu
