#include "trace/fringe.hpp"

#include <limits>
#include <utility>

#include "cpu/parallel.hpp"

namespace windrow::detail::tracing {
namespace {

/// How far a pixel looks for paints: across a blurred edge, or a JPEG block of ringing.
constexpr int sight = 7;
/// A fainter line than this share of a pixel is dropped.
constexpr float thinnest_line = 0.22F;
/// Of an edge's contrast.
constexpr float most_overshoot = 0.12F;
constexpr std::int64_t pixels_per_task = 2048;

/// Whether `paint` has fewer pixels around here than `other`.
bool is_rarer(const Labels& labels, Cell near, std::uint32_t paint, std::uint32_t other) {
    constexpr int reach = 5;
    int surplus = 0;
    for (int y = -reach; y <= reach; ++y) {
        for (int x = -reach; x <= reach; ++x) {
            const std::uint32_t label = labels.clamped(near + Cell{x, y});
            surplus += static_cast<int>(label == paint) - static_cast<int>(label == other);
        }
    }
    return surplus < 0;
}

}  // namespace

void FringePixel::offer(std::uint32_t paint, int distance) {
    auto slot =
        std::find(candidates.begin(), candidates.begin() + count, paint) - candidates.begin();
    if (slot == count) {
        slot = count < most_candidates ? count++
                                       : std::ranges::max_element(distances) - distances.begin();
        candidates[slot] = paint;
        distances[slot] = distance;
    }
    distances[slot] = std::min<int>(distances[slot], distance);
}

std::uint32_t FringePixel::dominant() const {
    return part(
        static_cast<int>(std::ranges::max_element(mixture.shares) - mixture.shares.begin()));
}

float FringePixel::share_of(std::uint32_t paint) const {
    float share = 0;
    for (int i = 0; i < 3; ++i) {
        share += part(i) == paint ? mixture.shares[i] : 0;
    }
    return share;
}

Fringe::Fringe(const Scene& scene, Painting& painting)
    : scene_(scene),
      painting_(painting),
      indices_(Labels::filled(scene.pixels.width, scene.pixels.height, none)) {
    grow_interiors();

    painting.labels.for_each_equal(none, [&](Cell at) {
        indices_[at] = pixels_.size();
        pixels_.push_back({at});
    });
    cpu::parallel_for(scene.device, std::ssize(pixels_), pixels_per_task,
                      [&](auto begin, auto end) {
                          for (auto i = begin; i < end; ++i) {
                              look_around(pixels_[i]);
                              explain(pixels_[i]);
                          }
                      });
}

void Fringe::grow_interiors() {
    Labels& labels = painting_.labels;
    std::vector<Cell> front;
    labels.for_each_equal(none, [&](Cell at) { front.push_back(at); });
    std::vector<std::pair<Cell, std::uint32_t>> grown;
    while (!front.empty()) {
        grown.clear();
        for (const Cell at : front) {
            auto least = static_cast<float>(square(1.5 * scene_.same_color()));
            std::uint32_t nearest = none;
            std::uint32_t tried = none;
            const Color color = color_of(at);
            for (const Cell way : four_ways) {
                const std::uint32_t paint = labels.value_or(at + way, none);
                if (paint == none || std::exchange(tried, paint) == paint) {
                    continue;
                }
                const Color beside = paint_at(paint, at);
                if (squared_distance(color, beside) < least && may_contain(color, beside)) {
                    least = squared_distance(color, beside);
                    nearest = paint;
                }
            }
            if (nearest != none) {
                grown.emplace_back(at, nearest);
            }
        }
        front.clear();
        for (const auto& [at, paint] : grown) {
            if (std::exchange(labels[at], paint) == none) {
                for (const Cell way : four_ways) {
                    if (labels.value_or(at + way, 0) == none) {
                        front.push_back(at + way);
                    }
                }
            }
        }
    }
}

void Fringe::look_around(FringePixel& pixel) const {
    const Labels& labels = painting_.labels;
    const Color color = unpack(scene_.pixels[pixel.at]);
    for (const Cell way : eight_ways) {
        for (int step = 1; step <= sight && labels.contains(pixel.at + (way * step)); ++step) {
            if (const std::uint32_t paint = labels[pixel.at + (way * step)]; paint != none) {
                if (may_contain(color, painting_.paints[paint].at(pixel.at))) {
                    pixel.offer(paint, step);
                }
                break;
            }
        }
    }
}

float Fringe::explain(FringePixel& pixel) const {
    // In levels of residual: a paint costs more the farther away it was seen, and a third is dear.
    const float per_pixel_away = 1 + (0.4F * scene_.noise);
    // Of pairs in one line, such as black, grey and white, the closer is the plainer reading.
    constexpr float per_level_apart = 0.002F;
    const float third_paint = 4 + (1.5F * scene_.noise);
    const Color color = color_of(pixel.at);
    std::array<Color, FringePixel::most_candidates> paints;
    std::array<float, FringePixel::most_candidates> prices{};
    for (int i = 0; i < pixel.count; ++i) {
        paints[i] = paint_at(pixel.candidates[i], pixel.at);
        prices[i] = per_pixel_away * static_cast<float>(pixel.distances[i] - 1);
    }
    float least = std::numeric_limits<float>::infinity();
    pixel.mixture = {{1, 0, 0}, 510};
    pixel.doubt = pixel.mixture.residual;
    // Ringing overshoots an edge, away from the paint on its other side.
    const float overshoot = scene_.noise > 0 ? most_overshoot : 0;
    const auto unmix_edge = [&](Color mixed, Color first, Color second) {
        Mixture mixture = unmix(mixed, first, second);
        if (overshoot > 0 && mixture.shares[0] * mixture.shares[1] == 0) {
            mixture.residual =
                unmix(mixed, blend(first, second, -overshoot), blend(second, first, -overshoot))
                    .residual;
        }
        return mixture;
    };
    const auto consider = [&](const Mixture& mixture, float price,
                              std::array<std::uint8_t, 3> parts) {
        if (mixture.residual + price < least) {
            least = mixture.residual + price;
            pixel.mixture = mixture;
            pixel.parts = parts;
            pixel.doubt = parts[1] != parts[2] ? least : mixture.residual;
        }
    };
    for (std::uint8_t i = 0; i < pixel.count; ++i) {
        consider({{1, 0, 0}, distance(color, paints[i])}, 2 * prices[i], {i, i, i});
        for (std::uint8_t j = 0; j < i; ++j) {
            consider(unmix_edge(color, paints[i], paints[j]),
                     prices[i] + prices[j] + (per_level_apart * distance(paints[i], paints[j])),
                     {i, j, j});
        }
    }
    for (std::uint8_t i = 0; i < pixel.count && least > third_paint; ++i) {
        for (std::uint8_t j = 0; j < i; ++j) {
            for (std::uint8_t k = 0; k < j; ++k) {
                consider(unmix(color, paints[i], paints[j], paints[k]),
                         third_paint + prices[i] + prices[j] + prices[k], {i, j, k});
            }
        }
    }
    return least;
}

float Fringe::share_at(Cell at, std::uint32_t paint) {
    if (const FringePixel* pixel = find(at)) {
        return pixel->share_of(paint);
    }
    return painting_.labels.value_or(at, none) == paint ? 1 : 0;
}

/// Whether the paint's coverage peaks here across a line, though it covers less than half.
bool Fringe::is_ridge(const FringePixel& pixel, std::uint32_t paint) {
    const float share = pixel.share_of(paint);
    const float contrast =
        distance(paint_at(paint, pixel.at), paint_at(pixel.dominant(), pixel.at));
    if (share * contrast < 5 + (6 * scene_.noise)) {
        return false;
    }
    const auto beside = [&](Cell way) {
        return std::pair(share_at(pixel.at - way, paint), share_at(pixel.at + way, paint));
    };
    auto across = beside({1, 0});
    auto along = beside({0, 1});
    if (along.first + along.second < across.first + across.second) {
        std::swap(across, along);
    }
    const float flanks = across.first + across.second;
    // The gap between an "i" and its dot peaks too, but is a deep saddle.
    return share > across.first && share >= across.second && flanks <= 1.4F * share &&
           share + flanks >= thinnest_line && std::min(along.first, along.second) < 1.5F * share;
}

/// Where thin lines run together, their coverage is too broad for a ridge and too faint to fill a
/// pixel. It does not dip there, as it does in a true gap.
void Fringe::continue_line(Cell tip, Cell way) {
    constexpr int longest_gap = 6;
    constexpr float widest_line = 1.6F;
    Labels& labels = painting_.labels;
    const std::uint32_t paint = labels[tip];
    const Cell side{way.y, way.x};
    const auto row_has_paint = [&](Cell middle) {
        return std::ranges::any_of(std::array{middle, middle - side, middle + side},
                                   [&](Cell at) { return labels.value_or(at, none) == paint; });
    };
    if (row_has_paint(tip + way) || !row_has_paint(tip - way)) {
        return;
    }
    const auto width_at = [&](Cell at) {
        return share_at(at - side, paint) + share_at(at, paint) + share_at(at + side, paint);
    };
    const float width = std::max(width_at(tip), width_at(tip - way));
    std::array<Cell, longest_gap> gap;
    for (int count = 0; count < longest_gap && width < widest_line; ++count) {
        const Cell ahead = (count == 0 ? tip : gap[count - 1]) + way;
        gap[count] = std::ranges::max({ahead, ahead - side, ahead + side}, {},
                                      [&](Cell at) { return share_at(at, paint); });
        if (find(gap[count]) == nullptr ||
            width_at(gap[count]) < std::max(thinnest_line, 0.95F * width)) {
            return;
        }
        if (row_has_paint(gap[count] + way)) {
            // The gap between two letters is a thin line too, but must not cut their bars.
            if (is_rarer(labels, gap[0], paint, labels[gap[0]])) {
                std::for_each_n(gap.begin(), count + 1, [&](Cell at) { labels[at] = paint; });
            }
            return;
        }
    }
}

void Fringe::label_pixels() {
    std::vector<std::uint32_t> chosen(pixels_.size());
    cpu::parallel_for(
        scene_.device, std::ssize(pixels_), pixels_per_task, [&](auto begin, auto end) {
            for (auto i = begin; i < end; ++i) {
                const FringePixel& pixel = pixels_[i];
                chosen[i] = painting_.labels[pixel.at];
                if (chosen[i] == none) {
                    const std::uint32_t dominant = chosen[i] = pixel.dominant();
                    for (int part = 0; part < 3 && chosen[i] == dominant; ++part) {
                        if (pixel.part(part) != dominant && is_ridge(pixel, pixel.part(part))) {
                            chosen[i] = pixel.part(part);
                        }
                    }
                }
            }
        });
    for (std::size_t i = 0; i < pixels_.size(); ++i) {
        painting_.labels[pixels_[i].at] = chosen[i];
    }
    for (const FringePixel& pixel : pixels_) {
        for (const Cell way : four_ways) {
            if (painting_.labels.clamped(pixel.at + way) != painting_.labels[pixel.at]) {
                continue_line(pixel.at, way);
            }
        }
    }
}

}  // namespace windrow::detail::tracing
