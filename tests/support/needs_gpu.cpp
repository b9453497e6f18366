#include "support/needs_gpu.hpp"

#include <gtest/gtest.h>

namespace windrow::test {

bool tests_gpu() { return WITHOUT_GPU == 0; }

void needs_gpu() {
    if (!tests_gpu()) {
        const testing::TestInfo& test = *testing::UnitTest::GetInstance()->current_test_info();
        [&] { GTEST_SKIP() << test.test_suite_name() << "." << test.name() << " needs a GPU"; }();
        // GoogleTest takes this for a result that is already reported.
        throw testing::AssertionException({testing::TestPartResult::kSkip, "", 0, ""});
    }
}

}  // namespace windrow::test
