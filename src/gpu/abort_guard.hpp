#pragma once

#include <functional>

// wgpu-native aborts when the driver reports a lost device, or a submit without memory. Getting
// out of that takes a signal handler, which is for a program to install and not for a library.
namespace windrow::detail::gpu {

/// Makes the call, and returns false if it aborted. No destructor within the call need have run.
using AbortGuard = bool (*)(const std::function<void()>& call);

void set_abort_guard(AbortGuard guard);

/// Makes a call to wgpu-native that can meet a failing driver, under the guard if there is one.
[[nodiscard]] bool completes(const std::function<void()>& call);

}  // namespace windrow::detail::gpu
