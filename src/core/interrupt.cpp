#include "core/interrupt.hpp"

#include <utility>

namespace windrow::detail {
namespace {
thread_local const std::function<void()>* current_check = nullptr;
}

InterruptScope::InterruptScope(std::function<void()> check)
    : check_(std::move(check)), outer_(std::exchange(current_check, &check_)) {}

InterruptScope::~InterruptScope() { current_check = outer_; }

void poll_interrupt() {
    if (current_check != nullptr) {
        (*current_check)();
    }
}

}  // namespace windrow::detail
