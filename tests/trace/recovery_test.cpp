#include <algorithm>
#include <cmath>
#include <numbers>
#include <set>
#include <utility>
#include <windrow/components.hpp>

#include "core/interrupt.hpp"
#include "pictures.hpp"
#include "support/devices.hpp"
#include "support/instruction_sets.hpp"
#include "trace/convolution.hpp"
#include "trace/damage.hpp"
#include "trace/deconvolution.hpp"
#include "trace/inks.hpp"
#include "trace/interiors.hpp"
#include "trace/pixels.hpp"

namespace windrow::test {
namespace {

using detail::tracing::Damage;
using detail::tracing::deconvolve;

/// An opaque picture through a Gaussian.
Picture blurred(const Picture& picture, double sigma) {
    Picture result = picture;
    for (int i = 0; i < picture.width * picture.height; ++i) {
        std::array<double, 4> sums{};
        for (int dy = -5; dy <= 5; ++dy) {
            for (int dx = -5; dx <= 5; ++dx) {
                const Rgba p =
                    picture.at(std::clamp((i % picture.width) + dx, 0, picture.width - 1),
                               std::clamp((i / picture.width) + dy, 0, picture.height - 1));
                const double weight = std::exp(-((dx * dx) + (dy * dy)) / (2 * sigma * sigma));
                sums = {sums[0] + (weight * p.r), sums[1] + (weight * p.g),
                        sums[2] + (weight * p.b), sums[3] + weight};
            }
        }
        const auto level = [&](int c) {
            return static_cast<std::uint8_t>(std::lround(sums[c] / sums[3]));
        };
        result.pixels[i] = {level(0), level(1), level(2)};
    }
    return result;
}

Picture target() {
    return draw(
        64, 56,
        [](double x, double y) {
            const double radius = std::hypot(x - 31.3, y - 28.4);
            return radius > 23 ? white : (radius > 16 ? blue : (x + (0.3 * y) > 40 ? red : black));
        },
        6);
}

Picture random_picture(int width, int height, bool opaque) {
    std::mt19937 random = generator(width);
    return draw(
        width, height,
        [&](double x, double /*y*/) {
            const auto level = [&] {
                return static_cast<std::uint8_t>(x < 20 ? random() % 2 * 255
                                                        : 120 + (random() % 16));
            };
            return Rgba{level(), level(), level(), opaque ? std::uint8_t{255} : level()};
        },
        1);
}

using Line = std::pair<Point, Point>;

/// The chords of the curves that are longer than `least`, which must be lines.
std::vector<Line> lines_of(const Drawing& drawing, Rgba color, double least = 0) {
    std::vector<Line> lines;
    for (const Path& path : drawing.paths) {
        for (const Contour& contour : path.contours) {
            Point from = contour.start;
            for (const Curve& curve : contour.curves) {
                const Point start = std::exchange(from, curve.end);
                if (path.fill.color == color &&
                    std::hypot(from.x - start.x, from.y - start.y) > least) {
                    EXPECT_EQ(curve.kind, CurveKind::line) << "at " << start.x << ", " << start.y;
                    lines.emplace_back(start, from);
                }
            }
        }
    }
    return lines;
}

double angle_of(const Line& line) {
    return std::atan2(line.second.y - line.first.y, line.second.x - line.first.x);
}

TEST(TraceRecovery, BlurIsMeasured) {
    for (const double sigma : {0.1, 0.9, 1.5}) {
        const auto pixels = detail::tracing::read_words(to_array(blurred(target(), sigma).on()));
        EXPECT_NEAR(detail::tracing::measure_blur(pixels, 0), sigma, sigma < 0.5 ? 0.25 : 0.1);
    }
}

TEST(TraceRecovery, DeconvolutionFindsWhatWasBlurred) {
    const Picture seen = blurred(target(), 1.2);
    for (const Device& device : all_devices()) {
        Picture found = seen;
        to_array(deconvolve(seen.on(device), {1.2F, 1.2F}))
            .read_bytes(std::as_writable_bytes(std::span(found.pixels)));
        EXPECT_LT(rms_error(blurred(found, 1.2), seen), 0.5) << describe(device);
        EXPECT_LT(rms_error(found, target()), rms_error(seen, target()) / 4) << describe(device);
    }
}

TEST(TraceRecovery, DeconvolutionGivesTheSameBytesOnEveryDevice) {
    for (const Damage damage : {Damage{2, 2}, Damage{0, 1.1F, 0, 6}, Damage{0, 0, 40}}) {
        for (const bool opaque : {false, true}) {
            const Picture picture = random_picture(37, opaque ? 13 : 35, opaque);
            const auto expected = deconvolve(picture.on(), damage).read<std::uint8_t>();
            EXPECT_EQ(deconvolve(picture.on(gpu()), damage).read<std::uint8_t>(), expected);
            for_each_instruction_set([&] {
                EXPECT_EQ(deconvolve(picture.on(), damage).read<std::uint8_t>(), expected);
            });
        }
    }
}

TEST(TraceRecovery, PicturesLargerThanABindingGoInBlocks) {
    const Picture picture = random_picture(259, 258, false);
    const Damage damage{0.5F, 0.5F};
    EXPECT_EQ(deconvolve(picture.on(restricted_gpu()), damage).read<std::uint8_t>(),
              deconvolve(picture.on(), damage).read<std::uint8_t>());
    const Picture large = random_picture(521, 511, false);
    const auto calm = [&](const Device& device) {
        return detail::tracing::calm_mask(detail::tracing::to_rgba8(large.on(device)), {12, 8})
            .read<std::uint32_t>();
    };
    EXPECT_EQ(calm(restricted_gpu()), calm(Device::cpu()));
}

TEST(TraceRecovery, TheModulesOfATurnedCodeAreSquares) {
    constexpr int side = 21;
    std::mt19937 random = generator(4);
    std::array<bool, static_cast<std::size_t>(side) * side> modules{};
    std::ranges::generate(modules, [&] { return random() % 2 == 0; });
    for (const auto& [angle, pitch, sigma] : {std::array{0.3, 3.6, 0.1}, {0.7, 4.2, 1.1}}) {
        const Picture code = draw(
            136, 136,
            [&, angle = angle, pitch = pitch](double x, double y) {
                const double u =
                    ((((x - 68) * std::cos(angle)) + ((y - 68) * std::sin(angle))) / pitch) +
                    (side / 2.0);
                const double v =
                    ((((y - 68) * std::cos(angle)) - ((x - 68) * std::sin(angle))) / pitch) +
                    (side / 2.0);
                const bool inside = u > 0 && v > 0 && u < side && v < side;
                return inside && modules[(static_cast<int>(v) * side) + static_cast<int>(u)]
                           ? black
                           : white;
            },
            6);
        const Drawing drawing = trace(blurred(code, sigma).on());
        const std::vector<Line> lines = lines_of(drawing, black);
        EXPECT_GT(lines.size(), 200);
        for (const Line& line : lines) {
            ASSERT_NEAR(std::remainder(angle_of(line) - angle, std::numbers::pi / 2), 0, 0.003);
        }
        EXPECT_LT(rms_error(render(drawing), code), 3);
    }
}

TEST(TraceRecovery, RoundDotsOnALatticeStayRound) {
    const Drawing drawing =
        trace(draw(
                  80, 80,
                  [](double x, double y) {
                      return std::hypot(std::fmod(x, 8) - 4.2, std::fmod(y, 8) - 3.9) < 2.4 ? black
                                                                                            : clear;
                  },
                  6)
                  .on());
    ASSERT_EQ(drawing.paths.size(), 100);
    for (const Path& path : drawing.paths) {
        EXPECT_EQ(path.contours.at(0).curves.at(0).kind, CurveKind::arc);
    }
}

TEST(TraceRecovery, SmallLettersHaveUprightStemsOnOneBaseline) {
    // "HILT" three times, each at another place within the pixels.
    const Picture text = draw(108, 22, [](double x, double y) {
        const double u = std::fmod(x - 3.2, 35.3);
        const auto bar = [&](double left, double right, double top, double bottom) {
            return u > left && u < right && y > top && y < bottom;
        };
        const auto stem = [&](double left) { return bar(left, left + 1.6, 5.3, 16.6); };
        return stem(0) || stem(6.2) || bar(0, 7, 10, 11.5) || stem(11.1) || stem(16) ||
                       bar(16, 22.5, 15.1, 16.6) || stem(27) || bar(23.5, 32, 5.3, 6.8)
                   ? black
                   : white;
    });
    std::set<long> feet;
    double square = 0;
    double all = 0;
    for (const Path& path : trace(text.on()).paths) {
        Point from = path.contours.at(0).start;
        for (const Curve& curve : path.contours.at(0).curves) {
            const Line line{std::exchange(from, curve.end), curve.end};
            const double dx = std::abs(line.first.x - from.x);
            const double dy = std::abs(line.first.y - from.y);
            const bool exact = curve.kind == CurveKind::line && std::min(dx, dy) < 1e-6;
            if (path.fill.color == black) {
                all += std::hypot(dx, dy);
                square += exact ? dx + dy : 0;
                if (exact && dy < dx && from.y > 16) {
                    feet.insert(std::lround(from.y * 1000));
                }
            }
        }
    }
    EXPECT_GT(square, 0.93 * all);
    ASSERT_EQ(feet.size(), 1);
    EXPECT_NEAR(static_cast<double>(*feet.begin()), 16600, 80);
}

TEST(TraceRecovery, LinesThatAreAllButParallelBecomeSo) {
    const Picture bars = draw(100, 60, [](double x, double y) {
        const double slant = 0.4 + (0.0004 * std::floor((x + (0.4 * y) - 26) / 18));
        const double u = x + (slant * y) - 28;
        return y > 10.3 && y < 48.6 && u > 0 && u < 66 && std::fmod(u, 18) < 9 ? blue : white;
    });
    std::vector<double> slants;
    for (const Line& line : lines_of(trace(bars.on()), blue, 20)) {
        slants.push_back(std::abs(std::cos(angle_of(line))));
    }
    ASSERT_EQ(slants.size(), 8);
    EXPECT_NEAR(std::ranges::min(slants), std::ranges::max(slants), 1e-4);
}

/// Slopes of colour in the web's 216 colours, by Floyd and Steinberg's error diffusion.
Picture dithered(int side) {
    std::vector<std::array<double, 3>> errors(static_cast<std::size_t>(side + 1) * (side + 1));
    return draw(
        side, side,
        [&](double x, double y) {
            const std::array wanted{x / side, y / side, 0.5 + (0.4 * std::sin(x / 8))};
            const auto level = [&](int c) {
                const int at = (static_cast<int>(y) * side) + static_cast<int>(x);
                const double value = wanted[c] + errors[at][c];
                const double step = std::clamp(std::round(5 * value), 0.0, 5.0);
                for (const auto& [ahead, share] :
                     {std::pair(1, 7), {side - 1, 3}, {side, 5}, {side + 1, 1}}) {
                    errors[at + ahead][c] += (value - (step / 5)) * share / 16;
                }
                return static_cast<std::uint8_t>(51 * step);
            };
            return Rgba{level(0), level(1), level(2)};
        },
        1);
}

// Where each stroke's ink could spread over all the others, the time grew with the square of the
// pixels. Each step polls, so polls count the work without a clock.
TEST(TraceRecovery, TheWorkOnADitherIsAFewStepsAPixelAtAnySize) {
    using namespace detail::tracing;
    for (const int side : {64, 160}) {
        const Image image = dithered(side).on();
        const Scene scene{Device::cpu(), read_words(to_array(image))};
        const Components areas = connected_components(calm_mask(image, {24, 1}));
        Painting painting =
            paint_interiors(scene, read_words(areas.labels), areas.count.read<std::uint32_t>()[0]);
        Fringe fringe(scene, painting);
        int steps = 0;
        const detail::InterruptScope scope([&] { ++steps; });
        find_inks(scene, fringe, painting);
        EXPECT_GT(steps, side * side);
        EXPECT_LT(steps, 6 * side * side);
    }
}

TEST(TraceRecovery, AConvolutionIsTheSumOfItsTaps) {
    using namespace detail::tracing;
    std::mt19937 random = generator(6);
    const auto color = [&] { return unpack(random()); };
    auto source = Field<Color>::filled(23, 9, {});
    std::ranges::generate(source.values, color);
    const std::array taps{color(), color(), color(), color()};
    for_each_instruction_set([&] {
        for (const Cell way : {Cell{1, 0}, Cell{0, 1}}) {
            auto result = source;
            for (int y = 0; y < source.height; ++y) {
                convolve(source, taps, way, {y, y}, source.width - y, result);
            }
            source.for_each_cell([&](Cell at) {
                Color sum = times(source[at], taps[0]);
                for (int i = 1; i < 4; ++i) {
                    sum =
                        sum + times(source.clamped(at - (way * i)) + source.clamped(at + (way * i)),
                                    taps[i]);
                }
                const bool filtered = at.x >= at.y && at.x < source.width - at.y;
                EXPECT_EQ(distance(result[at], filtered ? sum : source[at]), 0);
            });
        }
    });
}

}  // namespace
}  // namespace windrow::test
