#include "gpu/abort_guard.hpp"

#include <atomic>

namespace windrow::detail::gpu {
namespace {

std::atomic<AbortGuard> installed{nullptr};

}  // namespace

void set_abort_guard(AbortGuard guard) { installed = guard; }

bool completes(const std::function<void()>& call) {
    if (const AbortGuard guard = installed) {
        return guard(call);
    }
    call();
    return true;
}

}  // namespace windrow::detail::gpu
