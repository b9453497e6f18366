#pragma once

#include <gtest/gtest.h>

#include <string>
#include <vector>
#include <windrow/device.hpp>
#include <windrow/error.hpp>

namespace windrow::test {

/// The best adapter: lavapipe where there is no GPU. With none it throws, which fails the test.
Device gpu();
/// The same adapter without subgroups, and with the two limits below, so that small inputs reach
/// the paths that huge ones take.
Device restricted_gpu();
inline constexpr std::int64_t restricted_binding_bytes = 1 << 20;
inline constexpr std::int64_t restricted_workgroups = 64;

/// The CPU with one and two threads, and gpu().
std::vector<Device> all_devices();

/// For SCOPED_TRACE.
std::string describe(const Device& device);

/// EXPECT_TRUE(throws(ErrorCode::invalid_argument, "count must be", [&] { ... }));
template <class Action>
testing::AssertionResult throws(ErrorCode code, const std::string& words, const Action& action) {
    try {
        (void)action();
    } catch (const Error& error) {
        if (error.code() == code && std::string(error.what()).find(words) != std::string::npos) {
            return testing::AssertionSuccess();
        }
        return testing::AssertionFailure()
               << "threw code " << static_cast<int>(error.code()) << ": " << error.what();
    }
    return testing::AssertionFailure() << "did not throw";
}

}  // namespace windrow::test
