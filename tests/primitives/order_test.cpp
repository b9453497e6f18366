// Compact and sort, and all the primitives in a chain.

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include "common.hpp"
#include "gpu/testing.hpp"

namespace windrow::test {
namespace {

constexpr ErrorCode invalid = ErrorCode::invalid_argument;

Words iota(std::int64_t size) {
    Words positions(size);
    std::iota(positions.begin(), positions.end(), 0);
    return positions;
}

/// Sets about `percent` of the flags, each to one bit anywhere in a value of `bits`.
Words random_flags(std::int64_t size, unsigned percent, unsigned bits = 32) {
    Words flags = random_values<std::uint32_t>(size, 7);
    for (std::uint32_t& flag : flags) {
        flag = flag % 100 < percent ? 1U << (flag / 100 % bits) : 0;
    }
    return flags;
}

Array upload_bytes(const Device& device, const Words& flags) {
    return upload(device, std::vector<std::uint8_t>(flags.begin(), flags.end()));
}

Words plain_compact(const Words& values, const Words& flags, std::size_t width = 1) {
    Words kept;
    for (std::size_t i = 0; i < flags.size() * width; ++i) {
        if (flags[i / width] != 0) {
            kept.push_back(values[i]);
        }
    }
    return kept;
}

TEST(Compact, KeepsFlaggedValuesInOrderAtEveryLength) {
    everywhere([&](const Device& device) {
        for (const std::int64_t size : edge_sizes) {
            const Words values = random_values<std::uint32_t>(size);
            for (const unsigned percent : {0, 5, 50, 100}) {
                const Words flags = random_flags(size, percent);
                const Words bytes = random_flags(size, percent, 8);
                EXPECT_TRUE(same(words_of(compact(upload(device, values), upload(device, flags))),
                                 plain_compact(values, flags)));
                EXPECT_TRUE(same(words_of(compact_indices(upload_bytes(device, bytes))),
                                 plain_compact(iota(size), bytes)));
            }
        }
    });
}

TEST(Compact, MovesWideEntriesAcrossBindings) {
    across_bindings([&](const Device& device) {
        for (const std::int64_t width : {1, 2, 3, 4}) {
            const std::int64_t size = many / width;
            const Words values = random_values<std::uint32_t>(size * width);
            const Words flags = random_flags(size, 70, 8);
            const Array kept =
                compact(upload(device, values, {size, width}), upload_bytes(device, flags));
            EXPECT_EQ(kept.shape().at(1), width);
            EXPECT_TRUE(same(words_of(kept), plain_compact(values, flags, width)));
        }
        const Words flags = random_flags(many, 90);
        EXPECT_TRUE(same(words_of(compact_indices(upload(device, flags))),
                         plain_compact(iota(many), flags)));
    });
}

TEST(Compact, TakesUnalignedSlicesAndFlagsOfSeveralDimensions) {
    const Words values = random_values<std::uint32_t>(1000);
    const Words flags = random_flags(1000, 50, 8);
    const auto* const bytes = reinterpret_cast<const std::uint8_t*>(values.data());
    Words shifted(600);
    std::memcpy(shifted.data(), bytes + 1, 2400);
    everywhere([&](const Device& device) {
        const Array pixels =
            upload_as(device, values, DType::u8).slice(1, 2401).reshape({20, 30, 4});
        const Array mask = upload_bytes(device, flags).slice(3, 603).reshape({20, 30});
        EXPECT_TRUE(same(words_of(compact(pixels, mask)),
                         plain_compact(shifted, Words(&flags[3], &flags[603]))));
    });
}

TEST(Compact, LeavesItsCountOnTheDeviceForWhatFollows) {
    const auto values = random_values<float>(50'000);
    std::vector<float> expected;
    std::ranges::copy_if(values, std::back_inserter(expected),
                         [](float value) { return value > 0.5F && value * 2 < 1.5F; });
    everywhere([&](const Device& device) {
        const Array array = upload(device, values);
        const Array high = compact(array, greater(array, 0.5F));
        const Array band = compact(high, less(add(high, high), 1.5F));
        EXPECT_EQ(detail::has_device_count(band), device.is_gpu());
        EXPECT_EQ(band.read<float>(), expected);
    });
}

TEST(Compact, ComparesCountsWhenCapacitiesDiffer) {
    everywhere([&](const Device& device) {
        const Array three = counted(upload(device, iota(10)), 3);
        EXPECT_TRUE(same(words_of(compact(three, upload(device, Words{1, 0, 1}))), {0, 2}));
        EXPECT_TRUE(throws(invalid, "must start with that of flags",
                           [&] { return compact(three, upload(device, Words{1, 0})); }));
    });
}

TEST(CompactInto, NeverWritesPastItsOutput) {
    constexpr std::uint32_t untouched = 0xdeadbeef;
    const Words values = random_values<std::uint32_t>(2 * 300'000);
    const Words flags = random_flags(300'000, 60, 1);
    const Words all = plain_compact(values, flags, 2);
    across_bindings([&](const Device& device) {
        const Array entries = upload(device, values, {300'000, 2});
        const Array bytes = upload_bytes(device, flags);
        const Array offsets = exclusive_scan(bytes);
        for (const std::int64_t room : {0, 1, 1001, 200'000}) {
            Words memory(2 * (room + 2), untouched);
            const Array guarded = upload(device, memory, {room + 2, 2});
            const Array kept = compact_into(entries, bytes, offsets, guarded.slice(1, room + 1));
            const Words expected(all.begin(), all.begin() + std::min(std::ssize(all), 2 * room));
            std::ranges::copy(expected, memory.begin() + 2);
            EXPECT_TRUE(same(words_of(kept), expected));
            EXPECT_TRUE(same(words_of(guarded), memory));
        }
    });
}

TEST(CompactInto, FollowsTheCallersOffsets) {
    everywhere([&](const Device& device) {
        const Array flags = upload(device, Words{1, 1, 0, 9, 1});
        const Array offsets = upload(device, Words{2, 0xffffffff, 0, 1, 4});
        const Array output = upload(device, Words(6, 77));
        EXPECT_EQ(compact_indices_into(counted(flags, 0), counted(offsets, 0), output).size(), 0);
        EXPECT_EQ(compact_indices_into(flags, offsets, output).size(), 5);
        EXPECT_TRUE(same(words_of(output), {77, 3, 0, 77, 4, 77}));
        EXPECT_EQ(compact_indices_into(counted(flags, 2), counted(offsets, 2), output).size(), 6);
    });
}

TEST(Compact, NamesWhatIsWrongWithItsInput) {
    for (const Device& device : {Device::cpu(), gpu()}) {
        const auto array = [&](DType dtype, const Shape& shape) {
            return Array::zeros(device, dtype, shape);
        };
        const Array words = array(DType::u32, {8});
        EXPECT_TRUE(throws(invalid, "compact: flags must be u8 or u32, got f32",
                           [&] { return compact(words, array(DType::f32, {8})); }));
        EXPECT_TRUE(throws(invalid, "that of flags, (9), got (8)",
                           [&] { return compact(words, array(DType::u8, {9})); }));
        EXPECT_TRUE(throws(invalid, "4, 8, 12 or 16 bytes, got 5 of u32",
                           [&] { return compact(array(DType::u32, {8, 5}), words); }));
        EXPECT_TRUE(throws(invalid, "offsets must have the flags' shape (8), got (7)", [&] {
            return compact_indices_into(words, array(DType::u32, {7}), array(DType::u32, {8}));
        }));
        EXPECT_TRUE(throws(invalid, "output must be u32, got f32", [&] {
            return compact_into(words, words, words, array(DType::f32, {8}));
        }));
        EXPECT_TRUE(throws(invalid, "output must have the shape (8), got (8, 2)", [&] {
            return compact_into(words, words, words, array(DType::u32, {8, 2}));
        }));
        EXPECT_TRUE(throws(invalid, "must not share memory",
                           [&] { return compact_indices_into(words, words, words.slice(7, 8)); }));
    }
    const Words host(8);
    const Array words = upload(Device::cpu(), host);
    EXPECT_TRUE(throws(invalid, "read-only", [&] {
        return compact_indices_into(words, words, wrap(Device::cpu(), host));
    }));
    needs_gpu();
    EXPECT_TRUE(
        throws(invalid, "different devices", [&] { return compact(words, upload(gpu(), host)); }));
}

double value_of(std::uint32_t key, DType dtype, int key_bits) {
    if (dtype == DType::f32) {
        return std::bit_cast<float>(key);
    }
    return dtype == DType::i32 ? static_cast<double>(static_cast<std::int32_t>(key))
                               : key & (0xffffffff >> (32 - key_bits));
}

struct Order {
    Words keys;
    Words positions;
};

Order plain_sort(const Words& keys, DType dtype = DType::u32, int key_bits = 32) {
    Order order{.positions = iota(std::ssize(keys))};
    std::ranges::stable_sort(order.positions, [&](std::uint32_t i, std::uint32_t j) {
        const double a = value_of(keys[i], dtype, key_bits);
        const double b = value_of(keys[j], dtype, key_bits);
        return a < b || (std::isnan(b) && !std::isnan(a));
    });
    for (const std::uint32_t position : order.positions) {
        order.keys.push_back(keys[position]);
    }
    return order;
}

void expect_order(const Sorted& got, const Order& expected) {
    EXPECT_TRUE(same(words_of(got.keys), expected.keys));
    EXPECT_TRUE(same(words_of(got.values), expected.positions));
}

/// Random keys, of which half repeat one of `favourites`.
Words keys_with_ties(std::int64_t size, const Words& favourites) {
    Words keys = random_values<std::uint32_t>(size);
    for (std::size_t i = 0; i < keys.size(); i += 2) {
        keys[i] = favourites[keys[i] % favourites.size()];
    }
    return keys;
}

TEST(Sort, OrdersKeysAtEveryLength) {
    for (const std::int64_t size : edge_sizes) {
        const Words keys = random_values<std::uint32_t>(size);
        Words expected = keys;
        std::ranges::sort(expected);
        everywhere([&](const Device& device) {
            const Array array = upload(device, keys);
            EXPECT_TRUE(same(words_of(sort(array)), expected));
            EXPECT_TRUE(same(words_of(array), keys));
        });
    }
}

TEST(Sort, KeepsEqualKeysInOrderForEachType) {
    // As floats: both zeros, both infinities, NaNs of both signs and a subnormal.
    const Words keys = keys_with_ties(40'001, {0, 0x80000000, 0x7f800000, 0xff800000, 0x7fc00000,
                                               0xffc00001, 0x7fffffff, 0xffffffff, 1});
    for (const DType dtype : {DType::u32, DType::i32, DType::f32}) {
        const Order expected = plain_sort(keys, dtype);
        everywhere([&](const Device& device) {
            SCOPED_TRACE(name_of(dtype));
            expect_order(sort_by_key(upload_as(device, keys, dtype), upload(device, iota(40'001))),
                         expected);
        });
    }
}

TEST(Sort, OrdersByTheLowBitsAlone) {
    const Words keys = random_values<std::uint32_t>(33'000);
    for (const int key_bits : {1, 8, 13}) {
        everywhere([&](const Device& device) {
            expect_order(
                sort_by_key(upload(device, keys), upload(device, iota(33'000)), {key_bits}),
                plain_sort(keys, DType::u32, key_bits));
        });
    }
}

TEST(Sort, TakesKeysThatShareDigits) {
    // Large enough that the CPU splits it, and then splits the parts that a few digits leave.
    constexpr std::int64_t size = 280'000;
    for (const std::uint32_t varying : {0U, 0xff00U, 0x0f0000ffU, 0x0101ff01U}) {
        Words keys = keys_with_ties(size, {0});
        for (std::uint32_t& key : keys) {
            key = (key & varying) | 0x10200000;
        }
        const Order expected = plain_sort(keys);
        for (const Device& device : all_devices()) {
            SCOPED_TRACE(describe(device));
            expect_order(sort_by_key(upload(device, keys), upload(device, iota(size))), expected);
        }
    }
}

TEST(Sort, KeepsTheWorkOfEarlierPassesWhereKeysMayChangePlaces) {
    // Few values of the low digits make long stretches that agree in them, and some that do not.
    for (const std::uint32_t varying : {0xffffff03U, 0xffff0301U, 0xff010103U}) {
        Words keys = random_values<std::uint32_t>(16'001);
        for (std::uint32_t& key : keys) {
            key &= varying;
        }
        for (const DType dtype : {DType::u32, DType::i32}) {
            EXPECT_TRUE(
                same(words_of(sort(upload_as(gpu(), keys, dtype))), plain_sort(keys, dtype).keys));
        }
        EXPECT_TRUE(same(words_of(sort(upload(gpu(), keys), {.key_bits = 10})),
                         plain_sort(keys, DType::u32, 10).keys));
    }
}

TEST(Sort, TakesSlicesAndCountsOnTheDevice) {
    const Words keys = keys_with_ties(20'000, {5});
    everywhere([&](const Device& device) {
        for (const std::int64_t count : {0, 3, 5119, 5120, 5121}) {
            expect_order(sort_by_key(counted(upload(device, keys).slice(1, 20'000), count),
                                     counted(upload(device, iota(19'999)), count)),
                         plain_sort({keys.begin() + 1, keys.begin() + 1 + count}));
        }
    });
}

TEST(Sort, FillsOneBindingAndRefusesMore) {
    needs_gpu();
    constexpr std::int64_t most = restricted_binding_bytes / 4;
    Words keys = random_values<std::uint32_t>(most + 1);
    const Array array = upload(narrow_gpu(), keys);
    EXPECT_TRUE(throws(ErrorCode::limit_exceeded, std::to_string(restricted_binding_bytes),
                       [&] { return sort(array); }));
    keys.pop_back();
    std::ranges::sort(keys);
    EXPECT_TRUE(same(words_of(sort(array.slice(0, most))), keys));
}

TEST(Sort, NamesWhatIsWrongWithItsInput) {
    const Array words = Array::zeros(Device::cpu(), DType::u32, {8});
    EXPECT_TRUE(throws(invalid, "sort: keys must be u32, i32 or f32, got u8",
                       [&] { return sort(words.reinterpret(DType::u8)); }));
    EXPECT_TRUE(throws(invalid, "keys must have one dimension, got (2, 4)",
                       [&] { return sort(words.reshape({2, 4})); }));
    EXPECT_TRUE(throws(invalid, "as many values as keys, 8, got 7",
                       [&] { return sort_by_key(words, words.slice(0, 7)); }));
    EXPECT_TRUE(
        throws(invalid, "key_bits must be 1 to 32, got 0", [&] { return sort(words, {0}); }));
    EXPECT_TRUE(throws(invalid, "key_bits below 32 needs u32 keys, got f32",
                       [&] { return sort(words.reinterpret(DType::f32), {8}); }));
}

/// Every primitive once, each on the result of one before.
Array chain(const Array& values) {
    const Array kept = compact(values, greater(values, 0x80000000));
    const Sorted sorted = sort_by_key(kept, kept);
    return add(histogram(exclusive_scan(sorted.values).reinterpret(DType::i32), {.bins = 1 << 16}),
               reduce(sorted.keys));
}

TEST(Primitives, ChainWithoutAllocatingOrCompiling) {
    const Array values = upload(gpu(), random_values<std::uint32_t>(20'000));
    const Words expected = words_of(chain(values.to(Device::cpu())));
    EXPECT_TRUE(same(words_of(chain(values)), expected));
    const DeviceCounters before = gpu().counters();
    const Array result = chain(values);
    const DeviceCounters after = gpu().counters();
    EXPECT_EQ(after.allocations, before.allocations);
    EXPECT_EQ(after.compiles, before.compiles);
    EXPECT_TRUE(same(words_of(result), expected));
}

TEST(Primitives, FailCleanlyWhereverMemoryRunsOut) {
    for (const Device& device : {Device::cpu(), gpu()}) {
        SCOPED_TRACE(describe(device));
        const Array values = upload(device, random_values<std::uint32_t>(9000));
        const Words expected = words_of(chain(values));
        device.wait();
        const std::int64_t idle = device.counters().live_bytes;
        int skip = 0;
        for (Words got; got.empty(); ++skip) {
            detail::gpu::inject_allocation_failure(device, skip);
            try {
                got = words_of(chain(values));
                EXPECT_TRUE(same(got, expected));
            } catch (const Error& error) {
                ASSERT_EQ(error.code(), ErrorCode::out_of_memory) << error.what();
            }
            device.wait();
            EXPECT_EQ(device.counters().live_bytes, idle);
        }
        detail::gpu::inject_allocation_failure(device, -1);
        EXPECT_GT(skip, 7);
    }
}

}  // namespace
}  // namespace windrow::test
