#pragma once

#include <bit>
#include <cstring>
#include <functional>
#include <vector>
#include <windrow/windrow.hpp>

#include "core/arrays.hpp"
#include "gpu/testing.hpp"
#include "support/data.hpp"
#include "support/devices.hpp"
#include "support/instruction_sets.hpp"
#include "support/needs_gpu.hpp"

namespace windrow::test {

/// Elements of any 32-bit type as their bits, so that comparisons are exact.
using Words = std::vector<std::uint32_t>;

/// Nothing, a few, and one off each tile, block and vector size.
inline constexpr std::array edge_sizes{0,    1,     2,     9,     31,    32,    33,    511,   512,
                                       513,  2047,  2048,  2049,  7167,  7168,  7169,  8191,  8192,
                                       8193, 16383, 16384, 16385, 32767, 32768, 32769, 131073};

/// Like restricted_gpu(), but with so few workgroups an axis that even the largest tiles exceed it.
inline Device narrow_gpu() {
    if (!tests_gpu()) {
        return gpu();
    }
    static const auto* const device = new Device(detail::gpu::open_private_device(
        {.max_binding_bytes = restricted_binding_bytes, .max_workgroups = 13, .subgroups = false}));
    return *device;
}

/// On narrow_gpu(), this many words take three bindings.
inline constexpr std::int64_t many = (2 * restricted_binding_bytes / 4) + 12345;

using Check = std::function<void(const Device&)>;

/// On one thread with each instruction set, on two threads, and on the GPU.
inline void everywhere(const Check& check) {
    for_each_instruction_set([&] { check(Device::cpu({.threads = 1})); });
    for (const Device& device : {Device::cpu({.threads = 2}), gpu()}) {
        SCOPED_TRACE(describe(device));
        check(device);
    }
}

/// And on a GPU where `many` elements take several bindings.
inline void across_bindings(const Check& check) {
    everywhere(check);
    SCOPED_TRACE("with lowered limits");
    check(narrow_gpu());
}

inline Array upload_as(const Device& device, const Words& words, DType dtype) {
    return upload(device, words).reinterpret(dtype);
}

inline Words words_of(const Array& array) {
    return array.reinterpret(DType::u32).read<std::uint32_t>();
}

inline Words float_words(const std::vector<float>& floats) {
    Words words;
    for (const float value : floats) {
        words.push_back(std::bit_cast<std::uint32_t>(value));
    }
    return words;
}

/// The first `count` entries, with the count on the device as compact() leaves it.
inline Array counted(const Array& array, std::int64_t count) {
    return detail::with_count(array,
                              upload(array.device(), Words{static_cast<std::uint32_t>(count)}));
}

/// Names the first difference, where EXPECT_EQ would print the start of both.
inline testing::AssertionResult same(const Words& got, const Words& expected) {
    if (got.size() != expected.size()) {
        return testing::AssertionFailure() << got.size() << " elements, not " << expected.size();
    }
    for (std::size_t i = 0; i < got.size(); ++i) {
        if (got[i] != expected[i]) {
            return testing::AssertionFailure() << "element " << i << " of " << got.size() << " is "
                                               << got[i] << ", not " << expected[i];
        }
    }
    return testing::AssertionSuccess();
}

}  // namespace windrow::test
