#pragma once

#include <gtest/gtest.h>
#include <hwy/targets.h>

#include <cstdint>

namespace windrow::test {

/// Calls `action` with the CPU code held to each vector width in turn. Link hwy::hwy.
template <class Action>
void for_each_instruction_set(const Action& action) {
    // In Highway's masks, lower bits are better targets.
    for (const std::int64_t disabled : {HWY_SSE2 - 1, HWY_AVX2 - 1, 0LL}) {
        hwy::DisableTargets(HWY_ARCH_X86 ? disabled : 0);
        SCOPED_TRACE(testing::Message() << "with Highway's targets " << disabled << " disabled");
        action();
    }
}

}  // namespace windrow::test
