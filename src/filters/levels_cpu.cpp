#include <atomic>

#include "core/arithmetic.hpp"
#include "core/arrays.hpp"
#include "core/images.hpp"
#include "cpu/parallel.hpp"
#include "filters/levels.hpp"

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
    if constexpr (std::is_integral_v<T>) {
        const auto words = hn::PromoteTo(hn::Rebind<std::int32_t, Doubles>(), values);
        return hn::Mul(hn::PromoteTo(d, words), hn::Set(d, steps_of<T>(1)));
    } else {
        const auto steps = hn::Mul(hn::PromoteTo(d, values), hn::Set(d, white_steps));
        const auto whole = hn::Round(steps);
        const auto rounding = hn::Mul(whole, hn::Set(d, double{std::numeric_limits<T>::epsilon()}));
        return hn::IfThenElse(hn::Le(hn::AbsDiff(steps, whole), rounding), whole, steps);
    }
}

template <class T>
void stretch_as(const T* samples, std::size_t count, const Stretch<T> stretch,
                std::uint8_t* levels) {
    const Doubles d;
    const hn::Rebind<std::uint8_t, Doubles> bytes;
    for (std::size_t i = 0; i < count; i += hn::Lanes(d)) {
        const auto above = hn::Sub(load_steps(samples + i, count - i), hn::Set(d, stretch.low));
        const auto raised = hn::Add(hn::Mul(above, hn::Set(d, stretch.scale)), hn::Set(d, 0.5));
        const auto level =
            hn::IfThenElseZero(hn::Gt(raised, hn::Zero(d)), hn::Min(raised, hn::Set(d, 255)));
        const auto words = hn::DemoteInRangeTo(hn::Rebind<std::int32_t, Doubles>(), level);
        partial::store_up_to(hn::DemoteTo(bytes, words), bytes, levels + i, count - i);
    }
}

void stretch_samples(const void* samples, DType dtype, std::size_t count, const ValueRange& range,
                     std::uint8_t* levels) {
    with_sample_type(dtype, [&]<class T>(T) {
        stretch_as(static_cast<const T*>(samples), count, Stretch<T>(range), levels);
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
void quantise_row(const T* samples, std::int64_t width, Channels channels, const ValueRange& range,
                  std::uint8_t* levels) {
    const std::int64_t count = width * channels.count;
    HWY_DYNAMIC_DISPATCH(stretch_samples)(samples, dtype_of<T>, count, range, levels);
    for (std::int64_t i = channels.colors(); channels.has_alpha() && i < count;
         i += channels.count) {
        // What can be seen at all must not become masked.
        levels[i] = std::max<std::uint8_t>(alpha_level(samples[i]), samples[i] != 0);
    }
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

void quantise_cpu(const Raster& source, const ValueRange& range, const Raster& levels) {
    const RasterView from = host_view(source);
    const RasterView to = host_view(levels);
    with_sample_type(source.dtype, [&]<class T>(T) {
        for_each_row(source, [&](std::int64_t y) {
            quantise_row(row<const T>(from, y), from.width, source.channels, range,
                         row<std::uint8_t>(to, y));
        });
    });
}

bool fits_8_bits_cpu(const Raster& source, const Array& mask) {
    const RasterView view = host_view(source);
    const auto* const flags = mask ? host_data<const std::uint8_t>(mask) : nullptr;
    std::atomic<bool> fits = true;
    with_sample_type(source.dtype, [&]<class T>(T) {
        for_each_row(source, [&](std::int64_t y) {
            const std::uint8_t* const shown = mask ? flags + (y * view.width) : nullptr;
            if (fits && !row_fits(row<const T>(view, y), view.width, source.channels, shown)) {
                fits = false;
            }
        });
    });
    return fits;
}

}  // namespace windrow::detail
#endif
