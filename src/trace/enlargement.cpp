// A resampler's curve is made of one polynomial for each pixel of the small picture, so its higher
// differences repeat with them: Gallagher, "Detection of linear and cubic interpolation in JPEG
// compressed images" (2005).

#include "trace/enlargement.hpp"

#include <complex>
#include <numeric>
#include <span>
#include <utility>

#include "core/interrupt.hpp"
#include "trace/contours.hpp"
#include "trace/damage.hpp"
#include "trace/sampling.hpp"

namespace windrow::detail::tracing {
namespace {

/// Enlarging by less than this leaves a blur that is as well undone in place.
constexpr double least_pitch = 2.1;
/// The blur that interpolation makes, in the small picture's pixels. It may have had its own too.
constexpr double least_blur_per_pitch = 0.16;
constexpr double most_blur_per_pitch = 1.7;
/// The search is quadratic in a side.
constexpr int longest_searched_side = 8192;
/// A softer picture is shrunk until its blur is about `shrunk_blur`.
constexpr float softest = 1.75F;
constexpr float shrunk_blur = 1.2F;
/// The same for a picture that was resampled, unless its sharpest edges are crisp.
constexpr float crisp_blur = 0.38F;
constexpr float least_resampled_blur = 0.78F;
constexpr float shrunk_resampled_blur = 0.53F;
constexpr int least_side = 8;

/// How far each column's, or row's, differences of the second or third order are above those
/// nearby. Third differences are centred on the pixel's start.
std::vector<double> roughness(const Pixels& pixels, Cell way, int order, int reach) {
    const int count = way.x != 0 ? pixels.width : pixels.height;
    const int lines = way.x != 0 ? pixels.height : pixels.width;
    const auto around = [&](const std::vector<double>& values, int i) {
        double mean = 0;
        for (int j = -reach; j <= reach; ++j) {
            mean += values[i + j] * (reach + 1 - std::abs(j));
        }
        return mean / square(reach + 1);
    };
    std::vector<double> sums(count);
    std::vector<double> squares(count);
    for (int line = 0; line < lines; line += 1 + (lines / 200)) {
        for (int i = 2; i + 1 < count; ++i) {
            const auto at = [&](int step) {
                return pixels[(way * (i + step)) + (Cell{way.y, way.x} * line)];
            };
            const auto bend = [&](int step) {
                return unpack(at(step - 1)) + unpack(at(step + 1)) - (unpack(at(step)) * 2);
            };
            squares[i] = at(-1) == at(1) && at(0) == at(1)
                             ? 0
                             : squared_distance(bend(0), order == 2 ? Color{} : bend(-1));
        }
        // Every edge has the same say, so that a few straight ones do not drown the rest.
        constexpr double rounding = 48;
        for (int i = reach; i + reach < count; ++i) {
            sums[i] += squares[i] == 0 ? 0 : squares[i] / (around(squares, i) + rounding);
        }
    }
    std::vector<double> relative(count);
    for (int i = reach; i + reach < count; ++i) {
        relative[i] = sums[i] - around(sums, i);
    }
    return relative;
}

std::complex<double> wave_in(std::span<const double> signal, double cycles) {
    const Point turn = rotated({1, 0}, 2 * pi * cycles / static_cast<double>(signal.size()));
    Point sum;
    Point phase{1, 0};
    for (const double value : signal) {
        sum = sum + (phase * value);
        phase = (phase * turn.x) + (right_of(phase) * turn.y);
    }
    return {sum.x, sum.y};
}

/// A signal without a period gives each frequency about 1.
double prominence(std::span<const double> signal, double pitch) {
    return std::norm(wave_in(signal, static_cast<double>(signal.size()) / pitch)) /
           std::inner_product(signal.begin(), signal.end(), signal.begin(), 1e-9);
}

/// The one near `pitch` that stands out most, to a small share of a cycle over the whole signal.
double refine_pitch(std::span<const double> signal, double pitch) {
    for (const double step : {1.0, 0.5, 0.25, 0.12, 0.06, 0.03, 0.015}) {
        const double by = step * square(pitch) / static_cast<double>(signal.size());
        pitch = std::ranges::max({pitch, pitch - by, pitch + by}, {},
                                 [&](double p) { return prominence(signal, p); });
    }
    return pitch;
}

double strongest_pitch(std::span<const double> signal, double narrowest, double widest) {
    const auto side = static_cast<double>(signal.size());
    double pitch = narrowest;
    double strongest = 0;
    for (int halves = std::max(2 * least_side, static_cast<int>(2 * side / widest));
         halves <= 2 * side / narrowest; ++halves) {
        poll_interrupt();
        if (const double height = prominence(signal, 2 * side / halves); height > strongest) {
            strongest = height;
            pitch = 2 * side / halves;
        }
    }
    // A harmonic may be stronger than the period itself.
    for (const int order : {3, 2}) {
        if (order * pitch <= widest && prominence(signal, order * pitch) > 0.3 * strongest) {
            return order * pitch;
        }
    }
    return pitch;
}

/// The peaks are at the small pixels' centres.
Lattice lattice_of(std::span<const double> signal, double pitch) {
    const auto side = static_cast<double>(signal.size());
    const auto origin_for = [&](double cycles) {
        const double origin =
            (std::arg(wave_in(signal, cycles)) / (2 * pi)) + (cycles / side / 2) - 0.5;
        return origin - std::ceil(origin);
    };
    // Most pictures were enlarged whole.
    const double cycles = side / refine_pitch(signal, pitch);
    const double whole = std::round(cycles);
    if (std::abs(cycles - whole) < 0.3 && std::abs(std::remainder(origin_for(whole), 1)) < 0.07) {
        return {0, side / whole, static_cast<int>(whole)};
    }
    const double origin = origin_for(cycles);
    return {origin * side / cycles, side / cycles, static_cast<int>(std::ceil(cycles - origin))};
}

/// Whether both sides have the period, as a stretched picture's do not.
bool has_period(std::span<const double> x, std::span<const double> y, double pitch) {
    const double across = prominence(x, refine_pitch(x, pitch));
    const double down = prominence(y, refine_pitch(y, pitch));
    return std::min(across, down) > 8 && across + down > 32;
}

/// The blocks of a JPEG repeat every eight pixels, and so seem to at each whole part of that.
bool is_of_blocks(const Pixels& pixels, std::span<const double> signal, double pitch) {
    return std::abs(std::remainder(8 / pitch, 1)) < 0.03 &&
           prominence(signal, 8.0 / 3) > 0.4 * prominence(signal, pitch) &&
           measure_blocking(pixels) > 0;
}

std::optional<Enlargement> find_interpolation(const Pixels& pixels, double blur) {
    const double widest = blur / least_blur_per_pitch;
    const double narrowest = std::max(least_pitch, blur / most_blur_per_pitch);
    const int reach = 2 + static_cast<int>(widest);
    const std::vector<double> x = roughness(pixels, {1, 0}, 2, reach);
    const std::vector<double> y = roughness(pixels, {0, 1}, 2, reach);
    for (const auto* signal : {&x, &y}) {
        const double pitch = refine_pitch(*signal, strongest_pitch(*signal, narrowest, widest));
        if (has_period(x, y, pitch) && !is_of_blocks(pixels, *signal, pitch)) {
            return Enlargement{lattice_of(x, pitch), lattice_of(y, pitch), true};
        }
    }
    // Doubling leaves no pixel on a small one's centre, so there second differences are even.
    const auto doubled = [&](Cell way, int side) -> std::optional<Lattice> {
        const std::vector<double> signal = roughness(pixels, way, 3, reach);
        const int origin = wave_in(signal, side / 2.0).real() > 0 ? 0 : -1;
        return prominence(signal, 2) > 20 && side >= 2 * least_side
                   ? std::optional(Lattice{1.0 * origin, 2, (side - origin + 1) / 2})
                   : std::nullopt;
    };
    const auto across =
        blur < 2 * most_blur_per_pitch ? doubled({1, 0}, pixels.width) : std::nullopt;
    const auto down = across ? doubled({0, 1}, pixels.height) : std::nullopt;
    return across && down ? std::optional(Enlargement{*across, *down, true}) : std::nullopt;
}

struct Tap {
    int index;
    float weight;
};

/// The large picture's pixels that make up one of the small picture's.
std::vector<Tap> taps_of(const Lattice& lattice, int pixel, bool interpolated) {
    const double from = lattice.origin + (pixel * lattice.pitch);
    std::vector<Tap> taps;
    if (!interpolated) {
        for (auto i = static_cast<int>(from); i < from + lattice.pitch; ++i) {
            const double overlap =
                std::min(i + 1.0, from + lattice.pitch) - std::max(1.0 * i, from);
            taps.push_back({i, static_cast<float>(overlap / lattice.pitch)});
        }
        return taps;
    }
    // The cubic through the four pixels around its centre.
    const double centre = from + (lattice.pitch / 2) - 0.5;
    const int first = static_cast<int>(std::floor(centre)) - 1;
    for (int i = 0; i < 4; ++i) {
        double weight = 1;
        for (int j = 0; j < 4; ++j) {
            weight *= i == j ? 1 : (centre - first - j) / (i - j);
        }
        taps.push_back({first + i, static_cast<float>(weight)});
    }
    return taps;
}

/// Whether edges hold no more than the lattice's pixels tell. The blocks of a JPEG have a period
/// too.
bool is_interpolated(const Pixels& pixels, const Lattice& lattice, Cell way) {
    std::vector<std::vector<Tap>> taps;  // At each centre, and half way to the next.
    taps.reserve(2 * static_cast<std::size_t>(lattice.count));
    for (int i = 0; i < 2 * lattice.count; ++i) {
        taps.push_back(taps_of({lattice.origin + (i * lattice.pitch / 2), lattice.pitch}, 0, true));
    }
    const int lines = way.x != 0 ? pixels.height : pixels.width;
    std::vector<Color> values(taps.size());
    double misses = 0;
    double steps = 0;
    for (int line = 0; line < lines; line += 1 + (lines / 64)) {
        for (std::size_t i = 0; i < taps.size(); ++i) {
            values[i] = {};
            for (const Tap& tap : taps[i]) {
                const Cell at = (way * tap.index) + (Cell{way.y, way.x} * line);
                values[i] = values[i] + (unpack(pixels.clamped(at)) * tap.weight);
            }
        }
        for (std::size_t i = 3; i + 3 < values.size(); i += 2) {
            const Color cubic =
                (((values[i - 1] + values[i + 1]) * 9) - values[i - 3] - values[i + 3]) *
                (1.F / 16);
            const float miss = squared_distance(cubic, values[i]);
            const float step = squared_distance(values[i - 3], values[i - 1]) +
                               squared_distance(values[i - 1], values[i + 1]) +
                               squared_distance(values[i + 1], values[i + 3]);
            if (std::max(miss, step) > square(48)) {
                misses += miss;
                steps += step;
            }
        }
    }
    return misses < 0.015 * steps;
}

}  // namespace

std::optional<Enlargement> find_enlargement(const Pixels& pixels, float blur) {
    if (blur >= 0.36F && std::max(pixels.width, pixels.height) <= longest_searched_side) {
        const auto found = find_interpolation(pixels, blur);
        if (found && is_interpolated(pixels, found->x, {1, 0}) &&
            is_interpolated(pixels, found->y, {0, 1})) {
            return found;
        }
    }
    // A resampler's period does not show in a few straight edges, or in a picture turned since.
    const float resampling = blur > crisp_blur ? measure_resampling(pixels) : 0;
    const bool resampled = resampling > least_resampled_blur;
    const double pitch = std::max(
        2.F, std::round(resampled ? resampling / shrunk_resampled_blur : blur / shrunk_blur));
    if ((blur <= softest && !resampled) ||
        std::min(pixels.width, pixels.height) < least_side * pitch) {
        return {};
    }
    const auto lattice = [&](int side) {
        return Lattice{0, pitch, static_cast<int>(std::ceil(side / pitch))};
    };
    return Enlargement{lattice(pixels.width), lattice(pixels.height), false};
}

Pixels shrink(const Pixels& pixels, const Enlargement& enlargement) {
    Pixels small = Pixels::filled(enlargement.x.count, enlargement.y.count, 0);
    std::vector<std::vector<Tap>> columns(small.width);
    for (int x = 0; x < small.width; ++x) {
        columns[x] = taps_of(enlargement.x, x, enlargement.interpolated);
    }
    for (int y = 0; y < small.height; ++y) {
        poll_interrupt();
        const std::vector<Tap> rows = taps_of(enlargement.y, y, enlargement.interpolated);
        for (int x = 0; x < small.width; ++x) {
            Color sum;
            for (const Tap& row : rows) {
                for (const Tap& column : columns[x]) {
                    sum = sum + (unpack(pixels.clamped({column.index, row.index})) *
                                 (row.weight * column.weight));
                }
            }
            small[{x, y}] = pack(sum);
        }
    }
    return small;
}

void enlarge_paths(const Enlargement& enlargement, Drawing& drawing) {
    const auto place = [&](Point p) {
        return Point{enlargement.x.origin + (p.x * enlargement.x.pitch),
                     enlargement.y.origin + (p.y * enlargement.y.pitch)};
    };
    // The outermost small pixels may reach past the frame.
    const auto place_inside = [&](Point p) {
        return Point{std::clamp(place(p).x, 0.0, static_cast<double>(drawing.width)),
                     std::clamp(place(p).y, 0.0, static_cast<double>(drawing.height))};
    };
    for (Path& path : drawing.paths) {
        path.stroke_width *= enlargement.x.pitch;
        path.fill.start = place(path.fill.start);
        path.fill.end = place(path.fill.end);
        for (Contour& contour : path.contours) {
            Point from = std::exchange(contour.start, place_inside(contour.start));
            for (Curve& curve : contour.curves) {
                const Point to = std::exchange(curve.end, place_inside(curve.end));
                curve.control1 = place(curve.control1);
                curve.control2 = place(curve.control2);
                // An arc keeps its angle.
                curve.radius *=
                    distance(place_inside(from), curve.end) / (distance(from, to) + 1e-12);
                from = to;
            }
        }
    }
}

}  // namespace windrow::detail::tracing
