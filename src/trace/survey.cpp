#include "trace/survey.hpp"

namespace windrow::detail::tracing {
namespace {

/// About this many pixels are looked at, in whole rows.
constexpr std::size_t sample_size = 1 << 17;
/// A larger difference between neighbours is an edge.
constexpr float edge_step = 32;

int row_step(const Pixels& pixels) {
    return static_cast<int>(pixels.values.size() / sample_size) | 1;
}

float largest_channel(Color c) {
    return std::max(std::max(std::abs(c.r), std::abs(c.g)), std::max(std::abs(c.b), std::abs(c.a)));
}

float step_between(std::uint32_t p, std::uint32_t q) {
    return p == q ? 0 : largest_channel(unpack(p) - unpack(q));
}

float bend_at(const Pixels& pixels, Cell at, Cell way) {
    const Color centre = unpack(pixels.clamped(at));
    return largest_channel(unpack(pixels.clamped(at - way)) + unpack(pixels.clamped(at + way)) -
                           (centre * 2));
}

float largest_step(const Pixels& pixels, Cell at) {
    float step = 0;
    for (const Cell way : eight_ways) {
        step = std::max(step, step_between(pixels.clamped(at), pixels.clamped(at + way)));
    }
    return step;
}

/// Whether colours change only across rows and columns that are never neighbours.
bool is_made_of_blocks(const Pixels& pixels) {
    std::vector<bool> changes(pixels.width + 1);
    int last_changed_row = -1;
    for (int y = 0; y < pixels.height; ++y) {
        const std::uint32_t* row = &pixels[{0, y}];
        if (y > 0 && std::equal(row, row + pixels.width, row - pixels.width)) {
            continue;
        }
        if (y > 0 && last_changed_row == y - 1) {
            return false;
        }
        last_changed_row = y == 0 ? -1 : y;
        for (int x = 1; x < pixels.width; ++x) {
            if (row[x] != row[x - 1]) {
                if (changes[x - 1] || changes[x + 1]) {
                    return false;
                }
                changes[x] = true;
            }
        }
    }
    return true;
}

/// Antialiasing leaves many colours, each on few pixels.
bool is_sprite(const Pixels& pixels) {
    constexpr int largest_side = 128;
    constexpr std::size_t most_colors = 48;
    if (std::max(pixels.width, pixels.height) > largest_side) {
        return false;
    }
    std::vector<std::uint32_t> colors;
    for (const std::uint32_t pixel : pixels.values) {
        if (std::ranges::find(colors, pixel) == colors.end()) {
            colors.push_back(pixel);
            if (colors.size() > most_colors) {
                return false;
            }
        }
    }
    const auto between_neighbours = [&](Cell at, Cell way) {
        const Mixture mixture = unmix(unpack(pixels[at]), unpack(pixels.clamped(at - way)),
                                      unpack(pixels.clamped(at + way)));
        return mixture.residual < 2 && std::min(mixture.shares[0], mixture.shares[1]) > 0.02F;
    };
    int edges = 0;
    int blends = 0;
    pixels.for_each_cell([&](Cell at) {
        edges += largest_step(pixels, at) > 0 ? 1 : 0;
        blends += between_neighbours(at, {1, 0}) || between_neighbours(at, {0, 1}) ? 1 : 0;
    });
    constexpr int edges_per_blend = 10;
    return blends * edges_per_blend <= edges;
}

}  // namespace

// Just beside an edge, clean art is exactly flat or evenly graded, and a JPEG rings the most.
float measure_noise(const Pixels& pixels) {
    constexpr int past_edge = 3;
    std::vector<float> bends;
    const int step = row_step(pixels);
    for (int y = step / 2; y < pixels.height; y += step) {
        for (int x = 1; x < pixels.width; ++x) {
            if (step_between(pixels[{x - 1, y}], pixels[{x, y}]) <= edge_step) {
                continue;
            }
            for (const Cell at : {Cell{x + past_edge, y}, Cell{x - 1 - past_edge, y}}) {
                if (largest_step(pixels, at) <= edge_step) {
                    bends.push_back(
                        std::max(bend_at(pixels, at, {1, 0}), bend_at(pixels, at, {0, 1})));
                }
            }
        }
    }
    if (bends.empty()) {
        return 0;
    }
    const auto middle = bends.begin() + (std::ssize(bends) / 2);
    std::ranges::nth_element(bends, middle);
    constexpr float rounding = 2;
    return *middle <= rounding ? 0 : std::min(*middle / 2, 12.F);
}

bool is_pixel_art(const Pixels& pixels) { return is_made_of_blocks(pixels) || is_sprite(pixels); }

bool is_photo(const Pixels& pixels) {
    constexpr std::size_t dominant_count = 6;
    constexpr float near_dominant = 10;
    constexpr double least_textured_share = 0.25;
    constexpr int column_step = 4;
    std::vector<Cell> sample;
    for (int y = 0; y < pixels.height; y += row_step(pixels)) {
        for (int x = y % column_step; x < pixels.width; x += column_step) {
            if (pixels[{x, y}] != 0) {
                sample.push_back({x, y});
            }
        }
    }

    std::vector<ColorMean> bins(1 << 12);
    for (const Cell at : sample) {
        const std::uint32_t p = pixels[at];
        bins[((p >> 4) & 0xf) | ((p >> 8) & 0xf0) | ((p >> 12) & 0xf00)].add(unpack(p));
    }
    std::ranges::stable_sort(bins, std::greater{}, &ColorMean::weight);
    std::array<Color, dominant_count> dominant;
    std::transform(bins.begin(), bins.begin() + dominant_count, dominant.begin(),
                   [](const ColorMean& bin) { return bin.mean(); });

    // A plain backdrop says nothing about what stands in front of it.
    double subject = 0;
    double textured = 0;
    for (const Cell at : sample) {
        const auto near = [&](Color color) {
            return largest_channel(unpack(pixels[at]) - color) <= near_dominant;
        };
        subject += near(dominant[0]) ? 0.1 : 1;
        if (std::ranges::none_of(dominant, near) &&
            std::max(bend_at(pixels, at, {2, 0}), bend_at(pixels, at, {0, 2})) > 3) {
            const auto edge_near = [&](Cell way) {
                return step_between(pixels[at], pixels.clamped(at + (way * 2))) > 2 * edge_step;
            };
            textured += std::ranges::none_of(eight_ways, edge_near) ? 1 : 0;
        }
    }
    return textured > least_textured_share * subject;
}

}  // namespace windrow::detail::tracing
