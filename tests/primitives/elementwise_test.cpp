#include <algorithm>
#include <cmath>
#include <limits>
#include <map>

#include "common.hpp"

namespace windrow::test {
namespace {

constexpr ErrorCode invalid = ErrorCode::invalid_argument;
constexpr float infinity = std::numeric_limits<float>::infinity();
constexpr float not_a_number = std::numeric_limits<float>::quiet_NaN();

using Numbers = std::vector<double>;

template <class T>
Numbers read_as(const Array& array) {
    const std::vector<T> values = array.read<T>();
    return {values.begin(), values.end()};
}

Numbers numbers_of(const Array& array) {
    switch (array.dtype()) {
        case DType::u8:
            return read_as<std::uint8_t>(array);
        case DType::u16:
            return read_as<std::uint16_t>(array);
        case DType::u32:
            return read_as<std::uint32_t>(array);
        case DType::i32:
            return read_as<std::int32_t>(array);
        default:
            return read_as<float>(array);
    }
}

/// An integer as a type holds it.
double wrapped(std::int64_t value, DType dtype) {
    return dtype == DType::i32 ? static_cast<std::int32_t>(value)
                               : value & ((std::int64_t{1} << (8 * size_of(dtype))) - 1);
}

using Integer = std::int64_t;
std::map<std::string, Integer (*)(Integer, Integer)> integer_operators() {
    return {
        {"add", [](Integer a, Integer b) { return a + b; }},
        {"subtract", [](Integer a, Integer b) { return a - b; }},
        {"multiply",
         [](Integer a, Integer b) -> Integer { return static_cast<std::uint64_t>(a) * b; }},
        {"floor_divide",
         [](Integer a, Integer b) -> Integer {
             return b == 0 ? 0 : std::floor(static_cast<double>(a) / b);
         }},
        {"remainder", [](Integer a, Integer b) { return b == 0 ? 0 : ((a % b) + b) % b; }},
        {"minimum", [](Integer a, Integer b) { return a < b ? a : b; }},
        {"maximum", [](Integer a, Integer b) { return a > b ? a : b; }},
        {"bitwise_and", [](Integer a, Integer b) { return a & b; }},
        {"bitwise_or", [](Integer a, Integer b) { return a | b; }},
        {"bitwise_xor", [](Integer a, Integer b) { return a ^ b; }},
        {"equal", [](Integer a, Integer b) -> Integer { return a == b; }},
        {"not_equal", [](Integer a, Integer b) -> Integer { return a != b; }},
        {"less", [](Integer a, Integer b) -> Integer { return a < b; }},
        {"less_equal", [](Integer a, Integer b) -> Integer { return a <= b; }},
        {"greater", [](Integer a, Integer b) -> Integer { return a > b; }},
        {"greater_equal", [](Integer a, Integer b) -> Integer { return a >= b; }},
        {"negative", [](Integer a, Integer) { return -a; }},
        {"abs", [](Integer a, Integer) { return a < 0 ? -a : a; }},
    };
}

std::map<std::string, double (*)(double, double)> float_operators() {
    return {
        {"add", [](double a, double b) { return a + b; }},
        {"subtract", [](double a, double b) { return a - b; }},
        {"multiply", [](double a, double b) { return a * b; }},
        {"divide", [](double a, double b) { return a / b; }},
        {"minimum", [](double a, double b) { return a < b ? a : b; }},
        {"maximum", [](double a, double b) { return a > b ? a : b; }},
        {"power", [](double a, double b) { return std::pow(a, b); }},
        {"equal", [](double a, double b) -> double { return a == b; }},
        {"not_equal", [](double a, double b) -> double { return a != b; }},
        {"less", [](double a, double b) -> double { return a < b; }},
        {"less_equal", [](double a, double b) -> double { return a <= b; }},
        {"greater", [](double a, double b) -> double { return a > b; }},
        {"greater_equal", [](double a, double b) -> double { return a >= b; }},
        {"negative", [](double a, double) { return -a; }},
        {"abs", [](double a, double) { return std::abs(a); }},
        {"floor", [](double a, double) { return std::floor(a); }},
        {"ceil", [](double a, double) { return std::ceil(a); }},
        {"round", [](double a, double) { return std::nearbyint(a); }},
        {"sqrt", [](double a, double) { return std::sqrt(a); }},
        {"exp", [](double a, double) { return std::exp(a); }},
        {"log", [](double a, double) { return std::log(a); }},
        {"sin", [](double a, double) { return std::sin(a); }},
        {"cos", [](double a, double) { return std::cos(a); }},
        {"tanh", [](double a, double) { return std::tanh(a); }},
    };
}

std::map<std::string, Array (*)(const Array&)> unary_functions() {
    return {
        {"negative", negative}, {"abs", abs},   {"floor", floor}, {"ceil", ceil},
        {"round", round},       {"sqrt", sqrt}, {"exp", exp},     {"log", log},
        {"sin", sin},           {"cos", cos},   {"tanh", tanh},
    };
}

Array by_name(const std::string& name, const Array& a, const Array& b) {
    return unary_functions().contains(name) ? unary_functions().at(name)(a)
                                            : elementwise(name, {a, b});
}

TEST(Elementwise, IntegerOperatorsWrapAlikeEverywhere) {
    Words first = random_values<std::uint32_t>(600, 1);
    Words second = random_values<std::uint32_t>(600, 2);
    const Words awkward{0, 1, 7, 0x7fffffff, 0x80000000, 0xfffffff9, 0xffffffff};
    for (std::size_t i = 0; i < awkward.size() * awkward.size(); ++i) {
        first[i] = awkward[i / awkward.size()];
        second[i] = awkward[i % awkward.size()];
    }
    everywhere([&](const Device& device) {
        for (const DType dtype : {DType::u32, DType::i32, DType::u8, DType::u16}) {
            const Array a = upload_as(device, first, dtype);
            const Array b = upload_as(device, second, dtype);
            const Numbers left = numbers_of(a);
            const Numbers right = numbers_of(b);
            for (const auto& [name, definition] : integer_operators()) {
                // Narrow types share the code of u32, but for how they are loaded and stored.
                if (size_of(dtype) < 4 && name != "subtract" && name != "less") {
                    continue;
                }
                Numbers expected;
                for (std::size_t i = 0; i < left.size(); ++i) {
                    expected.push_back(wrapped(definition(left[i], right[i]), dtype));
                }
                EXPECT_EQ(numbers_of(by_name(name, a, b)), expected)
                    << name << " of " << name_of(dtype);
            }
        }
    });
}

TEST(Elementwise, FloatOperatorsFollowTheirDefinitions) {
    std::vector<float> first{-2.5F, -0.5F, 0.5F, 1.5F, 2.5F, 2};
    std::vector<float> second{-2.5F, 3, 0.5F, -1, 2, 2};
    for (const float unit : random_values<float>(600)) {
        first.push_back((unit - 0.5F) * 6);
        second.push_back(std::fmod(unit * 1000, 3.0F) + 0.25F);
    }
    everywhere([&](const Device& device) {
        // WGSL allows the sine an error of 2^-11.
        const double tolerance = device.is_gpu() ? 5e-4 : 1e-6;
        for (const auto& [name, definition] : float_operators()) {
            const Numbers got =
                numbers_of(by_name(name, upload(device, first), upload(device, second)));
            for (std::size_t i = 0; i < first.size(); ++i) {
                const double expected = definition(first[i], second[i]);
                if (first[i] > 0 || (name != "power" && !std::isnan(expected))) {
                    ASSERT_NEAR(got[i], expected, tolerance * std::max(1.0, std::abs(expected)))
                        << name << " of " << first[i];
                }
            }
        }
    });
}

TEST(Elementwise, FunctionsOnTheCpuHoldOverAllFloats) {
    const std::vector<float> values{0,    -1,     1e-42F, 0.5F,     88.5F,     -100,        200,
                                    1e6F, -3e30F, 3e38F,  infinity, -infinity, not_a_number};
    for (const auto& [name, function] : unary_functions()) {
        const auto got = function(upload(Device::cpu(), values)).read<float>();
        for (std::size_t i = 0; i < values.size(); ++i) {
            const auto expected = static_cast<float>(float_operators().at(name)(values[i], 0));
            if (std::isnan(expected)) {
                EXPECT_TRUE(std::isnan(got[i])) << name << " of " << values[i];
            } else {
                EXPECT_FLOAT_EQ(got[i], expected) << name << " of " << values[i];
            }
        }
    }
}

TEST(Elementwise, EveryNamedFunctionIsInTheTable) {
    const std::map<std::string, Array (*)(const Operand&, const Operand&)> binary{
        {"add", add},
        {"subtract", subtract},
        {"multiply", multiply},
        {"divide", divide},
        {"floor_divide", floor_divide},
        {"remainder", remainder},
        {"minimum", minimum},
        {"maximum", maximum},
        {"power", power},
        {"bitwise_and", bitwise_and},
        {"bitwise_or", bitwise_or},
        {"bitwise_xor", bitwise_xor},
        {"equal", equal},
        {"not_equal", not_equal},
        {"less", less},
        {"less_equal", less_equal},
        {"greater", greater},
        {"greater_equal", greater_equal},
    };
    for (const auto& [name, function] : binary) {
        const Array a = cast(upload(Device::cpu(), Words{3, 6, 13}),
                             name == "power" || name == "divide" ? DType::f32 : DType::u32);
        EXPECT_EQ(numbers_of(function(a, 6)), numbers_of(elementwise(name, {a, 6}))) << name;
    }
}

TEST(Elementwise, WorksAtEveryLengthAndAcrossBindings) {
    std::vector<std::int64_t> sizes(edge_sizes.begin(), edge_sizes.end());
    sizes.push_back(many);
    across_bindings([&](const Device& device) {
        for (const std::int64_t size : sizes) {
            const Words values = random_values<std::uint32_t>(size + 1);
            const Array array = upload(device, values).slice(1, size + 1);
            Words expected(values.begin() + 1, values.end());
            for (std::uint32_t& value : expected) {
                value = value > 0x80000000 ? value : 9;
            }
            EXPECT_TRUE(same(words_of(select(greater(array, 0x80000000), array, 9)), expected));
        }
    });
}

TEST(Elementwise, TakesNumbersAndSingleElementsOnEitherSide) {
    everywhere([&](const Device& device) {
        const Array values = upload(device, std::vector<float>{4, 2, 8, 3}, {2, 2});
        const Array shifted = subtract(values, reduce(values, Reduction::min));
        EXPECT_EQ(shifted.shape(), (Shape{2, 2}));
        EXPECT_EQ(numbers_of(subtract(10, shifted)), (Numbers{8, 10, 4, 9}));

        const Array bytes = upload(device, std::vector<std::uint8_t>{9, 0, 5, 200});
        EXPECT_EQ(numbers_of(add(bytes.slice(3, 4), bytes)), (Numbers{209, 200, 205, 144}));
        EXPECT_EQ(select(bytes, 1, -1).read<std::int32_t>(), (std::vector{1, -1, 1, 1}));
        EXPECT_EQ(select(bytes, 1, 0.5).read<float>(), (std::vector{1.0F, 0.5F, 1.0F, 1.0F}));
    });
}

TEST(Elementwise, KeepsACountOnTheDevice) {
    needs_gpu();
    const Array values = upload(gpu(), Words{1, 2, 3, 4, 5, 6}, {3, 2});
    const Array sum = add(values, counted(values, 2));
    EXPECT_TRUE(detail::has_device_count(sum));
    EXPECT_TRUE(same(words_of(sum), {2, 4, 6, 8}));
}

TEST(Cast, SaturatesFloatsAndWrapsIntegers) {
    const std::vector<float> floats{-infinity, -3e9F, -1.9F,   -0.5F,   0.9F,     255.9F,
                                    256,       7e4F,  0x1p31F, 0x1p32F, infinity, not_a_number};
    const std::vector<std::int32_t> integers{-1, 257, 65'538, -70'000, 16'777'216};
    constexpr double low = -2147483648.0;
    constexpr double high = 2147483647;
    constexpr double top = 4294967295;
    everywhere([&](const Device& device) {
        const Array real = upload(device, floats);
        EXPECT_EQ(numbers_of(cast(real, DType::u8)),
                  (Numbers{0, 0, 0, 0, 0, 255, 255, 255, 255, 255, 255, 0}));
        EXPECT_EQ(numbers_of(cast(real, DType::u32)),
                  (Numbers{0, 0, 0, 0, 0, 255, 256, 7e4, high + 1, top, top, 0}));
        EXPECT_EQ(numbers_of(cast(real, DType::i32)),
                  (Numbers{low, low, -1, 0, 0, 255, 256, 7e4, high, high, high, 0}));

        const Array whole = upload(device, integers);
        EXPECT_EQ(numbers_of(cast(whole, DType::u8)), (Numbers{255, 1, 2, 144, 0}));
        EXPECT_EQ(numbers_of(cast(whole, DType::u16)), (Numbers{65'535, 257, 2, 61'072, 0}));
        EXPECT_EQ(numbers_of(cast(whole, DType::f32)), Numbers(integers.begin(), integers.end()));
        EXPECT_EQ(numbers_of(cast(upload(device, Words{0xffffff00, 3}), DType::f32)),
                  (Numbers{0xffffff00, 3}));
    });
}

TEST(Elementwise, NarrowSignedIntegersKeepTheirSign) {
    for (const Device& device : all_devices()) {
        const Array shorts = upload(device, std::vector<std::int16_t>{-32768, -200, -1, 0, 32767});
        EXPECT_EQ(less(shorts, -1).read<std::uint8_t>(),
                  (std::vector<std::uint8_t>{1, 1, 0, 0, 0}));
        EXPECT_EQ(add(shorts, 1).read<std::int16_t>(),
                  (std::vector<std::int16_t>{-32767, -199, 0, 1, -32768}));
        const Array bytes = cast(cast(shorts, DType::f32), DType::i8);
        EXPECT_EQ(cast(bytes, DType::i32).read<std::int32_t>(),
                  (std::vector<std::int32_t>{-128, -128, -1, 0, 127}));
    }
}

TEST(Cast, ConvertsEveryHalfExactlyAndRoundsTiesToEven) {
    // Each finite half, and after it the point midway to the next. The last of those overflows.
    const auto value_of = [](int half) {
        return half < 0x400 ? std::ldexp(half, -24)
                            : std::ldexp(0x400 + (half % 0x400), (half / 0x400) - 25);
    };
    std::vector<std::uint16_t> halves{0x7c00, 0xfc00};
    std::vector<float> exact{infinity, -infinity};
    std::vector<float> midway{1e30F, -infinity};
    std::vector<std::uint16_t> even = halves;
    for (int half = 0; half < 0x7c00; ++half) {
        const int sign = half % 3 == 0 ? -1 : 1;
        const int sign_bit = sign < 0 ? 0x8000 : 0;
        halves.push_back(half | sign_bit);
        exact.push_back(sign * value_of(half));
        midway.push_back(sign * (value_of(half) + value_of(half + 1)) / 2);
        even.push_back((half + (half % 2)) | sign_bit);
    }
    everywhere([&](const Device& device) {
        const auto to_halves = [&](const std::vector<float>& floats) {
            return cast(upload(device, floats), DType::f16);
        };
        const Array array = upload(device, halves).reinterpret(DType::f16);
        EXPECT_TRUE(same(words_of(cast(array, DType::f32)), float_words(exact)));
        EXPECT_TRUE(same(words_of(to_halves(exact)), words_of(array)));
        EXPECT_TRUE(same(words_of(to_halves(midway)), words_of(upload(device, even))));
        EXPECT_TRUE(std::isnan(cast(to_halves({not_a_number, 1}), DType::f32).read<float>()[0]));
        EXPECT_EQ(numbers_of(equal(to_halves({0.1F, 0.2F}), 0.1)), (Numbers{1, 0}));
    });
}

TEST(RegisteredOperator, RunsItsExpressionOnAGpuAndItsFunctionOnTheCpu) {
    register_operator(
        "multiply_add", "a * b + c  // With a comment.",
        {.operands = 3, .cpu = [](double a, double b, double c) { return (a * b) + c; }});
    register_operator(
        "is_odd", "(a & T(1)) != T(0)",
        {.gives_flags = true, .cpu = [](double a, double, double) { return std::fmod(a, 2); }});
    everywhere([&](const Device& device) {
        const Array integers = upload(device, std::vector{-3, 4, 5});
        const Array floats = upload(device, std::vector{0.5F, 2.0F});
        EXPECT_EQ(numbers_of(elementwise("multiply_add", {integers, 2, integers})),
                  (Numbers{-9, 12, 15}));
        EXPECT_EQ(numbers_of(elementwise("multiply_add", {floats, floats, 1})), (Numbers{1.25, 5}));
        EXPECT_EQ(elementwise("is_odd", {integers}).read<std::uint8_t>(),
                  (std::vector<std::uint8_t>{1, 0, 1}));
    });
    needs_gpu();
    EXPECT_TRUE(
        throws(ErrorCode::shader, "is_odd: `(a & T(1)) != T(0)` does not compile for T = f32",
               [] { return elementwise("is_odd", {Array::zeros(gpu(), DType::f32, {2})}); }));
}

TEST(RegisteredOperator, CanBeReplacedAndIsCompiledOnce) {
    needs_gpu();
    const Array values = upload(gpu(), Words{1, 2});
    register_operator("scaled", "a * 2u");
    EXPECT_TRUE(same(words_of(elementwise("scaled", {values})), {2, 4}));
    register_operator("scaled", "a * 3u");
    EXPECT_TRUE(same(words_of(elementwise("scaled", {values})), {3, 6}));
    const std::int64_t compiles = gpu().counters().compiles;
    EXPECT_TRUE(
        same(words_of(elementwise("scaled", {upload(gpu(), Words{5, 6, 7})})), {15, 18, 21}));
    EXPECT_EQ(gpu().counters().compiles, compiles);
    EXPECT_TRUE(throws(ErrorCode::unsupported, "registered without a cpu function",
                       [&] { return elementwise("scaled", {values.to(Device::cpu())}); }));
}

TEST(Elementwise, NamesWhatIsWrongWithItsInput) {
    const Array bytes = Array::zeros(Device::cpu(), DType::u8, {4});
    const Array floats = Array::zeros(Device::cpu(), DType::f32, {4});
    const std::pair<const char*, std::function<void()>> cases[] = {
        {"add: arrays must have one type, so cast() one; got u8 and f32",
         [&] { add(bytes, floats); }},
        {"one shape, got (4) and (2, 2)", [&] { add(floats, floats.reshape({2, 2})); }},
        {"a value of the array's type u8, got 256", [&] { add(bytes, 256); }},
        {"a value of the array's type u8, got 0.5", [&] { less(bytes, 0.5); }},
        {"at least one operand must be an array", [] { add(1, 2); }},
        {"an operand must be an array, got none", [&] { add(bytes, Array()); }},
        {"sqrt: operands must be f16 or f32, got u8", [&] { sqrt(bytes); }},
        {"got u8; cast them, or use floor_divide", [&] { divide(bytes, 2); }},
        {"bitwise_or: operands must be integers, got f32", [&] { bitwise_or(floats, floats); }},
        {"select: flags must be u8 or u32, got f32", [&] { select(floats, 1, 2); }},
        {"no operator named \"plus\"", [&] { elementwise("plus", {bytes, bytes}); }},
        {"the number of operands must be 2, got 1", [&] { elementwise("add", {bytes}); }},
        {"\"add\" is built in", [] { register_operator("add", "a"); }},
        {"operands must be 1 to 3, got 4", [] { register_operator("four", "a", {.operands = 4}); }},
    };
    for (const auto& [message, call] : cases) {
        EXPECT_TRUE(throws(invalid, message, call)) << message;
    }
    needs_gpu();
    EXPECT_TRUE(
        throws(invalid, "different devices", [&] { add(bytes, bytes.slice(0, 1).to(gpu())); }));
}

TEST(Elementwise, PowerTakesNegativeAndZeroBases) {
    for (const Device& device : all_devices()) {
        const Array bases = upload(device, std::vector<float>{-2, -2, -2, 0, 0, -2});
        const Array exponents = upload(device, std::vector<float>{2, 3, -1, 2, 0, 0.5});
        const auto powers = power(bases, exponents).read<float>();
        const std::array expected{4.0, -8.0, -0.5, 0.0, 1.0};
        for (std::size_t i = 0; i < expected.size(); ++i) {
            EXPECT_NEAR(powers[i], expected[i], 1e-5) << describe(device);
        }
        EXPECT_TRUE(std::isnan(powers.back()));
    }
}

TEST(Elementwise, OfTwoCountsOnAGpuTheLeastIsUsed) {
    needs_gpu();
    const Array values = upload(gpu(), Words{1, 2, 3, 4, 5});
    const Array many = compact(values, greater(values, 1));
    const Array few = compact(values, greater(values, 3));
    EXPECT_EQ(add(many, few).read<std::uint32_t>(), (Words{6, 8}));
}

}  // namespace
}  // namespace windrow::test
