// The twin of band_levels.wgsl and band_passes.wgsl.
#include <algorithm>
#include <bit>
#include <cstring>
#include <vector>

#include "core/extents.hpp"
#include "core/rasters.hpp"
#include "cpu/parallel.hpp"
#include "primitives/keys.hpp"
#include "primitives/rows.hpp"
#include "regions/labels.hpp"
#include "segment/band_levels.hpp"
#include "segment/colors.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "segment/band_levels_cpu.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "segment/lanes-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace windrow::detail::segment::HWY_NAMESPACE {

/// Converts a few whole pixels at a time, whose samples each have a copy of their band's scale.
template <class T>
class Stretcher {
public:
    static constexpr std::int64_t most_samples = 512;

    explicit Stretcher(const std::vector<BandScale>& scales) {
        for (std::int64_t i = 0; i < most_samples; ++i) {
            const BandScale& band = scales[i % scales.size()];
            low_[i] = band.low;
            high_[i] = band.high;
            scale_[i] = band.scale;
            offset_[i] = band.offset;
            base_[i] = is_float
                           ? lifted(std::bit_cast<std::uint32_t>(value_of_key<float>(band.low)),
                                    band.offset)
                           : std::max(8 - std::countl_zero(band.high - band.low), 0);
        }
    }

    /// Writes whole vectors of levels.
    void run(const T* samples, std::int64_t count, std::uint8_t* levels) const {
        const Ints d;
        for (std::int64_t i = 0; i < count; i += hn::Lanes(d)) {
            const auto loaded = load_up_to(hn::Rebind<T, Ints>(), samples + i, count - i);
            const IntVector steps = hn::Add(steps_of(loaded, i), hn::Set(d, float_rounding));
            const hn::Rebind<std::uint8_t, Ints> bytes;
            hn::StoreU(
                hn::DemoteTo(bytes, hn::ShiftRight<std::countr_zero(float_level_steps)>(steps)),
                bytes, levels + i);
        }
    }

private:
    static constexpr bool is_float = std::is_same_v<T, float>;
    using Words = hn::RebindToUnsigned<Ints>;
    using Floats = hn::RebindToFloat<Ints>;

    template <class V>
    static HWY_INLINE hn::Vec<Words> keys_of(V samples) {
        const Ints d;
        const IntVector least = hn::Set(d, is_float ? INT32_MIN : as_i32(hwy::LowestValue<T>()));
        if constexpr (is_float) {
            const IntVector bits = hn::BitCast(d, samples);
            const IntVector magnitude = hn::AndNot(least, bits);
            return hn::BitCast(
                Words(), hn::Add(least, hn::IfNegativeThenElse(bits, hn::Neg(magnitude), bits)));
        } else if constexpr (sizeof(T) == 4) {
            return hn::BitCast(Words(), hn::Sub(hn::BitCast(d, samples), least));
        } else {
            return hn::BitCast(Words(), hn::Sub(hn::PromoteTo(d, samples), least));
        }
    }

    template <class V>
    [[nodiscard]] HWY_INLINE IntVector steps_of(V samples, std::int64_t i) const {
        const Ints d;
        const Words words;
        const Floats floats;
        const auto low = hn::LoadU(words, &low_[i]);
        const auto keys = hn::Min(hn::Max(keys_of(samples), low), hn::LoadU(words, &high_[i]));
        const auto base = hn::LoadU(words, &base_[i]);
        const auto scale = hn::LoadU(floats, &scale_[i]);
        const IntVector offset = hn::LoadU(d, &offset_[i]);
        if constexpr (is_float) {
            const IntVector sign = hn::Set(d, INT32_MIN);
            const IntVector centered = hn::Xor(hn::BitCast(d, keys), sign);
            const IntVector exponent = hn::ShiftRight<23>(hn::Abs(centered));
            const auto vanishes =
                hn::Or(hn::Eq(exponent, hn::Zero(d)),
                       hn::Lt(hn::Add(exponent, offset), hn::Set(d, least_exponent)));
            const IntVector bits = hn::Or(hn::Add(hn::Abs(centered), hn::ShiftLeft<23>(offset)),
                                          hn::And(centered, sign));
            const auto value = hn::BitCast(floats, hn::IfThenZeroElse(vanishes, bits));
            return hn::ConvertInRangeTo(d,
                                        hn::Mul(hn::Sub(value, hn::BitCast(floats, base)), scale));
        } else {
            const auto apart =
                sizeof(T) == 4 ? hn::Shr(hn::Sub(keys, low), base) : hn::Sub(keys, low);
            const auto steps = hn::Mul(hn::ConvertTo(floats, hn::BitCast(d, apart)), scale);
            return hn::Add(hn::ConvertInRangeTo(d, steps), offset);
        }
    }

    std::array<std::uint32_t, most_samples> low_;
    std::array<std::uint32_t, most_samples> high_;
    /// For floats the lifted low one, and for integers the bits that a difference drops.
    std::array<std::uint32_t, most_samples> base_;
    std::array<float, most_samples> scale_;
    std::array<std::int32_t, most_samples> offset_;
};

/// From levels that follow each other to whole words a pixel. Reads up to 3 bytes past them.
void pad_pixels(const std::uint8_t* HWY_RESTRICT levels, std::int64_t pixels, std::int64_t bands,
                std::uint32_t* HWY_RESTRICT words) {
    if (bands == 1) {
        std::copy_n(levels, pixels, words);
        return;
    }
    const std::int64_t count = ceil_div(bands, 4);
    const std::uint32_t last_bits = ~0U >> (8 * ((4 * count) - bands));
    for (std::int64_t word = 0; word < count; ++word) {
        const std::uint32_t bits = word + 1 == count ? last_bits : ~0U;
        const std::uint32_t most = masked_levels - (word == 0 ? 1 : 0);
        for (std::int64_t pixel = 0; pixel < pixels; ++pixel) {
            std::uint32_t four = 0;
            std::memcpy(&four, levels + (pixel * bands) + (4 * word), 4);
            words[(pixel * count) + word] = std::min(four & bits, most);
        }
    }
}

template <class T>
void convert_rows_of(const Raster& raster, const std::vector<BandScale>& scales, const BandMap& map,
                     std::int64_t first, std::int64_t end) {
    const Stretcher<T> stretcher(scales);
    std::array<std::uint8_t, Stretcher<T>::most_samples + 4> levels{};
    const RasterView view = host_view(raster);
    const std::int64_t bands = map.bands;
    const std::int64_t step = Stretcher<T>::most_samples / bands;
    for (std::int64_t y = first; y < end; ++y) {
        auto* const words = host_data<std::uint32_t>(map.levels) + (y * view.width * map.words());
        for (std::int64_t x = 0; x < view.width; x += step) {
            const std::int64_t pixels = std::min(step, view.width - x);
            stretcher.run(row<const T>(view, y) + (x * bands), pixels * bands, levels.data());
            pad_pixels(levels.data(), pixels, bands, words + (x * map.words()));
        }
        if (const std::uint8_t* const mask = mask_row(raster, y)) {
            for (std::int64_t x = 0, count = map.words(); x < view.width; ++x) {
                words[x * count] |= mask[x] == 0 ? masked_levels : 0;
            }
        }
    }
}

void convert_rows(const Raster& raster, const std::vector<BandScale>& scales, const BandMap& map,
                  std::int64_t first, std::int64_t end) {
    with_value_type(raster.dtype,
                    [&]<class T>(T) { convert_rows_of<T>(raster, scales, map, first, end); });
}

}  // namespace windrow::detail::segment::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace windrow::detail::segment {

HWY_EXPORT(convert_rows);

namespace {

constexpr std::uint32_t alternate = 0x00ff00ff;

/// Calls body(row, y, z) for the rows of all slices, in parallel.
template <class Body>
void for_each_row(const BandMap& map, const Body& body) {
    const std::int64_t height = map.box.sides[1];
    cpu::parallel_for(map.levels.device(), map.extent().rows(),
                      rows_per_task(map.box.sides[0] * map.words()),
                      [&](std::int64_t first, std::int64_t end) {
                          for (std::int64_t row = first; row < end; ++row) {
                              body(row, row % height, row / height);
                          }
                      });
}

using Parts = std::array<const std::uint32_t*, 8>;

HWY_INLINE std::uint32_t mean_of_eight(const Parts& parts, std::int64_t word) {
    std::uint32_t even = 0x00040004;
    std::uint32_t odd = even;
    for (const std::uint32_t* const part : parts) {
        even += part[word] & alternate;
        odd += (part[word] >> 8) & alternate;
    }
    return ((even >> 3) & alternate) | (((odd >> 3) & alternate) << 8);
}

/// The first visible pixel stands in for the masked ones.
void shrink_masked(Parts parts, std::int64_t words, std::uint32_t* result) {
    const auto is_masked = [](const std::uint32_t* part) { return *part == masked_levels; };
    const auto visible = std::ranges::find_if_not(parts, is_masked);
    if (visible == parts.end()) {
        std::fill_n(result, words, masked_levels);
        return;
    }
    std::ranges::replace_if(parts, is_masked, +*visible);
    for (std::int64_t word = 0; word < words; ++word) {
        result[word] = mean_of_eight(parts, word);
    }
    result[0] = std::min(result[0], masked_levels - 1);
}

class Sharpener {
public:
    explicit Sharpener(const BandMap& map) : bands_(map.bands) {}

    /// Takes the levels of the edge along one axis if that is the strongest so far. The pixel is at
    /// `place` of `size` on that axis, where neighbours are `step` words apart.
    HWY_INLINE void snap(const std::uint32_t* own, std::int64_t place, std::int64_t size,
                         std::int64_t step, const std::uint32_t*& best,
                         std::uint32_t& strength) const {
        if (place == 0 || place == size - 1) {
            return;
        }
        const std::uint32_t* const before = own - step;
        const std::uint32_t* const after = own + step;
        if (*before == masked_levels || *after == masked_levels) {
            return;
        }
        const std::uint32_t across = distance(before, after);
        const std::uint32_t to_before = distance(own, before);
        const std::uint32_t to_after = distance(own, after);
        const auto is_flat = [&](const std::uint32_t* side, const std::uint32_t* beyond) {
            return *beyond != masked_levels && distance(side, beyond) <= across >> band_flat_shift;
        };
        if (across > std::max({strength, to_before, to_after}) &&
            (is_flat(before, place > 1 ? before - step : before) ||
             is_flat(after, place < size - 2 ? after + step : after))) {
            best = to_before < to_after ? before : after;
            strength = across;
        }
    }

private:
    [[nodiscard]] HWY_INLINE std::uint32_t distance(const std::uint32_t* a,
                                                    const std::uint32_t* b) const {
        return bands_ == 1 ? level_distance(a, b, 1) : level_distance(a, b, bands_);
    }

    std::int64_t bands_;
};

}  // namespace

void convert_cpu(const Raster& raster, const std::vector<BandScale>& scales, const BandMap& map) {
    cpu::parallel_for(raster.device(), raster.extent.rows(),
                      rows_per_task(raster.extent.width * map.words()),
                      [&](std::int64_t first, std::int64_t end) {
                          HWY_DYNAMIC_DISPATCH(convert_rows)(raster, scales, map, first, end);
                      });
}

void shrink_cpu(const BandMap& fine, const PerAxis& halved, const BandMap& coarse) {
    const std::array sides = fine.box.sides;
    const std::int64_t words = fine.words();
    const std::int64_t width = coarse.box.sides[0];
    const auto* const levels = host_data<const std::uint32_t>(fine.levels);
    auto* const means = host_data<std::uint32_t>(coarse.levels);
    for_each_row(coarse, [&](std::int64_t row, std::int64_t y, std::int64_t z) {
        const auto along = [&](std::size_t axis, std::int64_t place, std::int64_t second) {
            return std::min((place << halved[axis]) + (second & halved[axis]), sides[axis] - 1);
        };
        const auto parts_at = [&](std::int64_t x) {
            Parts parts;
            for (std::int64_t i = 0; i < 8; ++i) {
                const std::int64_t line = (along(2, z, i / 4) * sides[1]) + along(1, y, i / 2);
                parts[i] = levels + (((line * sides[0]) + along(0, x, i)) * words);
            }
            return parts;
        };
        std::uint32_t* HWY_RESTRICT const result = means + (row * width * words);
        const Parts first = parts_at(0);
        const std::int64_t whole = sides[0] >> halved[0];
        const std::int64_t step = words << halved[0];
        const auto is_plain = [&](const std::uint32_t* line) {
            return std::count(line, line + (sides[0] * words), masked_levels) == 0;
        };
        std::int64_t x = 0;
        if (!fine.masked || (is_plain(first[0]) && is_plain(first[2]) && is_plain(first[4]) &&
                             is_plain(first[6]))) {
            for (; x < whole && step == 2 && words == 1; ++x) {  // This one becomes vectors.
                result[x] = std::min(mean_of_eight(first, 2 * x), masked_levels - 1);
            }
            for (; x < whole; ++x) {
                for (std::int64_t word = 0; word < words; ++word) {
                    result[(x * words) + word] = mean_of_eight(first, (x * step) + word);
                }
                result[x * words] = std::min(result[x * words], masked_levels - 1);
            }
        }
        for (; x < width; ++x) {
            shrink_masked(parts_at(x), words, result + (x * words));
        }
    });
}

void sharpen_cpu(const BandMap& map, const BandMap& sharp) {
    const std::array sides = map.box.sides;
    const std::int64_t words = map.words();
    const Sharpener sharpener(map);
    const auto* const levels = host_data<const std::uint32_t>(map.levels);
    auto* const result = host_data<std::uint32_t>(sharp.levels);
    for_each_row(map, [&](std::int64_t row, std::int64_t y, std::int64_t z) {
        const std::int64_t row_words = sides[0] * words;
        std::copy_n(levels + (row * row_words), row_words, result + (row * row_words));
        for (std::int64_t x = 0, at = row * row_words; x < sides[0]; ++x, at += words) {
            const std::uint32_t* const own = levels + at;
            const std::uint32_t* best = own;
            std::uint32_t strength = 0;
            if (*own != masked_levels) {
                sharpener.snap(own, x, sides[0], words, best, strength);
                sharpener.snap(own, y, sides[1], row_words, best, strength);
                sharpener.snap(own, z, sides[2], row_words * sides[1], best, strength);
            }
            if (best != own) {
                std::copy_n(best, words, result + at);
            }
        }
    });
}

void enlarge_cpu(const Array& coarse, const BandMap& fine, const PerAxis& halved,
                 const Array& labels) {
    const std::int64_t width = fine.box.sides[0];
    const std::int64_t words = fine.words();
    const std::int64_t coarse_width = ceil_div(width, 1 + halved[0]);
    const std::int64_t coarse_height = ceil_div(fine.box.sides[1], 1 + halved[1]);
    for_each_row(fine, [&](std::int64_t row, std::int64_t y, std::int64_t z) {
        const auto* HWY_RESTRICT const from =
            host_data<const std::uint32_t>(coarse) +
            ((((z >> halved[2]) * coarse_height) + (y >> halved[1])) * coarse_width);
        auto* HWY_RESTRICT const to = host_data<std::uint32_t>(labels) + (row * width);
        if (halved[0] == 0) {
            std::copy_n(from, width, to);
        } else {
            for (std::int64_t x = 0; x < width / 2; ++x) {
                to[2 * x] = to[(2 * x) + 1] = from[x];
            }
            to[width - 1] = from[coarse_width - 1];
        }
        const auto* const levels = host_data<const std::uint32_t>(fine.levels);
        for (std::int64_t x = 0; fine.masked && x < width; ++x) {
            to[x] = levels[((row * width) + x) * words] == masked_levels ? 0 : to[x];
        }
    });
}

void visible_bits_cpu(const BandMap& map, const Array& bits) {
    const std::int64_t width = map.box.sides[0];
    const std::int64_t words = map.words();
    const std::int64_t across = ceil_div(width, 32);
    for_each_row(map, [&](std::int64_t row, std::int64_t, std::int64_t) {
        const auto* const levels =
            host_data<const std::uint32_t>(map.levels) + (row * width * words);
        auto* const result = host_data<std::uint32_t>(bits) + (row * across);
        for (std::int64_t x = 0; x < width; x += 32) {
            std::uint32_t word = 0;
            for (std::int64_t i = std::min<std::int64_t>(32, width - x); i-- > 0;) {
                word = (word << 1) | (levels[(x + i) * words] != masked_levels ? 1 : 0);
            }
            result[x / 32] = word;
        }
    });
}

}  // namespace windrow::detail::segment
#endif
