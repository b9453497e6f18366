#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>
#include <random>
#include <set>
#include <utility>
#include <windrow/trace.hpp>

#include "pictures.hpp"
#include "support/devices.hpp"

namespace windrow::test {
namespace {

std::uint8_t level(double value) { return std::lround(std::clamp(value, 0.0, 255.0)); }

std::uint32_t code(Rgba c) { return (c.r << 24U) | (c.g << 16U) | (c.b << 8U) | c.a; }

std::set<std::uint32_t> colors_of(const Drawing& drawing) {
    std::set<std::uint32_t> colors;
    for (const Path& path : drawing.paths) {
        EXPECT_EQ(path.fill.kind, FillKind::solid);
        colors.insert(code(path.fill.color));
    }
    return colors;
}

int count_curves(const Path& path, CurveKind kind) {
    int count = 0;
    for (const Contour& contour : path.contours) {
        count += static_cast<int>(std::ranges::count(contour.curves, kind, &Curve::kind));
    }
    return count;
}

int count_curves(const Drawing& drawing) {
    int count = 0;
    for (const Path& path : drawing.paths) {
        for (const Contour& contour : path.contours) {
            count += static_cast<int>(contour.curves.size());
        }
    }
    return count;
}

double area_of(const Path& path, const Picture& picture) {
    const std::vector<double> covered = coverage(path, picture.width, picture.height);
    return std::accumulate(covered.begin(), covered.end(), 0.0);
}

/// The curves of a picture's one shape, on a transparent ground.
std::vector<Curve> only_outline(const std::function<bool(double, double)>& inside) {
    const Drawing drawing =
        trace(draw(96, 80, [&](double x, double y) { return inside(x, y) ? red : clear; }).on());
    EXPECT_EQ(drawing.paths.size(), 1) << to_svg(drawing);
    EXPECT_EQ(drawing.paths.at(0).contours.size(), 1);
    return drawing.paths.at(0).contours.at(0).curves;
}

/// Three sectors that meet in the middle, with a dot on one of them.
Rgba badge(double x, double y, Rgba ground) {
    if (std::hypot(x - 40, y - 38) > 31.3) {
        return ground;
    }
    if (std::hypot(x - 52, y - 28) < 5) {
        return white;
    }
    const double angle = std::atan2(y - 38.4, x - 39.7);
    return angle < -2 || angle > 2.3 ? red : (angle < 0.2 ? blue : black);
}

Picture badge_on(Rgba ground) {
    return draw(80, 76, [&](double x, double y) { return badge(x, y, ground); });
}

Picture with_noise(Picture picture, int amplitude) {
    std::mt19937 random = generator(1);
    for (Rgba& pixel : picture.pixels) {
        for (std::uint8_t* channel : {&pixel.r, &pixel.g, &pixel.b}) {
            *channel =
                level(*channel + static_cast<int>(random() % ((2 * amplitude) + 1)) - amplitude);
        }
    }
    return picture;
}

Picture photo() {
    const auto waves = [](double x, double y) {
        return Rgba{level(130 + (90 * std::sin((x / 7) + std::sin(y / 9)))),
                    level(120 + (70 * std::cos((x + y) / 11))),
                    level(100 + (80 * std::sin(std::hypot(x - 30, y - 50) / 6)))};
    };
    return with_noise(draw(100, 90, waves, 1), 4);
}

Picture sprite(int cell) {
    const std::array colors{clear, red, blue, white, Rgba{10, 200, 90, 128}};
    std::mt19937 random = generator(2);
    std::array<Rgba, 144> cells;
    std::ranges::generate(cells, [&] { return colors[random() % colors.size()]; });
    return draw(
        12 * cell, 12 * cell,
        [&](double x, double y) {
            return cells[(static_cast<int>(y / cell) * 12) + static_cast<int>(x / cell)];
        },
        1);
}

TEST(TraceShapes, ACircleIsTwoArcsOfItsRadius) {
    for (const double radius : {2.5, 7.3, 33.1}) {
        const auto curves = only_outline(
            [&](double x, double y) { return std::hypot(x - 47.3, y - 40.6) < radius; });
        ASSERT_EQ(curves.size(), 2);
        EXPECT_EQ(curves[0].kind, CurveKind::arc);
        EXPECT_NEAR(curves[0].radius, radius, 0.06);
        EXPECT_NEAR((curves[0].end.x + curves[1].end.x) / 2, 47.3, 0.04);
    }
}

TEST(TraceShapes, ATurnedSquareIsFourLinesWithSharpCorners) {
    for (const double angle : {0.0, 0.05, 0.4, 0.785}) {
        const auto turned = [&](double x, double y) {
            return Point{std::abs(((x - 48.2) * std::cos(angle)) + ((y - 40.3) * std::sin(angle))),
                         std::abs(((y - 40.3) * std::cos(angle)) - ((x - 48.2) * std::sin(angle)))};
        };
        const auto curves = only_outline(
            [&](double x, double y) { return std::max(turned(x, y).x, turned(x, y).y) < 24; });
        ASSERT_EQ(curves.size(), 4) << angle;
        for (const Curve& curve : curves) {
            EXPECT_EQ(curve.kind, CurveKind::line);
            EXPECT_NEAR(turned(curve.end.x, curve.end.y).x, 24, 0.08);
            EXPECT_NEAR(turned(curve.end.x, curve.end.y).y, 24, 0.08);
        }
    }
}

TEST(TraceShapes, ARoundedRectangleIsLevelLinesAndQuarterCircles) {
    const auto curves = only_outline([](double x, double y) {
        return std::hypot(std::max(std::abs(x - 48.25) - 28, 0.0),
                          std::max(std::abs(y - 40.5) - 18, 0.0)) < 10;
    });
    ASSERT_EQ(curves.size(), 8);
    for (std::size_t i = 0; i < 8; ++i) {
        const Point from = curves[(i + 7) % 8].end;
        if (curves[i].kind == CurveKind::line) {
            EXPECT_LT(
                std::min(std::abs(from.x - curves[i].end.x), std::abs(from.y - curves[i].end.y)),
                0.005);
        } else {
            EXPECT_NEAR(curves[i].radius, 10, 0.2);
        }
    }
}

TEST(TraceShapes, TheSlightlyRoundedCornersOfAHexagonAreNotChamfered) {
    // All within 7 of a smaller hexagon.
    const auto curves = only_outline([](double x, double y) {
        const double sector = std::numbers::pi / 3;
        const double angle = std::abs(std::remainder(std::atan2(y - 40.2, x - 48.4) - 0.2, sector));
        const double radius = std::hypot(x - 48.4, y - 40.2);
        const double out = (radius * std::cos(angle)) - 27;
        const double along = (radius * std::sin(angle)) - (27 * std::tan(sector / 2));
        return out < 0 || std::hypot(out, std::max(along, 0.0)) < 7;
    });
    ASSERT_EQ(curves.size(), 12);
    EXPECT_EQ(
        std::ranges::count_if(curves, [](const Curve& c) { return std::abs(c.radius - 7) < 0.7; }),
        6);
}

TEST(TraceShapes, AnEllipseIsAFewCurvesWithNoKink) {
    const auto reach = [](double x, double y) { return std::hypot((x - 48) / 42, (y - 40) / 21); };
    const auto curves = only_outline([&](double x, double y) { return reach(x, y) < 1; });
    EXPECT_LE(curves.size(), 5);
    std::vector<Point> points{curves.back().end};
    for (const Curve& curve : curves) {
        std::ranges::copy(flatten(points.back(), curve), std::back_inserter(points));
    }
    points.push_back(points[1]);
    const auto heading = [&](std::size_t i) {
        return std::atan2(points[i + 1].y - points[i].y, points[i + 1].x - points[i].x);
    };
    for (std::size_t i = 1; i + 1 < points.size(); ++i) {
        EXPECT_NEAR(reach(points[i].x, points[i].y), 1, 0.012);
        EXPECT_GT(std::cos(heading(i) - heading(i - 1)), std::cos(0.15));
    }
}

TEST(TraceShapes, AnEdgeWithoutAntialiasingIsStillOneLine) {
    const Picture picture =
        draw(200, 150, [](double x, double y) { return y > 30 + (0.31 * x) ? black : clear; }, 1);
    EXPECT_EQ(count_curves(trace(picture.on())), 4);
}

TEST(TraceShapes, AShapeOnTheFrameReachesItsCorners) {
    const Picture picture =
        draw(64, 48, [](double x, double y) { return x + (0.37 * y) < 40.2 ? blue : clear; });
    const Drawing drawing = trace(picture.on());
    EXPECT_EQ(count_curves(drawing), 4);
    EXPECT_LT(largest_error(render(drawing), picture), 16);
}

TEST(TraceDetails, AHairlineIsOneShapeOfItsTrueWidthAndInk) {
    for (const double width : {0.6, 1.0}) {
        for (const double angle : {0.0, 0.2, 0.785, 1.3}) {
            const Picture picture = draw(80, 80, [&](double x, double y) {
                const double along = ((x - 8) * std::cos(angle)) + ((y - 14.2) * std::sin(angle));
                const double across = ((y - 14.2) * std::cos(angle)) - ((x - 8) * std::sin(angle));
                const bool line = along > 0 && along < 60 && std::abs(across) < width / 2;
                return line || std::hypot(x - 72, y - 6) < 4 ? black : white;
            });
            SCOPED_TRACE(testing::Message() << width << " at " << angle);
            const Drawing drawing = trace(picture.on());
            ASSERT_EQ(drawing.paths.size(), 3);
            EXPECT_EQ(colors_of(drawing), (std::set{code(white), code(black)}));
            EXPECT_LE(count_curves(drawing), 4 + 2 + 4) << to_svg(drawing);
            EXPECT_NEAR(area_of(drawing.paths[1], picture) + area_of(drawing.paths[2], picture),
                        50.3 + (60 * width), 4);
        }
    }
}

TEST(TraceDetails, AnOutlineBetweenGreyAndWhiteIsUnbroken) {
    const Picture picture = draw(90, 90, [](double x, double y) {
        const double outside = std::hypot(x - 45, y - 45) - 33;
        return std::abs(outside) < 0.4 || x + y < 12 ? black
                                                     : (outside < 0 ? Rgba{70, 70, 70} : white);
    });
    const Drawing drawing = trace(picture.on());
    EXPECT_EQ(drawing.paths.size(), 4) << to_svg(drawing);
}

TEST(TraceDetails, AStrongDotStaysAndAFaintSpeckLeavesNoHole) {
    Picture picture = badge_on(white);
    picture.at(4, 4) = black;
    picture.at(25, 38).g += 14;
    const Drawing drawing = trace(picture.on());
    EXPECT_EQ(drawing.paths.size(), 6);
    EXPECT_LT(render(drawing).at(4, 4).r, 100);
    EXPECT_EQ(render(drawing).at(25, 38), red);
}

TEST(TraceDetails, TheInsideOfARingIsAHoleAndNotAPatch) {
    const Picture picture = draw(60, 60, [](double x, double y) {
        return std::abs(std::hypot(x - 30, y - 30) - 18) < 4 ? black : white;
    });
    const Drawing drawing = trace(picture.on());
    ASSERT_EQ(drawing.paths.size(), 2);
    EXPECT_EQ(count_curves(drawing.paths[1], CurveKind::arc), 4);
    EXPECT_LT(rms_error(render(drawing), picture), 1.5);
}

TEST(TraceColors, FlatArtGivesExactlyItsColours) {
    EXPECT_EQ(colors_of(trace(badge_on(white).on())),
              (std::set{code(white), code(black), code(red), code(blue)}));
}

TEST(TraceColors, NoiseNeverBecomesShapes) {
    const Drawing drawing = trace(with_noise(badge_on(white), 6).on());
    EXPECT_EQ(drawing.paths.size(), 5);
    EXPECT_EQ(colors_of(drawing).size(), 4);
    EXPECT_LT(rms_error(render(drawing), badge_on(white)), 4);
}

TEST(TraceColors, ColoursAFewLevelsApartStayApart) {
    const Rgba pale{250, 250, 250};
    const Picture picture = draw(
        64, 64, [&](double x, double y) { return std::hypot(x - 32, y - 32) < 20 ? pale : white; });
    EXPECT_EQ(colors_of(trace(picture.on(), {.preset = TracePreset::art})),
              (std::set{code(white), code(pale)}));
}

TEST(TraceColors, ColorsLimitsTheirNumberAndKeepsTheMainOnes) {
    const auto three = colors_of(trace(badge_on(white).on(), {.colors = 3}));
    EXPECT_EQ(three.size(), 3);
    EXPECT_TRUE(three.contains(code(white)));
    EXPECT_EQ(colors_of(trace(badge_on(clear).on(), {.colors = 1})).size(), 1);
    EXPECT_EQ(colors_of(trace(photo().on(), {.colors = 6})).size(), 6);
}

TEST(TraceColors, APaletteReplacesColoursWithoutMovingEdges) {
    const Rgba orange{255, 120, 0};
    const auto disc = [](Rgba color) {
        return draw(50, 50, [=](double x, double y) {
            return std::hypot(x - 25, y - 25) < 15.4 ? color : white;
        });
    };
    const Drawing drawing = trace(disc(red).on(), {.palette = {white, orange, blue}});
    EXPECT_EQ(colors_of(drawing), (std::set{code(white), code(orange)}));
    EXPECT_LT(rms_error(render(drawing), disc(orange)), 1);
}

TEST(TraceGradients, AnEvenSlopeIsOneLinearGradientOfTwoStops) {
    const Picture picture = draw(90, 70, [](double x, double y) {
        const double t = (x + (0.5 * y)) / 125;
        return std::hypot(x - 45, y - 35) < 30 ? Rgba{level(255 * t), 90, level(220 - (200 * t))}
                                               : clear;
    });
    const Drawing drawing = trace(picture.on());
    ASSERT_EQ(drawing.paths.size(), 1);
    EXPECT_EQ(drawing.paths[0].fill.kind, FillKind::linear);
    EXPECT_EQ(drawing.paths[0].fill.stops.size(), 2);
    EXPECT_LT(rms_error(render(drawing), picture), 1.5);
    EXPECT_GT(colors_of(trace(picture.on(), {.gradients = false})).size(), 4);
}

TEST(TraceGradients, AGlowIsOneRadialGradientAboutItsCentre) {
    const Picture picture = draw(
        90, 70,
        [](double x, double y) {
            return Rgba{250, level(240 - (3 * std::hypot(x - 35, y - 30))), 20};
        },
        1);
    const Drawing drawing = trace(picture.on());
    ASSERT_EQ(drawing.paths.size(), 1);
    EXPECT_EQ(drawing.paths[0].fill.kind, FillKind::radial);
    EXPECT_NEAR(drawing.paths[0].fill.start.x, 35, 0.5);
    EXPECT_NEAR(drawing.paths[0].fill.start.y, 30, 0.5);
    EXPECT_LT(rms_error(render(drawing), picture), 1);
}

TEST(TraceAlpha, PartialOpacityIsKeptAndClearAreasStayEmpty) {
    const Rgba glass{10, 200, 90, 128};
    const Picture picture = draw(70, 70, [&](double x, double y) {
        const double radius = std::hypot(x - 35, y - 35);
        return radius > 30 || radius < 8 ? clear : (radius > 19 ? red : glass);
    });
    const Drawing drawing = trace(picture.on());
    EXPECT_EQ(colors_of(drawing), (std::set{code(red), code(glass)}));
    EXPECT_EQ(render(drawing).at(35, 35), clear);
    EXPECT_EQ(render(drawing).at(35, 22), glass);
    EXPECT_LT(rms_error(render(drawing), picture), 2);
}

TEST(TraceAlpha, ColourUnderTransparentPixelsChangesNothing) {
    Picture picture = badge_on(clear);
    const std::string expected = to_svg(trace(picture.on()));
    std::mt19937 random = generator(3);
    for (Rgba& pixel : picture.pixels) {
        pixel.g = pixel.a == 0 ? random() : pixel.g;
    }
    EXPECT_EQ(to_svg(trace(picture.on())), expected);
}

TEST(TraceStacking, NothingShowsThroughBetweenNeighbours) {
    for (const Rgba ground : {clear, Rgba{0, 255, 0}}) {
        const Picture picture = badge_on(ground);
        const Picture result = render(trace(picture.on()));
        for (int y = 0; y < picture.height; ++y) {
            for (int x = 0; x < picture.width; ++x) {
                if (std::hypot(x - 39.5, y - 37.5) < 28.5) {
                    ASSERT_EQ(result.at(x, y).a, 255) << x << ", " << y;
                    ASSERT_LT(result.at(x, y).g, picture.at(x, y).g + 24) << x << ", " << y;
                }
            }
        }
    }
}

TEST(TraceStacking, CutOutShapesCoverEachPixelOnceWithOnePathAColour) {
    const Picture picture = badge_on(white);
    const Drawing drawing = trace(picture.on(), {.cutout = true});
    EXPECT_EQ(drawing.paths.size(), 4);
    EXPECT_EQ(colors_of(drawing).size(), 4);
    std::vector<double> total(picture.pixels.size());
    for (const Path& path : drawing.paths) {
        std::ranges::transform(total, coverage(path, picture.width, picture.height), total.begin(),
                               std::plus{});
    }
    EXPECT_NEAR(std::ranges::min(total), 1, 0.01);
    EXPECT_NEAR(std::ranges::max(total), 1, 0.01);
}

TEST(TracePresets, AutomaticTellsTheFourKindsApart) {
    const Picture ring = draw(60, 60, [](double x, double y) {
        return std::abs(std::hypot(x - 30, y - 30) - 18) < 1 ? black : white;
    });
    EXPECT_EQ(trace(badge_on(white).on()).preset, TracePreset::art);
    EXPECT_EQ(trace(ring.on()).preset, TracePreset::line);
    EXPECT_EQ(trace(with_noise(ring, 8).on()).preset, TracePreset::line);
    EXPECT_EQ(trace(sprite(1).on()).preset, TracePreset::pixel);
    EXPECT_EQ(trace(sprite(13).on()).preset, TracePreset::pixel);
    EXPECT_EQ(trace(photo().on()).preset, TracePreset::photo);
}

TEST(TracePresets, PixelArtComesOutExact) {
    for (const bool cutout : {false, true}) {
        for (const int cell : {1, 5}) {
            EXPECT_EQ(render(trace(sprite(cell).on(), {.cutout = cutout})).pixels,
                      sprite(cell).pixels);
        }
    }
}

TEST(TracePresets, LineMakesAnyPictureTwoTones) {
    EXPECT_EQ(colors_of(trace(badge_on(white).on(), {.preset = TracePreset::line})).size(), 2);
    EXPECT_EQ(colors_of(trace(photo().on(), {.preset = TracePreset::line})).size(), 2);
}

TEST(TracePresets, LineSeesThroughUnevenLight) {
    const Picture scan =
        with_noise(draw(160, 90,
                        [](double x, double y) {
                            const bool ink = std::abs(std::hypot((x - 80) / 2, y - 45) - 33) < 1.5;
                            const std::uint8_t grey = level((ink ? 0.3 : 1) * (95 + (0.9 * x)));
                            return Rgba{grey, grey, grey};
                        }),
                   4);
    const Drawing drawing = trace(scan.on(), {.preset = TracePreset::line});
    ASSERT_EQ(drawing.paths.size(), 2) << to_svg(drawing);
    EXPECT_NEAR(area_of(drawing.paths[1], scan), 1244, 150);
}

TEST(TracePresets, MoreDetailGivesMoreCurvesAndLessError) {
    const Picture picture = photo();
    int curves = 0;
    double error = 20;
    for (const double detail : {0.0, 0.5, 1.0}) {
        const Drawing drawing = trace(picture.on(), {.detail = detail});
        const int fewer = std::exchange(curves, count_curves(drawing));
        EXPECT_GT(curves, fewer);
        const double previous = std::exchange(error, rms_error(render(drawing), picture));
        EXPECT_LT(error, previous);
    }
    EXPECT_LT(error, 6);
}

TEST(TraceInputs, EveryDeviceGivesTheSameBytes) {
    std::vector<Device> devices = all_devices();
    devices.push_back(restricted_gpu());
    for (const Picture& picture : {badge_on(clear), with_noise(badge_on(white), 6), photo()}) {
        const std::string expected = to_svg(trace(picture.on()));
        for (const Device& device : devices) {
            EXPECT_EQ(to_svg(trace(picture.on(device))), expected) << describe(device);
        }
    }
}

TEST(TraceInputs, ATransparentPictureHasNoPaths) {
    for (const auto preset :
         {TracePreset::automatic, TracePreset::art, TracePreset::line, TracePreset::photo}) {
        const Picture picture{9, 7, std::vector(63, clear)};
        EXPECT_TRUE(trace(picture.on(), {.preset = preset, .colors = 2}).paths.empty());
    }
}

TEST(TraceInputs, NoiseOfAnySizeGivesClosedOpaqueShapesNearThePicture) {
    for (const auto& [width, height] : {std::pair{1, 1}, {1, 30}, {30, 1}, {2, 2}, {40, 33}}) {
        const Picture picture =
            with_noise({width, height, std::vector(width * height, Rgba{128, 128, 128})}, 127);
        for (const auto preset :
             {TracePreset::art, TracePreset::line, TracePreset::pixel, TracePreset::photo}) {
            const Drawing drawing = trace(picture.on(), {.preset = preset});
            for (const Path& path : drawing.paths) {
                for (const Contour& contour : path.contours) {
                    Point from = contour.start;
                    for (const Curve& curve : contour.curves) {
                        for (const Point p : flatten(std::exchange(from, curve.end), curve)) {
                            ASSERT_TRUE(p.x > -3 && p.x < width + 3 && p.y > -3 &&
                                        p.y < height + 3);
                        }
                    }
                    ASSERT_NEAR(std::hypot(from.x - contour.start.x, from.y - contour.start.y), 0,
                                1e-9);
                }
            }
            EXPECT_TRUE(
                std::ranges::all_of(render(drawing).pixels, [](Rgba c) { return c.a == 255; }));
        }
    }
}

TEST(TraceInputs, BadOptionsAreNamed) {
    const Image image = sprite(1).on();
    const auto refuses = [&](const std::string& words, const TraceOptions& options) {
        return throws(ErrorCode::invalid_argument, words, [&] { return trace(image, options); });
    };
    EXPECT_TRUE(refuses("colors must be from 1 to 256", {.colors = 257}));
    EXPECT_TRUE(refuses("got -1", {.colors = -1}));
    EXPECT_TRUE(refuses("not both", {.colors = 2, .palette = {red}}));
    EXPECT_TRUE(refuses("at most 256 colours", {.palette = std::vector(257, red)}));
    EXPECT_TRUE(refuses("detail must be from 0 to 1", {.detail = std::nan("")}));
    EXPECT_TRUE(
        throws(ErrorCode::invalid_argument, "needs an image", [] { return trace(Image()); }));
}

TEST(Svg, IsShortAndExact) {
    const Contour contour{{1, 2.5},
                          {{CurveKind::line, {10, 2.5}},
                           {CurveKind::arc, {10, 8.5}, {}, {}, 4, false, true},
                           {CurveKind::cubic, {1.004, 9}, {9.95, 9}, {2, 10}},
                           {CurveKind::line, {1, 2.5}}}};
    const Fill glow{FillKind::radial, red, {3, 4}, {6, 8}, {{0, red}, {1, {0, 0, 255, 51}}}};
    EXPECT_EQ(
        to_svg({12, 11, TracePreset::art, {{{.color = {255, 0, 16, 128}}, {contour}}, {glow, {}}}}),
        R"svg(<svg xmlns="http://www.w3.org/2000/svg" width="12" height="11" viewBox="0 0 12 11">
<defs>
<radialGradient id="g1" gradientUnits="userSpaceOnUse" cx="3" cy="4" r="5"><stop offset="0" )svg"
        R"svg(stop-color="#c81e28"/><stop offset="1" stop-color="#0000ff" stop-opacity=".2"/></radialGradient>
</defs>
<path fill="#ff0010" fill-opacity=".502" d="M1 2.5h9a4 4 0 0 1 0 6c-.05 .5-8 1.5-9 .5z"/>
<path fill="url(#g1)" d=""/>
</svg>
)svg");
}

TEST(Svg, RefusesNumbersThatAreNotFinite) {
    const Drawing drawing{1, 1, TracePreset::art, {{{}, {{{std::nan(""), 0}, {}}}}}};
    EXPECT_TRUE(
        throws(ErrorCode::invalid_argument, "must be finite", [&] { return to_svg(drawing); }));
}

}  // namespace
}  // namespace windrow::test
