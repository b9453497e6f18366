#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <optional>
#include <vector>
#include <windrow/superpixels.hpp>

#include "core/rasters.hpp"
#include "segment/pixel_map.hpp"
#include "segment/recording.hpp"
#include "segment/tuning.hpp"

// From samples to a map of packed colours. Every sample is first stretched to one of 256 levels,
// which is why a picture's labels do not depend on its type.
namespace windrow::detail::segment {

/// Images of one size, and their masks.
struct Source {
    RasterView view;  ///< Of one frame. Its data and stride are set only on a CPU.
    std::uint32_t frames = 1;
    Array samples;  ///< Only on a GPU.
    Array mask;     ///< If any.

    [[nodiscard]] bool may_hide_pixels() const { return mask || channels_of(view).has_alpha(); }
};

/// One frame. `mask` is integers of its height and width, or none, and stands for the picture's
/// own.
Source source_of(const Raster& picture, const Array& mask);

/// From a float's bits to a key that orders as floats do.
constexpr std::uint32_t float_key(std::uint32_t bits) {
    return bits >> 31 != 0 ? ~bits : bits | (1U << 31);
}

constexpr float float_of_key(std::uint32_t key) {
    return std::bit_cast<float>(key >> 31 != 0 ? key & ~(1U << 31) : ~key);
}

/// The samples that map to levels 0 and 255, as keys that order as the samples do: an integer
/// itself, or float_key(). Inverting the low one lets a GPU find both with atomicMax from zero.
/// Tables of these are u32 (frames, 4).
struct Range {
    std::uint32_t inverted_low;
    std::uint32_t high;
    std::uint32_t not_finite;  ///< Whether a visible pixel holds a NaN or an infinity.
    float scale;               ///< For floats: from half a sample to 1/4096 of a level.
};

/// The range of each frame: `stated`, or else `kept`, or else that of its visible samples. Waits
/// for floats, and throws if one that is visible is not finite.
Array find_ranges(gpu::Recorder& recorder, const Source& source,
                  const std::optional<ValueRange>& stated, const Array& kept = {});

ValueRange values_of(const Range& range, DType dtype);

/// sRGB to Lab under D65, in integers.
struct LabTables {
    explicit LabTables(int chroma_steps);

    std::array<std::uint32_t, 256> linear;  ///< Of 4095.
    /// For each X, Y or Z of 4095, its part in L, a and b, at the shifts of a colour's channels.
    std::array<std::uint32_t, 4096> curve;

    /// Only for the CPU: what X, Y and Z each add to a packed colour.
    std::array<std::array<std::uint32_t, 4096>, 3> terms;
};

/// Without `lab`, to RGB.
PixelMap convert(gpu::Recorder& recorder, const Source& source, const Array& ranges,
                 const LabTables* lab);

constexpr std::uint32_t halved_side(std::uint32_t side, std::size_t halvings) {
    return ((side - 1) >> halvings) + 1;
}

/// `colors`, and a map for each halving, with the mean of each quad of 2x2 pixels of the one
/// before. A quad is masked only if all of it is.
std::vector<PixelMap> shrink(gpu::Recorder& recorder, const PixelMap& colors, std::size_t halvings);

/// Undoes the blends that halving and antialiasing leave along hard edges. A pixel whose colour
/// lies between those on two opposite sides of it, one of them flat, takes the nearer of the two.
/// Where both axes have such an edge, the stronger counts.
PixelMap sharpen(gpu::Recorder& recorder, const PixelMap& colors);

/// Takes sensor noise out of a video: each patch of 8x8 pixels that has only changed as noise does
/// gets its `earlier` colours back. Slow drift adds up until it counts as a change.
void hold_still(gpu::Recorder& recorder, const PixelMap& earlier, const PixelMap& colors);

/// A bit for each pixel of one frame, set if it is visible, with each row in whole words. Waits.
std::vector<std::uint32_t> visible_bits(gpu::Recorder& recorder, const PixelMap& colors);

/// Linear RGB to XYZ over the white point's, of 512. Rows sum to 512, so that greys have no chroma.
inline constexpr std::array<std::array<std::uint32_t, 3>, 3> xyz_matrix{
    {{222, 193, 97}, {109, 366, 37}, {9, 56, 447}}};
inline constexpr std::int32_t a_offset = 512;
inline constexpr std::int32_t b_offset = 544;
inline constexpr std::uint32_t float_level_steps = 4096;
/// Added to a float's steps before they are cut down to a level. The 4 makes a tie round up, as
/// with integers.
inline constexpr std::uint32_t float_rounding = (float_level_steps / 2) + 4;

Range survey_cpu(const Device& device, const Source& source);
void convert_cpu(const Source& source, const Range& range, const LabTables* lab,
                 const PixelMap& colors);
void hold_still_cpu(const PixelMap& earlier, const PixelMap& colors);
void sharpen_cpu(const PixelMap& colors, const PixelMap& sharp);
void shrink_cpu(const PixelMap& fine, const PixelMap& coarse);

}  // namespace windrow::detail::segment
