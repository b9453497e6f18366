#include "trace/calipers.hpp"

#include "trace/contours.hpp"

namespace windrow::detail::tracing {
namespace {

constexpr double square_side = 8;
/// A ray looks into the grid this often, so a segment is listed half as far around.
constexpr double ray_step = 3;
constexpr double farthest_outside = 0.75;

std::int64_t square_number(double place) { return std::llround(place / square_side); }

std::uint64_t square_at(std::int64_t x, std::int64_t y) {
    return (static_cast<std::uint64_t>(y) << 32U) + static_cast<std::uint64_t>(x);
}

}  // namespace

Calipers::Calipers(std::span<const Contour> curves, std::span<const Side> sides) {
    for (const Side side : sides) {
        Contour contour;
        append(contour, curves[side / 2], backwards(side));
        Point start = contour.start;
        for (const Curve& curve : contour.curves) {
            const double step = curve.kind == CurveKind::line ? square_side / 2 : 0.75;
            const int count = 1 + static_cast<int>(rough_length(start, curve) / step);
            Point from = start;
            for (int i = 1; i <= count; ++i) {
                const Point to =
                    i == count ? curve.end : place_on(start, curve, 1.0 * i / count).at;
                add(from, to);
                from = to;
            }
            start = curve.end;
        }
    }
    std::ranges::stable_sort(segments_, {}, &Segment::square);
}

void Calipers::add(Point from, Point to) {
    const auto [left, right] = std::minmax(from.x, to.x);
    const auto [top, bottom] = std::minmax(from.y, to.y);
    constexpr double margin = ray_step / 2;
    for (auto y = square_number(top - margin); y <= square_number(bottom + margin); ++y) {
        for (auto x = square_number(left - margin); x <= square_number(right + margin); ++x) {
            segments_.push_back({square_at(x, y), from, to});
        }
    }
}

std::optional<Calipers::Exit> Calipers::exit(Point from, Point way, double reach) const {
    std::optional<Exit> nearest;
    std::optional<std::uint64_t> seen;
    for (int step = 0; (step - 0.5) * ray_step <= reach; ++step) {
        const Point at = from + (way * (step * ray_step));
        const std::uint64_t square = square_at(square_number(at.x), square_number(at.y));
        if (seen == square) {
            continue;
        }
        seen = square;
        for (const Segment& segment :
             std::ranges::equal_range(segments_, square, {}, &Segment::square)) {
            const double before = cross(way, segment.from - from);
            const double after = cross(way, segment.to - from);
            if (before <= 0 && after > 0) {
                const Point along = segment.to - segment.from;
                const double far = cross(segment.from - from, along) / (after - before);
                if (far > -farthest_outside && far <= reach) {
                    reach = far;
                    nearest = {far, unit(along)};
                }
            }
        }
    }
    return nearest;
}

}  // namespace windrow::detail::tracing
