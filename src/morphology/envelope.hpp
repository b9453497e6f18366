#pragma once

#include <algorithm>
#include <bit>
#include <vector>

#include "core/arithmetic.hpp"
#include "morphology/distance.hpp"

// One axis of the distance transform on the CPU, in a time that does not depend on the distances.
namespace windrow::detail::distance {

template <class Square>
constexpr Square far = std::is_same_v<Square, float> ? real_far : whole_far;

/// Words hold steps, then squares and last distances, so they are only ever cast.
using Word = std::uint32_t;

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

}  // namespace windrow::detail::distance
