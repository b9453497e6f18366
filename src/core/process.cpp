#include "core/process.hpp"

#ifndef _WIN32
#include <pthread.h>
#endif

namespace windrow::detail {
namespace {

std::atomic<int> generation{1};

#ifndef _WIN32
[[maybe_unused]] const int fork_watch = pthread_atfork(nullptr, nullptr, [] { ++generation; });
#endif

}  // namespace

int process_generation() { return generation.load(std::memory_order_relaxed); }

}  // namespace windrow::detail
