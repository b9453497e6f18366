#pragma once

#include <algorithm>
#include <bit>

#include "core/extents.hpp"
#include "filters/words.hpp"
#include "primitives/keys.hpp"

// What each Coding makes of a sample, on the CPU: the twin of coding.wgsl.
namespace windrow::detail::word_codes {

inline constexpr std::uint32_t all_ones = ~std::uint32_t{0};

template <class T, bool Rising>
struct Keys {
    using Sample = T;
    static constexpr bool are_sums = false;
    static constexpr std::uint32_t narrow = sizeof(T) < 4 ? 1 : 0;

    static std::uint32_t flipped(std::uint32_t key) {
        return std::is_same_v<T, float> && key == all_ones ? key : ~key;
    }
    static std::uint32_t word(T sample) {
        return Rising ? ordered_key(sample) + narrow : flipped(ordered_key(sample));
    }
    static T sample(std::uint32_t word) {
        return value_of_key<T>(Rising ? word - narrow : flipped(word));
    }
};

struct RealSums {
    using Sample = float;
    static constexpr bool are_sums = true;
    static constexpr std::uint32_t whole = std::bit_cast<std::uint32_t>(1.0F);

    static std::uint32_t word(float sample, float alpha = 1) {
        return std::bit_cast<std::uint32_t>(sample * alpha);
    }
    static float sample(std::uint32_t word) { return std::bit_cast<float>(word); }
    static float mean(std::uint32_t sum, std::uint32_t weight, float otherwise) {
        return sample(weight) > 0 ? sample(sum) / sample(weight) : otherwise;
    }
};

template <class T>
struct FixedSums {
    using Sample = T;
    static constexpr bool are_sums = true;
    static constexpr std::uint32_t whole = all_ones;
    static constexpr std::uint32_t to_16_bits = sizeof(T) == 1 ? 257 : 1;

    static std::uint32_t word(T sample) { return ordered_key(sample) * to_16_bits << 16; }
    static std::uint32_t word(T sample, T alpha) {
        return ordered_key(sample) * to_16_bits * ordered_key(alpha) * to_16_bits;
    }
    static T from_16_bits(std::uint16_t mean) {
        return value_of_key<T>((mean + (to_16_bits / 2)) / to_16_bits);
    }
    static T sample(std::uint32_t word) { return from_16_bits((word + 0x8000) >> 16); }
    static T mean(std::uint64_t sum, std::uint32_t weight, T otherwise) {
        return weight == 0 ? otherwise
                           : from_16_bits(
                                 std::min<std::uint64_t>((((sum << 17) / weight) + 1) / 2, 0xffff));
    }
};

/// For 32-bit integers, which have no alpha.
template <class T>
class SpanSums {
public:
    using Sample = T;
    static constexpr bool are_sums = true;
    static constexpr std::uint32_t whole = all_ones;

    explicit SpanSums(KeySpan span)
        : low_(span.low), bits_(span.fraction_bits()), top_((span.high - span.low) << bits_) {}

    [[nodiscard]] std::uint32_t word(T sample, T /*alpha*/ = 1) const {
        return (ordered_key(sample) - low_) << bits_;
    }
    [[nodiscard]] T sample(std::uint32_t word) const {
        return value_of_key<T>(low_ +
                               (((word < top_ ? word : top_) + (1U << bits_ >> 1)) >> bits_));
    }
    [[nodiscard]] T mean(std::uint64_t sum, std::uint32_t weight, T otherwise) const {
        return weight == 0 ? otherwise
                           : sample(std::min<std::uint64_t>((sum << 32) / weight, all_ones));
    }

private:
    std::uint32_t low_;
    int bits_;
    std::uint32_t top_;
};

/// Calls action(code), with one of the classes above.
template <class Action>
void with_code(const CodedRaster& source, const Action& action) {
    with_value_type(source.raster.dtype, [&]<class T>(T) {
        if (source.has_keys()) {
            source.coding == Coding::rising_keys ? action(Keys<T, true>{})
                                                 : action(Keys<T, false>{});
        } else if constexpr (std::is_floating_point_v<T>) {
            action(RealSums{});
        } else if constexpr (sizeof(T) == 4) {
            action(SpanSums<T>(source.span));
        } else {
            action(FixedSums<T>{});
        }
    });
}

/// Whether each sample has one word, which depends on no other sample.
inline bool is_plain(const CodedRaster& source) {
    return !source.has_gaps() || source.words_per_pixel() == 1;
}

}  // namespace windrow::detail::word_codes
