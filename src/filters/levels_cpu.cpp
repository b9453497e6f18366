#include <atomic>

#include "core/arithmetic.hpp"
#include "core/extents.hpp"
#include "core/images.hpp"
#include "cpu/parallel.hpp"
#include "filters/levels.hpp"
#include "primitives/rows.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "filters/levels_cpu.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "cpu/partial-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace windrow::detail::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

using Doubles = hn::ScalableTag<double>;

/// steps_of() for up to a vector of samples.
template <class T>
hn::Vec<Doubles> load_steps(const T* samples, std::size_t count) {
    const Doubles d;
    const auto values = partial::load_up_to(hn::Rebind<T, Doubles>(), samples, count);
    if constexpr (std::is_integral_v<T> && sizeof(T) == 4) {
        return hn::Mul(hn::PromoteTo(d, values), hn::Set(d, steps_of<T>(1)));
    } else if constexpr (std::is_integral_v<T>) {
        const auto words = hn::PromoteTo(hn::Rebind<std::int32_t, Doubles>(), values);
        return hn::Mul(hn::PromoteTo(d, words), hn::Set(d, steps_of<T>(1)));
    } else {
        const auto steps = hn::Mul(hn::PromoteTo(d, values), hn::Set(d, white_steps));
        const auto whole = hn::Round(steps);
        const auto rounding = hn::Mul(whole, hn::Set(d, double{std::numeric_limits<T>::epsilon()}));
        return hn::IfThenElse(hn::Le(hn::AbsDiff(steps, whole), rounding), whole, steps);
    }
}

/// `lows` and `scales` are those of Stretch for each sample. They repeat after `period`, which is
/// whole vectors.
void stretch_samples(const void* samples, DType dtype, std::size_t count, const double* lows,
                     const double* scales, std::size_t period, std::uint8_t* levels) {
    const Doubles d;
    const hn::Rebind<std::uint8_t, Doubles> bytes;
    with_value_type(dtype, [&]<class T>(T) HWY_ATTR {
        for (std::size_t i = 0, place = 0; i < count; i += hn::Lanes(d)) {
            const auto above = hn::Sub(load_steps(static_cast<const T*>(samples) + i, count - i),
                                       hn::LoadU(d, lows + place));
            const auto raised =
                hn::Add(hn::Mul(above, hn::LoadU(d, scales + place)), hn::Set(d, 0.5));
            const auto level =
                hn::IfThenElseZero(hn::Gt(raised, hn::Zero(d)), hn::Min(raised, hn::Set(d, 255)));
            const auto words = hn::DemoteInRangeTo(hn::Rebind<std::int32_t, Doubles>(), level);
            partial::store_up_to(hn::DemoteTo(bytes, words), bytes, levels + i, count - i);
            place = place + hn::Lanes(d) == period ? 0 : place + hn::Lanes(d);
        }
    });
}

}  // namespace
}  // namespace windrow::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace windrow::detail {

HWY_EXPORT(stretch_samples);

namespace {

constexpr std::int64_t pixels_per_task = 1 << 16;
constexpr std::size_t most_lanes = 8;  // Of doubles, in any instruction set.

template <class Body>
void for_each_row(const Raster& raster, const Body& body) {
    cpu::parallel_for(raster.device(), raster.extent.rows(),
                      ceil_div(pixels_per_task, raster.extent.width),
                      [&](std::int64_t begin, std::int64_t end) {
                          for (std::int64_t y = begin; y < end; ++y) {
                              body(y);
                          }
                      });
}

template <class T>
void quantise_as(const LevelsJob& job) {
    const RasterView from = host_view(job.source);
    const RasterView to = host_view(job.levels);
    const Channels channels = job.levels.channels;
    const std::int64_t count = to.width * channels.count;
    std::vector<double> lows;
    std::vector<double> scales;
    for (std::size_t i = 0; i < channels.count * most_lanes; ++i) {
        const std::size_t channel = i % channels.count;
        const std::size_t band = job.picks.empty() ? channel : job.picks[channel];
        const Stretch<T> stretch(band < job.ranges.size() ? job.ranges[band] : ValueRange{});
        lows.push_back(stretch.low);
        scales.push_back(stretch.scale);
    }
    for_each_row(job.source, [&](std::int64_t y) {
        const T* samples = row<const T>(from, y);
        auto* const levels = row<std::uint8_t>(to, y);
        std::vector<T> picked(job.picks.empty() ? 0 : count);
        for (std::int64_t channel = 0; channel < std::ssize(job.picks); ++channel) {
            for (std::int64_t x = 0; x < to.width; ++x) {
                picked[(x * channels.count) + channel] =
                    samples[(x * from.channels) + job.picks[channel]];
            }
        }
        samples = job.picks.empty() ? samples : picked.data();
        HWY_DYNAMIC_DISPATCH(stretch_samples)(samples, dtype_of<T>, count, lows.data(),
                                              scales.data(), lows.size(), levels);
        for (std::int64_t i = channels.colors(); channels.has_alpha() && i < count;
             i += channels.count) {
            // What can be seen at all must not become masked.
            levels[i] = std::max<std::uint8_t>(alpha_level(samples[i]), samples[i] != 0);
        }
        const std::uint8_t* const mask = job.picks.empty() ? nullptr : mask_row(job.source, y);
        for (std::int64_t x = 0; mask != nullptr && x < to.width; ++x) {
            if (mask[x] == 0) {
                std::fill_n(levels + (x * channels.count), channels.count, 0);
            }
        }
    });
}

template <class T>
bool is_on_a_level(T sample) {
    const double level = unrounded_level(sample);
    return level == nearest_level(level);
}

template <class T>
bool row_fits(const T* pixel, std::int64_t width, Channels channels, const std::uint8_t* mask) {
    for (std::int64_t x = 0; x < width; ++x, pixel += channels.count) {
        const bool hidden = (mask != nullptr && mask[x] == 0) ||
                            (channels.has_alpha() && pixel[channels.colors()] == 0);
        if (!hidden && !std::all_of(pixel, pixel + channels.colors(), is_on_a_level<T>)) {
            return false;
        }
    }
    return true;
}

}  // namespace

void quantise_cpu(const LevelsJob& job) {
    with_value_type(job.source.dtype, [&]<class T>(T) { quantise_as<T>(job); });
}

bool fits_8_bits_cpu(const Raster& source) {
    const RasterView view = host_view(source);
    std::atomic<bool> fits = true;
    with_sample_type(source.dtype, [&]<class T>(T) {
        for_each_row(source, [&](std::int64_t y) {
            const std::uint8_t* const shown = mask_row(source, y);
            if (fits && !row_fits(row<const T>(view, y), view.width, source.channels, shown)) {
                fits = false;
            }
        });
    });
    return fits;
}

}  // namespace windrow::detail
#endif
