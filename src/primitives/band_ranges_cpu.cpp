// The twin of band_ranges.wgsl.

#include <algorithm>
#include <limits>
#include <mutex>

#include "core/arithmetic.hpp"
#include "core/extents.hpp"
#include "core/rasters.hpp"
#include "cpu/parallel.hpp"
#include "primitives/band_ranges.hpp"
#include "primitives/keys.hpp"
#include "primitives/rows.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "primitives/band_ranges_cpu.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace windrow::detail::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

/// The extremes at each place in a run of whole pixels that is also whole vectors.
template <class T>
class Extremes {
public:
    explicit Extremes(std::int64_t bands)
        : bands_(bands),
          lows_(bands * lanes, std::numeric_limits<T>::max()),
          highs_(bands * lanes, std::numeric_limits<T>::lowest()) {}

    void add(const T* samples, std::int64_t pixels) {
        const D d;
        const std::int64_t count = pixels * bands_;
        const std::int64_t period = std::ssize(lows_);
        T* const lows = lows_.data();
        T* const highs = highs_.data();
        for (std::int64_t i = 0, place = 0; i < count; i += lanes) {
            const bool whole = i + lanes <= count;
            const auto values =
                whole ? hn::LoadU(d, samples + i) : hn::LoadN(d, samples + i, count - i);
            auto counts = hn::FirstN(d, whole ? lanes : count - i);
            if constexpr (hwy::IsFloat<T>()) {
                all_finite_ &= hn::AllTrue(d, hn::IsFinite(values));
                counts = hn::And(counts, hn::IsFinite(values));
            }
            const auto low = hn::LoadU(d, lows + place);
            const auto high = hn::LoadU(d, highs + place);
            hn::StoreU(hn::MaskedMinOr(low, counts, low, values), d, lows + place);
            hn::StoreU(hn::MaskedMaxOr(high, counts, high, values), d, highs + place);
            place = place + lanes == period ? 0 : place + lanes;
        }
    }

    void raise(std::uint32_t* keys) const {
        for (std::int64_t place = 0; place < std::ssize(lows_); ++place) {
            if (lows_[place] <= highs_[place]) {
                std::uint32_t* const ends = keys + (2 * (place % bands_));
                ends[0] = std::max(ends[0], ~ordered_key(lows_[place]));
                ends[1] = std::max(ends[1], ordered_key(highs_[place]));
            }
        }
        keys[2 * bands_] |= all_finite_ ? 0 : 1;
    }

private:
    using D = hn::ScalableTag<T>;
    static constexpr auto lanes = static_cast<std::int64_t>(hn::MaxLanes(D()));

    std::int64_t bands_;
    std::vector<T> lows_;
    std::vector<T> highs_;
    bool all_finite_ = true;
};

void survey_rows(const Raster& raster, std::int64_t first, std::int64_t last, std::uint32_t* keys) {
    const RasterView view = host_view(raster);
    with_value_type(raster.dtype, [&]<class T>(T) {
        Extremes<T> extremes(view.channels);
        for (std::int64_t y = first; y < last; ++y) {
            std::int64_t next = 0;
            const auto add_up_to = [&](std::int64_t gap, std::int64_t gap_end) {
                extremes.add(row<const T>(view, y) + (next * view.channels), gap - next);
                next = gap_end;
            };
            for_each_gap(mask_row(raster, y), view.width, add_up_to);
            add_up_to(view.width, view.width);
        }
        extremes.raise(keys);
    });
}

}  // namespace
}  // namespace windrow::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace windrow::detail {

HWY_EXPORT(survey_rows);

Array band_keys_cpu(const Raster& raster) {
    constexpr std::int64_t task_bytes = 1 << 20;
    std::vector<std::uint32_t> keys((2 * raster.channels.count) + 1);
    std::mutex mutex;
    cpu::parallel_for(raster.device(), raster.extent.rows(),
                      ceil_div(task_bytes, raster.row_bytes()),
                      [&](std::int64_t first, std::int64_t last) {
                          std::vector<std::uint32_t> own(keys.size());
                          HWY_DYNAMIC_DISPATCH(survey_rows)(raster, first, last, own.data());
                          const std::scoped_lock lock(mutex);
                          std::ranges::transform(keys, own, keys.begin(), std::ranges::max);
                      });
    return upload(raster.device(), keys);
}

}  // namespace windrow::detail
#endif
