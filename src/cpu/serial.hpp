#pragma once

#include <atomic>

namespace windrow::detail::cpu {

/// For a caller whose own threads fill the cores, where oneTBB's would only take turns with them.
/// While it lives, this thread does all of a parallel_for() itself unless a core is idle.
class SerialWhileBusy {
public:
    explicit SerialWhileBusy(const std::atomic<int>& idle_cores);
    SerialWhileBusy(const SerialWhileBusy&) = delete;
    SerialWhileBusy& operator=(const SerialWhileBusy&) = delete;
    ~SerialWhileBusy();

private:
    const std::atomic<int>* outer_;
};

/// Whether this thread is under a SerialWhileBusy, and so may be one of many that do alike.
bool is_worker();

}  // namespace windrow::detail::cpu
