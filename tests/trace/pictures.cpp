#include "pictures.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace windrow::test {
namespace {

using Channels = std::array<double, 4>;

Channels premultiplied(Rgba c) {
    return {c.r * c.a / 255.0, c.g * c.a / 255.0, c.b * c.a / 255.0, 1.0 * c.a};
}

Rgba straight(const Channels& c) {
    const auto level = [](double v) { return static_cast<std::uint8_t>(std::lround(v)); };
    return c[3] < 0.5 ? clear
                      : Rgba{level(c[0] * 255 / c[3]), level(c[1] * 255 / c[3]),
                             level(c[2] * 255 / c[3]), level(c[3])};
}

Channels fill_at(const Fill& fill, double x, double y) {
    if (fill.kind == FillKind::solid) {
        return premultiplied(fill.color);
    }
    const double dx = fill.end.x - fill.start.x;
    const double dy = fill.end.y - fill.start.y;
    const double t =
        fill.kind == FillKind::linear
            ? (((x - fill.start.x) * dx) + ((y - fill.start.y) * dy)) / ((dx * dx) + (dy * dy))
            : std::hypot(x - fill.start.x, y - fill.start.y) / std::hypot(dx, dy);
    Channels color = premultiplied(fill.stops[0].color);
    for (std::size_t i = 1; i < fill.stops.size(); ++i) {
        const double from = fill.stops[i - 1].offset;
        const double share = std::clamp((t - from) / (fill.stops[i].offset - from), 0.0, 1.0);
        for (int c = 0; c < 4; ++c) {
            color[c] = std::lerp(color[c], premultiplied(fill.stops[i].color)[c], share);
        }
    }
    return color;
}

std::vector<double> errors(const Picture& a, const Picture& b) {
    std::vector<double> found;
    for (std::size_t i = 0; i < a.pixels.size(); ++i) {
        for (int c = 0; c < 4; ++c) {
            found.push_back(
                std::abs(premultiplied(a.pixels[i])[c] - premultiplied(b.pixels[i])[c]));
        }
    }
    return found;
}

}  // namespace

Picture draw(int width, int height, const std::function<Rgba(double, double)>& scene, int samples) {
    Picture picture{width, height, {}};
    for (int y = 0; y < height; ++y) {
        for (int x = 0; x < width; ++x) {
            Channels mean{};
            for (int j = 0; j < samples; ++j) {
                for (int i = 0; i < samples; ++i) {
                    const Channels c =
                        premultiplied(scene(x + ((i + 0.5) / samples), y + ((j + 0.5) / samples)));
                    for (int k = 0; k < 4; ++k) {
                        mean[k] += c[k] / (samples * samples);
                    }
                }
            }
            picture.pixels.push_back(straight(mean));
        }
    }
    return picture;
}

std::vector<Point> flatten(Point start, const Curve& curve) {
    constexpr int steps = 64;
    const Point end = curve.end;
    std::vector<Point> points;
    for (int i = 1; i < steps && curve.kind != CurveKind::line; ++i) {
        const double t = 1.0 * i / steps;
        if (curve.kind == CurveKind::cubic) {
            const auto mix = [t, s = 1 - t](double a, double b, double c, double d) {
                return (s * s * s * a) + (3 * s * s * t * b) + (3 * s * t * t * c) +
                       (t * t * t * d);
            };
            points.push_back({mix(start.x, curve.control1.x, curve.control2.x, end.x),
                              mix(start.y, curve.control1.y, curve.control2.y, end.y)});
            continue;
        }
        const double small =
            2 * std::asin(std::min(
                    1.0, std::hypot(end.x - start.x, end.y - start.y) / (2 * curve.radius)));
        const double sweep =
            (curve.large ? (2 * std::numbers::pi) - small : small) * (curve.clockwise ? 1 : -1);
        const double heading = std::atan2(end.y - start.y, end.x - start.x) - (sweep * (1 - t) / 2);
        const double chord = 2 * curve.radius * std::abs(std::sin(sweep * t / 2));
        points.push_back(
            {start.x + (chord * std::cos(heading)), start.y + (chord * std::sin(heading))});
    }
    points.push_back(end);
    return points;
}

std::vector<double> coverage(const Path& path, int width, int height) {
    constexpr int lines_per_row = 16;
    std::vector<std::vector<std::pair<double, int>>> crossings(height * lines_per_row);
    for (const Contour& contour : path.contours) {
        Point from = contour.start;
        for (const Curve& curve : contour.curves) {
            for (const Point to : flatten(from, curve)) {
                const auto line_after = [&](double y) {
                    return static_cast<int>(std::clamp<double>(std::ceil((y * lines_per_row) - 0.5),
                                                               0, height * lines_per_row));
                };
                for (int line = line_after(std::min(from.y, to.y));
                     line < line_after(std::max(from.y, to.y)); ++line) {
                    const double share =
                        (((line + 0.5) / lines_per_row) - from.y) / (to.y - from.y);
                    crossings[line].emplace_back(std::lerp(from.x, to.x, share),
                                                 to.y > from.y ? 1 : -1);
                }
                from = to;
            }
        }
    }
    std::vector<double> covered(width * height);
    for (int line = 0; line < height * lines_per_row; ++line) {
        std::ranges::sort(crossings[line]);
        int winding = 0;
        double left = 0;
        for (const auto& [right, turn] : crossings[line]) {
            for (int x = std::max(0, static_cast<int>(left));
                 winding != 0 && x < std::min<double>(right, width); ++x) {
                covered[(line / lines_per_row * width) + x] +=
                    (std::min<double>(right, x + 1) - std::max<double>(left, x)) / lines_per_row;
            }
            winding += turn;
            left = right;
        }
    }
    return covered;
}

Picture render(const Drawing& drawing) {
    Picture picture{static_cast<int>(drawing.width), static_cast<int>(drawing.height), {}};
    std::vector<Channels> canvas(picture.width * picture.height);
    for (const Path& path : drawing.paths) {
        const std::vector<double> covered = coverage(path, picture.width, picture.height);
        for (int i = 0; i < std::ssize(canvas); ++i) {
            if (covered[i] > 0) {
                const int y = i / picture.width;
                const Channels color = fill_at(path.fill, (i % picture.width) + 0.5, y + 0.5);
                for (int c = 0; c < 4; ++c) {
                    canvas[i][c] = (color[c] * covered[i]) +
                                   (canvas[i][c] * (1 - (color[3] / 255 * covered[i])));
                }
            }
        }
    }
    std::ranges::transform(canvas, std::back_inserter(picture.pixels), straight);
    return picture;
}

double rms_error(const Picture& a, const Picture& b) {
    double squares = 0;
    for (const double error : errors(a, b)) {
        squares += error * error;
    }
    return std::sqrt(squares / (4.0 * a.width * a.height));
}

double largest_error(const Picture& a, const Picture& b) { return std::ranges::max(errors(a, b)); }

}  // namespace windrow::test
