// Runs of one label are short, so a vector has only 16 bytes. They are shuffled until each 32-bit
// lane holds samples of one channel, which leaves little to add across lanes when a run ends.

#include <algorithm>
#include <array>

#include "regions/moments.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "regions/moments_cpu.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace windrow::detail::region_moments::HWY_NAMESPACE {
namespace {

// Without a shuffle of bytes, scalar code is faster.
#if HWY_TARGET == HWY_SCALAR || HWY_TARGET == HWY_EMU128 || HWY_TARGET == HWY_SSE2
RunAdder run_adder(DType /*dtype*/, std::int64_t /*channels*/) { return nullptr; }
#else

namespace hn = hwy::HWY_NAMESPACE;

/// For each byte of a shuffled vector, where it comes from. Lane i gets every `lanes`-th sample.
template <class Key>
constexpr std::array<std::uint8_t, 16> shuffle_of(std::size_t lanes) {
    std::array<std::uint8_t, 16> from{};
    for (std::size_t byte = 0; byte < from.size(); ++byte) {
        const std::size_t sample = (byte % 4 / sizeof(Key) * lanes) + (byte / 4 % lanes);
        from[byte] = static_cast<std::uint8_t>((sample * sizeof(Key)) + (byte % sizeof(Key)));
    }
    return from;
}

template <class Key, bool IsSigned, int Channels>
void add_run(const void* samples, std::int64_t pixels, Word* moments) {
    const hn::Full128<std::uint8_t> bytes;
    const hn::Full128<std::int8_t> places;
    const hn::Full128<Key> keys;
    const hn::Full128<std::uint16_t> halves;
    const hn::Full128<std::int16_t> factors;
    const hn::Full128<std::int32_t> words;
    constexpr std::int64_t lanes = Channels == 3 ? 3 : 4;
    constexpr int key_bits = 8 * sizeof(Key);
    static constexpr std::array from = shuffle_of<Key>(lanes);
    const auto shuffle = hn::LoadU(bytes, from.data());

    // Of the low and the high byte of each 16 bits: sums, squares and their product.
    auto sum_low = hn::Zero(words);
    auto sum_high = sum_low;
    auto low_low = sum_low;
    auto high_high = sum_low;
    auto low_high = sum_low;
    auto inverted_least = hn::Zero(keys);
    auto most = inverted_least;
    const auto add = [&](const std::uint8_t* at, auto counted) HWY_ATTR {
        const auto all =
            hn::Xor(hn::BitCast(keys, hn::TableLookupBytes(hn::LoadU(bytes, at), shuffle)),
                    hn::Set(keys, IsSigned ? 1 << (key_bits - 1) : 0));
        const auto kept = hn::And(all, counted);
        inverted_least = hn::Max(inverted_least, hn::AndNot(all, counted));
        most = hn::Max(most, kept);
        const auto low = hn::And(hn::BitCast(factors, kept), hn::Set(factors, 0xff));
        const auto high = hn::BitCast(factors, hn::ShiftRight<8>(hn::BitCast(halves, kept)));
        const auto plus = [&](auto sum, auto a, auto b) HWY_ATTR {
            return hn::Add(sum, hn::WidenMulPairwiseAdd(words, a, b));
        };
        low_low = plus(low_low, low, low);
        high_high = plus(high_high, high, high);
        if constexpr (key_bits == 8) {
            sum_low = plus(sum_low, hn::Add(low, high), hn::Set(factors, 1));
        } else {
            sum_low = plus(sum_low, low, hn::Set(factors, 1));
            sum_high = plus(sum_high, high, hn::Set(factors, 1));
            low_high = plus(low_high, low, high);
        }
    };
    const auto* at = static_cast<const std::uint8_t*>(samples);
    std::int64_t left = pixels * Channels * (key_bits / 8);
    for (; left > 4 * lanes; left -= 4 * lanes, at += 4 * lanes) {
        add(at, hn::Not(hn::Zero(keys)));
    }
    const auto in_run =
        hn::Lt(hn::BitCast(places, shuffle), hn::Set(places, static_cast<std::int8_t>(left)));
    add(at, hn::BitCast(keys, hn::VecFromMask(places, in_run)));

    using Lanes = std::array<std::int32_t, 4>;
    const auto stored = [&](auto vector) HWY_ATTR {
        Lanes values;
        hn::StoreU(vector, words, values.data());
        return values;
    };
    const auto greatest_in_lanes = [&](auto vector) HWY_ATTR {
        vector = hn::Max(vector, hn::BitCast(keys, hn::ShiftRight<16>(hn::BitCast(words, vector))));
        if constexpr (key_bits == 8) {
            vector =
                hn::Max(vector, hn::BitCast(keys, hn::ShiftRight<8>(hn::BitCast(words, vector))));
        }
        return hn::And(hn::BitCast(words, vector), hn::Set(words, hwy::HighestValue<Key>()));
    };
    const Lanes lows =
        stored(hn::Or(greatest_in_lanes(inverted_least), hn::Set(words, -(1 << key_bits))));
    const Lanes highs = stored(greatest_in_lanes(most));
    const Lanes sums = stored(hn::Add(sum_low, hn::ShiftLeft<8>(sum_high)));
    const Lanes squares = stored(key_bits == 8 ? hn::Add(low_low, high_high) : low_low);
    const Lanes middles = stored(low_high);
    const Lanes tops = stored(high_high);
    const auto word = [](std::int32_t value) { return Word{static_cast<std::uint32_t>(value)}; };
    HWY_UNROLL(4)
    for (std::int64_t lane = 0; lane < lanes; ++lane) {
        Word* const channel = moments + (lane % Channels * moment_words);
        channel[sum_v] += word(sums[lane]);
        channel[low_squares] += word(squares[lane]);
        if constexpr (key_bits == 16) {
            channel[low_squares] += (word(middles[lane]) << 9) + (word(tops[lane]) << 16);
        }
        channel[least] = std::max(channel[least], word(lows[lane]));
        channel[greatest] = std::max(channel[greatest], word(highs[lane]));
    }
}

template <class Key, bool IsSigned>
constexpr std::array<RunAdder, 4> adders{add_run<Key, IsSigned, 1>, add_run<Key, IsSigned, 2>,
                                         add_run<Key, IsSigned, 3>, add_run<Key, IsSigned, 4>};

RunAdder run_adder(DType dtype, std::int64_t channels) {
    if (channels < 1 || channels > 4) {
        return nullptr;
    }
    switch (dtype) {
        case DType::u8:
            return adders<std::uint8_t, false>[channels - 1];
        case DType::u16:
            return adders<std::uint16_t, false>[channels - 1];
        case DType::i16:  // As CT scans are.
            return channels == 1 ? add_run<std::uint16_t, true, 1> : nullptr;
        default:
            return nullptr;
    }
}
#endif

}  // namespace
}  // namespace windrow::detail::region_moments::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace windrow::detail::region_moments {

HWY_EXPORT(run_adder);

RunAdder vector_run_adder(DType dtype, std::int64_t channels) {
    return HWY_DYNAMIC_DISPATCH(run_adder)(dtype, channels);
}

}  // namespace windrow::detail::region_moments
#endif
