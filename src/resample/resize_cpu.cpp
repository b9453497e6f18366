#include <algorithm>
#include <type_traits>
#include <vector>

#include "core/arithmetic.hpp"
#include "core/images.hpp"
#include "core/rasters.hpp"
#include "cpu/parallel.hpp"
#include "resample/resize.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "resample/resize_cpu.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "cpu/partial-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace windrow::detail::HWY_NAMESPACE {
namespace {

using namespace partial;

/// Makes some rows of the result. Its rows of values have a spare vector at their end.
template <class Sample>
class Resizer {
public:
    Resizer(const Raster& source, const ResizePlan& plan, const Raster& result)
        : source_(host_view(source)),
          result_(host_view(result)),
          plan_(plan),
          channels_(source.channels.count),
          has_alpha_(source.channels.has_alpha()),
          sign_bit_(sign_bit_of(source.dtype)),
          source_samples_(source_.width * channels_),
          result_samples_(result_.width * channels_),
          wide_row_(source_samples_ + spare),
          finished_row_(result_samples_ + spare) {}

    void down_then_across(std::int64_t begin, std::int64_t end) {
        for (std::int64_t y = begin; y < end; ++y) {
            const std::int64_t first = plan_.down.first(y);
            sum_down(y, source_samples_, wide_row_.data(),
                     [&](std::int64_t tap, std::int64_t i)
                         HWY_ATTR { return widen(row<const Sample>(source_, first + tap), i); });
            sum_across(finished_row_.data());
            narrow(row<Sample>(result_, y));
        }
    }

    /// Each source row is summed across once, into a ring of as many rows as one pixel needs.
    void across_then_down(std::int64_t begin, std::int64_t end) {
        const std::int64_t ring_stride = result_samples_ + spare;
        std::vector<Value> ring(plan_.down.most() * ring_stride);
        std::vector<Value*> rows(plan_.down.most());
        std::int64_t unread = 0;
        for (std::int64_t y = begin; y < end; ++y) {
            for (std::int64_t tap = 0; tap < plan_.down.count(y); ++tap) {
                const std::int64_t source_y = plan_.down.first(y) + tap;
                rows[tap] = &ring[source_y % plan_.down.most() * ring_stride];
                if (source_y >= unread) {
                    widen_row(source_y);
                    sum_across(rows[tap]);
                    unread = source_y + 1;
                }
            }
            sum_down(y, result_samples_, finished_row_.data(),
                     [&](std::int64_t tap, std::int64_t i)
                         HWY_ATTR { return hn::LoadU(Values(), rows[tap] + i); });
            narrow(row<Sample>(result_, y));
        }
    }

private:
    static constexpr bool is_float = std::is_same_v<Sample, float>;
    using Value = std::conditional_t<is_float, float, std::int32_t>;
    using Values = hn::ScalableTag<Value>;
    using Samples = hn::Rebind<Sample, Values>;
    static constexpr std::int64_t spare = hn::MaxLanes(Values());
    static constexpr int bits = 8 * sizeof(Sample);
    static constexpr int shift = resize_value_bits - bits;

    /// A vector of a row's samples, from a pixel's first one if there is alpha.
    HWY_INLINE hn::Vec<Values> widen(const Sample* samples, std::int64_t i) const {
        const auto loaded = load_up_to(Samples(), samples + i, source_samples_ - i);
        if constexpr (is_float) {
            if (!has_alpha_) {
                return loaded;
            }
            const auto alpha = alpha_of(loaded);
            const auto colour =
                hn::IfThenElseZero(hn::Gt(alpha, hn::Zero(Values())), hn::Mul(loaded, alpha));
            return hn::IfThenElse(alpha_lanes(Values()), loaded, colour);
        } else {
            const hn::RebindToUnsigned<Values> words;
            const auto pixels = hn::Xor(hn::PromoteTo(words, loaded), hn::Set(words, sign_bit_));
            const auto plain = hn::ShiftLeft<shift>(pixels);
            if (!has_alpha_) {
                return hn::BitCast(Values(), plain);
            }
            const auto colour = hn::ShiftRight<32 - resize_value_bits>(
                hn::ShiftLeft<32 - (2 * bits)>(hn::Mul(pixels, alpha_of(pixels))));
            return hn::BitCast(Values(), hn::IfThenElse(alpha_lanes(words), plain, colour));
        }
    }

    template <class V>
    HWY_INLINE V alpha_of(V pixels) const {
        return channels_ == 2 ? hn::DupOdd(pixels) : hn::Broadcast<3>(pixels);
    }

    template <class D>
    HWY_INLINE hn::Mask<D> alpha_lanes(D d) const {
        const auto lanes = hn::Iota(d, 0);
        return hn::Eq(lanes, alpha_of(lanes));
    }

    void widen_row(std::int64_t y) {
        const Sample* const samples = row<const Sample>(source_, y);
        for (std::int64_t i = 0; i < source_samples_; i += hn::Lanes(Values())) {
            hn::StoreU(widen(samples, i), Values(), &wide_row_[i]);
        }
    }

    template <class D>
    HWY_INLINE static auto finish_sum(D d, hn::Vec<D> sum) {
        const auto unit = hn::Set(d, 1.0 / (1 << tap_weight_bits));
        const hn::Rebind<Value, D> values;
        if constexpr (is_float) {
            return hn::DemoteTo(values, hn::Mul(sum, unit));
        } else {
            return hn::DemoteInRangeTo(values, hn::Floor(hn::MulAdd(sum, unit, hn::Set(d, 0.5))));
        }
    }

    /// `load` gives a vector of values from the row of a tap.
    template <class Load>
    void sum_down(std::int64_t y, std::int64_t samples, Value* out, const Load& load) const {
        const hn::Repartition<double, Values> d;
        const std::int32_t* const weights = plan_.down.weights(y);
        const std::int64_t count = plan_.down.count(y);
        for (std::int64_t i = 0; i < samples; i += hn::Lanes(Values())) {
            auto lower = hn::Zero(d);
            auto upper = hn::Zero(d);
            for (std::int64_t tap = 0; tap < count; ++tap) {
                const auto values = load(tap, i);
                const auto weight = hn::Set(d, weights[tap]);
                lower = hn::MulAdd(hn::PromoteLowerTo(d, values), weight, lower);
                upper = hn::MulAdd(hn::PromoteUpperTo(d, values), weight, upper);
            }
            hn::StoreU(hn::Combine(Values(), finish_sum(d, upper), finish_sum(d, lower)), Values(),
                       out + i);
        }
    }

    /// From wide_row_. The lanes are a pixel's channels; the next pixel overwrites any further one.
    void sum_across(Value* out) const {
        const hn::CappedTag<double, 4> d;
        const hn::Rebind<Value, decltype(d)> values;
        const std::int64_t channels = channels_;
        for (std::int64_t x = 0; x < result_.width; ++x) {
            const Value* const first = &wide_row_[plan_.across.first(x) * channels];
            const std::int32_t* const weights = plan_.across.weights(x);
            const std::int64_t count = plan_.across.count(x);
            for (std::int64_t c = 0; c < channels; c += hn::Lanes(d)) {
                auto sum = hn::Zero(d);
                for (std::int64_t tap = 0; tap < count; ++tap) {
                    const auto pixel = hn::LoadU(values, first + (tap * channels) + c);
                    sum = hn::MulAdd(hn::PromoteTo(d, pixel), hn::Set(d, weights[tap]), sum);
                }
                hn::StoreU(finish_sum(d, sum), values, out + (x * channels) + c);
            }
        }
    }

    /// From finished_row_.
    void narrow(Sample* out) const {
        const Values d;
        for (std::int64_t i = 0; i < result_samples_; i += hn::Lanes(d)) {
            const auto values = hn::LoadU(d, &finished_row_[i]);
            if constexpr (is_float) {
                store_up_to(has_alpha_ ? divide_by_alpha(values) : values, d, out + i,
                            result_samples_ - i);
            } else {
                auto levels = hn::ShiftRight<shift>(hn::Add(values, hn::Set(d, 1 << (shift - 1))));
                if (has_alpha_) {
                    levels = hn::IfThenElseZero(
                        hn::Gt(alpha_of(levels), hn::Zero(d)),
                        hn::IfThenElse(alpha_lanes(d), levels, divide_by_alpha(values)));
                }
                // It saturates.
                const auto clamped = hn::DemoteTo(Samples(), levels);
                store_up_to(hn::Xor(clamped, hn::Set(Samples(), static_cast<Sample>(sign_bit_))),
                            Samples(), out + i, result_samples_ - i);
            }
        }
    }

    HWY_INLINE hn::Vec<Values> divide_by_alpha(hn::Vec<Values> values) const {
        const Values d;
        const auto alpha = alpha_of(values);
        if constexpr (is_float) {
            return hn::IfThenElseZero(hn::Ge(alpha, hn::Set(d, 1.0F / (1 << resize_alpha_bits))),
                                      hn::IfThenElse(alpha_lanes(d), hn::Min(alpha, hn::Set(d, 1)),
                                                     hn::Div(values, alpha)));
        } else {
            // A double's quotient is close enough that it rounds as the exact one does.
            const hn::Repartition<double, Values> wide;
            const auto divisor = hn::Max(alpha, hn::Set(d, 1));
            const auto colour = hn::Clamp(values, hn::Zero(d), divisor);
            const auto rounded = [&](auto part, auto whole) HWY_ATTR {
                return hn::DemoteInRangeTo(
                    hn::Half<Values>(),
                    hn::MulAdd(hn::Div(part, whole), hn::Set(wide, 1 << bits), hn::Set(wide, 0.5)));
            };
            return hn::Combine(
                d, rounded(hn::PromoteUpperTo(wide, colour), hn::PromoteUpperTo(wide, divisor)),
                rounded(hn::PromoteLowerTo(wide, colour), hn::PromoteLowerTo(wide, divisor)));
        }
    }

    ImageView source_;
    ImageView result_;
    const ResizePlan& plan_;
    int channels_;
    bool has_alpha_;
    std::uint32_t sign_bit_;
    std::int64_t source_samples_;
    std::int64_t result_samples_;
    std::vector<Value> wide_row_;
    std::vector<Value> finished_row_;
};

}  // namespace

void resize_rows(const Raster& source, const ResizePlan& plan, const Raster& result,
                 std::int64_t begin, std::int64_t end) {
    const DType unsigned_type = source.dtype == DType::i8    ? DType::u8
                                : source.dtype == DType::i16 ? DType::u16
                                                             : source.dtype;
    with_sample_type(unsigned_type, [&](auto sample) HWY_ATTR {
        Resizer<decltype(sample)> resizer(source, plan, result);
        if (plan.down_first) {
            resizer.down_then_across(begin, end);
        } else {
            resizer.across_then_down(begin, end);
        }
    });
}

}  // namespace windrow::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace windrow::detail {

HWY_EXPORT(resize_rows);

void resize_cpu(const Raster& source, const ResizePlan& plan, const Raster& result) {
    // A task that enlarges starts by filling its ring, which a few dozen rows repay.
    constexpr std::int64_t enlarged_rows_per_task = 64;
    constexpr std::int64_t task_pixels = 1 << 16;
    const std::int64_t rows = result.extent.height;
    const std::int64_t row_pixels = std::max(source.extent.pixels(), result.extent.pixels()) / rows;
    const std::int64_t grain =
        std::max(ceil_div(task_pixels, row_pixels), plan.down_first ? 1 : enlarged_rows_per_task);
    cpu::parallel_for(result.device(), rows, grain, [&](std::int64_t begin, std::int64_t end) {
        HWY_DYNAMIC_DISPATCH(resize_rows)(source, plan, result, begin, end);
    });
}

}  // namespace windrow::detail
#endif
