// Ward's merging (1963), with an even slope in place of the mean, and in rounds of a rising limit
// in place of a priority queue. Borders then relax by iterated conditional modes (Besag, 1986).

#include "trace/shading.hpp"

#include <numeric>
#include <utility>

#include "core/arithmetic.hpp"
#include "core/disjoint_sets.hpp"
#include "core/interrupt.hpp"
#include "cpu/parallel.hpp"

namespace windrow::detail::tracing {
namespace {

/// What a gradient must gain, as a share of a region's price.
constexpr double gradient_price = 0.6;
/// The price of a unit of border, as a share of a region's price.
constexpr double border_price = 0.008;
constexpr int relax_sweeps = 3;
constexpr int stripe_rows = 32;

/// Sums over a region's pixels, from which its best paint follows.
class Sums {
public:
    /// Adds the pixels from `first` to before x = `end`.
    void add(const Pixels& pixels, Cell first, int end) {
        const int count = end - first.x;
        const std::uint32_t* const row = &pixels[first];
        const Point start = centre_of(first);
        // Floats hold the sums of this many pixels well enough.
        constexpr int longest = 64;
        for (int begin = 0; begin < count; begin += longest) {
            const int size = std::min(longest, count - begin);
            Color sum;
            Color moment;
            for (int i = 0; i < size; ++i) {
                const Color color = unpack(row[begin + i]);
                sum = sum + color;
                moment = moment + (color * static_cast<float>(i));
                opaque_ += color.a == 255 ? 1 : 0;
            }
            const Point p = start + Point{1.0 * begin, 0};
            const auto add_channel = [&](int c, double total, double along) {
                color_[c] += total;
                moment_[c] = moment_[c] + (p * total) + Point{along, 0};
            };
            add_channel(0, sum.r, moment.r);
            add_channel(1, sum.g, moment.g);
            add_channel(2, sum.b, moment.b);
            add_channel(3, sum.a, moment.a);
        }
        const Point middle = start + Point{(count - 1) / 2.0, 0};
        count_ += count;
        place_ = place_ + (middle * count);
        xx_ += count * (square(middle.x) + ((square(count) - 1) / 12));
        xy_ += count * middle.x * middle.y;
        yy_ += count * square(middle.y);
    }

    friend Sums operator+(Sums a, const Sums& b) {
        a.count_ += b.count_;
        a.opaque_ += b.opaque_;
        a.place_ = a.place_ + b.place_;
        a.xx_ += b.xx_;
        a.xy_ += b.xy_;
        a.yy_ += b.yy_;
        for (int c = 0; c < 4; ++c) {
            a.color_[c] += b.color_[c];
            a.moment_[c] = a.moment_[c] + b.moment_[c];
        }
        return a;
    }

    /// By how much the best paint lowers the squared error, if a gradient costs `price`.
    [[nodiscard]] double explained(double price) const {
        double squares = 0;
        for (const double sum : color_) {
            squares += sum * sum;
        }
        return count_ == 0 ? 0 : (squares / count_) + std::max(0.0, slope().gain - price);
    }

    [[nodiscard]] Paint paint(double price) const {
        if (count_ == 0) {
            return {};
        }
        const Color mean = to_color([&](int c) { return color_[c] / count_; });
        Paint paint{settled(mean)};
        const Slope best = slope();
        if (best.gain <= price || paint.color.a == 0) {
            return paint;
        }
        const Point d = unit(best.direction);
        const double variance =
            (best.xx * d.x * d.x) + (2 * best.xy * d.x * d.y) + (best.yy * d.y * d.y);
        const Point middle = place_ * (1 / count_);
        // An even spread ends at 1.73 standard deviations. Going on past that overshoots at tips.
        const double reach = 1.73 * std::sqrt(variance / count_);
        const Color rise =
            to_color([&](int c) { return dot(covariance(c), d) / variance * reach; });
        // Stops cannot hold colours past black or white, so the gradient ends where it meets one.
        const auto room = [&](float sign) {
            const auto channel = [&](float from, float by) {
                return by * sign > 1 ? (255 - from) / (by * sign)
                                     : (by * sign < -1 ? from / -(by * sign) : 1);
            };
            return sign * std::clamp(std::min({channel(mean.r, rise.r), channel(mean.g, rise.g),
                                               channel(mean.b, rise.b)}),
                                     0.6F, 1.F);
        };
        paint.kind = FillKind::linear;
        paint.start = middle + (d * (reach * room(-1)));
        paint.end = middle + (d * (reach * room(1)));
        paint.stops = {{0, settled(mean + (rise * room(-1)))},
                       {1, settled(mean + (rise * room(1)))}};
        return paint;
    }

private:
    struct Slope {
        double gain;
        Point direction;
        double xx, xy, yy;
    };

    template <class Channel>
    static Color to_color(const Channel& channel) {
        return {static_cast<float>(channel(0)), static_cast<float>(channel(1)),
                static_cast<float>(channel(2)), static_cast<float>(channel(3))};
    }

    /// The soft rim of an opaque or a clear region must not make all of it translucent.
    [[nodiscard]] Color settled(Color color) const {
        constexpr double faintest = 3;
        if (color_[3] < faintest * count_) {
            return {};
        }
        if (2 * opaque_ > count_) {
            color = color * (255 / std::max(color.a, 128.F));
            color.a = 255;
        }
        const float alpha = std::clamp(color.a, 0.F, 255.F);
        const auto level = [&](float value) { return std::clamp(value, 0.F, alpha); };
        return {level(color.r), level(color.g), level(color.b), alpha};
    }

    [[nodiscard]] Point covariance(int channel) const {
        return moment_[channel] - (place_ * (color_[channel] / count_));
    }

    /// The one direction that explains most of all channels: a generalised eigenvector.
    [[nodiscard]] Slope slope() const {
        // A pixel's own extent keeps the spread of a row of pixels from being singular.
        const double xx = xx_ - (place_.x * place_.x / count_) + (count_ / 12);
        const double xy = xy_ - (place_.x * place_.y / count_);
        const double yy = yy_ - (place_.y * place_.y / count_) + (count_ / 12);
        std::array<double, 3> m{};
        for (int c = 0; c < 4; ++c) {
            const Point v = covariance(c);
            m = {m[0] + (v.x * v.x), m[1] + (v.x * v.y), m[2] + (v.y * v.y)};
        }
        const double area = (xx * yy) - (xy * xy);
        const double half = ((m[0] * yy) + (m[2] * xx) - (2 * m[1] * xy)) / (2 * area);
        const double gain =
            half +
            std::sqrt(std::max(0.0, (half * half) - (((m[0] * m[2]) - (m[1] * m[1])) / area)));
        const Point first{m[0] - (gain * xx), m[1] - (gain * xy)};
        const Point second{m[1] - (gain * xy), m[2] - (gain * yy)};
        return {gain, right_of(dot(first, first) > dot(second, second) ? first : second), xx, xy,
                yy};
    }

    double count_ = 0;
    double opaque_ = 0;
    Point place_;
    double xx_ = 0;
    double xy_ = 0;
    double yy_ = 0;
    std::array<double, 4> color_{};
    std::array<Point, 4> moment_{};
};

std::vector<Sums> sum_regions(const Pixels& pixels, const Labels& regions, std::uint32_t count) {
    std::vector<Sums> sums(count);
    regions.for_each_run([&](Cell first, int end) {
        if (regions[first] != none) {
            sums[regions[first]].add(pixels, first, end);
        }
    });
    return sums;
}

struct Link {
    std::uint32_t low;
    std::uint32_t high;
    float cost = 0;
};

/// Keeps one link for each pair of different regions, in linear time.
void tidy(std::vector<Link>& links, DisjointSets& sets) {
    std::vector<std::uint32_t> starts(sets.size() + 1);
    for (Link& link : links) {
        const std::uint32_t a = sets.find(link.low);
        const std::uint32_t b = sets.find(link.high);
        link = {std::min(a, b), std::max(a, b)};
        ++starts[link.low + 1];
    }
    std::partial_sum(starts.begin(), starts.end(), starts.begin());
    std::vector<Link> sorted(links.size());
    for (const Link& link : links) {
        sorted[starts[link.low]++] = link;
    }
    std::ranges::fill(starts, none);
    links.clear();
    for (const Link& link : sorted) {
        if (link.low != link.high && std::exchange(starts[link.high], link.low) != link.low) {
            links.push_back(link);
        }
    }
}

std::vector<Link> find_links(const Labels& cells) {
    std::vector<Link> links;
    const auto link = [&](std::uint32_t a, std::uint32_t b) {
        if (a != b && a != none && b != none) {
            links.push_back({a, b});
        }
    };
    // Two runs that touch from row to row do so where one of them starts.
    cells.for_each_run([&](Cell first, int /*end*/) {
        link(cells[first], cells.value_or(first - Cell{1, 0}, none));
        link(cells[first], cells.value_or(first - Cell{0, 1}, none));
        link(cells[first], cells.value_or(first + Cell{0, 1}, none));
    });
    return links;
}

/// Renumbers the cells as regions, and returns how many there are.
std::uint32_t merge(const Scene& scene, Labels& cells, std::uint32_t count, double price,
                    double gradient) {
    std::vector<Sums> sums = sum_regions(scene.pixels, cells, count);
    std::vector<double> explained(count);
    std::ranges::transform(sums, explained.begin(),
                           [&](const Sums& s) { return s.explained(gradient); });
    const auto cost_of = [&](std::uint32_t a, std::uint32_t b) {
        return explained[a] + explained[b] - (sums[a] + sums[b]).explained(gradient);
    };

    DisjointSets sets(count);
    std::vector<Link> links = find_links(cells);
    std::vector<Link> cheap;
    for (const double share : {0.004, 0.015, 0.04, 0.1, 0.2, 0.35, 0.5, 0.7, 0.85, 1.0, 1.0}) {
        tidy(links, sets);
        cpu::parallel_for(scene.device, std::ssize(links), 4096, [&](auto begin, auto end) {
            for (auto i = begin; i < end; ++i) {
                links[i].cost = static_cast<float>(cost_of(links[i].low, links[i].high));
            }
        });
        const double limit = share * price;
        cheap.clear();
        std::ranges::copy_if(links, std::back_inserter(cheap),
                             [&](const Link& l) { return l.cost <= limit; });
        std::ranges::stable_sort(cheap, {}, &Link::cost);
        for (const Link& link : cheap) {
            const std::uint32_t a = sets.find(link.low);
            const std::uint32_t b = sets.find(link.high);
            if (a != b && cost_of(a, b) <= limit) {
                const std::uint32_t root = sets.unite(a, b);
                sums[root] = sums[a] + sums[b];
                explained[root] = sums[root].explained(gradient);
            }
        }
    }

    std::vector<std::uint32_t> numbers(count);
    std::uint32_t regions = 0;
    for (std::uint32_t cell = 0; cell < count; ++cell) {
        numbers[cell] = sets.find(cell) == cell ? regions++ : numbers[sets.find(cell)];
    }
    for (std::uint32_t& cell : cells.values) {
        cell = cell == none ? none : numbers[cell];
    }
    return regions;
}

/// A paint of at most two stops, in a form that is quick to evaluate.
struct Ramp {
    explicit Ramp(const Paint& paint) : from(paint.solid() ? paint.color : paint.stops[0].color) {
        if (!paint.solid()) {
            const Point span = paint.end - paint.start;
            rise = paint.stops[1].color - from;
            slope = span * (1 / dot(span, span));
            start = dot(paint.start, slope);
        }
    }

    [[nodiscard]] Color at(Cell pixel) const {
        return from + (rise * std::clamp(static_cast<float>(dot(centre_of(pixel), slope) - start),
                                         0.F, 1.F));
    }

    Color from;
    Color rise;
    Point slope;
    double start = 0;
};

void relax_pixel(const Pixels& pixels, std::span<const Ramp> paints, float price, Cell at,
                 Labels& regions) {
    const std::uint32_t own = regions[at];
    const std::array rows{&regions[{0, std::max(at.y - 1, 0)}], &regions[{0, at.y}],
                          &regions[{0, std::min(at.y + 1, regions.height - 1)}]};
    const int left = std::max(at.x - 1, 0);
    const int right = std::min(at.x + 1, regions.width - 1);
    const std::array around{rows[1][right], rows[2][at.x], rows[1][left], rows[0][at.x],
                            rows[2][right], rows[2][left], rows[0][left], rows[0][right]};
    if (own == none ||
        ((around[0] ^ own) | (around[1] ^ own) | (around[2] ^ own) | (around[3] ^ own)) == 0) {
        return;
    }
    const Color color = unpack(pixels[at]);
    const auto cost_of = [&](std::uint32_t region) {
        int tenths = 0;
        for (int i = 0; i < 8; ++i) {
            tenths += static_cast<int>(around[i] != region) * (i < 4 ? 10 : 7);
        }
        const Color paint = paints[region].at(at);
        return squared_distance(color, paint) + (price * 0.1F * static_cast<float>(tenths)) +
               (may_contain(color, paint) ? 0 : 1e9F);
    };
    float least = cost_of(own);
    for (int i = 0; i < 4; ++i) {
        if (around[i] != own && around[i] != none && (i == 0 || around[i] != around[i - 1])) {
            if (const float cost = cost_of(around[i]); cost < least) {
                least = cost;
                regions[at] = around[i];
            }
        }
    }
}

/// Stripes that do not touch are swept together, so the result is the same on any number of
/// threads.
void relax(const Scene& scene, std::span<const Paint> paints, float price, bool upwards,
           Labels& regions) {
    const std::vector<Ramp> ramps(paints.begin(), paints.end());
    for (int sweep = 0; sweep < 2; ++sweep) {
        cpu::parallel_for(
            scene.device, ceil_div(regions.height, 2 * stripe_rows), 1, [&](auto begin, auto end) {
                for (auto pair = static_cast<int>(begin); pair < end; ++pair) {
                    const int top = ((2 * pair) + sweep) * stripe_rows;
                    const int bottom = std::min(top + stripe_rows, regions.height) - 1;
                    for (int y = top; y <= bottom; ++y) {
                        for (int x = 0; x < regions.width; ++x) {
                            const Cell at = upwards ? Cell{regions.width - 1 - x, top + bottom - y}
                                                    : Cell{x, y};
                            relax_pixel(scene.pixels, ramps, price, at, regions);
                        }
                    }
                }
            });
    }
}

}  // namespace

void shade_cells(const Scene& scene, Labels cells, std::uint32_t count, double price,
                 Painting& painting) {
    const double gradient = scene.gradients ? gradient_price * price : 1e300;
    count = merge(scene, cells, count, price, gradient);
    std::vector<Paint> paints(count);
    const auto fit_paints = [&] {
        std::ranges::transform(sum_regions(scene.pixels, cells, count), paints.begin(),
                               [&](const Sums& sums) { return sums.paint(gradient); });
    };
    fit_paints();
    for (int sweep = 0; sweep < relax_sweeps; ++sweep) {
        relax(scene, paints, static_cast<float>(border_price * price), sweep % 2 == 1, cells);
    }
    fit_paints();
    for (std::size_t i = 0; i < cells.values.size(); ++i) {
        if (cells.values[i] != none) {
            painting.labels.values[i] = painting.paints.size() + cells.values[i];
        }
    }
    std::ranges::move(paints, std::back_inserter(painting.paints));
}

void shade_areas(const Scene& scene, std::span<const std::vector<Cell>> areas, double price,
                 Painting& painting) {
    if (areas.empty()) {
        return;
    }
    // Squares of pixels stand in for single ones, so that there are about this many cells at most.
    constexpr double most_cells = 20000;
    double total = 0;
    for (const std::vector<Cell>& area : areas) {
        total += static_cast<double>(area.size());
    }
    const int side = std::min(1 + static_cast<int>(std::sqrt(total / most_cells)), 8);
    Labels cells = Labels::filled(scene.pixels.width, scene.pixels.height, none);
    Labels squares = Labels::filled((cells.width / side) + 1, (cells.height / side) + 1, none);
    std::uint32_t count = 0;
    for (const std::vector<Cell>& area : areas) {
        const std::uint32_t first = count;
        for (const Cell at : area) {
            std::uint32_t& cell = squares[{at.x / side, at.y / side}];
            cells[at] = cell = cell == none || cell < first ? count++ : cell;
        }
    }
    shade_cells(scene, std::move(cells), count, price, painting);
}

}  // namespace windrow::detail::tracing
