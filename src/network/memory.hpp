#pragma once

#include <cstdint>
#include <vector>

#include "network/program.hpp"

namespace windrow::detail::network {

/// Which buffer holds each value. Values that are never needed together share one.
struct Memory {
    /// The caller's arrays.
    static constexpr int input = 0;
    static constexpr int output = 1;
    /// The zeros that end each buffer of the plan's own, but for constants. Nothing writes there.
    static constexpr std::int64_t zero_bytes = 16;

    struct Buffer {
        std::int64_t bytes = 0;
        SharedNumbers constant;  ///< What it holds from the start, if anything.
    };

    std::vector<Buffer> buffers;
    std::vector<int> buffer_of;  ///< By value, and -1 for one that no step touches.
};

Memory plan_memory(const Program& program, Precision precision);

}  // namespace windrow::detail::network
