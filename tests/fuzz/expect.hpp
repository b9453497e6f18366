#pragma once

#include <cstdlib>

/// A fuzzer sees only crashes.
inline void expect(bool condition) {
    if (!condition) {
        std::abort();
    }
}
