#include "io/stored_samples.hpp"

#include <cstring>
#include <numeric>

#include "io/notes.hpp"

namespace windrow::detail {
namespace {

/// Floats hold samples this many times as large as their range to a millionth of it. Python's
/// bands() has the same rule, so that both give the same labels.
constexpr double max_offset = 16;

double half_value(std::uint16_t bits) {
    const int exponent = (bits >> 10) & 31;
    const int fraction = bits & 1023;
    double size = std::ldexp(fraction + (exponent > 0 ? 1024 : 0), std::max(exponent, 1) - 25);
    if (exponent == 31) {
        size = fraction == 0 ? HUGE_VAL : std::numeric_limits<double>::quiet_NaN();
    }
    return (bits >> 15) != 0 ? -size : size;
}

template <class T, class Convert>
void convert(const std::byte* samples, std::span<double> values, const Convert& value_of) {
    for (double& value : values) {
        T sample;
        std::memcpy(&sample, samples, sizeof sample);
        samples += sizeof sample;
        value = value_of(sample);
    }
}

template <int Bytes>
void reverse_each(std::span<std::byte> samples) {
    for (std::size_t i = 0; i + Bytes <= samples.size(); i += Bytes) {
        std::reverse(samples.data() + i, samples.data() + i + Bytes);
    }
}

}  // namespace

DType StoredType::held() const {
    if (kind == 'f' || is_wide()) {
        return DType::f32;
    }
    if (bytes == 4) {
        return kind == 'i' ? DType::i32 : DType::u32;
    }
    if (bytes == 2) {
        return kind == 'i' ? DType::i16 : DType::u16;
    }
    return kind == 'i' ? DType::i8 : DType::u8;
}

void reverse_bytes(std::span<std::byte> samples, int sample_bytes) {
    if (sample_bytes == 2) {
        reverse_each<2>(samples);
    } else if (sample_bytes == 4) {
        reverse_each<4>(samples);
    } else if (sample_bytes == 8) {
        reverse_each<8>(samples);
    }
}

void to_doubles(StoredType type, const std::byte* samples, std::span<double> values) {
    const auto cast = [](auto sample) { return static_cast<double>(sample); };
    if (!type.is_wide()) {
        convert<std::uint16_t>(samples, values, half_value);
    } else if (type.kind == 'f') {
        convert<double>(samples, values, cast);
    } else if (type.kind == 'i') {
        convert<std::int64_t>(samples, values, cast);
    } else {
        convert<std::uint64_t>(samples, values, cast);
    }
}

void OriginSurvey::add(std::span<const double> values, const std::uint8_t* mask) {
    const std::size_t bands = low_.size();
    for (std::size_t pixel = 0; pixel < values.size() / bands; ++pixel) {
        if (mask != nullptr && mask[pixel] == 0) {
            continue;
        }
        for (std::size_t band = 0; band < bands; ++band) {
            if (const double value = values[(pixel * bands) + band]; std::isfinite(value)) {
                low_[band] = std::min(low_[band], value);
                high_[band] = std::max(high_[band], value);
            }
        }
    }
}

std::vector<double> OriginSurvey::origins(const InputFile& file) const {
    std::vector<double> origins(low_.size());
    for (std::size_t band = 0; band < origins.size(); ++band) {
        const double low = low_[band];
        const double high = high_[band];
        if (low <= high && std::abs(low) / max_offset > high - low) {
            origins[band] = low;
        }
        if (std::max(high - origins[band], origins[band] - low) >
            std::numeric_limits<float>::max()) {
            file.fail(ErrorCode::unsupported, "a band must span what 32-bit floats can, got ", low,
                      " to ", high);
        }
    }
    return std::ranges::count(origins, 0.0) == std::ssize(origins) ? std::vector<double>()
                                                                   : origins;
}

void narrow(std::span<const double> values, std::span<const double> origins, float* held) {
    std::size_t band = 0;
    for (const double value : values) {
        const double difference = origins.empty() ? value : value - origins[band];
        // Only what is masked can be out of reach.
        *held++ = std::abs(difference) > std::numeric_limits<float>::max()
                      ? static_cast<float>(std::copysign(HUGE_VAL, difference))
                      : static_cast<float>(difference);
        band = band + 1 < origins.size() ? band + 1 : 0;
    }
}

std::vector<int> chosen_bands(const InputFile& file, const std::vector<int>& wanted,
                              std::int64_t count) {
    const std::int64_t kept = wanted.empty() ? count : std::ssize(wanted);
    if (kept > max_file_bands) {
        file.fail(ErrorCode::unsupported, "at most ", max_file_bands, " bands can be read, got ",
                  kept, ": choose some");
    }
    std::vector<int> indices(kept);
    std::iota(indices.begin(), indices.end(), 0);
    for (std::size_t i = 0; i < wanted.size(); ++i) {
        if (wanted[i] < 1 || wanted[i] > count) {
            file.fail(ErrorCode::invalid_argument, "there is no band ", wanted[i], ": it has ",
                      counted(count, "band"), ", counted from 1");
        }
        indices[i] = wanted[i] - 1;
    }
    return indices;
}

}  // namespace windrow::detail
