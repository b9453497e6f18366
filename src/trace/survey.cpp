#include "trace/survey.hpp"

#include <unordered_set>

#include "trace/sampling.hpp"

namespace windrow::detail::tracing {
namespace {

/// A larger difference between neighbours is an edge.
constexpr float edge_step = 32;
/// What rounding alone does to a second difference.
constexpr float rounding = 2;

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

/// A photograph that was enlarged into blocks has more colours than any pixel artist uses.
bool has_few_colors(const Pixels& pixels, std::size_t most) {
    std::unordered_set<std::uint32_t> colors;
    pixels.for_each_run([&](Cell first, int /*end*/) {
        if (colors.size() <= most) {
            colors.insert(pixels[first]);
        }
    });
    return colors.size() <= most;
}

/// Whether it is small, and has few of the blends between neighbours that antialiasing leaves.
bool is_sprite(const Pixels& pixels) {
    constexpr int largest_side = 128;
    if (std::max(pixels.width, pixels.height) > largest_side) {
        return false;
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

/// How the colour runs across an edge, along a row.
struct Profile {
    int begin;  ///< The last pixel before it.
    int end;    ///< The first pixel after it.
    float width;
    float overshoot;  ///< In levels, as sharpening and resampling leave it.
};

/// Of the edge that passes between `at` and the pixel to its left.
Profile edge_profile(const Pixels& pixels, Cell at) {
    constexpr int longest = 12;
    const Color span = unpack(pixels[at]) - unpack(pixels[at - Cell{1, 0}]);
    const Color axis = span * (largest_channel(span) / dot(span, span));
    const auto level = [&](int x) { return dot(unpack(pixels.clamped({x, at.y})), axis); };
    Profile profile{at.x - 1, at.x, 0, 0};
    float steepest = largest_channel(span);
    for (; profile.end - at.x < longest && level(profile.end + 1) > level(profile.end) + 1;
         ++profile.end) {
        steepest = std::max(steepest, level(profile.end + 1) - level(profile.end));
    }
    for (; at.x - profile.begin < longest && level(profile.begin - 1) < level(profile.begin) - 1;
         --profile.begin) {
        steepest = std::max(steepest, level(profile.begin) - level(profile.begin - 1));
    }
    const float height = level(profile.end) - level(profile.begin);
    profile.width = height / steepest;
    const int back = 1 + static_cast<int>(profile.width);
    for (const float fall : {level(profile.end) - level(profile.end + back),
                             level(profile.begin - back) - level(profile.begin)}) {
        // A larger fall is the far side of a line.
        profile.overshoot = std::max(profile.overshoot, fall < height / 4 ? fall : 0);
    }
    return profile;
}

}  // namespace

// Just beside an edge, clean art is exactly flat or evenly graded, and a JPEG rings the most.
void survey_edges(Scene& scene) {
    constexpr int past_edge = 2;
    const Pixels& pixels = scene.pixels;
    std::vector<float> bends;
    std::vector<float> overshoots;
    std::vector<float> widths;
    const int step = row_step(pixels);
    for (int y = step / 2; y < pixels.height; y += step) {
        for (int x = 1; x < pixels.width; ++x) {
            const float across = step_between(pixels[{x - 1, y}], pixels[{x, y}]);
            if (across <= edge_step / 2) {
                continue;
            }
            const Profile profile = edge_profile(pixels, {x, y});
            if (profile.width * across > edge_step) {
                overshoots.push_back(profile.overshoot);
                widths.push_back(profile.width);
                for (const Cell at :
                     {Cell{profile.end + past_edge, y}, Cell{profile.begin - past_edge, y}}) {
                    if (largest_step(pixels, at) <= edge_step) {
                        bends.push_back(
                            std::max(bend_at(pixels, at, {1, 0}), bend_at(pixels, at, {0, 1})));
                    }
                }
            }
            x = profile.end;
        }
    }
    // Slanted edges are wider along a row, so that the median of crisp ones is about this.
    constexpr float crisp_width = 1.8F;
    scene.softness = std::max(1.F, quantile(widths, 0.5) / crisp_width);

    // Edges against black or white cannot ring both ways, so medians tell only whether any do.
    const float usual_bend = quantile(bends, 0.5);
    const float bend = usual_bend > rounding ? 0.6F * quantile(bends, 0.75) : 0;
    const float overshoot = quantile(overshoots, 0.5) > 1 ? quantile(overshoots, 0.8) : 0;
    // A strong overshoot on a crisp edge, with flat colour right behind it, is a drawn outline.
    constexpr float faintest_outline = 12;
    const bool outlined = overshoot > faintest_outline && usual_bend == 0 && scene.softness < 1.2F;
    const float ringing = std::max(bend, outlined ? 0 : overshoot / 2);
    constexpr float most_noise = 12;
    scene.noise = ringing < rounding ? 0 : std::min(ringing / 2, most_noise);
}

bool has_grain(const Pixels& pixels) {
    std::vector<float> bends;
    for_each_sampled_pixel(pixels, [&](Cell at) { bends.push_back(bend_at(pixels, at, {2, 0})); });
    return quantile(bends, 0.5) > rounding;
}

bool is_pixel_art(const Pixels& pixels) {
    constexpr std::size_t most_block_colors = 4096;
    constexpr std::size_t most_sprite_colors = 256;
    return is_made_of_blocks(pixels)
               ? has_few_colors(pixels, most_block_colors)
               : is_sprite(pixels) && has_few_colors(pixels, most_sprite_colors);
}

bool has_main_colors(const Pixels& pixels) {
    constexpr int most_colors = 10;
    constexpr float near = 7;
    constexpr std::size_t most_samples = 2048;
    std::vector<Cell> cells;
    for_each_sampled_pixel(pixels, [&](Cell at) { cells.push_back(at); });
    std::vector<Color> left;
    for (std::size_t i = 0; i < cells.size(); i += (cells.size() / most_samples) | 1) {
        std::array<Color, 4> sides;
        std::ranges::transform(four_ways, sides.begin(), [&](Cell way) {
            const Cell side{way.y, way.x};
            const auto at = [&](Cell step) { return unpack(pixels.clamped(cells[i] + step)); };
            return (at(way) + at(way * 2) + at(way + side) + at(way - side)) * 0.25F;
        });
        if (std::max(largest_channel(sides[0] - sides[2]), largest_channel(sides[1] - sides[3])) <
            edge_step) {
            left.push_back((sides[0] + sides[1] + sides[2] + sides[3]) * 0.25F);
        }
    }
    std::size_t subject = 0;
    for (int round = 0; round < most_colors && !left.empty(); ++round) {
        const auto near_to = [&](Color centre) {
            return [=](Color color) { return largest_channel(color - centre) <= near; };
        };
        Color commonest;
        std::ptrdiff_t most = 0;
        for (std::size_t i = 0; i < left.size(); i += (left.size() / 24) + 1) {
            if (const auto count = std::ranges::count_if(left, near_to(left[i])); count > most) {
                most = count;
                commonest = left[i];
            }
        }
        std::erase_if(left, near_to(commonest));
        // The first may be a backdrop.
        subject = round == 0 ? left.size() + static_cast<std::size_t>(most / 10) : subject;
    }
    return 5 * left.size() <= subject;
}

bool is_photo(const Pixels& pixels) {
    constexpr std::size_t dominant_count = 3;
    constexpr float near_dominant = 6;
    constexpr double least_textured_share = 0.25;

    std::vector<Cell> sample;
    double looked_at = 0;
    for_each_sampled_pixel(pixels, [&](Cell at) {
        looked_at += 1;
        if (pixels[at] != 0) {
            sample.push_back(at);
        }
    });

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
    constexpr double backdrop_weight = 0.1;
    double subject = backdrop_weight * (looked_at - static_cast<double>(sample.size()));
    double textured = 0;
    double edges = 0;
    for (const Cell at : sample) {
        const auto near = [&](Color color) {
            return largest_channel(unpack(pixels[at]) - color) <= near_dominant;
        };
        subject += near(dominant[0]) ? backdrop_weight : 1;
        if (std::ranges::none_of(dominant, near) &&
            std::max(bend_at(pixels, at, {2, 0}), bend_at(pixels, at, {0, 2})) > 3) {
            const auto edge_near = [&](Cell way) {
                const Cell near = at + (way * 2);
                return step_between(pixels[at], pixels.clamped(near)) > 2 * edge_step ||
                       step_between(pixels.clamped(near), pixels.clamped(near + (way * 2))) >
                           2 * edge_step;
            };
            (std::ranges::none_of(eight_ways, edge_near) ? textured : edges) += 1;
        }
    }

    // Edges belong to art, unless there is nothing else.
    constexpr double most_edge_share = 0.85;
    return textured > least_textured_share * subject ||
           textured + edges > most_edge_share * looked_at;
}

}  // namespace windrow::detail::tracing
