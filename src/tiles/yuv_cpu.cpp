#include <algorithm>
#include <cstring>
#include <vector>

#include "core/arithmetic.hpp"
#include "core/images.hpp"
#include "cpu/parallel.hpp"
#include "tiles/tensors.hpp"
#include "tiles/yuv.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "tiles/yuv_cpu.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace windrow::detail::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;
using Ints = hn::ScalableTag<std::int32_t>;

template <class Sample>
class RowConverter {
public:
    RowConverter(const YuvPlan& plan, const Image& rgb)
        : plan_(plan),
          luma_(host_view(plan.luma)),
          u_plane_(host_view(plan.u)),
          v_plane_(host_view(plan.v)),
          rgb_(host_view(rgb)),
          padded_width_(round_up(rgb.width() + 3, 2 * hn::Lanes(Ints()))),
          mixed_(padded_width_),
          u_(padded_width_),
          v_(padded_width_),
          pixels_(padded_width_ * 3) {}

    void convert(std::int64_t y) {
        const std::int64_t near = y / 2;
        const std::int64_t far =
            std::clamp<std::int64_t>(near + (y % 2 == 1 ? 1 : -1), 0, u_plane_.height - 1);
        mix_rows(u_plane_, near, far);
        widen(0, u_.data());
        if (u_plane_.channels == 1) {
            mix_rows(v_plane_, near, far);
        }
        widen(u_plane_.channels - 1, v_.data());

        const Samples samples;
        const Ints d;
        const Sample* const luma_row = row<const Sample>(luma_, y);
        for (std::int64_t x = 0; x < rgb_.width; x += hn::Lanes(d)) {
            const auto luma =
                hn::Mul(load(luma_row + x, rgb_.width - x), hn::Set(d, plan_.luma_gain));
            const auto u = hn::LoadU(d, &u_[x]);
            const auto v = hn::LoadU(d, &v_[x]);
            hn::StoreInterleaved3(channel(0, luma, u, v), channel(1, luma, u, v),
                                  channel(2, luma, u, v), samples, &pixels_[x * 3]);
        }
        std::memcpy(row<Sample>(rgb_, y), pixels_.data(), rgb_.width * 3 * sizeof(Sample));
    }

private:
    using Samples = hn::Rebind<Sample, Ints>;

    HWY_INLINE hn::Vec<Ints> load(const Sample* samples, std::int64_t count) const {
        const auto words = hn::PromoteTo(Ints(), hn::LoadN(Samples(), samples, count));
        if constexpr (sizeof(Sample) == 1) {
            return words;
        } else {
            return hn::And(hn::ShiftRightSame(words, plan_.sample_shift), hn::Set(Ints(), 1023));
        }
    }

    HWY_INLINE hn::Vec<Samples> channel(int c, hn::Vec<Ints> luma, hn::Vec<Ints> u,
                                        hn::Vec<Ints> v) const {
        const Ints d;
        const auto sum = hn::MulAdd(
            u, hn::Set(d, plan_.u_gain[c]),
            hn::MulAdd(v, hn::Set(d, plan_.v_gain[c]), hn::Add(luma, hn::Set(d, plan_.bias[c]))));
        return hn::DemoteTo(Samples(), hn::ShiftRightSame(sum, plan_.shift));  // It saturates.
    }

    /// Three parts of the nearer row and one of the farther, with the last pixel repeated.
    void mix_rows(const ImageView& plane, std::int64_t near, std::int64_t far) {
        const Ints d;
        const std::int64_t count = plane.width * plane.channels;
        for (std::int64_t i = 0; i < count; i += hn::Lanes(d)) {
            hn::StoreU(
                hn::MulAdd(load(row<const Sample>(plane, near) + i, count - i), hn::Set(d, 3),
                           load(row<const Sample>(plane, far) + i, count - i)),
                d, &mixed_[i]);
        }
        std::copy_n(&mixed_[count - plane.channels], plane.channels, &mixed_[count]);
    }

    /// One component of the mixed row at full width.
    void widen(int component, std::int32_t* HWY_RESTRICT out) const {
        const std::int32_t* HWY_RESTRICT const in = &mixed_[component];
        const std::int64_t count = u_plane_.width;
        const auto with_step = [&](auto step) {
            for (std::int64_t x = 0; x < count; ++x) {
                out[2 * x] = 2 * in[x * step];
                out[(2 * x) + 1] = in[x * step] + in[(x + 1) * step];
            }
        };
        // A step that the compiler knows lets it vectorise.
        if (u_plane_.channels == 1) {
            with_step(std::integral_constant<int, 1>());
        } else {
            with_step(std::integral_constant<int, 2>());
        }
    }

    const YuvPlan& plan_;
    ImageView luma_;
    ImageView u_plane_;
    ImageView v_plane_;
    ImageView rgb_;
    std::int64_t padded_width_;
    std::vector<std::int32_t> mixed_;
    std::vector<std::int32_t> u_;
    std::vector<std::int32_t> v_;
    std::vector<Sample> pixels_;
};

template <class Sample>
void convert_rows_of(const YuvPlan& plan, const Image& rgb, std::int64_t begin, std::int64_t end) {
    RowConverter<Sample> converter(plan, rgb);
    for (std::int64_t y = begin; y < end; ++y) {
        converter.convert(y);
    }
}

}  // namespace

void convert_yuv_rows(const YuvPlan& plan, const Image& rgb, std::int64_t begin, std::int64_t end) {
    if (rgb.dtype() == DType::u8) {
        convert_rows_of<std::uint8_t>(plan, rgb, begin, end);
    } else {
        convert_rows_of<std::uint16_t>(plan, rgb, begin, end);
    }
}

}  // namespace windrow::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace windrow::detail {

HWY_EXPORT(convert_yuv_rows);

void yuv_cpu(const YuvPlan& plan, const Image& rgb) {
    cpu::parallel_for(rgb.device(), rgb.height(), rows_per_task(rgb.width()),
                      [&](std::int64_t begin, std::int64_t end) {
                          HWY_DYNAMIC_DISPATCH(convert_yuv_rows)(plan, rgb, begin, end);
                      });
}

}  // namespace windrow::detail
#endif
