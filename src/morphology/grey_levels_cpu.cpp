// The twin of grey_levels.wgsl.

#include <numeric>
#include <vector>

#include "core/arithmetic.hpp"
#include "core/arrays.hpp"
#include "core/extents.hpp"
#include "core/rasters.hpp"
#include "cpu/parallel.hpp"
#include "morphology/grey_levels.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "morphology/grey_levels_cpu.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "cpu/partial-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace windrow::detail::HWY_NAMESPACE {
namespace {

using namespace partial;

template <class T>
void spread(const T* samples, std::int64_t count, const LevelScale& scale, std::uint16_t flip,
            std::uint16_t* levels) {
    const hn::ScalableTag<float> real;
    const hn::Rebind<T, decltype(real)> own;
    const hn::Rebind<std::uint16_t, decltype(real)> narrow;
    const auto low = hn::Set(own, static_cast<T>(scale.low));
    const auto high = hn::Set(own, static_cast<T>(scale.high));
    const auto gain = hn::Set(real, scale.levels_per_unit);
    for (std::int64_t i = 0; i < count; i += static_cast<std::int64_t>(hn::Lanes(real))) {
        const auto difference =
            hn::Sub(hn::Clamp(load_up_to(own, samples + i, count - i), low, high), low);
        hn::Vec<decltype(real)> above;
        if constexpr (std::is_floating_point_v<T>) {
            above = difference;
        } else if constexpr (sizeof(T) == 4) {
            above =
                hn::ConvertTo(real, hn::BitCast(hn::RebindToUnsigned<decltype(own)>(), difference));
        } else {
            const auto steps = hn::BitCast(hn::RebindToUnsigned<decltype(own)>(), difference);
            above = hn::ConvertTo(real, hn::PromoteTo(hn::RebindToSigned<decltype(real)>(), steps));
        }
        const auto level =
            hn::ConvertTo(hn::RebindToSigned<decltype(real)>(), hn::Mul(above, gain));
        store_up_to(hn::Xor(hn::DemoteTo(narrow, level), hn::Set(narrow, flip)), narrow, levels + i,
                    count - i);
    }
}

void spread_row(const RasterView& source, std::int64_t y, const LevelScale& scale,
                std::uint16_t flip, std::uint16_t* levels) {
    with_value_type(source.dtype, [&]<class T>(T) {
        spread(row<const T>(source, y), source.width * source.channels, scale, flip, levels);
    });
}

}  // namespace
}  // namespace windrow::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace windrow::detail {

HWY_EXPORT(spread_row);

void grey_levels_cpu(const Raster& source, const LevelScale& scale, const GreyOptions& options,
                     const Array& levels) {
    const RasterView view = host_view(source);
    const std::uint16_t flip = options.inverted ? top_level : 0;
    const auto convert_rows = [&](std::int64_t begin, std::int64_t end) {
        std::vector<std::uint16_t> each(view.channels == 1 ? 0 : view.width * view.channels);
        for (std::int64_t y = begin; y < end; ++y) {
            std::uint16_t* const grey = host_data<std::uint16_t>(levels) + (y * view.width);
            if (each.empty()) {
                HWY_DYNAMIC_DISPATCH(spread_row)(view, y, scale, flip, grey);
                continue;
            }
            HWY_DYNAMIC_DISPATCH(spread_row)(view, y, scale, 0, each.data());
            for (std::int64_t x = 0; x < view.width; ++x) {
                const auto* const first = each.data() + (x * view.channels) + options.first_channel;
                grey[x] =
                    (std::accumulate(first, first + options.channels, 0) / options.channels) ^ flip;
            }
        }
    };
    cpu::parallel_for(source.device(), source.extent.rows(),
                      ceil_div(cpu::copy_grain, source.row_bytes()), convert_rows);
}

}  // namespace windrow::detail
#endif
