// Scan, reduce and histogram.

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include "common.hpp"
#include "primitives/scan.hpp"

namespace windrow::test {
namespace {

constexpr float infinity = std::numeric_limits<float>::infinity();
constexpr float not_a_number = std::numeric_limits<float>::quiet_NaN();
constexpr double float_sum_bound = 2e-5;

void expect_scan(const Scan& got, const Words& values, bool inclusive) {
    Words sums;
    std::uint32_t total = 0;
    for (const std::uint32_t value : values) {
        sums.push_back(inclusive ? total + value : total);
        total += value;
    }
    EXPECT_TRUE(same(words_of(got.sums), sums));
    EXPECT_TRUE(same(words_of(got.total), {total}));
}

TEST(Scan, SumsAll32BitsAtEveryLength) {
    everywhere([&](const Device& device) {
        for (const std::int64_t size : edge_sizes) {
            const Words values = random_values<std::uint32_t>(size);
            expect_scan(scan(upload(device, values)), values, false);
            expect_scan(scan(upload_as(device, values, DType::i32), {.inclusive = true}), values,
                        true);
        }
    });
}

TEST(Scan, CarriesItsSumAcrossBindings) {
    const Words values = random_values<std::uint32_t>(many);
    across_bindings(
        [&](const Device& device) { expect_scan(scan(upload(device, values)), values, false); });
}

TEST(Scan, SumsArraysLargerThanAnyCache) {
    const Words values = random_values<std::uint32_t>((1 << 23) + 9);
    for (const Device& device : {Device::cpu({.threads = 2}), gpu()}) {
        SCOPED_TRACE(describe(device));
        // Both write such results past the cache on the CPU.
        expect_scan(scan(cast(upload(device, values), DType::i32)), values, false);
    }
}

TEST(Scan, FinishesWhenTilesStall) {
    needs_gpu();
    // Enough tiles that some are missing from a reader's own group and some from earlier groups.
    const Words values = random_values<std::uint32_t>(280 * 8192);
    detail::gpu::Recorder recorder(gpu(), "scan");
    const Scan result = detail::scan_gpu(recorder, upload(gpu(), values), {}, true);
    expect_scan(result, values, false);
}

TEST(Scan, StopsAtACountOnTheDevice) {
    const Words values = random_values<std::uint32_t>(many - (many % 3));
    across_bindings([&](const Device& device) {
        const Array rows = upload(device, values, {many / 3, 3});
        for (const std::int64_t count : {0, 1, 8192, 100'001}) {
            const Scan result = scan(counted(rows, count));
            EXPECT_EQ(result.sums.shape(), (Shape{count, 3}));
            expect_scan(result, {values.begin(), values.begin() + (3 * count)}, false);
        }
    });
}

TEST(Scan, TakesSlicesAndNarrowIntegers) {
    const auto bytes = random_values<std::uint8_t>(9000);
    const Words words(bytes.begin(), bytes.end());
    const Words middle(words.begin() + 3, words.begin() + 8500);
    everywhere([&](const Device& device) {
        expect_scan(scan(upload(device, words).slice(3, 8500)), middle, false);
        expect_scan(scan(upload(device, bytes).slice(3, 8500)), middle, false);
        EXPECT_TRUE(same(words_of(exclusive_scan(upload(device, Words{3, 1, 4}))), {0, 3, 4}));
        EXPECT_TRUE(same(words_of(inclusive_scan(upload(device, Words{3, 1, 4}))), {3, 4, 8}));
    });
}

TEST(Scan, FloatsRepeatExactlyAndKeepTheirBound) {
    for (const std::int64_t size : {std::int64_t{9}, std::int64_t{8193}, many}) {
        const auto values = random_values<float>(size);
        std::vector<Words> results;
        for (const Device& device :
             {Device::cpu({.threads = 1}), Device::cpu({.threads = 2}), gpu(), narrow_gpu()}) {
            SCOPED_TRACE(describe(device));
            const Array array = upload(device, values);
            const Scan inclusive = scan(array, {.inclusive = true});
            const auto through = inclusive.sums.read<float>();
            const auto before = exclusive_scan(array).read<float>();
            double exact = 0;
            for (std::int64_t i = 0; i < size; ++i) {
                ASSERT_NEAR(before[i], exact, exact * float_sum_bound) << i;
                exact += values[i];
                ASSERT_NEAR(through[i], exact, exact * float_sum_bound) << i;
            }
            EXPECT_EQ(inclusive.total.read<float>()[0], through.back());
            results.push_back(words_of(inclusive_scan(array)));
            EXPECT_TRUE(same(results.back(), float_words(through)));
        }
        EXPECT_TRUE(same(results[0], results[1])) << "threads changed the sums";
    }
}

TEST(Scan, IgnoresFloatsPastTheCount) {
    std::vector<float> values(20'000, not_a_number);
    std::fill_n(values.begin(), 9001, 1.0F);
    everywhere([&](const Device& device) {
        const Array ones = counted(upload(device, values), 9001);
        EXPECT_EQ(scan(ones).total.read<float>()[0], 9001);
        EXPECT_EQ(reduce(ones).read<float>()[0], 9001);
        EXPECT_EQ(reduce(ones, Reduction::max).read<float>()[0], 1);
    });
}

template <class T>
void expect_integer_reductions(const Array& array, const std::vector<T>& values) {
    std::uint32_t sum = 0;
    T least = std::numeric_limits<T>::max();
    T greatest = std::numeric_limits<T>::min();
    for (const T value : values) {
        sum += value;
        least = std::min(least, value);
        greatest = std::max(greatest, value);
    }
    SCOPED_TRACE(values.size());
    EXPECT_EQ(reduce(array).read<T>().at(0), static_cast<T>(sum));
    EXPECT_EQ(reduce(array, Reduction::min).read<T>().at(0), least);
    EXPECT_EQ(reduce(array, Reduction::max).read<T>().at(0), greatest);
}

TEST(Reduce, MatchesALoopAtEveryLength) {
    everywhere([&](const Device& device) {
        for (const std::int64_t size : edge_sizes) {
            const auto words = random_values<std::uint32_t>(size);
            const auto integers = random_values<std::int32_t>(size);
            expect_integer_reductions(upload(device, words), words);
            expect_integer_reductions(upload(device, integers), integers);
        }
    });
}

TEST(Reduce, TakesSlicesCountsAndSeveralBindings) {
    const auto values = random_values<std::int32_t>(many);
    across_bindings([&](const Device& device) {
        const Array array = upload(device, values);
        expect_integer_reductions(array.slice(5, many),
                                  std::vector(values.begin() + 5, values.end()));
        for (const std::int64_t count : {0, 300'001}) {
            expect_integer_reductions(counted(array, count),
                                      std::vector(values.begin(), values.begin() + count));
        }
    });
}

TEST(Reduce, FloatSumsRepeatExactlyAndKeepTheirBound) {
    // A running sum in floats would be off by 0.5% here.
    const std::vector<float> values(many, 0.1F);
    const double exact = many * double{0.1F};
    std::vector<float> sums;
    for (const Device& device : all_devices()) {
        const Array array = upload(device, values);
        sums.push_back(reduce(array).read<float>()[0]);
        EXPECT_NEAR(sums.back(), exact, exact * float_sum_bound) << describe(device);
        EXPECT_EQ(reduce(array).read<float>()[0], sums.back()) << describe(device);
    }
    EXPECT_EQ(sums[0], sums[1]) << "threads changed the sum";
}

TEST(Reduce, FloatExtremesAreTheSameBytesEverywhere) {
    constexpr float subnormal = std::numeric_limits<float>::denorm_min();
    std::vector<float> late_nan(200'000, 1);
    late_nan[150'001] = -not_a_number;
    const struct {
        std::vector<float> values;
        float least;
        float greatest;
    } cases[] = {
        {{}, infinity, -infinity},
        {{-3, -1.5F, -2}, -3, -1.5F},
        {{2, infinity, -infinity}, -infinity, infinity},
        {{0, subnormal, -subnormal}, -subnormal, subnormal},
        {{-0.0F, 0, -0.0F}, 0, 0},
        {{1, not_a_number, 2}, not_a_number, not_a_number},
        {late_nan, not_a_number, not_a_number},
    };
    everywhere([&](const Device& device) {
        for (const auto& [values, least, greatest] : cases) {
            const Array array = upload(device, values);
            EXPECT_TRUE(same(words_of(reduce(array, Reduction::min)), float_words({least})));
            EXPECT_TRUE(same(words_of(reduce(array, Reduction::max)), float_words({greatest})));
        }
    });
}

/// Tries each bin in turn. Edges are of type Edge.
template <class Edge, class T>
Words plain_histogram(const std::vector<T>& values, int bins, double low, double high) {
    const auto edge = [&](int bin) {
        return static_cast<Edge>(bin == bins ? high : low + (bin * ((high - low) / bins)));
    };
    Words counts(bins);
    for (const T value : values) {
        for (int bin = 0; bin < bins; ++bin) {
            if (value >= edge(bin) &&
                (bin == bins - 1 ? value <= edge(bins) : value < edge(bin + 1))) {
                ++counts[bin];
            }
        }
    }
    return counts;
}

template <class T>
Words plain_counts(const std::vector<T>& values, std::int64_t bins) {
    Words counts(bins);
    for (const T value : values) {
        if (const auto number = static_cast<double>(value); number >= 0 && number < bins) {
            ++counts[static_cast<std::size_t>(number)];
        }
    }
    return counts;
}

TEST(Histogram, CountsEachByteAtEveryLength) {
    everywhere([&](const Device& device) {
        for (const std::int64_t size : edge_sizes) {
            const auto bytes = random_values<std::uint8_t>(size);
            EXPECT_TRUE(same(words_of(histogram(upload(device, bytes))), plain_counts(bytes, 256)));
        }
    });
}

TEST(Histogram, LeavesOutValuesBeyondItsBins) {
    const auto shorts = random_values<std::uint16_t>(many);
    std::vector<std::int32_t> integers(shorts.begin(), shorts.end());
    for (std::int32_t& integer : integers) {
        integer = (integer % 300) - 100;
    }
    const std::vector<float> floats{-0.5F, -0.0F, 0.99F, 1, 2.5F, 3, not_a_number, infinity};
    across_bindings([&](const Device& device) {
        EXPECT_TRUE(same(words_of(histogram(upload(device, shorts), {.bins = 50'000})),
                         plain_counts(shorts, 50'000)));
        const Array part = counted(upload(device, integers).slice(1, many), 400'000);
        EXPECT_TRUE(same(words_of(histogram(part, {.bins = 100})),
                         plain_counts(std::vector(&integers[1], &integers[400'001]), 100)));
        const Array reals = upload(device, floats);
        EXPECT_TRUE(same(words_of(histogram(reals, {.bins = 3, .range = {{0, 3}}})), {2, 1, 2}));
        EXPECT_TRUE(
            throws(ErrorCode::invalid_argument, "need a range", [&] { return histogram(reals); }));
    });
}

TEST(Histogram, PutsFloatsOnAnEdgeInTheUpperBin) {
    auto values = random_values<float>(3000);
    for (int tenth = 0; tenth <= 10; ++tenth) {
        const auto edge = static_cast<float>(tenth * 0.1);
        values.insert(values.end(),
                      {edge, std::nextafter(edge, -1.0F), std::nextafter(edge, 2.0F)});
    }
    values.insert(values.end(), {not_a_number, infinity, -infinity, -0.0F, 3e38F});
    // The last two ranges defeat a guess in floats: one is finer than they are, and one is wider.
    const ValueRange ranges[] = {{0, 1}, {-0.3, 0.7}, {0.5, 0.5000001}, {-3e38, 3e38}};
    everywhere([&](const Device& device) {
        for (const auto& range : ranges) {
            EXPECT_TRUE(
                same(words_of(histogram(upload(device, values), {.bins = 10, .range = range})),
                     plain_histogram<float>(values, 10, range.low, range.high)))
                << range.low;
        }
    });
}

TEST(Histogram, CutsAnyRangeOfIntegersExactly) {
    auto integers = random_values<std::int32_t>(2000);
    for (int i = 0; i < 100; ++i) {
        integers.insert(integers.end(), {i - 50, std::numeric_limits<std::int32_t>::max() - i});
    }
    const auto bytes = random_values<std::uint8_t>(2001);
    const ValueRange ranges[] = {
        {-10, 10},     {0.25, 0.75}, {-7.5, 300},   {2147483600, 2147483700},
        {-1e10, 1e10}, {1e10, 2e10}, {-2e10, -1e10}};
    everywhere([&](const Device& device) {
        for (const auto& range : ranges) {
            const HistogramOptions options{.bins = 37, .range = range};
            EXPECT_TRUE(same(words_of(histogram(upload(device, integers), options)),
                             plain_histogram<double>(integers, 37, range.low, range.high)))
                << range.low;
            EXPECT_TRUE(same(words_of(histogram(upload(device, bytes), options)),
                             plain_histogram<double>(bytes, 37, range.low, range.high)))
                << range.low;
        }
    });
}

TEST(Sums, NameWhatIsWrongWithTheirInput) {
    constexpr ErrorCode invalid = ErrorCode::invalid_argument;
    const Array halves = Array::zeros(Device::cpu(), DType::f16, {4});
    const Array words = Array::zeros(Device::cpu(), DType::u32, {4});
    EXPECT_TRUE(throws(invalid, "scan: values must be u8, u16, u32, i32 or f32, got f16",
                       [&] { return scan(halves); }));
    EXPECT_TRUE(throws(invalid, "reduce: values must be an array", [] { return reduce({}); }));
    EXPECT_TRUE(throws(invalid, "bins must be 1 to 16777216, got 0",
                       [&] { return histogram(words, {.bins = 0}); }));
    for (const double high : {1.0, double{infinity}, double{not_a_number}}) {
        EXPECT_TRUE(throws(invalid, "the range must be finite and rise",
                           [&] { return histogram(words, {.range = {{1, high}}}); }));
    }
}

}  // namespace
}  // namespace windrow::test
