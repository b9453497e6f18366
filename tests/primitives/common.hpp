#pragma once

#include <bit>
#include <cstring>
#include <functional>
#include <vector>
#include <windrow/windrow.hpp>

#include "core/arrays.hpp"
#include "support/data.hpp"
#include "support/devices.hpp"
#include "support/instruction_sets.hpp"

namespace windrow::test {

/// Elements of any 32-bit type as their bits, so that comparisons are exact.
using Words = std::vector<std::uint32_t>;

/// Nothing, a few, and one off each tile, block and vector size.
inline const std::vector<std::int64_t> edge_sizes{
    0,    1,    2,    9,    31,   32,   33,   511,   512,   513,   2047,  2048,  2049,  4095,  4096,
    4097, 5119, 5120, 5121, 8191, 8192, 8193, 16383, 16384, 16385, 32767, 32768, 32769, 131073};

/// On restricted_gpu(), this many words take three bindings, and bytes more workgroups than an
/// axis.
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
    check(restricted_gpu());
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
