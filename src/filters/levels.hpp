#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <functional>
#include <limits>
#include <type_traits>
#include <vector>
#include <windrow/levels.hpp>

#include "core/rasters.hpp"
#include "gpu/recorder.hpp"

// The definitions of levels, in doubles. The CPU computes the same in vectors. A GPU has no
// doubles, and is given the samples at which they change.
namespace windrow::detail {

inline constexpr double white_steps = 65535;

/// A value in 16-bit steps. A float that is a whole number of them but for its own rounding becomes
/// that number, so that every type of one picture rounds to the same levels.
template <class T>
double steps_of(double value) {
    if constexpr (std::is_integral_v<T>) {
        return value * (white_steps / std::numeric_limits<T>::max());
    } else {
        const double steps = value * white_steps;
        const double whole = std::rint(steps);
        return std::abs(steps - whole) <= whole * std::numeric_limits<T>::epsilon() ? whole : steps;
    }
}

/// In the type's whole range. A sample that 8 bits hold gives a whole number from 0 to 255.
template <class T>
double unrounded_level(T sample) {
    return steps_of<T>(sample) / (white_steps / 255);
}

/// NaN, which a mask may hide, becomes 0.
inline std::uint8_t nearest_level(double level) {
    const double raised = level + 0.5;
    return raised > 0 ? static_cast<std::uint8_t>(std::min(raised, 255.0)) : 0;
}

/// Gives a colour sample its level in a range.
template <class T>
struct Stretch {
    explicit Stretch(const ValueRange& range)
        : low(steps_of<T>(range.low)), scale(255 / (steps_of<T>(range.high) - low)) {}

    std::uint8_t operator()(T sample) const {
        return nearest_level((steps_of<T>(sample) - low) * scale);
    }

    double low;
    double scale;
};

template <class T>
std::uint8_t alpha_level(T alpha) {
    constexpr double opaque = std::is_integral_v<T> ? std::numeric_limits<T>::max() : 1;
    return nearest_level(alpha * (255 / opaque));
}

struct Levels {
    Image image;
    bool is_stretched = false;  ///< Whether a range was given, or was unusual.
};

/// to_levels(), for a caller who needs to know if the levels are still in the source's units.
Levels levels_of(const Image& image, const LevelsOptions& options);

struct LevelsJob {
    Raster source;
    std::vector<ValueRange> ranges;  ///< For each of its channels but alpha.
    /// If there are any, the source's channel for each of the result's, and masked pixels become 0.
    std::vector<int> picks;
    Raster levels;  ///< To be filled.
};

void quantise_cpu(const LevelsJob& job);
void quantise_gpu(gpu::Recorder& recorder, const LevelsJob& job);

/// The rule of unusual_range(), for a picture that is not u8 and whose samples span `used`.
bool is_unusual(DType dtype, const ValueRange& used, const std::function<bool()>& fits_8_bits);

/// Whether 8 bits hold every visible colour sample of a picture without loss.
bool fits_8_bits_cpu(const Raster& source);
bool fits_8_bits_gpu(gpu::Recorder& recorder, const Raster& source);

}  // namespace windrow::detail
