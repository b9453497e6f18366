#include "trace/damage.hpp"

#include <optional>

#include "trace/sampling.hpp"

namespace windrow::detail::tracing {
namespace {

/// Lightness and opacity: what JPEG keeps at full resolution.
Color tone_at(const Pixels& pixels, Cell at) {
    const Color color = unpack(pixels.clamped(at));
    return {luma(color), 0, 0, color.a};
}

struct EdgeSpread {
    float variance;
    float weight;
};

/// The slopes across an edge are the blur's own curve. Only a half of it that runs out into a plain
/// area is measured, since the far side of a line cuts the other half short.
class EdgeMeter {
public:
    EdgeMeter(const Pixels& pixels, float grain) : pixels_(pixels), slack_(1.5F + (2 * grain)) {}

    /// Along the whole row or column that starts at `first`.
    void scan(Cell first, Cell way) {
        const int count = way.x != 0 ? pixels_.width : pixels_.height;
        steps_.assign(count - 1, {});
        sizes_.assign(count - 1, 0);
        for (int i = 0; i + 1 < count; ++i) {
            const Cell at = first + (way * i);
            if (pixels_[at] != pixels_[at + way]) {
                steps_[i] = tone_at(pixels_, at + way) - tone_at(pixels_, at);
                sizes_[i] = distance(steps_[i], {});
            }
        }
        for (int i = 1; i + 2 < count; ++i) {
            if (sizes_[i] > 3 * slack_ && sizes_[i] > sizes_[i - 1] && sizes_[i] >= sizes_[i + 1]) {
                measure(i, first + (way * i), way);
            }
        }
    }

    /// The blur that this share of the edges, by weight, stay below.
    float blur(float share) {
        std::ranges::stable_sort(spreads_, {}, &EdgeSpread::variance);
        double left = 0;
        for (const EdgeSpread& spread : spreads_) {
            left += share * spread.weight;
        }
        for (const EdgeSpread& spread : spreads_) {
            if (left -= spread.weight; left < 0) {
                // A pixel's own area and the step to the next add a twelfth each.
                return std::sqrt(std::max(0.F, spread.variance - (1.F / 6)));
            }
        }
        return 0;
    }

private:
    void measure(int peak, Cell at, Cell way) {
        const Color axis = steps_[peak] * (1 / sizes_[peak]);
        const auto slope = [&](int i) { return dot(steps_[i], axis); };
        const Cell side{way.y, way.x};
        const auto pair_at = [&](Cell first) {
            return dot(tone_at(pixels_, first) + tone_at(pixels_, first + way), axis);
        };
        const float across = slope(peak - 1) + (2 * slope(peak)) + slope(peak + 1);
        const float along = pair_at(at + side) - pair_at(at - side);
        if (std::abs(along) >= across) {
            return;
        }
        const float squared_cosine = across * across / ((across * across) + (along * along));
        const float offset =
            (slope(peak - 1) - slope(peak + 1)) / (2 * (across - (4 * slope(peak))));
        for (const int sign : {-1, 1}) {
            if (const auto variance = half_variance(peak, sign, offset, axis)) {
                spreads_.push_back({*variance * squared_cosine, sizes_[peak] * sizes_[peak]});
            }
        }
    }

    [[nodiscard]] std::optional<float> half_variance(int peak, int sign, float offset,
                                                     Color axis) const {
        constexpr int longest = 64;
        constexpr float least_half_height = 14;
        const int room =
            std::min(longest, sign > 0 ? static_cast<int>(steps_.size()) - peak : peak + 1);
        const auto slope = [&](int away) { return dot(steps_[peak + (sign * away)], axis); };
        const float top = slope(0);
        const float centre = offset * static_cast<float>(sign);
        float height = top * (0.5F - centre);
        float moment = height * centre * centre;
        int away = 1;
        for (; away < room && slope(away) > 0; ++away) {
            if (slope(away) > slope(away - 1) + slack_ && slope(away - 1) > 0.03F * top) {
                return {};
            }
            height += slope(away);
            moment += slope(away) * static_cast<float>(square(static_cast<float>(away) - centre));
            if (slope(away) <= (0.03F * top) + (slack_ / 2) - 0.75F) {
                break;
            }
        }
        // A resampler's overshoot may follow, but not another edge.
        const int end = away + 2 + (away / 3);
        for (; away < end; ++away) {
            if (away >= room || std::abs(slope(away)) > (0.15F * top) + slack_) {
                return {};
            }
        }
        return height >= least_half_height ? std::optional(moment / height) : std::nullopt;
    }

    const Pixels& pixels_;
    float slack_;  ///< What rounding and grain do to a slope.
    std::vector<Color> steps_;
    std::vector<float> sizes_;
    std::vector<EdgeSpread> spreads_;
};

EdgeMeter measure_edges(const Pixels& pixels, float grain) {
    EdgeMeter meter(pixels, grain);
    const int step = 2 * row_step(pixels);
    for (int y = std::min(step, pixels.height) / 2; y < pixels.height; y += step) {
        meter.scan({0, y}, {1, 0});
    }
    for (int x = std::min(step, pixels.width) / 2; x < pixels.width; x += step) {
        meter.scan({x, 0}, {0, 1});
    }
    return meter;
}

}  // namespace

float measure_grain(const Pixels& pixels) {
    std::vector<float> twists;
    for_each_sampled_pixel(pixels, [&](Cell at) {
        const bool flat = pixels[at] == pixels.clamped(at + Cell{1, 1}) &&
                          pixels[at] == pixels.clamped(at - Cell{2, 2});
        twists.push_back(flat ? 0 : twist_at(pixels, at, 2));
    });
    // A low share still lies in the plain areas of a busy picture. The divisor is between those for
    // a mid tone and for white, which clips half of the noise away.
    return quantile(twists, 0.3) / 4.2F;
}

float measure_ringing(const Pixels& pixels) {
    std::vector<float> twists;
    for_each_sampled_pixel(pixels, [&](Cell at) {
        if (distance(tone_at(pixels, at - Cell{1, 1}), tone_at(pixels, at + Cell{1, 1})) > 16) {
            twists.push_back(twist_at(pixels, at, 1));
        }
    });
    constexpr float of_rounding = 5;
    return std::max(0.F, quantile(twists, 0.5) - of_rounding);
}

float measure_blocking(const Pixels& pixels) {
    constexpr int block = 8;
    constexpr double least_lines = 48;
    const int step = row_step(pixels);
    const auto tone = [&](Cell at) { return luma(unpack(pixels[at])); };
    std::array<float, 2> steps{};
    for (const Cell way : {Cell{1, 0}, Cell{0, 1}}) {
        // A fifth difference leaves little of a blurred edge, and one more along the border leaves
        // nothing of a level or upright edge. Roots keep the few large values from ruling a mean.
        const Cell side{2 * way.y, 2 * way.x};
        std::array<double, block> roots{};
        std::array<double, block> counts{};
        const Cell size =
            way.x != 0 ? Cell{pixels.width, pixels.height} : Cell{pixels.height, pixels.width};
        std::vector<float> changes(size.x);
        for (int line = 0; line + 2 < size.y; line += 2 * step) {
            for (int i = 0; i < size.x; ++i) {
                const Cell at = (way * i) + (Cell{way.y, way.x} * line);
                changes[i] = pixels[at] == pixels[at + side] ? 0 : tone(at) - tone(at + side);
            }
            for (int i = 3; i + 2 < size.x; ++i) {
                const auto rise = [&](int away) {
                    return changes[i + away] - changes[i - 1 - away];
                };
                if (std::abs(rise(0)) + std::abs(rise(1)) + std::abs(rise(2)) > 3) {
                    roots[i % block] += std::sqrt(
                        std::sqrt(3 + std::abs((10 * rise(0)) - (5 * rise(1)) + rise(2))));
                    counts[i % block] += 1;
                }
            }
        }
        if (std::ranges::min(counts) < least_lines) {
            return 0;
        }
        std::ranges::transform(roots, counts, roots.begin(), [](double sum, double count) {
            return square(square(sum / count)) - 3;
        });
        // The picture may have been cropped since.
        std::ranges::rotate(roots, std::ranges::max_element(roots));
        const double inside = std::max({roots[3], roots[4], roots[5]});
        if (roots[0] < 1.25 * inside) {
            return 0;
        }
        steps[way.y] = static_cast<float>(std::sqrt(square(roots[0]) - square(inside)) / 8);
    }
    return (steps[0] + steps[1]) / 2;
}

float measure_blur(const Pixels& pixels, float grain) {
    EdgeMeter meter = measure_edges(pixels, grain);
    // Blur spreads every edge alike, though thin lines seem a little sharper.
    const float sharpest = meter.blur(0.2F);
    const float usual = meter.blur(0.75F);
    const float blur = sharpest > 0.55F * usual ? usual : sharpest;
    constexpr float sides_per_widest_blur = 50;
    const auto side = static_cast<float>(std::max(pixels.width, pixels.height));
    return blur <= std::max(2.F, side / sides_per_widest_blur) ? blur : 0;
}

// A resampler leaves an edge that lay between two small pixels far sharper than one that passed
// through the middle of one. A soft shadow beside blurred edges differs by more than that.
float measure_resampling(const Pixels& pixels) {
    if (measure_grain(pixels) > 0) {
        return 0;
    }
    EdgeMeter meter = measure_edges(pixels, 0);
    const float softest = meter.blur(0.9F);
    const bool uneven = softest > 1.22F * meter.blur(0.5F) && softest < 2.8F * meter.blur(0.2F);
    return uneven && measure_blocking(pixels) == 0 ? meter.blur(0.75F) : 0;
}

bool has_soft_chroma(const Pixels& pixels) {
    struct Sums {
        double steps = 0;
        double bends = 0;
        double thirds = 0;
    };
    std::array<Sums, 2> columns;  // Even and odd.
    bool colored = false;
    for_each_sampled_pixel(pixels, [&](Cell at) {
        colored = colored || chroma_of(unpack(pixels[at])) > 12;
        std::array<Color, 4> chroma;
        for (int i = 0; i < 4; ++i) {
            const Color c = unpack(pixels.clamped(at + Cell{i, 0}));
            // Clipping puts luma's detail into chroma.
            if (std::min({c.r, c.g, c.b}) == 0 || std::max({c.r, c.g, c.b}) == 255) {
                return;
            }
            chroma[i] = {c.r - luma(c), 0, c.b - luma(c), 0};
        }
        const std::array steps{chroma[1] - chroma[0], chroma[2] - chroma[1], chroma[3] - chroma[2]};
        const float size =
            (dot(steps[0], steps[0]) + dot(steps[1], steps[1]) + dot(steps[2], steps[2])) / 3;
        constexpr float rounding = 6;
        if (size > rounding) {
            Sums& sums = columns[at.x % 2];
            sums.steps += size;
            sums.bends += squared_distance(steps[0], steps[1]);
            sums.thirds += squared_distance(steps[0] + steps[2], steps[1] * 2);
        }
    });
    // Thin strokes on white leave next to nothing that is not clipped. Most JPEGs halve chroma.
    constexpr double least_evidence = 3000;
    if (columns[0].steps + columns[1].steps < least_evidence) {
        return colored;
    }
    // At crisp edges, bends are 1 to 2 times the steps, and third differences more. Chroma that was
    // doubled by interpolation has no third differences in every other column.
    return columns[0].bends + columns[1].bends < 0.85 * (columns[0].steps + columns[1].steps) ||
           std::ranges::any_of(
               columns, [](const Sums& s) { return s.steps > 200 && s.thirds < 0.8 * s.steps; });
}

}  // namespace windrow::detail::tracing
