// A tile's row is read as planes of floats, blended or not, and interleaved into the frame's row.
#include <algorithm>
#include <atomic>
#include <cmath>
#include <cstring>
#include <vector>

#include "core/arithmetic.hpp"
#include "core/arrays.hpp"
#include "core/images.hpp"
#include "cpu/parallel.hpp"
#include "tiles/stitch.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "tiles/stitch_cpu.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "cpu/partial-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace windrow::detail::HWY_NAMESPACE {
namespace {

using namespace partial;
using Floats = hn::ScalableTag<float>;

/// Channel c of pixel x is at values[c * stride + x].
struct Planes {
    const float* values;
    std::int64_t stride;
};

/// Reads rows of a tensor as planes, in place where it can.
class RowReader {
public:
    RowReader(const StitchPlan& plan, const Array& tiles)
        : size_(TensorSize::of(capacity_shape(tiles), plan.layout)),
          planar_(plan.layout == Layout::nchw),
          half_(tiles.dtype() == DType::f16),
          tensor_(host_bytes(tiles)),
          widened_(half_ ? size_.width * size_.channels : 0),
          planes_(planar_ ? 0 : size_.width * size_.channels) {}

    Planes read(std::int64_t tile, std::int64_t y) {
        const std::int64_t width = size_.width;
        const std::int64_t start = tile * size_.tile_elements();
        if (planar_) {
            const std::int64_t plane = size_.height * width;
            if (!half_) {
                return {floats(start + (y * width), width, 0), plane};
            }
            for (std::int64_t c = 0; c < size_.channels; ++c) {
                floats(start + (c * plane) + (y * width), width, c * width);
            }
            return {widened_.data(), width};
        }
        const std::int64_t count = width * size_.channels;
        const float* const pixels = floats(start + (y * count), count, 0);
        for (std::int64_t c = 0; c < size_.channels; ++c) {
            for (std::int64_t x = 0; x < width; ++x) {
                planes_[(c * width) + x] = pixels[(x * size_.channels) + c];
            }
        }
        return {planes_.data(), width};
    }

private:
    /// Elements as floats. Halves are widened into the buffer, from `place` on.
    const float* floats(std::int64_t element, std::int64_t count, std::int64_t place) {
        if (!half_) {
            return reinterpret_cast<const float*>(tensor_) + element;
        }
        const Floats d;
        const hn::Rebind<hwy::float16_t, Floats> halves;
        const hn::RebindToUnsigned<decltype(halves)> bits;
        const std::uint16_t* const in = reinterpret_cast<const std::uint16_t*>(tensor_) + element;
        for (std::int64_t i = 0; i < count; i += hn::Lanes(d)) {
            const auto loaded = load_up_to(bits, in + i, count - i);
            auto values = hn::PromoteTo(d, hn::BitCast(halves, loaded));
            // Where Highway emulates halves, it takes NaN and infinity for large numbers.
            const hn::RebindToSigned<Floats> ints;
            const auto magnitude = hn::And(hn::PromoteTo(ints, loaded), hn::Set(ints, 0x7fff));
            const auto not_finite = hn::RebindMask(d, hn::Ge(magnitude, hn::Set(ints, 0x7c00)));
            values = hn::Or(values, hn::IfThenElseZero(not_finite, hn::Inf(d)));
            store_up_to(values, d, &widened_[place + i], count - i);
        }
        return &widened_[place];
    }

    TensorSize size_;
    bool planar_;
    bool half_;
    const std::byte* tensor_;
    std::vector<float> widened_;
    std::vector<float> planes_;
};

/// Rounds, clamps and interleaves planes into a frame's rows, and watches for NaN and infinity.
class RowWriter {
public:
    explicit RowWriter(const StitchPlan& plan)
        : plan_(plan),
          frame_(host_view(plan.frame)),
          pixels_(round_up(frame_.width, hn::Lanes(Floats())) * frame_.channels) {}

    void write(Planes planes, Span span, std::int64_t y) {
        with_sample_type(frame_.dtype,
                         [&](auto sample) { write_as<decltype(sample)>(planes, span, y); });
    }

    [[nodiscard]] bool saw_not_finite() const { return saw_not_finite_; }

private:
    template <class Sample>
    HWY_INLINE auto samples(Planes planes, std::int64_t channel, std::int64_t count) {
        const Floats d;
        const std::int64_t c = swapped_channel(channel, plan_.swap_red_blue);
        const auto value = load_up_to(d, planes.values + (c * planes.stride), count);
        const auto is_nan = hn::IsNaN(value);
        saw_not_finite_ |= !hn::AllTrue(d, hn::IsFinite(value));
        const auto level =
            hn::Add(hn::Mul(value, hn::Set(d, plan_.gain[c])), hn::Set(d, plan_.bias[c]));
        if constexpr (std::is_same_v<Sample, float>) {
            return level;
        } else {
            const auto white = hn::Set(d, hwy::LimitsMax<Sample>());
            const auto clamped = hn::Clamp(hn::IfThenZeroElse(is_nan, level), hn::Zero(d), white);
            return hn::DemoteTo(hn::Rebind<Sample, Floats>(), hn::NearestInt(clamped));
        }
    }

    template <class Sample>
    void write_as(Planes planes, Span span, std::int64_t y) {
        const hn::Rebind<Sample, Floats> d;
        const int channels = frame_.channels;
        const std::int64_t count = span.end - span.begin;
        auto* const pixels = reinterpret_cast<Sample*>(pixels_.data());
        for (std::int64_t x = 0; x < count; x += hn::Lanes(d)) {
            const Planes from{planes.values + x, planes.stride};
            const std::int64_t left = count - x;
            Sample* const out = pixels + (x * channels);
            const auto first = samples<Sample>(from, 0, left);
            if (channels == 1) {
                hn::StoreU(first, d, out);
                continue;
            }
            const auto second = samples<Sample>(from, 1, left);
            if (channels == 2) {
                hn::StoreInterleaved2(first, second, d, out);
            } else if (channels == 3) {
                hn::StoreInterleaved3(first, second, samples<Sample>(from, 2, left), d, out);
            } else {
                hn::StoreInterleaved4(first, second, samples<Sample>(from, 2, left),
                                      samples<Sample>(from, 3, left), d, out);
            }
        }
        std::memcpy(row<Sample>(frame_, y) + (span.begin * channels), pixels,
                    count * channels * sizeof(Sample));
    }

    const StitchPlan& plan_;
    ImageView frame_;
    std::vector<float> pixels_;
    bool saw_not_finite_ = false;
};

float weight(const StitchAxis& axis, std::int64_t offset) {
    const float from_edge = static_cast<float>(std::min(offset, axis.tile - 1 - offset)) + 0.5F;
    const float fall = 1 - (from_edge / axis.ramp());
    return fall <= 0 ? 1 : std::exp(-edge_falloff * fall * fall);
}

/// The weight that the tiles before number `index` give the pixel at `offset` in it.
float weight_before(const StitchAxis& axis, std::int64_t index, std::int64_t offset) {
    float sum = 0;
    for (std::int64_t i = 1; i <= index && offset + (i * axis.stride()) < axis.tile; ++i) {
        sum += weight(axis, offset + (i * axis.stride()));
    }
    return sum;
}

/// mean += (value - mean) * own / (above + so_far), in each plane.
void blend_row(Planes planes, std::int64_t channels, const float* own, const float* so_far,
               float above, std::int64_t count, float* means, std::int64_t means_stride) {
    const Floats d;
    for (std::int64_t x = 0; x < count; x += hn::Lanes(d)) {
        const std::int64_t left = count - x;
        const auto total =
            hn::Add(hn::Set(d, above), hn::LoadNOr(hn::Set(d, 1), d, so_far + x, left));
        const auto share = hn::Div(load_up_to(d, own + x, left), total);
        for (std::int64_t c = 0; c < channels; ++c) {
            float* const place = means + (c * means_stride) + x;
            const auto mean = load_up_to(d, place, left);
            const auto value = load_up_to(d, planes.values + (c * planes.stride) + x, left);
            store_up_to(hn::Add(mean, hn::Mul(hn::Sub(value, mean), share)), d, place, left);
        }
    }
}

}  // namespace

/// For each pixel across each tile of a run, as a share of all the weight that a row of tiles gives
/// it: the tile's own weight, and after those, that of the tiles up to this one.
void weigh_columns(const StitchAxis& axis, const TileRun& run, std::vector<float>& shares) {
    shares.resize(2 * (run.end_column - run.first_column) * axis.tile);
    for (std::int64_t column = run.first_column; column < run.end_column; ++column) {
        float* const own = &shares[2 * (column - run.first_column) * axis.tile];
        for (std::int64_t offset = 0; offset < axis.tile; ++offset) {
            const float mine = weight(axis, offset);
            const float so_far = weight_before(axis, column, offset) + mine;
            // Seen from the other end of the axis, later tiles come before.
            const float all =
                so_far + weight_before(axis, axis.count - 1 - column, axis.tile - 1 - offset);
            own[offset] = mine / all;
            own[axis.tile + offset] = so_far / all;
        }
    }
}

/// Adds a run to some of the frame's rows. Returns whether NaN or infinity reached them.
bool stitch_rows(const StitchPlan& plan, const Array& tiles, const TileRun& run,
                 const std::vector<float>& shares, Span rows) {
    RowReader reader(plan, tiles);
    RowWriter writer(plan);
    const bool blending = plan.blend == Blend::gaussian;
    const std::int64_t channels = plan.frame.channels();
    const std::int64_t width = plan.x.size;
    for (std::int64_t y = rows.begin; y < rows.end; ++y) {
        const std::int64_t tile_y = y - plan.y.start(run.row);
        float* means = nullptr;
        float above = 0;
        if (blending) {
            means = host_data<float>(plan.means) + (y % plan.means.capacity() * channels * width);
            above = weight_before(plan.y, run.row, tile_y) / weight(plan.y, tile_y);
            if (above == 0 && run.first_column == 0) {
                std::fill_n(means, channels * width, 0.0F);
            }
        }
        for (std::int64_t column = run.first_column; column < run.end_column; ++column) {
            const std::int64_t in_run = column - run.first_column;
            const Span span = plan.x.reach(column, column + 1, plan.blend);
            const std::int64_t tile_x = span.begin - plan.x.start(column);
            Planes planes = reader.read(run.first_tile + in_run, tile_y);
            planes.values += tile_x;
            if (blending) {
                const float* const own = &shares[(2 * in_run * plan.x.tile) + tile_x];
                blend_row(planes, channels, own, own + plan.x.tile, above, span.end - span.begin,
                          means + span.begin, width);
            } else {
                writer.write(planes, span, y);
            }
        }
        const bool is_lowest = tile_y < plan.y.stride() || run.row + 1 == plan.y.count;
        if (blending && is_lowest && run.end_column == plan.x.count) {
            writer.write({means, width}, {0, width}, y);
        }
    }
    return writer.saw_not_finite();
}

}  // namespace windrow::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace windrow::detail {

HWY_EXPORT(weigh_columns);
HWY_EXPORT(stitch_rows);

void stitch_cpu(const StitchPlan& plan, const Array& tiles, const std::vector<TileRun>& runs) {
    std::atomic<bool> saw_not_finite = false;
    std::vector<float> shares;
    for (const TileRun& run : runs) {
        if (plan.blend == Blend::gaussian) {
            HWY_DYNAMIC_DISPATCH(weigh_columns)(plan.x, run, shares);
        }
        const Span rows = plan.y.reach(run.row, run.row + 1, plan.blend);
        const std::int64_t grain =
            tile_rows_per_task((run.end_column - run.first_column) * plan.x.tile);
        cpu::parallel_for(
            tiles.device(), rows.end - rows.begin, grain,
            [&](std::int64_t begin, std::int64_t end) {
                const Span part{rows.begin + begin, rows.begin + end};
                if (HWY_DYNAMIC_DISPATCH(stitch_rows)(plan, tiles, run, shares, part)) {
                    saw_not_finite = true;
                }
            });
    }
    if (saw_not_finite) {
        *host_data<std::uint32_t>(plan.not_finite) = 1;
    }
}

}  // namespace windrow::detail
#endif
