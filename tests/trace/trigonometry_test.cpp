#include "trace/trigonometry.hpp"

#include <gtest/gtest.h>

#include <cmath>

namespace {

namespace portable = windrow::detail::tracing::portable;

TEST(Trigonometry, AgreesWithTheCLibraryAllRoundTheCircle) {
    for (int step = -2000; step <= 2000; ++step) {
        const double angle = step / 199.0;
        const double sine = std::sin(angle);
        const double cosine = std::cos(angle);
        EXPECT_DOUBLE_EQ(portable::sin(angle), sine) << angle;
        EXPECT_DOUBLE_EQ(portable::cos(angle), cosine) << angle;
        EXPECT_DOUBLE_EQ(portable::tan(angle), std::tan(angle)) << angle;
        EXPECT_DOUBLE_EQ(portable::asin(sine), std::asin(sine)) << angle;
        EXPECT_DOUBLE_EQ(portable::atan2(sine, cosine), std::atan2(sine, cosine)) << angle;
    }
}

TEST(Trigonometry, IsExactAlongAxesAndDiagonals) {
    for (const double y : {-3.0, -0.0, 0.0, 3.0}) {
        for (const double x : {-3.0, -0.0, 0.0, 3.0}) {
            EXPECT_EQ(portable::atan2(y, x), std::atan2(y, x)) << y << ' ' << x;
        }
    }
    EXPECT_TRUE(std::isnan(portable::atan2(NAN, 1)));
    EXPECT_TRUE(std::isnan(portable::sin(NAN)));
}

}  // namespace
