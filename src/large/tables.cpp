#include "large/tables.hpp"

#include <algorithm>
#include <array>
#include <limits>
#include <utility>

#include "core/arrays.hpp"
#include "core/fail.hpp"
#include "core/images.hpp"
#include "large/stats_rows.hpp"
#include "regions/draw.hpp"
#include "regions/shapes.hpp"

namespace windrow::detail::large {
namespace {

/// A pixel's share of a perimeter depends on those up to 2 away. So each pixel must lie that deep
/// in one of the two windows at a border.
constexpr std::int64_t overlap = 4;

/// Calls add(part, sign). A sum over pixels, of something that depends only on those nearby, is
/// that of the windows, less their overlaps, plus the corners where four overlap.
template <class Add>
void for_each_signed_part(const Box& window, const Box& core, const Add& add) {
    for (const bool below : {false, true}) {
        for (const bool right : {false, true}) {
            Box part = window;
            part.begin[1] = below ? core.end[1] : part.begin[1];
            part.begin[2] = right ? core.end[2] : part.begin[2];
            if (part.pixels() > 0) {
                add(part, below == right ? 1 : -1);
            }
        }
    }
}

template <class T>
std::span<T> row_of(const Array& table, std::size_t row) {
    const Shape& shape = capacity_shape(table);
    const std::size_t columns = shape.size() == 1 ? 1 : shape[1];
    return {host_data<T>(table) + (row * columns), columns};
}

std::uint32_t checked_u32(std::int64_t value, std::string_view what) {
    constexpr std::int64_t most = std::numeric_limits<std::uint32_t>::max();
    if (value > most) {
        fail(ErrorCode::unsupported, "a table holds ", what, " of at most ", most, " pixels");
    }
    return static_cast<std::uint32_t>(value);
}

/// In the order of add_stats_row().
std::array<const Array*, 7> columns_of(const RegionStats& stats) {
    return {&stats.area,     &stats.centroid, &stats.bounds, &stats.mean,
            &stats.variance, &stats.minimum,  &stats.maximum};
}

void read_stats_row(const RegionStats& stats, std::size_t row, std::vector<double>& numbers) {
    numbers.clear();
    for (const Array* const column : columns_of(stats)) {
        if (column->dtype() == DType::u32) {
            std::ranges::copy(row_of<const std::uint32_t>(*column, row),
                              std::back_inserter(numbers));
        } else {
            std::ranges::copy(row_of<const float>(*column, row), std::back_inserter(numbers));
        }
    }
}

void write_stats_row(const RegionStats& stats, std::size_t row,
                     const std::vector<double>& numbers) {
    checked_u32(static_cast<std::int64_t>(numbers[0]), "areas");
    auto next = numbers.begin();
    const auto fill = [&]<class T>(std::span<T> cells) {
        std::ranges::generate(cells, [&] { return static_cast<T>(*next++); });
    };
    for (const Array* const column : columns_of(stats)) {
        if (column->dtype() == DType::u32) {
            fill(row_of<std::uint32_t>(*column, row));
        } else {
            fill(row_of<float>(*column, row));
        }
    }
}

/// Unsigned, so that a total may pass below zero on its way.
using Wide = __uint128_t;
constexpr int counters = shape_counters(2);
using Counters = std::array<Wide, counters>;

Counters load(const std::uint32_t* words) {
    Counters values{};
    for (int i = 0; i < counters * counter_words; ++i) {
        values[i / counter_words] += Wide{words[i]} << (32 * (i % counter_words));
    }
    return values;
}

/// The counters of a region that is moved right by `dx`, and down by `dy`.
Counters moved(Counters values, Wide dx, Wide dy) {
    const auto [area, x, y] = std::array{values[0], values[1], values[2]};
    Wide* const products = &values[first_product(2)];
    values[1] += dx * area;
    values[2] += dy * area;
    products[0] += (2 * dx * x) + (dx * dx * area);
    products[1] += (dx * y) + (dy * x) + (dx * dy * area);
    products[2] += (2 * dy * y) + (dy * dy * area);
    return values;
}

}  // namespace

Box measured_window(const Box& core, const Box& whole) {
    return {core.begin, core.grown({0, overlap, overlap}, whole).end};
}

StatsSum::StatsSum(const Device& cpu, std::int64_t count, int channels) {
    const auto floats = [&](std::int64_t columns) {
        return Array::zeros(cpu, DType::f32, {count, columns});
    };
    stats_ = {Array::zeros(cpu, DType::u32, {count}),
              floats(2),
              Array::zeros(cpu, DType::u32, {count, 4}),
              floats(channels),
              floats(channels),
              floats(channels),
              floats(channels)};
}

void StatsSum::add(const LocalRegions& regions, const Box& core, const Image& image) {
    const RegionStats part = region_stats(regions.of(core), image);
    std::vector<double> more;
    std::vector<double> sum;
    for (std::size_t row = 0; row < regions.names.size(); ++row) {
        read_stats_row(part, row, more);
        // After the area come the centroid and two corners, each as x and y.
        for (int place = 0; place < 6; ++place) {
            more[1 + place] += static_cast<double>(core.begin[2 - (place % 2)]);
        }
        read_stats_row(stats_, regions.names[row] - 1, sum);
        add_stats_row(sum, more, 2);
        write_stats_row(stats_, regions.names[row] - 1, sum);
    }
}

Image StatsSum::mean_colors(const LocalRegions& regions, const Box& core,
                            const Image& image) const {
    const Raster& raster = any_raster_of(image);
    const Array means = Array::empty(image.device(), DType::f32,
                                     {std::ssize(regions.names), raster.channels.count});
    for (std::size_t row = 0; row < regions.names.size(); ++row) {
        std::ranges::copy(row_of<const float>(stats_.mean, regions.names[row] - 1),
                          row_of<float>(means, row).begin());
    }
    if (regions.names.empty()) {
        return image;
    }
    const DrawJob job{regions.of(core).labels(), raster, empty_like(raster), means};
    draw_cpu(job);
    return image_of(job.output);
}

void AdjacencySum::add(const LocalRegions& regions, const Box& core) {
    for_each_signed_part(regions.box, core, [&](const Box& part, int sign) {
        const Adjacency found = region_adjacency(regions.of(part));
        const std::vector ends = found.edges.read<std::uint32_t>();
        const std::vector lengths = found.lengths.read<std::uint32_t>();
        for (std::size_t i = 0; i < lengths.size(); ++i) {
            const auto [a, b] =
                std::minmax(regions.names[ends[2 * i] - 1], regions.names[ends[(2 * i) + 1] - 1]);
            borders_.push_back({a, b, sign * static_cast<std::int32_t>(lengths[i])});
        }
    });
}

Adjacency AdjacencySum::finish(const Device& cpu) {
    std::deque<Border> borders = std::exchange(borders_, {});
    const auto pair_of = [](const Border& border) { return std::pair(border.a, border.b); };
    std::ranges::sort(borders, {}, pair_of);
    const Array edges = Array::empty(cpu, DType::u32, {std::ssize(borders), 2});
    const Array lengths = Array::empty(cpu, DType::u32, {std::ssize(borders)});
    auto* end = host_data<std::uint32_t>(edges);
    std::int64_t count = 0;
    while (!borders.empty()) {
        const std::pair pair = pair_of(borders.front());
        std::int64_t length = 0;
        for (; !borders.empty() && pair_of(borders.front()) == pair; borders.pop_front()) {
            length += borders.front().length;
        }
        *end++ = pair.first;
        *end++ = pair.second;
        host_data<std::uint32_t>(lengths)[count++] = checked_u32(length, "borders");
    }
    return {edges.slice(0, count), lengths.slice(0, count)};
}

ShapesSum::ShapesSum(const Device& cpu, std::int64_t count)
    : totals_(Array::zeros(cpu, DType::u32, {count, counters * counter_words})) {}

void ShapesSum::add(const LocalRegions& regions, const Box& core) {
    if (regions.names.empty()) {
        return;
    }
    for_each_signed_part(regions.box, core, [&](const Box& part, int sign) {
        const Array found = Array::zeros(totals_.device(), DType::u32,
                                         {std::ssize(regions.names), counters, counter_words});
        sum_shapes_cpu(regions.of(part), {part.width(), part.rows()}, found);
        const std::uint32_t* own = host_data<const std::uint32_t>(found);
        for (const std::uint32_t name : regions.names) {
            const std::span words = row_of<std::uint32_t>(totals_, name - 1);
            const Counters before = load(words.data());
            const Counters more = moved(load(own), part.begin[2], part.begin[1]);
            for (std::size_t i = 0; i < words.size(); ++i, ++own) {
                const Wide total = before[i / counter_words] + (sign * more[i / counter_words]);
                words[i] = static_cast<std::uint32_t>(total >> (32 * (i % counter_words)));
            }
        }
    });
}

RegionShapes ShapesSum::finish() const { return shapes_of_totals(totals_, 2, {1, 1, 1}); }

}  // namespace windrow::detail::large
