// The twin of distance.wgsl. The outermost axis comes first here, in sweeps that the compiler
// vectorises. Along the others, a vector of pixels looks outwards until nothing nearer can come.
// Where that would take long, the line goes to an envelope of parabolas.

#include <cmath>
#include <cstring>
#include <limits>

#include "core/arrays.hpp"
#include "core/extents.hpp"
#include "cpu/parallel.hpp"
#include "morphology/envelope.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "morphology/distance_cpu.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "cpu/partial-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace windrow::detail::HWY_NAMESPACE {
namespace {

using namespace partial;
using namespace distance;

constexpr std::int64_t columns_per_sweep = 512;
constexpr std::int64_t pixels_per_task = 1 << 15;
/// Looking further than so many pixels for each lane of a vector is slower than an envelope.
constexpr std::int64_t looks_per_lane = 8;
constexpr std::int64_t looks_per_check = 4;
/// Squares up to this are floats exactly, so their roots need no doubles.
constexpr double exact_in_floats = 1 << 24;

constexpr hn::ScalableTag<Word> words_tag;
constexpr hn::ScalableTag<float> real;

/// The squared distances along the outermost axis, for columns [begin, end) of `inner`.
template <class Square>
void sweep(const std::uint8_t* flags, Word* words, std::int32_t length, std::int64_t inner,
           std::int64_t begin, std::int64_t end, Square weight) {
    const std::int64_t count = end - begin;
    std::vector<std::int32_t> carried(count, length);
    std::int32_t* const __restrict steps = carried.data();
    for (std::int64_t position = 0; position < length; ++position) {
        const std::uint8_t* const __restrict set = flags + (position * inner) + begin;
        Word* const __restrict row = words + (position * inner) + begin;
        for (std::int64_t i = 0; i < count; ++i) {
            steps[i] = std::min(steps[i] + 1, length) & (set[i] != 0 ? -1 : 0);
            row[i] = steps[i];
        }
    }
    for (std::int64_t position = length - 1; position >= 0; --position) {
        Word* const __restrict row = words + (position * inner) + begin;
        for (std::int64_t i = 0; i < count; ++i) {
            steps[i] = std::min(steps[i] + 1, static_cast<std::int32_t>(row[i]));
            const Square square =
                weight * static_cast<Square>(steps[i]) * static_cast<Square>(steps[i]);
            row[i] = std::bit_cast<Word>(steps[i] < length ? square : far<Square>);
        }
    }
}

/// Lowers each square of a line to the least that any other offers.
template <class Square>
class LineSettler {
public:
    /// For one row at a time, or for as many columns as a vector has lanes.
    LineSettler(std::int64_t length, double weight, bool columns)
        : length_(length),
          lanes_(static_cast<std::int64_t>(hn::Lanes(d))),
          step_(columns ? lanes_ : 1),
          envelope_(length, weight) {
        const double reach = std::min(std::sqrt(exact_in_floats / weight) - 1,
                                      static_cast<double>(looks_per_lane * lanes_));
        reach_ = std::max<std::int64_t>(std::lround(std::floor(reach)), 0);
        reach_ -= reach_ % looks_per_check;
        for (std::int64_t steps = 0; steps <= reach_ + 1; ++steps) {
            const auto square = static_cast<double>(steps * steps) * weight;
            offsets_.push_back(static_cast<Square>(std::min(square, exact_in_floats)));
        }
        padded_.assign(((length + (2 * reach_)) * step_) + lanes_, far<Square>);
    }

    /// Leaves distances in the row.
    void finish_row(Word* row, float unit) {
        Square* const squares = padded_.data() + reach_;
        std::memcpy(squares, row, length_ * sizeof(Word));
        for (std::int64_t x = 0; x < length_; x += lanes_) {
            hn::Vec<Tag> least = load_up_to(d, squares + x, length_ - x);
            if (!look_around(squares + x, least)) {
                std::memcpy(row, squares, length_ * sizeof(Word));
                envelope_.settle(row, [unit](Square square) { return distance_of(square, unit); });
                return;
            }
            hn::Vec<decltype(real)> square;
            if constexpr (std::is_same_v<Square, float>) {
                square = least;
            } else {
                square = hn::ConvertTo(real, least);
            }
            store_up_to(hn::BitCast(words_tag, hn::Mul(hn::Sqrt(square), hn::Set(real, unit))),
                        words_tag, row + x, length_ - x);
        }
    }

    void settle_columns(Word* slice, std::int64_t width) {
        Square* const squares = padded_.data() + (reach_ * lanes_);
        for (std::int64_t left = 0; left < width; left += lanes_) {
            const std::int64_t count = std::min(lanes_, width - left);
            Word* const top = slice + left;
            for (std::int64_t y = 0; y < length_; ++y) {
                hn::StoreU(hn::BitCast(d, load_up_to(words_tag, top + (y * width), count)), d,
                           squares + (y * lanes_));
            }
            for (std::int64_t y = 0; y < length_; ++y) {
                hn::Vec<Tag> least = hn::LoadU(d, squares + (y * lanes_));
                if (!look_around(squares + (y * lanes_), least)) {
                    envelop_columns(squares, count, top, width);
                    break;
                }
                store_up_to(hn::BitCast(words_tag, least), words_tag, top + (y * width), count);
            }
        }
    }

private:
    using Tag = hn::ScalableTag<Square>;
    static constexpr Tag d{};

    static Word distance_of(Square square, float unit) {
        const auto root = static_cast<float>(std::sqrt(static_cast<double>(square)));
        return std::bit_cast<Word>(square < far<Square> ? root * unit
                                                        : std::numeric_limits<float>::infinity());
    }

    /// False if something nearer may lie beyond its reach.
    HWY_INLINE bool look_around(const Square* own, hn::Vec<Tag>& least) const {
        for (std::int64_t seen = 0;; seen += looks_per_check) {
            if (hn::AllFalse(d, hn::Gt(least, hn::Set(d, offsets_[seen + 1])))) {
                return true;
            }
            if (seen == reach_) {
                return false;
            }
            for (std::int64_t steps = seen + 1; steps <= seen + looks_per_check; ++steps) {
                const auto nearer = hn::Min(hn::LoadU(d, own - (steps * step_)),
                                            hn::LoadU(d, own + (steps * step_)));
                least = hn::Min(least, hn::Add(nearer, hn::Set(d, offsets_[steps])));
            }
        }
    }

    void envelop_columns(const Square* squares, std::int64_t count, Word* top, std::int64_t width) {
        lines_.resize(lanes_ * length_);
        for (std::int64_t i = 0; i < count; ++i) {
            Word* const line = &lines_[i * length_];
            for (std::int64_t y = 0; y < length_; ++y) {
                line[y] = std::bit_cast<Word>(squares[(y * lanes_) + i]);
            }
            envelope_.settle(line, [](Square square) { return std::bit_cast<Word>(square); });
        }
        for (std::int64_t y = 0; y < length_; ++y) {
            for (std::int64_t i = 0; i < count; ++i) {
                top[(y * width) + i] = lines_[(i * length_) + y];
            }
        }
    }

    std::int64_t length_;
    std::int64_t lanes_;
    std::int64_t step_;
    std::int64_t reach_ = 0;
    std::vector<Square> offsets_;  ///< The square of each number of steps.
    std::vector<Square> padded_;
    std::vector<Word> lines_;
    Envelope<Square> envelope_;
};

template <class Square>
void find_distances(const Array& flags, const Extent& extent, const Metric& metric, Word* words) {
    const Device device = flags.device();
    const int outermost = 3 - extent.axes;
    const std::int64_t length = sides_of(extent)[outermost];
    const std::int64_t inner = extent.pixels() / length;
    const std::int64_t columns =
        round_up(ceil_div(inner, cpu::thread_count(device)), columns_per_sweep);
    cpu::parallel_for(device, inner, std::min(columns, pixels_per_task),
                      [&](std::int64_t begin, std::int64_t end) {
                          sweep(host_data<const std::uint8_t>(flags), words, as_i32(length), inner,
                                begin, end, static_cast<Square>(metric.weights[outermost]));
                      });
    if (extent.axes == 3) {
        cpu::parallel_for(device, extent.depth, ceil_div(pixels_per_task, inner),
                          [&](std::int64_t begin, std::int64_t end) {
                              LineSettler<Square> settler(extent.height, metric.weights[1], true);
                              for (std::int64_t z = begin; z < end; ++z) {
                                  settler.settle_columns(words + (z * inner), extent.width);
                              }
                          });
    }
    cpu::parallel_for(device, extent.rows(), ceil_div(pixels_per_task, extent.width),
                      [&](std::int64_t begin, std::int64_t end) {
                          LineSettler<Square> settler(extent.width, metric.weights[2], false);
                          for (std::int64_t y = begin; y < end; ++y) {
                              settler.finish_row(words + (y * extent.width), metric.unit);
                          }
                      });
}

void fill_distances(const Array& flags, const Extent& extent, const Metric& metric, Word* words) {
    (metric.is_whole ? find_distances<std::int32_t> : find_distances<float>)(flags, extent, metric,
                                                                             words);
}

}  // namespace
}  // namespace windrow::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace windrow::detail {

HWY_EXPORT(fill_distances);

Array distances_cpu(const Array& flags, const Extent& extent, const Metric& metric) {
    Array result = Array::empty(flags.device(), DType::f32, pixel_shape(extent));
    HWY_DYNAMIC_DISPATCH(fill_distances)(flags, extent, metric, host_data<std::uint32_t>(result));
    return result;
}

}  // namespace windrow::detail
#endif
