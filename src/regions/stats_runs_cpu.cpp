// Runs of one label are short, so a vector has only 16 bytes. They are shuffled until each 32-bit
// lane holds samples of one channel, which leaves little to add across lanes when a run ends.

#include <algorithm>
#include <array>

#include "regions/stats.hpp"
#include "regions/stats_runs.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "regions/stats_runs_cpu.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace windrow::detail::stats_runs::HWY_NAMESPACE {
namespace {

// Without a shuffle of bytes, scalar code is faster.
#if HWY_TARGET == HWY_SCALAR || HWY_TARGET == HWY_EMU128 || HWY_TARGET == HWY_SSE2
RunAdders run_adders(DType /*dtype*/, std::int64_t /*channels*/) { return {}; }
#else

namespace hn = hwy::HWY_NAMESPACE;

using U32 = hn::Full128<std::uint32_t>;
using Bits = hn::Vec<U32>;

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
void add_integers(const void* samples, std::int64_t pixels, const std::uint32_t* /*exponents*/,
                  Word* moments) {
    const hn::Full128<std::uint8_t> bytes;
    const hn::Full128<std::int8_t> places;
    const hn::Full128<Key> keys;
    const hn::Full128<std::uint16_t> halves;
    const hn::Full128<std::int16_t> factors;
    const U32 words;
    constexpr std::int64_t lanes = Channels == 3 ? 3 : 4;
    constexpr int key_bits = 8 * sizeof(Key);
    static constexpr std::array from = shuffle_of<Key>(lanes);
    const auto shuffle = hn::LoadU(bytes, from.data());

    // Products are signed, so 16-bit keys are summed less this. Their squares go in two halves.
    constexpr Word middle = key_bits == 16 ? 0x8000 : 0;
    auto sum = hn::Zero(words);
    auto low_square = sum;
    auto high_square = sum;
    auto inverted_least = hn::Zero(keys);
    auto most = inverted_least;
    const auto add = [&](const std::uint8_t* at, auto counted) HWY_ATTR {
        const auto all =
            hn::Xor(hn::BitCast(keys, hn::TableLookupBytes(hn::LoadU(bytes, at), shuffle)),
                    hn::Set(keys, IsSigned ? 1 << (key_bits - 1) : 0));
        inverted_least = hn::Max(inverted_least, hn::AndNot(all, counted));
        most = hn::Max(most, hn::And(all, counted));
        const auto kept =
            hn::BitCast(factors, hn::And(hn::Xor(all, hn::Set(keys, middle)), counted));
        const auto dot = [&](auto a, auto b) HWY_ATTR {
            return hn::BitCast(words, hn::WidenMulPairwiseAdd(hn::RebindToSigned<U32>(), a, b));
        };
        if constexpr (key_bits == 8) {
            const auto even = hn::And(kept, hn::Set(factors, 0xff));
            const auto odd = hn::BitCast(factors, hn::ShiftRight<8>(hn::BitCast(halves, kept)));
            sum = hn::Add(sum, dot(hn::Add(even, odd), hn::Set(factors, 1)));
            low_square = hn::Add(low_square, hn::Add(dot(even, even), dot(odd, odd)));
        } else {
            const auto square = dot(kept, kept);
            sum = hn::Add(sum, dot(kept, hn::Set(factors, 1)));
            low_square = hn::Add(low_square, hn::And(square, hn::Set(words, 0xffff)));
            high_square = hn::Add(high_square, hn::ShiftRight<16>(square));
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

    const auto greatest_in_lanes = [&](auto vector) HWY_ATTR {
        vector = hn::Max(vector, hn::BitCast(keys, hn::ShiftRight<16>(hn::BitCast(words, vector))));
        if constexpr (key_bits == 8) {
            vector =
                hn::Max(vector, hn::BitCast(keys, hn::ShiftRight<8>(hn::BitCast(words, vector))));
        }
        return hn::And(hn::BitCast(words, vector), hn::Set(words, hwy::HighestValue<Key>()));
    };
    const Bits lows = hn::Or(greatest_in_lanes(inverted_least), hn::Set(words, ~0U << key_bits));
    const Bits highs = greatest_in_lanes(most);
    HWY_UNROLL(4)
    for (std::size_t lane = 0; lane < lanes; ++lane) {
        Word* const channel = moments + (lane % Channels * moment_words);
        // These wrap where the sum is negative, and the middles make up for it.
        const auto part = static_cast<Word>(static_cast<std::int32_t>(hn::ExtractLane(sum, lane)));
        const Word middles = lane < Channels ? middle * pixels : 0;
        channel[sum_v] += part + middles;
        channel[low_squares] += hn::ExtractLane(low_square, lane) +
                                (Word{hn::ExtractLane(high_square, lane)} << 16) +
                                (middle * ((2 * part) + middles));
        channel[least] = std::max<Word>(channel[least], hn::ExtractLane(lows, lane));
        channel[greatest] = std::max<Word>(channel[greatest], hn::ExtractLane(highs, lane));
    }
}

/// Calls add(bits, counted) for each vector of a run. Lane i has channel i % Channels, and of three
/// channels the last lane is spare.
template <int Channels, class Add>
HWY_INLINE void for_each_vector(const void* samples, std::int64_t pixels, const Add& add) {
    constexpr std::int64_t lanes = Channels == 3 ? 3 : 4;
    const auto* at = static_cast<const std::uint32_t*>(samples);
    for (std::int64_t left = pixels * Channels; left > 0; left -= lanes, at += lanes) {
        add(hn::LoadU(U32(), at), Channels >= 3 ? hn::Not(hn::Zero(U32()))
                                                : hn::VecFromMask(U32(), hn::FirstN(U32(), left)));
    }
}

HWY_INLINE Bits sign_of(Bits bits) {
    return hn::BitCast(U32(), hn::BroadcastSignBit(hn::BitCast(hn::RebindToSigned<U32>(), bits)));
}

template <int Channels>
void raise_floats(const void* samples, std::int64_t pixels, const std::uint32_t* /*exponents*/,
                  Word* moments) {
    Bits inverted_least = hn::Zero(U32());
    Bits most = inverted_least;
    for_each_vector<Channels>(samples, pixels, [&](Bits bits, Bits counted) HWY_ATTR {
        const Bits key = hn::Xor(bits, hn::Or(sign_of(bits), hn::Set(U32(), 0x80000000)));
        inverted_least = hn::Max(inverted_least, hn::AndNot(key, counted));
        most = hn::Max(most, hn::And(key, counted));
    });
    HWY_UNROLL(4)
    for (std::size_t lane = 0; lane < (Channels == 3 ? 3 : 4); ++lane) {
        Word* const channel = moments + (lane % Channels * moment_words);
        channel[least] = std::max<Word>(channel[least], hn::ExtractLane(inverted_least, lane));
        channel[greatest] = std::max<Word>(channel[greatest], hn::ExtractLane(most, lane));
    }
}

/// As whole_sample() of stats_cpu.cpp.
template <int Channels>
void add_floats(const void* samples, std::int64_t pixels, const std::uint32_t* exponents,
                Word* moments) {
    const U32 d;
    const hn::Full128<Word> wide;
    const Bits largest = hn::Dup128VecFromValues(d, exponents[0], exponents[1 % Channels],
                                                 exponents[2 % Channels], exponents[3 % Channels]);
    // Of the even lanes, and of the odd ones.
    hn::Vec<hn::Full128<Word>> sums[2]{hn::Zero(wide), hn::Zero(wide)};
    hn::Vec<hn::Full128<Word>> squares[2]{hn::Zero(wide), hn::Zero(wide)};
    for_each_vector<Channels>(samples, pixels, [&](Bits bits, Bits counted) HWY_ATTR {
        const Bits one = hn::Set(d, 1);
        const Bits exponent = hn::ShiftRight<24>(hn::ShiftLeft<1>(bits));
        const Bits significand =
            hn::OrAnd(hn::ShiftLeft<23>(hn::Min(exponent, one)), bits, hn::Set(d, 0x7fffff));
        const Bits shift = hn::Min(hn::Sub(largest, hn::Max(exponent, one)), hn::Set(d, 31));
        const Bits magnitude =
            hn::ShiftRight<1>(hn::Add(hn::Shr(hn::ShiftLeft<1>(significand), shift), one));
        const Bits sign = sign_of(bits);
        const Bits value = hn::And(
            hn::Add(hn::Set(d, float_bias), hn::Sub(hn::Xor(magnitude, sign), sign)), counted);
        sums[0] = hn::Add(sums[0], hn::And(hn::BitCast(wide, value), hn::Set(wide, 0xffffffff)));
        sums[1] = hn::Add(sums[1], hn::ShiftRight<32>(hn::BitCast(wide, value)));
        squares[0] = hn::Add(squares[0], hn::MulEven(value, value));
        squares[1] = hn::Add(squares[1], hn::MulOdd(value, value));
    });
    HWY_UNROLL(4)
    for (std::size_t lane = 0; lane < (Channels == 3 ? 3 : 4); ++lane) {
        Word* const channel = moments + (lane % Channels * moment_words);
        const Word square = hn::ExtractLane(squares[lane % 2], lane / 2);
        channel[sum_v] += hn::ExtractLane(sums[lane % 2], lane / 2);
        channel[low_squares] += square & 0xffffffff;
        channel[high_squares] += square >> 32;
    }
}

template <int Channels>
RunAdders adders_of(DType dtype) {
    switch (dtype) {
        case DType::u8:
            return {add_integers<std::uint8_t, false, Channels>};
        case DType::u16:
            return {add_integers<std::uint16_t, false, Channels>};
        case DType::i16:
            return {Channels == 1 ? add_integers<std::uint16_t, true, 1> : nullptr};
        case DType::f32:
            return {add_floats<Channels>, raise_floats<Channels>};
        default:
            return {};
    }
}

RunAdders run_adders(DType dtype, std::int64_t channels) {
    constexpr std::array by_channels{adders_of<1>, adders_of<2>, adders_of<3>, adders_of<4>};
    return channels >= 1 && channels <= max_run_channels ? by_channels[channels - 1](dtype)
                                                         : RunAdders();
}
#endif

}  // namespace
}  // namespace windrow::detail::stats_runs::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace windrow::detail::stats_runs {

HWY_EXPORT(run_adders);

RunAdders vector_adders(DType dtype, std::int64_t channels) {
    return HWY_DYNAMIC_DISPATCH(run_adders)(dtype, channels);
}

}  // namespace windrow::detail::stats_runs
#endif
