// wgpu-native panics over the driver's error only as its call is about to return, or unwinds to
// there, so it holds no lock by the time that it aborts. POSIX lets a handler jump out of abort().
#include "gpu_resets.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <csetjmp>
#include <csignal>
#include <cstdio>

#include "gpu/abort_guard.hpp"

namespace windrow::cli {
namespace {

std::atomic<int> messages{STDERR_FILENO};
std::atomic<int> held_text{-1};
std::atomic<bool> was_reset{false};
thread_local sigjmp_buf* way_out = nullptr;

/// Safe in a signal handler.
void show_held_text() {
    const int held = held_text.exchange(-1);
    if (held < 0) {
        return;
    }
    ::dup2(messages, STDERR_FILENO);
    std::array<char, 4096> text{};
    for (off_t at = 0;;) {
        const ssize_t count = ::pread(held, text.data(), text.size(), at);
        if (count <= 0 || ::write(STDERR_FILENO, text.data(), count) != count) {
            return;
        }
        at += count;
    }
}

void on_abort(int signal) {
    if (way_out != nullptr) {
        siglongjmp(*way_out, 1);
    }
    show_held_text();
    std::signal(signal, SIG_DFL);
    std::raise(signal);
}

bool guard(const std::function<void()>& call) {
    sigjmp_buf here;
    if (sigsetjmp(here, 0) != 0) {
        way_out = nullptr;
        was_reset = true;
        return false;
    }
    way_out = &here;
    try {
        call();
    } catch (...) {  // NOLINT(bugprone-empty-catch): a panic that unwinds aborts as it is dropped.
    }
    way_out = nullptr;
    return true;
}

}  // namespace

SurviveGpuResets::SurviveGpuResets() {
    struct sigaction action{};
    action.sa_handler = on_abort;
    action.sa_flags = SA_NODEFER;  // So that the jump has no mask to restore.
    ::sigaction(SIGABRT, &action, nullptr);
    detail::gpu::set_abort_guard(guard);

    // Both stay open, since other threads may be about to write. Without them, text is not held.
    const int copy = ::fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    if (std::FILE* const file = copy < 0 ? nullptr : std::tmpfile()) {
        messages = copy;
        held_text = ::fileno(file);
        ::dup2(held_text, STDERR_FILENO);
    }
}

SurviveGpuResets::~SurviveGpuResets() {
    // After a reset, other threads may still be printing theirs.
    if (!was_reset) {
        show_held_text();
    }
}

int message_descriptor() { return messages; }

}  // namespace windrow::cli
