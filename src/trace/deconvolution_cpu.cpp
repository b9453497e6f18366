// The twin of deconvolution.wgsl. Each channel has rows of its own, and an opaque picture's alpha
// is left alone, since no step would change it.

#include <vector>

#include "core/images.hpp"
#include "cpu/parallel.hpp"
#include "trace/deconvolution.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "trace/deconvolution_cpu.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace windrow::detail::tracing::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;
using Plan = DeconvolutionPlan;
using Tag = hn::CappedTag<std::int32_t, 16>;
using Ints = hn::Vec<Tag>;

/// Rows have margins, for mirrored pixels and for whole vectors past their ends.
class ChannelRows {
public:
    static constexpr int margin = 32;

    ChannelRows(int width, int height)
        : stride_(width + (2 * margin)), values_(stride_ * height * 4) {}

    std::int32_t* row(int channel, int y) {
        return &values_[(((4 * y) + channel) * stride_) + margin];
    }

private:
    std::size_t stride_;
    std::vector<std::int32_t> values_;
};

HWY_INLINE Ints load(const std::int32_t* from) { return hn::LoadU(Tag(), from); }
HWY_INLINE Ints all(std::int32_t value) { return hn::Set(Tag(), value); }

template <int bits>
HWY_INLINE Ints rounded(Ints value) {
    return hn::ShiftRight<bits>(hn::Add(value, all(1 << (bits - 1))));
}

/// Exact, as the numerator is below 2^24 and neither is negative.
HWY_INLINE Ints divided(Ints numerator, Ints denominator) {
    const hn::RebindToFloat<Tag> floats;
    return hn::ConvertTo(
        Tag(), hn::Div(hn::ConvertTo(floats, numerator), hn::ConvertTo(floats, denominator)));
}

struct Pixel {
    std::array<Ints, 4> c;
};

HWY_INLINE Pixel to_luma_chroma(const Pixel& rgba) {
    const Ints luma =
        rounded<12>(hn::Add(hn::Add(hn::Mul(rgba.c[0], all(1225)), hn::Mul(rgba.c[1], all(2404))),
                            hn::Mul(rgba.c[2], all(467))));
    return {{luma, hn::Sub(rgba.c[0], luma), hn::Sub(rgba.c[2], luma), rgba.c[3]}};
}

/// Within black and white.
HWY_INLINE Pixel to_rgba(const Pixel& value) {
    const Ints green = hn::Sub(value.c[0], rounded<12>(hn::Add(hn::Mul(value.c[1], all(2087)),
                                                               hn::Mul(value.c[2], all(796)))));
    const Ints alpha = hn::Clamp(value.c[3], all(0), all(255 << 8));
    return {{hn::Clamp(hn::Add(value.c[0], value.c[1]), all(0), alpha),
             hn::Clamp(green, all(0), alpha),
             hn::Clamp(hn::Add(value.c[0], value.c[2]), all(0), alpha), alpha}};
}

class Solver {
public:
    Solver(const Image& rgba, const Plan& plan)
        : plan_(plan),
          device_(rgba.device()),
          width_(static_cast<int>(rgba.width())),
          height_(static_cast<int>(rgba.height())),
          goal_(width_, height_),
          values_(width_, height_),
          ahead_(width_, height_),
          next_ahead_(width_, height_) {
        const ImageView source = host_view(rgba);
        for (int y = 0; y < height_; ++y) {
            start_row(row<const std::uint32_t>(source, y), y);
        }
        values_ = ahead_;
    }

    void solve(const ImageView& result) {
        for_each_row([&](int y, ChannelRows& scratch) HWY_ATTR {
            filter_row(plan_.blur, y, scratch);
            for (int c = 0; c < channels_; ++c) {
                std::copy_n(scratch.row(c, 0), width_, goal_.row(c, y));
            }
        });
        for (const std::int32_t momentum : plan_.momenta) {
            for_each_row([&](int y, ChannelRows& scratch) HWY_ATTR {
                filter_row(plan_.blur_twice, y, scratch);
                (this->*(channels_ == 4 ? &Solver::step_row<4> : &Solver::step_row<3>))(y, momentum,
                                                                                        scratch);
            });
            std::swap(ahead_, next_ahead_);
        }
        for_each_row([&](int y, ChannelRows& scratch) HWY_ATTR {
            finish_row(y, scratch.row(0, 0));
            std::copy_n(scratch.row(0, 0), width_, row<std::int32_t>(result, y));
        });
    }

private:
    template <class Work>
    void for_each_row(const Work& work) {
        constexpr std::int64_t rows_per_task = 32;
        cpu::parallel_for(device_, height_, rows_per_task, [&](auto begin, auto end) HWY_ATTR {
            ChannelRows scratch(width_, 2);
            for (auto y = static_cast<int>(begin); y < end; ++y) {
                work(y, scratch);
            }
        });
    }

    [[nodiscard]] int mirrored(int y) const {
        return y < 0 ? -1 - y : std::min(y, (2 * height_) - 1 - y);
    }

    void mirror_ends(std::int32_t* row, int radius) const {
        for (int i = 0; i < radius; ++i) {
            row[-1 - i] = row[i];
            row[width_ + i] = row[width_ - 1 - i];
        }
    }

    void start_row(const std::uint32_t* pixels, int y) {
        const Tag d;
        for (int x = 0; x < width_; x += static_cast<int>(hn::Lanes(d))) {
            const Ints packed =
                hn::LoadN(d, reinterpret_cast<const std::int32_t*>(pixels) + x, width_ - x);
            const Ints alpha = hn::And(hn::ShiftRight<24>(packed), all(255));
            const auto channel = [&](int shift) HWY_ATTR {
                const Ints level = hn::And(hn::ShiftRightSame(packed, shift), all(255));
                return divided(hn::ShiftLeft<8>(hn::Mul(level, alpha)), all(255));
            };
            const Pixel value =
                to_luma_chroma({{channel(0), channel(8), channel(16), hn::ShiftLeft<8>(alpha)}});
            for (int c = 0; c < 4; ++c) {
                hn::StoreU(value.c[c], d, ahead_.row(c, y) + x);
            }
        }
        for (int c = 0; c < 4; ++c) {
            mirror_ends(ahead_.row(c, y), 1);
        }
        if (std::any_of(pixels, pixels + width_, [](std::uint32_t p) { return p >> 24 != 255; })) {
            channels_ = 4;
        }
    }

    /// Filters `ahead_` down and then across, into the scratch's first row.
    void filter_row(const Plan::Filter& filter, int y, ChannelRows& scratch) {
        const Tag d;
        for (int c = 0; c < channels_; ++c) {
            const auto& taps = filter.taps[c == 1 || c == 2 ? 1 : 0];
            int radius = filter.radius;
            while (taps[radius] == 0) {
                --radius;
            }
            std::array<const std::int32_t*, Plan::most_taps> before{};
            std::array<const std::int32_t*, Plan::most_taps> after{};
            const auto convolve = [&](std::int32_t* result) HWY_ATTR {
                for (int x = 0, end = width_; x < end; x += static_cast<int>(hn::Lanes(d))) {
                    Ints sum = hn::Mul(load(after[0] + x), all(taps[0]));
                    for (int i = 1; i <= radius; ++i) {
                        sum = hn::MulAdd(hn::Add(load(before[i] + x), load(after[i] + x)),
                                         all(taps[i]), sum);
                    }
                    hn::StoreU(rounded<Plan::tap_bits>(sum), d, result + x);
                }
            };
            for (int i = 0; i <= radius; ++i) {
                before[i] = ahead_.row(c, mirrored(y - i));
                after[i] = ahead_.row(c, mirrored(y + i));
            }
            std::int32_t* const down = scratch.row(c, 1);
            convolve(down);
            mirror_ends(down, radius);
            for (int i = 0; i <= radius; ++i) {
                before[i] = down - i;
                after[i] = down + i;
            }
            convolve(scratch.row(c, 0));
        }
    }

    /// In 1024ths.
    [[nodiscard]] HWY_INLINE Ints pull_across(const Pixel& step) const {
        const Ints chroma = hn::Add(hn::Abs(step.c[1]), hn::Abs(step.c[2]));
        const Ints size = hn::Add(hn::Add(hn::Abs(step.c[0]), hn::Abs(step.c[3])),
                                  hn::ShiftRight<8>(hn::Mul(chroma, all(plan_.chroma_in_edges))));
        const Ints likeness =
            divided(all(plan_.edge << 12), hn::Add(hn::ShiftRight<4>(size), all(plan_.edge)));
        return hn::ShiftRight<17>(
            hn::Mul(hn::ShiftRight<9>(hn::Mul(likeness, likeness)), all(plan_.smoothing)));
    }

    template <int channels>
    void step_row(int y, std::int32_t momentum, ChannelRows& filtered) {
        const Tag d;
        const std::ptrdiff_t channel_stride = ahead_.row(1, 0) - ahead_.row(0, 0);
        const std::int32_t* const here = ahead_.row(0, y);
        const std::array<const std::int32_t*, 4> neighbours{
            here - 1, here + 1, ahead_.row(0, mirrored(y - 1)), ahead_.row(0, mirrored(y + 1))};
        const std::int32_t* const blurred = filtered.row(0, 0);
        const std::int32_t* const goal = goal_.row(0, y);
        std::int32_t* const values = values_.row(0, y);
        std::int32_t* const next = next_ahead_.row(0, y);
        for (int x = 0, end = width_; x < end; x += static_cast<int>(hn::Lanes(d))) {
            Pixel value{{all(0), all(0), all(0), all(255 << 8)}};
            Pixel pull{{all(0), all(0), all(0), all(0)}};
            Ints stiffness = all(0);
            for (int c = 0; c < channels; ++c) {
                value.c[c] = load(here + (c * channel_stride) + x);
            }
            for (const std::int32_t* neighbour : neighbours) {
                Pixel step{{all(0), all(0), all(0), all(0)}};
                for (int c = 0; c < channels; ++c) {
                    step.c[c] = hn::Sub(load(neighbour + (c * channel_stride) + x), value.c[c]);
                }
                const Ints weight = pull_across(step);
                stiffness = hn::Add(stiffness, weight);
                for (int c = 0; c < channels; ++c) {
                    pull.c[c] = hn::MulAdd(step.c[c], weight, pull.c[c]);
                }
            }
            const Ints rate = divided(
                all(1 << 22), hn::Add(all(1024), hn::ShiftRight<2>(hn::Mul(stiffness, all(7)))));
            for (int c = 0; c < channels; ++c) {
                Ints misfit = hn::Sub(load(goal + (c * channel_stride) + x),
                                      load(blurred + (c * channel_stride) + x));
                if (c == 1 || c == 2) {
                    misfit = rounded<8>(hn::Mul(misfit, all(plan_.chroma_trust)));
                }
                const Ints force = hn::Add(misfit, rounded<10>(pull.c[c]));
                value.c[c] = hn::Add(value.c[c], rounded<12>(hn::Mul(force, rate)));
            }
            value = to_luma_chroma(to_rgba(value));
            for (int c = 0; c < channels; ++c) {
                const Ints move = hn::Sub(value.c[c], load(values + (c * channel_stride) + x));
                hn::StoreU(value.c[c], d, values + (c * channel_stride) + x);
                hn::StoreU(hn::Add(value.c[c], rounded<8>(hn::Mul(move, all(momentum)))), d,
                           next + (c * channel_stride) + x);
            }
        }
        for (int c = 0; c < channels; ++c) {
            mirror_ends(next + (c * channel_stride), 1);
        }
    }

    void finish_row(int y, std::int32_t* pixels) {
        const Tag d;
        for (int x = 0; x < width_; x += static_cast<int>(hn::Lanes(d))) {
            const Pixel rgba =
                to_rgba({{load(values_.row(0, y) + x), load(values_.row(1, y) + x),
                          load(values_.row(2, y) + x), load(values_.row(3, y) + x)}});
            const Ints alpha = rounded<8>(rgba.c[3]);
            Ints packed = hn::ShiftLeft<24>(alpha);
            for (int c = 0; c < 3; ++c) {
                const Ints level =
                    divided(hn::MulAdd(rgba.c[c], all(255), hn::ShiftRight<1>(rgba.c[3])),
                            hn::Max(rgba.c[3], all(1)));
                packed = hn::Or(packed, hn::ShiftLeftSame(level, 8 * c));
            }
            hn::StoreU(hn::IfThenZeroElse(hn::Eq(alpha, all(0)), packed), d, pixels + x);
        }
    }

    const Plan& plan_;
    Device device_;
    int width_;
    int height_;
    int channels_ = 3;
    ChannelRows goal_;  ///< The picture, blurred once more.
    ChannelRows values_;
    ChannelRows ahead_;  ///< Where momentum carries the values.
    ChannelRows next_ahead_;
};

void solve(const Image& rgba, const Plan& plan, const Image& result) {
    Solver(rgba, plan).solve(host_view(result));
}

}  // namespace windrow::detail::tracing::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace windrow::detail::tracing {
namespace {

HWY_EXPORT(solve);

}  // namespace

void deconvolve_cpu(const Image& rgba, const DeconvolutionPlan& plan, const Image& result) {
    HWY_DYNAMIC_DISPATCH(solve)(rgba, plan, result);
}

}  // namespace windrow::detail::tracing
#endif
