#pragma once

#include <functional>

namespace windrow::detail {

/// While it lives, long operations that this thread started call `check` on this thread, often.
/// It stops them by throwing. This is how Ctrl-C reaches a job in Python.
class InterruptScope {
public:
    explicit InterruptScope(std::function<void()> check);
    InterruptScope(const InterruptScope&) = delete;
    InterruptScope& operator=(const InterruptScope&) = delete;
    ~InterruptScope();

private:
    std::function<void()> check_;
    const std::function<void()>* outer_;
};

/// Call this from long sequential loops. cpu::parallel_for() calls it already.
void poll_interrupt();

}  // namespace windrow::detail
