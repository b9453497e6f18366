// Two shapes with the same edge let the background through along it, in a renderer that
// antialiases each by itself. So the lower one reaches under the upper one. That edge is never
// seen, and needs only to pass through a row of gates: each line goes on until the wedge of
// directions that clear them all is empty, as in Sklansky and Gonzalez, "Fast polygonal
// approximation of digitized curves" (1980).

#include "trace/underlap.hpp"

#include "trace/contours.hpp"

namespace windrow::detail::tracing {
namespace {

/// A pixel on the edge is wholly over the lower shape if that reaches about this far.
constexpr double wanted_overlap = 1;
constexpr double deepest_outwards = 7.75;
/// A shape under a whole silhouette must come this near its edge to back every inner border.
constexpr double deepest_inwards = 1.7;
/// What is assumed to fit under even a hairline.
constexpr double shallowest = 0.35;
constexpr double gate_spacing = 1.5;
/// The overlap grows by this much for each pixel from a pinned end.
constexpr double taper = 0.2;

struct Gate {
    Point near;
    Point far;
};

/// Places along the border, with a fan of them at each corner that opens towards `side`.
std::vector<Place> places_along(const Contour& border, bool ring, double side) {
    std::vector<Place> places;
    const auto turn_corner = [&](Point at, Point from, Point to) {
        const double turn = angle_between(from, to);
        const int steps =
            turn * side < 0 ? 2 + static_cast<int>(std::abs(turn) / (50 * degree)) : 2;
        for (int i = 1; i < steps; ++i) {
            places.push_back({at, rotated(from, turn * i / steps)});
        }
    };
    Point start = border.start;
    Point heading;
    for (const Curve& curve : border.curves) {
        if (!places.empty()) {
            turn_corner(start, heading, place_on(start, curve, 0).tangent);
        }
        const int count = 1 + static_cast<int>(rough_length(start, curve) / gate_spacing);
        for (int i = 0; i < count; ++i) {
            places.push_back(place_on(start, curve, (i + 0.5) / count));
        }
        heading = place_on(start, curve, 1).tangent;
        start = curve.end;
    }
    if (ring) {
        turn_corner(start, heading, place_on(start, border.curves[0], 0).tangent);
    }
    return places;
}

/// How far a shape may reach along a ray, keeping clear of where it would show.
double room_along(const Cover& cover, Point from, Point ray, double most) {
    constexpr double clearance = 0.6;
    const Point beside = right_of(ray) * clearance;
    double room = 0;
    while (room < most) {
        const double step = room < 1.5 ? 0.75 : 1.25;
        const Point probe = from + (ray * (room + step + clearance));
        if (!cover.hides(probe + beside) || !cover.hides(probe - beside)) {
            break;
        }
        room += step;
    }
    return std::clamp(room, shallowest, most);
}

std::vector<Gate> gates_along(const Contour& border, bool ring, Reach reach, const Cover& cover) {
    const double side = reach == Reach::inwards ? 1 : -1;
    const double most = reach == Reach::inwards ? deepest_inwards : deepest_outwards;
    const auto in_picture = [&](Point p) {
        return Point{std::clamp<double>(p.x, 0, cover.faces.width),
                     std::clamp<double>(p.y, 0, cover.faces.height)};
    };
    std::vector<Gate> gates;
    for (const Place& place : places_along(border, ring, side)) {
        const Point ray = right_of(place.tangent) * side;
        const double far = room_along(cover, place.at, ray, most);
        double near = std::min(wanted_overlap, far * 0.35);
        if (!ring) {
            const double to_end =
                std::min(distance(place.at, border.start), distance(place.at, end_of(border)));
            near = std::min(near, taper * to_end);
        }
        gates.push_back({in_picture(place.at + (ray * near)), in_picture(place.at + (ray * far))});
    }
    return gates;
}

/// The directions from a vertex that pass through every gate so far.
class Wedge {
public:
    /// `side` is 1 if the gates' far ends are on the right, and -1 if on the left.
    Wedge(Point apex, double side) : apex_(apex), side_(side) {}

    /// False, with no change, if no direction would be left.
    bool narrow(const Gate& gate) {
        Point near = gate.near - apex_;
        Point far = gate.far - apex_;
        if (!in_order(near, far)) {
            return false;
        }
        if (open_) {
            if (!in_order(near_, far) || !in_order(near, far_)) {
                return false;
            }
            near = in_order(near, near_) ? near_ : near;
            far = in_order(far_, far) ? far_ : far;
        }
        // A line must come to the gates in their order.
        const Point heading = unit(near) + unit(far);
        if (open_ && dot(midpoint(gate.near, gate.far) - apex_, heading) <= 0) {
            return false;
        }
        near_ = near;
        far_ = far;
        last_ = gate;
        open_ = true;
        return true;
    }

    [[nodiscard]] bool open() const { return open_; }

    /// Where the wedge's middle meets the last gate.
    [[nodiscard]] Point exit() const {
        const Point heading = unit(near_) + unit(far_);
        const Point span = last_.far - last_.near;
        const double slant = cross(span, heading);
        const double share =
            std::abs(slant) > 1e-9 ? cross(apex_ - last_.near, heading) / slant : 0;
        return last_.near + (span * std::clamp(share, 0.0, 1.0));
    }

private:
    [[nodiscard]] bool in_order(Point near, Point far) const {
        return cross(near, far) * side_ >= 0;
    }

    Point apex_;
    double side_;
    Point near_;
    Point far_;
    Gate last_;
    bool open_ = false;
};

}  // namespace

bool Cover::hides(Point at) const {
    const std::uint32_t face = faces.clamped({static_cast<int>(at.x), static_cast<int>(at.y)});
    return face == own_face || ranks[face] >= lowest_hiding_rank;
}

Contour underlap(const Contour& border, bool ring, Reach reach, const Cover& cover) {
    std::vector<Gate> gates = gates_along(border, ring, reach, cover);
    const Point end = ring ? midpoint(gates.back().near, gates.back().far) : end_of(border);
    if (ring) {
        gates.pop_back();
    }
    gates.push_back({end, end});

    Contour lines{ring ? end : border.start, {}};
    for (std::size_t next = 0; next < gates.size();) {
        Wedge wedge(end_of(lines), reach == Reach::inwards ? 1 : -1);
        while (next < gates.size() && wedge.narrow(gates[next])) {
            ++next;
        }
        lines.curves.push_back(line_to(wedge.open() ? wedge.exit() : gates[next++].near));
    }
    return lines;
}

}  // namespace windrow::detail::tracing
