#pragma once

#include <bit>
#include <functional>

#include "core/blocks.hpp"
#include "core/rasters.hpp"
#include "gpu/recorder.hpp"

// Separable filters work on 32-bit words, whatever the samples' type. Masks and alpha are dealt
// with as samples become words and words become samples, so the filters know nothing of them.
namespace windrow::detail {

enum class Coding {
    fixed,         ///< For sums of integers: 16 bits and 16 of fraction, or as KeySpan says.
    real,          ///< For sums of f32.
    rising_keys,   ///< For the greatest sample: its word is the greatest. 0 is left out.
    falling_keys,  ///< For the least sample: its word is the greatest. 0 is left out.
};

/// The ordered_key() of the least and greatest 32-bit integer. Their sums are of the differences
/// from the least, with as many bits of fraction as the word has left.
struct KeySpan {
    std::uint32_t low = 0;
    std::uint32_t high = 0;

    [[nodiscard]] int fraction_bits() const { return std::countl_zero((high - low) | 1); }
};

struct CodedRaster {
    Raster raster;  ///< A pixel that its mask leaves out also stays as it is.
    Coding coding = Coding::real;
    KeySpan span{};

    [[nodiscard]] bool has_keys() const {
        return coding == Coding::rising_keys || coding == Coding::falling_keys;
    }
    /// Whether a pixel may be left out, or its colour may.
    [[nodiscard]] bool has_gaps() const { return raster.mask || raster.channels.has_alpha(); }
    /// Sums with gaps have a last word that counts the pixels in the mask, to divide by.
    [[nodiscard]] std::int64_t words_per_pixel() const {
        return raster.channels.count + (has_gaps() && !has_keys() ? 1 : 0);
    }
    [[nodiscard]] std::int64_t words_per_row() const {
        return raster.extent.width * words_per_pixel();
    }
};

void widen_row(const CodedRaster& source, std::int64_t y, std::uint32_t* words);
/// Into row `y` of `result`, which has the source's format.
void narrow_row(const CodedRaster& source, std::int64_t y, const std::uint32_t* words,
                const RasterView& result);

/// For a shader that imports "filters/coding.wgsl".
gpu::Defines coding_defines(const CodedRaster& source, gpu::Defines defines = {});

struct WordFilter {
    /// From the words of a block with its halo, which has this extent, to as many others.
    std::function<Array(const Array& words, const Extent& extent)> apply;
    std::int64_t reach = 0;   ///< Along the outermost axis.
    double word_seconds = 0;  ///< In its longest dispatch.
    /// Whether it takes and gives 32-bit samples, which saves two passes.
    bool takes_samples = false;
};

/// Widens, filters and narrows, in blocks of the outermost axis.
Raster filter_words_gpu(gpu::Recorder& recorder, const CodedRaster& source,
                        const WordFilter& filter);

inline constexpr std::int64_t word_threads = 256;

}  // namespace windrow::detail
