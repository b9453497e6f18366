#pragma once

// What src/cpu asks of oneTBB, on one thread. Threads would need shared memory, which a browser
// allows only to a site that sends special headers.
namespace tbb {

namespace info {
inline int default_concurrency() { return 1; }
}  // namespace info

struct task_arena {
    explicit task_arena(int /*threads*/) {}
    void execute(const auto& work) { work(); }
};

namespace this_task_arena {
void isolate(const auto& work) { work(); }
}  // namespace this_task_arena

template <class Index>
struct blocked_range {
    blocked_range(Index begin, Index end) : begin_(begin), end_(end) {}
    [[nodiscard]] Index begin() const { return begin_; }
    [[nodiscard]] Index end() const { return end_; }

private:
    Index begin_;
    Index end_;
};

void parallel_for(const auto& range, const auto& body) { body(range); }

}  // namespace tbb
