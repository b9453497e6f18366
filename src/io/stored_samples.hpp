#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <optional>
#include <span>
#include <type_traits>
#include <vector>
#include <windrow/dtype.hpp>

#include "io/input_file.hpp"

// Numbers as TIFF and .npy store them, of which rasters hold only some as they are.
namespace windrow::detail {

inline constexpr int max_file_bands = 256;

struct StoredType {
    char kind = 'u';  ///< 'u', 'i' or 'f', as NumPy has them.
    int bytes = 1;

    /// 64-bit samples become f32 less an origin, and 16-bit floats become f32.
    [[nodiscard]] DType held() const;
    [[nodiscard]] bool is_held_as_stored() const { return size_of(held()) == bytes; }
    [[nodiscard]] bool is_wide() const { return bytes == 8; }

    friend bool operator==(const StoredType&, const StoredType&) = default;
};

constexpr bool suits_picture(DType dtype) {
    return dtype == DType::u8 || dtype == DType::u16 || dtype == DType::f32;
}

void reverse_bytes(std::span<std::byte> samples, int sample_bytes);

/// For a type that is not held as it is stored.
void to_doubles(StoredType type, const std::byte* samples, std::span<double> values);

/// Which samples stand for no measurement: NaN, and the nodata value if there is one.
template <class T>
class Missing {
public:
    explicit Missing(std::optional<double> nodata) {
        constexpr auto low = static_cast<double>(std::numeric_limits<T>::lowest());
        constexpr auto high = static_cast<double>(std::numeric_limits<T>::max());
        if (!nodata) {
            return;
        }
        if constexpr (std::is_floating_point_v<T>) {
            // The ends of the floats are often written in too few digits.
            const bool is_end = std::abs((std::abs(*nodata) / high) - 1) < 1e-5;
            if (is_end || std::abs(*nodata) <= high || !std::isfinite(*nodata)) {
                value_ = static_cast<T>(is_end ? std::copysign(high, *nodata) : *nodata);
            }
        } else if (*nodata >= low && *nodata <= high && *nodata == std::floor(*nodata)) {
            // The greatest 64-bit integers round up to doubles that are out of range.
            value_ = *nodata == high ? std::numeric_limits<T>::max() : static_cast<T>(*nodata);
        }
        is_also_a_value_ = *nodata == 0 || sizeof(T) == 1;
    }

    /// Nothing if the type has no such value.
    [[nodiscard]] std::optional<T> value() const { return value_; }

    [[nodiscard]] bool sample(T sample) const { return is_nan(sample) || sample == value_; }

    /// A pixel that lacks one band cannot be compared with others. But in real scenes single bands
    /// do reach 0, or any other 8-bit value, so those mean nodata only in all bands together.
    [[nodiscard]] bool pixel(const T* first, int bands) const {
        const auto is_nodata = [this](T sample) { return sample == value_; };
        return std::any_of(first, first + bands, is_nan) ||
               (is_also_a_value_ ? std::all_of(first, first + bands, is_nodata)
                                 : std::any_of(first, first + bands, is_nodata));
    }

private:
    static bool is_nan(T sample) {
        if constexpr (std::is_floating_point_v<T>) {
            return std::isnan(sample);
        }
        return false;
    }

    std::optional<T> value_;
    bool is_also_a_value_ = false;
};

/// Finds what to take from each band of 64-bit samples, so that floats keep their contrast.
class OriginSurvey {
public:
    explicit OriginSurvey(int bands) : low_(bands, HUGE_VAL), high_(bands, -HUGE_VAL) {}

    /// Whole pixels. Those where `mask`, if given, is 0 do not count.
    void add(std::span<const double> values, const std::uint8_t* mask);

    /// As RasterFormat::origins. Throws if floats cannot span a band.
    [[nodiscard]] std::vector<double> origins(const InputFile& file) const;

private:
    std::vector<double> low_;
    std::vector<double> high_;
};

/// Whole pixels less their origins, if there are any.
void narrow(std::span<const double> values, std::span<const double> origins, float* held);

/// The indices from 0 that ReadOptions::band_numbers asks for, or all. Throws if there is no such
/// band, or they are too many.
std::vector<int> chosen_bands(const InputFile& file, const std::vector<int>& wanted,
                              std::int64_t count);

}  // namespace windrow::detail
