// The twin of distance.wgsl. The outermost axis comes first here, in sweeps that the compiler
// vectorises, so that the scalar work on runs reads neighbouring words.

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>

#include "core/arithmetic.hpp"
#include "core/arrays.hpp"
#include "core/extents.hpp"
#include "cpu/parallel.hpp"
#include "morphology/distance.hpp"

namespace windrow::detail {
namespace {

constexpr std::int64_t columns_per_sweep = 512;
constexpr std::int64_t columns_per_cache_line = 16;
constexpr std::int64_t pixels_per_task = 1 << 15;

template <class Square>
constexpr Square far = std::is_same_v<Square, float> ? real_far : whole_far;

/// Words hold steps, then squares and last distances, so they are only ever cast.
using Word = std::uint32_t;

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

/// The lower envelope of parabolas, along one line.
template <class Square>
class Envelope {
public:
    Envelope(std::int64_t length, double weight)
        : length_(as_i32(length)), weight_(static_cast<Square>(weight)), stack_(length) {}

    /// A clear pixel hides all that lies behind it, so runs of set ones are independent.
    template <class ToStore>
    void settle(Word* line, const ToStore& to_store) {
        Word* const last = line + length_;
        for (Word* end = line; end != last;) {
            Word* const begin = std::find_if(end, last, [](Word word) { return word != 0; });
            end = std::find(begin, last, 0);
            settle_run(line, as_i32(begin - line), as_i32(end - line), to_store);
        }
    }

private:
    struct Parabola {
        Square square;
        std::int32_t site;
        std::int32_t start;
    };

    [[nodiscard]] Square square_of(std::int32_t steps) const {
        return weight_ * static_cast<Square>(steps) * static_cast<Square>(steps);
    }
    [[nodiscard]] Square seen_from(const Parabola& parabola, std::int32_t position) const {
        return parabola.square + square_of(position - parabola.site);
    }

    /// The first position at which `later` is nearer than `earlier`, or at most `end`.
    [[nodiscard]] std::int32_t takeover(const Parabola& earlier, const Parabola& later,
                                        std::int32_t end) const {
        const Square rise = later.square - earlier.square;
        const Square slope = weight_ * static_cast<Square>(later.site - earlier.site);
        if constexpr (std::is_same_v<Square, float>) {
            const double middle =
                (rise / (2.0 * slope)) + (0.5 * earlier.site) + (0.5 * later.site);
            return 1 + static_cast<std::int32_t>(std::clamp<double>(middle, 0, end));
        } else {
            return 1 + ((rise + (slope * (earlier.site + later.site))) / (2 * slope));
        }
    }

    template <class ToStore>
    void settle_run(Word* line, std::int32_t begin, std::int32_t end, const ToStore& to_store) {
        std::int64_t top = -1;
        for (std::int32_t site = begin; site < end; ++site) {
            Parabola next{std::bit_cast<Square>(line[site]), site, begin};
            if (next.square >= far<Square>) {
                continue;
            }
            for (; top >= 0; --top) {
                const Parabola& earlier = stack_[top];
                if (seen_from(earlier, earlier.start) <= seen_from(next, earlier.start)) {
                    next.start = std::max(takeover(earlier, next, end), earlier.start + 1);
                    break;
                }
            }
            if (next.start < end) {
                stack_[++top] = next;
            }
        }
        for (std::int32_t position = end - 1; position >= begin; --position) {
            Square best = far<Square>;
            if (top >= 0) {
                best = std::min(best, seen_from(stack_[top], position));
                top -= stack_[top].start == position ? 1 : 0;
            }
            best = begin > 0 ? std::min(best, square_of(position - begin + 1)) : best;
            best = end < length_ ? std::min(best, square_of(end - position)) : best;
            line[position] = to_store(best);
        }
    }

    std::int32_t length_;
    Square weight_;
    std::vector<Parabola> stack_;
};

/// The columns of one slice, a cache line's worth at a time.
template <class Square>
void settle_columns(Word* slice, const Extent& extent, Envelope<Square>& envelope) {
    const std::int64_t stride = extent.height + columns_per_cache_line;
    std::vector<Word> lines(columns_per_cache_line * stride);
    for (std::int64_t left = 0; left < extent.width; left += columns_per_cache_line) {
        const std::int64_t count = std::min(columns_per_cache_line, extent.width - left);
        const auto for_each_word = [&](const auto& action) {
            for (std::int64_t y = 0; y < extent.height; ++y) {
                for (std::int64_t i = 0; i < count; ++i) {
                    action(slice[(y * extent.width) + left + i], lines[(i * stride) + y]);
                }
            }
        };
        for_each_word([](Word in_slice, Word& in_line) { in_line = in_slice; });
        for (std::int64_t i = 0; i < count; ++i) {
            envelope.settle(&lines[i * stride],
                            [](Square square) { return std::bit_cast<Word>(square); });
        }
        for_each_word([](Word& in_slice, Word in_line) { in_slice = in_line; });
    }
}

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
        cpu::parallel_for(device, extent.depth, 1, [&](std::int64_t begin, std::int64_t end) {
            Envelope<Square> envelope(extent.height, metric.weights[1]);
            for (std::int64_t z = begin; z < end; ++z) {
                settle_columns(words + (z * inner), extent, envelope);
            }
        });
    }
    const auto to_distance = [&](Square square) {
        const auto root = static_cast<float>(std::sqrt(static_cast<double>(square)));
        return std::bit_cast<Word>(square < far<Square> ? root * metric.unit
                                                        : std::numeric_limits<float>::infinity());
    };
    cpu::parallel_for(device, extent.rows(), ceil_div(pixels_per_task, extent.width),
                      [&](std::int64_t begin, std::int64_t end) {
                          Envelope<Square> envelope(extent.width, metric.weights[2]);
                          for (std::int64_t y = begin; y < end; ++y) {
                              envelope.settle(words + (y * extent.width), to_distance);
                          }
                      });
}

}  // namespace

Array distances_cpu(const Array& flags, const Extent& extent, const Metric& metric) {
    Array result = Array::empty(flags.device(), DType::f32, pixel_shape(extent));
    (metric.is_whole ? find_distances<std::int32_t>
                     : find_distances<float>)(flags, extent, metric, host_data<Word>(result));
    return result;
}

}  // namespace windrow::detail
