#include <algorithm>
#include <cmath>
#include <numeric>
#include <string_view>
#include <windrow/trace.hpp>

#include "pictures.hpp"
#include "support/devices.hpp"

namespace windrow::test {
namespace {

using Polyline = std::vector<Point>;

double gap(Point a, Point b) { return std::hypot(a.x - b.x, a.y - b.y); }

double gap(Point at, const std::vector<Polyline>& lines) {
    double least = 1e9;
    for (const Polyline& line : lines) {
        for (std::size_t i = 0; i < line.size(); ++i) {
            const Point a = line[i];
            const Point b = line[std::min(i + 1, line.size() - 1)];
            const double along = ((at.x - a.x) * (b.x - a.x)) + ((at.y - a.y) * (b.y - a.y));
            const double t = std::clamp(along / ((gap(a, b) * gap(a, b)) + 1e-12), 0.0, 1.0);
            least = std::min(least, gap(at, {std::lerp(a.x, b.x, t), std::lerp(a.y, b.y, t)}));
        }
    }
    return least;
}

/// How far the worst point of either is from the other.
double worst_gap(const std::vector<Polyline>& first, const std::vector<Polyline>& second) {
    double worst = 0;
    for (const auto* lines : {&first, &second}) {
        for (const Polyline& line : *lines) {
            for (const Point at : line) {
                worst = std::max(worst, gap(at, lines == &first ? second : first));
            }
        }
    }
    return worst;
}

Picture drawn_by_pen(const std::vector<Polyline>& lines, double width) {
    const auto pixel = [&](double x, double y) {
        const double ink = std::clamp((width / 2) + 0.5 - gap({x, y}, lines), 0.0, 1.0);
        const auto level = static_cast<std::uint8_t>(std::lround(255 * (1 - ink)));
        return Rgba{level, level, level};
    };
    return draw(96, 96, pixel, 1);
}

std::vector<Polyline> strokes_of(const Drawing& drawing) {
    std::vector<Polyline> lines;
    for (const Path& path : drawing.paths) {
        for (const Contour& contour :
             path.stroke_width > 0 ? path.contours : decltype(path.contours){}) {
            Polyline& line = lines.emplace_back(1, contour.start);
            for (const Curve& curve : contour.curves) {
                std::ranges::copy(flatten(line.back(), curve), std::back_inserter(line));
            }
        }
    }
    return lines;
}

Drawing centerline(const Picture& picture) { return trace(picture.on(), {.centerline = true}); }

struct Figure {
    const char* name;
    std::vector<Polyline> lines;
};

TEST(Centerline, FindsEachMoveOfThePenAtAnyWidthAndSlant) {
    const std::vector<Figure> figures{
        {"line", {{{-35, 0}, {35, 0}}}},
        {"tee", {{{-30, -20}, {30, -20}}, {{0, -20}, {0, 35}}}},
        {"cross", {{{-35, 0}, {35, 0}}, {{0, -35}, {0, 35}}}},
        {"shallow cross", {{{-38, -11}, {38, 11}}, {{-38, 11}, {38, -11}}}},
        {"corner", {{{-25, -25}, {-25, 25}, {25, 25}}}},
        {"sharp corner", {{{-18, -30}, {0, 32}, {18, -30}}}},
        {"fork", {{{0, 0}, {0, 36}}, {{0, 0}, {-31, -18}}, {{0, 0}, {31, -18}}}},
        {"box", {{{-25, -25}, {25, -25}, {25, 25}, {-25, 25}, {-25, -25}}}},
        {"ladder", {{{-15, -32}, {-15, 32}}, {{15, -32}, {15, 32}}, {{-15, 0}, {15, 0}}}}};
    for (const auto& [name, upright] : figures) {
        for (const auto& [width, angle] :
             {std::pair(1.0, 0.0), {1.0, 0.5}, {1.5, 0.3}, {3.0, 0.0}, {4.4, 0.8}, {8.0, 2.0}}) {
            SCOPED_TRACE(testing::Message() << name << ", " << width << " px wide");
            std::vector<Polyline> lines = upright;
            for (Polyline& line : lines) {
                for (Point& p : line) {
                    p = {48.3 + (p.x * std::cos(angle)) - (p.y * std::sin(angle)),
                         47.6 + (p.x * std::sin(angle)) + (p.y * std::cos(angle))};
                }
            }
            const Drawing drawing = centerline(drawn_by_pen(lines, width));
            ASSERT_EQ(drawing.paths.size(), 1) << to_svg(drawing);
            EXPECT_NEAR(drawing.paths[0].stroke_width, width, 0.25);
            // The sides of a sharp corner in a single pixel's line may be two strokes that meet.
            const bool may_part = width == 1 && std::string_view(name) == "sharp corner";
            EXPECT_NEAR(strokes_of(drawing).size(), lines.size(), may_part ? 1 : 0)
                << to_svg(drawing);
            EXPECT_LT(worst_gap(strokes_of(drawing), lines), 0.75) << to_svg(drawing);
        }
    }
}

TEST(Centerline, AMitredBoxKeepsItsFourCorners) {
    const Drawing drawing = centerline(draw(
        60, 60,
        [](double x, double y) {
            return std::abs(std::max(std::abs(x - 30), std::abs(y - 30)) - 20) < 1.5 ? black
                                                                                     : white;
        },
        2));
    const Polyline box{{10, 10}, {50, 10}, {50, 50}, {10, 50}, {10, 10}};
    EXPECT_LT(worst_gap(strokes_of(drawing), {box}), 0.1) << to_svg(drawing);
}

TEST(Centerline, CrossHatchingStaysWholeLines) {
    std::vector<Polyline> lines;
    for (int i = 0; i < 7; ++i) {
        const double place = 24 + (7.3 * i);
        lines.push_back({{8, place}, {88, place + 8}});
        lines.push_back({{place + 8, 8}, {place, 88}});
    }
    const std::vector<Polyline> strokes = strokes_of(centerline(drawn_by_pen(lines, 2.2)));
    EXPECT_EQ(strokes.size(), lines.size());
    EXPECT_LT(worst_gap(strokes, lines), 0.75);
}

TEST(Centerline, LinesOfSinglePixelsCrossWhole) {
    const std::vector<Polyline> lines{{{5.5, 10.5}, {85.5, 35.5}}, {{5.5, 35.5}, {85.5, 10.5}}};
    const auto pixel = [&](double x, double y) {
        return gap({x, y}, lines) < 0.478 ? black : white;
    };
    const Drawing drawing = centerline(draw(140, 48, pixel, 1));
    EXPECT_EQ(strokes_of(drawing).size(), 2) << to_svg(drawing);
    EXPECT_LT(worst_gap(strokes_of(drawing), lines), 0.75);
}

TEST(Centerline, ARingIsTwoArcsAndClosed) {
    const Drawing drawing = centerline(draw(64, 64, [](double x, double y) {
        return std::abs(gap({x, y}, Point{31.2, 32.7}) - 21) < 2 ? blue : clear;
    }));
    ASSERT_EQ(drawing.paths.size(), 1);
    EXPECT_EQ(drawing.paths[0].fill.color, blue);
    const Contour& ring = drawing.paths[0].contours.at(0);
    ASSERT_EQ(ring.curves.size(), 2);
    EXPECT_NEAR(ring.curves[0].radius, 21, 0.1);
    EXPECT_EQ(ring.curves[1].end, ring.start);
}

TEST(Centerline, KeepsDotsAloneAndOnALine) {
    const std::vector<Polyline> line{{{10, 70}, {86, 66}}};
    const std::vector<std::pair<Point, double>> dots{
        {{20.3, 20.6}, 3}, {{60, 25.2}, 7}, {{48, 68}, 11}};
    const Drawing drawing = centerline(draw(96, 96, [&](double x, double y) {
        const auto covers = [&](const auto& dot) {
            return gap({x, y}, dot.first) < dot.second / 2;
        };
        return gap({x, y}, line) < 1.5 || std::ranges::any_of(dots, covers) ? black : white;
    }));
    EXPECT_EQ(strokes_of(drawing).size(), 4) << to_svg(drawing);
    for (const auto& [at, width] : dots) {
        const auto has_dot = [&](const Path& path) {
            return std::abs(path.stroke_width - width) < 0.5 &&
                   std::ranges::any_of(
                       path.contours,
                       [&](const Contour& dot) {
                           return gap(dot.start, at) < 0.4 &&
                                  gap(dot.curves.back().end, at) < 0.4 &&
                                  dot.curves.back().end != dot.start;
                       });
        };
        EXPECT_TRUE(std::ranges::any_of(drawing.paths, has_dot)) << width << to_svg(drawing);
    }
}

TEST(Centerline, EachPenHasItsPath) {
    const Drawing drawing = centerline(draw(
        96, 80,
        [](double x, double y) {
            const auto on = [&](double row, double width) {
                return gap({x, y}, {{{10, row}, {86, row + 3}}}) < width / 2;
            };
            return on(10, 3) || on(25, 3) || on(42, 9) ? black
                                                       : (on(62, 3) ? Rgba{110, 110, 110} : white);
        },
        5));
    ASSERT_EQ(drawing.paths.size(), 3) << to_svg(drawing);
    EXPECT_EQ(strokes_of(drawing).size(), 4);
    EXPECT_TRUE(drawing.notes.empty());
}

TEST(Centerline, ASolidAreaStaysFilledAndIsNamed) {
    const auto in_block = [](double x, double y) { return x > 60 && x < 90 && y > 30 && y < 66; };
    const Drawing drawing = centerline(draw(
        96, 96,
        [&](double x, double y) {
            return in_block(x, y) || gap({x, y}, {{{8, 48}, {70, 48}}}) < 1.2 ? black : white;
        },
        5));
    ASSERT_EQ(drawing.paths.size(), 2) << to_svg(drawing);
    EXPECT_EQ(drawing.notes.size(), 1);
    const std::vector<double> covered = coverage(drawing.paths[0], 96, 96);
    EXPECT_NEAR(std::reduce(covered.begin(), covered.end()), 30 * 36, 15);
    const std::vector<Polyline> strokes = strokes_of(drawing);
    EXPECT_LT(gap({8, 48}, strokes), 0.5);
    EXPECT_LT(gap({59, 48}, strokes), 2) << to_svg(drawing);
}

TEST(Centerline, IsTheSameOnEveryDevice) {
    const Picture picture = drawn_by_pen({{{9, 9}, {80, 70}, {20, 85}}, {{70, 12}, {15, 60}}}, 4);
    EXPECT_EQ(to_svg(trace(picture.on(gpu()), {.centerline = true})), to_svg(centerline(picture)));
}

}  // namespace
}  // namespace windrow::test
