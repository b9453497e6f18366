#include "gpu/reflect.hpp"

#include <windrow/windrow.hpp>

#include "core/fail.hpp"
#include "gpu/sources.hpp"
#include "support/devices.hpp"

namespace windrow::test {
namespace {

using detail::concat;
using detail::gpu::reflect;

struct Size {
    std::int64_t expected;
    std::string expression;
    std::string declarations;
    std::map<std::string, double> constants;
};

std::string thread_counter(const Size& size) {
    return concat(size.declarations,
                  "@group(0) @binding(0) var<storage, read_write> count: atomic<u32>;"
                  "@compute @workgroup_size(",
                  size.expression, ") fn main() { atomicAdd(&count, 1u); }");
}

// The threads that really run are the compiler's own answer.
TEST(Reflection, AWorkgroupHasTheThreadsThatItIsSaidToHave) {
    const std::vector<Size> sizes{
        {16, "T.x", "const T = vec2u(32, 2) / 2u;"},
        {16, "T.x", "const T = vec2u(18, 3) - 2u;"},
        {4, "T.x", "const T = vec2u(16, 4).yx;"},
        {4, "T.y", "const T = vec3u(vec2u(8, 4), 16);"},
        {14, "T.b + T[0]", "alias V = vec3<i32>; const T = V(7);"},
        {32, "u32(48 / (F / 2))", "const F: f32 = 3;"},
        {48, "u32(48 / (F / 2))", "const F = 3;"},
        {9, "S.inner[1].y",
         "struct P { n: u32, inner: array<vec2u, 2> } const S = P(1, array(vec2u(), vec2(8, 9)));"},
        {3, "Z.n + 3", "struct P { n: u32 } const Z = P();"},
        {15, "~0u >> 28"},
        {5, "-7 / 2 + -7 % 4 + 11"},
        {8, "(1 << 40) >> 37"},
        {24, "i32(0x1.8p4) + i32(.5e-0f)"},
        {2, "u32(round(2.5))"},
        {1, "u32(16777217.0f - 16777216.0f) + 1"},
        {2, "u32(16777217.0 - 16777216.0) + 1"},
        {6, "select(5, 6, all(vec2(1, 2) < vec2(2, 3)) && !(1 >= 2))"},
        {12, "clamp(abs(-20), 1, min(12, max(3, 40)))"},
        {13, "countOneBits(7u) + firstLeadingBit(256u) + countTrailingZeros(4u)"},
        {11, "u32(ceil(log2(100.0)) + sqrt(16.0f)) * u32(sign(3))"},
        {7, "abs(7.5)", "alias abs = u32;"},
        {3, "/* 9 /* 8 */ */ \xCE\xB1 // 7\r", "const \xCE\xB1 = 3;"},
        {25, "u32(64 / S)", "override S: f32 = 1;", {{"S", 2.5}}},
        {25, "u32(64 / S)", "override S = 1.0;", {{"S", 2.5}}},
        {32, "64 / S", "override S = 1;", {{"S", 2.5}}},
        {10, "B", "override A = 1u; override B = A * 2;", {{"A", 5}}},
        {9, "select(4, 9, WIDE)", "override WIDE = false;", {{"WIDE", 0.25}}},
    };
    for (const Size& size : sizes) {
        SCOPED_TRACE(size.declarations + size.expression);
        const Kernel kernel(gpu(), thread_counter(size), {.constants = size.constants});
        const Array count = Array::zeros(gpu(), DType::u32, {1});
        dispatch(kernel, {count}, workgroups(1));
        EXPECT_EQ(count.read<std::uint32_t>()[0], size.expected);
        EXPECT_EQ(kernel.workgroup_size()[0], size.expected);
    }
}

TEST(Reflection, WhatIsNotWorkedOutIsRefusedWithItsCause) {
    const auto refuses = [](const std::string& cause, const Size& size) {
        return throws(ErrorCode::shader, "the @workgroup_size of main, because " + cause,
                      [&] { return Kernel(gpu(), thread_counter(size)); });
    };
    EXPECT_TRUE(refuses("it calls atan", {0, "u32(atan(9.0))"}));
    EXPECT_TRUE(refuses("the override N was given no value", {0, "N", "override N: u32;"}));
    EXPECT_TRUE(refuses("it divides by zero", {0, "4 / N", "override N = 0;"}));
    EXPECT_TRUE(refuses("it holds a value of type mat2x2f",
                        {0, "u32(M[1].x)", "const M = mat2x2f(1, 2, 3, 4);"}));
}

TEST(Reflection, ArraysGoByTheValuesOfTheirGroupsAndBindings) {
    const Kernel kernel(gpu(), R"(
        struct Slots { a: u32, b: u32 }
        const SLOTS = Slots(0, 7);
        const GROUPS = array(0, 1);
        @group(GROUPS[1]) @binding(SLOTS.a) var<storage, read_write> third: u32;
        @group(GROUPS[0]) @binding(SLOTS.b) var<storage> second: u32;
        @group(0) @binding(vec2(9, 2).yx.x) var<storage> first: u32;
        @compute @workgroup_size(1) fn main() { third = 10 * first + second; })");
    const Array result = Array::zeros(gpu(), DType::u32, {1});
    dispatch(kernel, {upload(gpu(), Words{1}), upload(gpu(), Words{2}), result}, threads(1));
    EXPECT_EQ(result.read<std::uint32_t>(), Words{12});
}

TEST(Reflection, ALocalHidesAGlobalOnlyInItsScope) {
    const auto uses_x = [](const std::string& body) {
        const std::string source =
            "@group(0) @binding(0) var<storage, read_write> x: u32;"
            "struct S { x: u32 } fn set_x() { x = 1; } fn twice(x: u32) -> u32 { return 2 * x; }"
            "@compute @workgroup_size(1) fn main() {" +
            body + "}";
        const Kernel accepted(gpu(), source);
        return reflect(source, {}).arrays.at(0).used;
    };
    EXPECT_TRUE(uses_x("for (var x = 0; x < 2; x++) { if true {} } x = 1;"));
    EXPECT_TRUE(uses_x("for (var set_x = 0; set_x < 2; set_x++) {} set_x();"));
    EXPECT_TRUE(uses_x("{ let x = 1; } x = 1;"));
    EXPECT_TRUE(uses_x("let x = x;"));
    EXPECT_TRUE(uses_x("var s = S(); switch s.x { case 0: { let x = 1; } default: { x = 1; } }"));
    EXPECT_FALSE(uses_x("for (var x = 0; x < 2; x++) { if true {} x++; }"));
    EXPECT_FALSE(uses_x("var x: u32; x = twice(S().x);"));
    EXPECT_FALSE(uses_x("loop { let x = true; continuing { break if x; } }"));
}

TEST(Reflection, ConstantsThatDoubleAtEachStepTakeLinearTime) {
    std::string declarations = "const c0 = 1;";
    for (int step = 1; step <= 60; ++step) {
        declarations += concat("const c", step, " = c", step - 1, " + c", step - 1, ";");
    }
    EXPECT_EQ(reflect(thread_counter({0, "c60 >> 57", declarations}), {}).workgroup_size[0], 8);
}

TEST(Reflection, FollowsTheSpecificationsLayoutRules) {
    const auto interface = reflect(R"(
        /* a /* nested */ comment: @compute */
        const side = vec2u(8, 4u);
        alias Row = array<vec3<f32>, (side.x >> 1)>;
        struct Inner { a: vec2f, b: u32 }
        struct Outer { flag: u32, inner: Inner, @align(16) m: mat3x3f, rows: Row, last: f32, };
        @group(1) @binding(0) var<uniform> params: Outer;
        var<workgroup> counts: array<atomic<u32>, side.x * side.y + 1>;
        var<workgroup> unused: array<u32, 100>;
        fn helper(unused: u32) -> u32 { return atomicLoad(&counts[unused]) + params.flag; }
        @compute @workgroup_size(side.x, max(side.y, 2),) fn main() { helper(0u); })",
                                   {});
    EXPECT_EQ(interface.workgroup_size, (std::array<std::int64_t, 3>{8, 4, 1}));
    EXPECT_EQ(interface.workgroup_memory_bytes, 144);
    const auto params = interface.params.value_or(detail::gpu::Resource());
    EXPECT_EQ(params.data_bytes, 32 + 48 + 64 + 4);
    EXPECT_EQ(params.min_bytes, 160);
}

}  // namespace
}  // namespace windrow::test
