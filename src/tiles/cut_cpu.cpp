// A tile's row is gathered with its padding, converted to planes of floats, and stored in the
// tensor's layout and type. The steps meet in buffers that stay in the first-level cache.
#include <algorithm>
#include <cstring>
#include <vector>

#include "core/arithmetic.hpp"
#include "core/arrays.hpp"
#include "core/images.hpp"
#include "cpu/parallel.hpp"
#include "tiles/cut.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "tiles/cut_cpu.cpp"
#include <hwy/aligned_allocator.h>
#include <hwy/cache_control.h>
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "cpu/partial-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace windrow::detail::HWY_NAMESPACE {
namespace {

using namespace partial;

/// A tensor this large would only push other data out of the caches, so it is written past them.
constexpr std::int64_t streaming_bytes = 16 << 20;

/// The row or column of the frame that stands at a position, which may be outside it.
std::int64_t source_of(std::int64_t position, std::int64_t size, Padding padding) {
    if (padding == Padding::wrap) {
        return ((position % size) + size) % size;
    }
    if (padding == Padding::reflect) {
        const std::int64_t period = std::max<std::int64_t>((2 * size) - 2, 1);
        const std::int64_t phase = std::abs(position) % period;
        return std::min(phase, period - phase);
    }
    return std::clamp<std::int64_t>(position, 0, size - 1);
}

template <class Sample, int channels>
class RowCutter {
public:
    RowCutter(const ImageView& frame, const CutPlan& plan)
        : frame_(frame),
          plan_(plan),
          plane_stride_(round_up(plan.size.width, hn::Lanes(Floats()))),
          pixels_(plane_stride_ * channels) {}

    /// Fills planes[c * plane_stride + x].
    void cut(std::int64_t left, std::int64_t y, float* planes) {
        const std::int64_t width = plan_.size.width;
        const std::int64_t begin = std::clamp<std::int64_t>(-left, 0, width);
        const std::int64_t end = std::clamp(frame_.width - left, begin, width);
        gather(row<const Sample>(frame_, source_of(y, frame_.height, plan_.padding)), left, begin,
               end);
        prefetch(y + 1, left + begin, end - begin);
        convert(planes);
        if (plan_.padding == Padding::constant) {
            const bool inside = y >= 0 && y < frame_.height;
            for (std::int64_t c = 0; c < plan_.size.channels; ++c) {
                float* const plane = planes + (c * plane_stride_);
                std::fill(plane, plane + (inside ? begin : end), plan_.pad_value);
                std::fill(plane + end, plane + width, plan_.pad_value);
            }
        }
    }

private:
    using Floats = hn::ScalableTag<float>;
    using Samples = hn::Rebind<Sample, Floats>;

    /// A tile's rows are too short for the processor to see a stream in them.
    void prefetch(std::int64_t y, std::int64_t x, std::int64_t count) const {
        constexpr std::int64_t line_samples = 64 / sizeof(Sample);
        if (y >= 0 && y < frame_.height) {
            for (std::int64_t i = 0; i < count * channels; i += line_samples) {
                hwy::Prefetch(row<const Sample>(frame_, y) + (x * channels) + i);
            }
        }
    }

    /// Pixels [begin, end) of the tile's row are within the frame's.
    void gather(const Sample* source, std::int64_t left, std::int64_t begin, std::int64_t end) {
        constexpr std::size_t pixel_bytes = channels * sizeof(Sample);
        if (begin < end) {
            std::memcpy(&pixels_[begin * channels], source + ((left + begin) * channels),
                        (end - begin) * pixel_bytes);
        }
        for (const auto& [from, to] :
             {std::pair(std::int64_t{0}, begin), {end, plan_.size.width}}) {
            for (std::int64_t x = from; x < to; ++x) {
                std::memcpy(&pixels_[x * channels],
                            source + (source_of(left + x, frame_.width, plan_.padding) * channels),
                            pixel_bytes);
            }
        }
    }

    HWY_INLINE static void store(hn::Vec<Samples> samples, const CutPlan& plan,
                                 std::int64_t channel, float* out) {
        const Floats d;
        const auto gain = hn::Set(d, plan.gain[channel]);
        const auto bias = hn::Set(d, plan.bias[channel]);
        if constexpr (std::is_same_v<Sample, float>) {
            hn::StoreU(hn::Add(hn::Mul(samples, gain), bias), d, out);
        } else {
            const auto x = hn::ConvertTo(d, hn::PromoteTo(hn::RebindToSigned<Floats>(), samples));
            const auto rest = hn::Add(hn::Mul(x, hn::Set(d, plan.gain_rest[channel])), bias);
            hn::StoreU(hn::Add(hn::Mul(x, gain), rest), d, out);
        }
    }

    void convert(float* planes) const {
        const Samples d;
        const CutPlan plan = plan_;  // A copy, which the stores below cannot alias.
        const std::int64_t stride = plane_stride_;
        const std::int64_t red = swapped_channel(0, plan.swap_red_blue);
        const std::int64_t blue = 2 - red;
        const Sample* pixel = pixels_.data();
        for (float* out = planes; out < planes + stride; out += hn::Lanes(d)) {
            hn::Vec<Samples> r;
            hn::Vec<Samples> g;
            hn::Vec<Samples> b;
            hn::Vec<Samples> alpha = hn::Zero(d);
            if constexpr (channels == 1) {
                r = g = b = hn::LoadU(d, pixel);
            } else if constexpr (channels == 2) {
                hn::LoadInterleaved2(d, pixel, r, alpha);
                g = b = r;
            } else if constexpr (channels == 3) {
                hn::LoadInterleaved3(d, pixel, r, g, b);
            } else {
                hn::LoadInterleaved4(d, pixel, r, g, b, alpha);
            }
            pixel += hn::Lanes(d) * channels;

            store(r, plan, red, out + (red * stride));
            if (plan.channels.is_rgb()) {
                store(g, plan, 1, out + stride);
                store(b, plan, blue, out + (blue * stride));
            }
            if (plan.channels.has_alpha()) {
                store(alpha, plan, channels - 1, out + ((channels - 1) * stride));
            }
        }
    }

    const ImageView& frame_;
    const CutPlan& plan_;
    std::int64_t plane_stride_;
    std::vector<Sample> pixels_;
};

/// Stores rows of planes in a tensor.
class RowWriter {
public:
    RowWriter(const CutPlan& plan, const Array& tiles)
        : size_(plan.size),
          planar_(plan.layout == Layout::nchw || plan.size.channels == 1),
          half_(tiles.dtype() == DType::f16),
          streaming_(capacity_bytes(tiles) >= streaming_bytes),
          tensor_(host_bytes(tiles)),
          plane_stride_(round_up(plan.size.width, hn::Lanes(Floats()))),
          planes_(plane_stride_ * plan.size.channels),
          interleaved_(planar_ ? 0 : planes_.size()) {}

    float* planes() { return planes_.data(); }

    void write(std::int64_t tile, std::int64_t y) {
        const std::int64_t start = tile * size_.tile_elements();
        if (planar_) {
            for (std::int64_t c = 0; c < size_.channels; ++c) {
                store(&planes_[c * plane_stride_], size_.width,
                      start + (((c * size_.height) + y) * size_.width));
            }
        } else {
            interleave();
            const std::int64_t count = size_.width * size_.channels;
            store(interleaved_.data(), count, start + (y * count));
        }
    }

private:
    using Floats = hn::ScalableTag<float>;

    void interleave() {
        const Floats d;
        const std::int64_t stride = plane_stride_;
        const std::int64_t channels = size_.channels;
        const float* const planes = planes_.data();
        float* out = interleaved_.data();
        for (const float* in = planes; in < planes + stride; in += hn::Lanes(d)) {
            const auto first = hn::Load(d, in);
            const auto second = hn::Load(d, in + stride);
            if (channels == 2) {
                hn::StoreInterleaved2(first, second, d, out);
            } else if (channels == 3) {
                hn::StoreInterleaved3(first, second, hn::Load(d, in + (2 * stride)), d, out);
            } else {
                hn::StoreInterleaved4(first, second, hn::Load(d, in + (2 * stride)),
                                      hn::Load(d, in + (3 * stride)), d, out);
            }
            out += hn::Lanes(d) * channels;
        }
    }

    /// `values` can be read up to a whole number of vectors.
    void store(const float* values, std::int64_t count, std::int64_t element) const {
        const Floats d;
        const std::int64_t lanes = hn::Lanes(d);
        if (half_) {
            const hn::Rebind<hwy::float16_t, Floats> halves;
            const hn::RebindToUnsigned<decltype(halves)> bits;
            std::uint16_t* const out = reinterpret_cast<std::uint16_t*>(tensor_) + element;
            for (std::int64_t i = 0; i < count; i += lanes) {
                store_up_to(hn::BitCast(bits, hn::DemoteTo(halves, hn::LoadU(d, values + i))), bits,
                            out + i, count - i);
            }
            return;
        }
        float* const out = reinterpret_cast<float*>(tensor_) + element;
        if (streaming_ && hn::IsAligned(d, out) && count % lanes == 0) {
            for (std::int64_t i = 0; i < count; i += lanes) {
                hn::Stream(hn::LoadU(d, values + i), d, out + i);
            }
        } else {
            std::memcpy(out, values, count * sizeof(float));
        }
    }

    TensorSize size_;
    bool planar_;
    bool half_;
    bool streaming_;
    std::byte* tensor_;
    std::int64_t plane_stride_;
    hwy::AlignedVector<float> planes_;
    hwy::AlignedVector<float> interleaved_;
};

template <class Sample, int channels>
void cut_rows_of(const ImageView& frame, const CutPlan& plan, RowWriter& writer, std::int64_t begin,
                 std::int64_t end) {
    RowCutter<Sample, channels> cutter(frame, plan);
    for (std::int64_t i = begin; i < end; ++i) {
        const std::int64_t tile = i / plan.size.height;
        const std::int64_t y = i % plan.size.height;
        cutter.cut(plan.origins.x(tile), plan.origins.y(tile) + y, writer.planes());
        writer.write(tile, y);
    }
}

template <class Sample>
auto row_cutter(int channels) {
    return std::array{cut_rows_of<Sample, 1>, cut_rows_of<Sample, 2>, cut_rows_of<Sample, 3>,
                      cut_rows_of<Sample, 4>}[channels - 1];
}

}  // namespace

/// Rows [begin, end), counted through all the tiles.
void cut_rows(const ImageView& frame, const CutPlan& plan, const Array& tiles, std::int64_t begin,
              std::int64_t end) {
    RowWriter writer(plan, tiles);
    const auto cutter = with_sample_type(
        frame.dtype, [&](auto sample) { return row_cutter<decltype(sample)>(frame.channels); });
    cutter(frame, plan, writer, begin, end);
    hwy::FlushStream();
}

}  // namespace windrow::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace windrow::detail {

HWY_EXPORT(cut_rows);

void cut_cpu(const Image& frame, const CutPlan& plan, const Array& tiles) {
    const ImageView pixels = host_view(frame);
    cpu::parallel_for(frame.device(), plan.size.count * plan.size.height,
                      tile_rows_per_task(plan.size.width),
                      [&](std::int64_t begin, std::int64_t end) {
                          HWY_DYNAMIC_DISPATCH(cut_rows)(pixels, plan, tiles, begin, end);
                      });
}

}  // namespace windrow::detail
#endif
