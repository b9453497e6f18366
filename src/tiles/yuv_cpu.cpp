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

#include "cpu/partial-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace windrow::detail::HWY_NAMESPACE {
namespace {

using namespace partial;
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

        apply_matrix(row<const Sample>(luma_, y));
        std::memcpy(row<Sample>(rgb_, y), pixels_.data(), rgb_.width * 3 * sizeof(Sample));
    }

private:
    using Samples = hn::Rebind<Sample, Ints>;

    HWY_INLINE static hn::Vec<Ints> load(const Sample* samples, std::int64_t count, int shift) {
        const auto words = hn::PromoteTo(Ints(), load_up_to(Samples(), samples, count));
        if constexpr (sizeof(Sample) == 1) {
            return words;
        } else {
            return hn::And(hn::ShiftRightSame(words, shift), hn::Set(Ints(), 1023));
        }
    }

    // The loops work on copies of members, which their stores could otherwise alias.
    void apply_matrix(const Sample* luma_row) {
        const Ints d;
        const FixedMatrix m = plan_.matrix;
        const std::int64_t width = rgb_.width;
        const std::int32_t* const u_row = u_.data();
        const std::int32_t* const v_row = v_.data();
        Sample* const out = pixels_.data();
        for (std::int64_t x = 0; x < width; x += hn::Lanes(d)) {
            const auto luma =
                hn::Mul(load(luma_row + x, width - x, m.sample_shift), hn::Set(d, m.luma_gain));
            const auto u = hn::LoadU(d, u_row + x);
            const auto v = hn::LoadU(d, v_row + x);
            // Red owes nothing to U, nor blue to V.
            const auto red = hn::MulAdd(v, hn::Set(d, m.v_gain[0]), luma);
            const auto green = hn::MulAdd(u, hn::Set(d, m.u_gain[1]),
                                          hn::MulAdd(v, hn::Set(d, m.v_gain[1]), luma));
            const auto blue = hn::MulAdd(u, hn::Set(d, m.u_gain[2]), luma);
            hn::StoreInterleaved3(narrow(red, m.bias[0], m.shift),
                                  narrow(green, m.bias[1], m.shift),
                                  narrow(blue, m.bias[2], m.shift), Samples(), out + (x * 3));
        }
    }

    /// It saturates.
    HWY_INLINE static hn::Vec<Samples> narrow(hn::Vec<Ints> sum, std::int32_t bias, int shift) {
        return hn::DemoteTo(Samples(),
                            hn::ShiftRightSame(hn::Add(sum, hn::Set(Ints(), bias)), shift));
    }

    /// Three parts of the nearer row and one of the farther, with the last pixel repeated.
    void mix_rows(const ImageView& plane, std::int64_t near, std::int64_t far) {
        const Ints d;
        const std::int64_t count = plane.width * plane.channels;
        const int shift = plan_.matrix.sample_shift;
        const Sample* const near_row = row<const Sample>(plane, near);
        const Sample* const far_row = row<const Sample>(plane, far);
        std::int32_t* const out = mixed_.data();
        for (std::int64_t i = 0; i < count; i += hn::Lanes(d)) {
            const auto nearer = load(near_row + i, count - i, shift);
            const auto both = hn::Add(nearer, load(far_row + i, count - i, shift));
            hn::StoreU(hn::Add(hn::Add(nearer, nearer), both), d, out + i);
        }
        std::copy_n(out + count - plane.channels, plane.channels, out + count);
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
    cpu::parallel_for(rgb.device(), rgb.height(), tile_rows_per_task(rgb.width()),
                      [&](std::int64_t begin, std::int64_t end) {
                          HWY_DYNAMIC_DISPATCH(convert_yuv_rows)(plan, rgb, begin, end);
                      });
}

}  // namespace windrow::detail
#endif
