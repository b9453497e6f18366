// Every border is a polygon with a vertex for each pixel that it passes. Each round draws the
// polygons by exact areas, blurs that, and moves every vertex down the gradient of the squared
// misfit, against a stiffness that gives way at corners: Kass, Witkin and Terzopoulos, "Snakes:
// active contour models" (1988), with the regions' misfit of Chan and Vese (2001) as the force.

#include "trace/snakes.hpp"

#include <numeric>
#include <utility>

#include "core/interrupt.hpp"
#include "trace/medians.hpp"
#include "trace/misfit.hpp"
#include "trace/subpixel.hpp"

namespace windrow::detail::tracing {
namespace {

/// In pixels: from where the labels put a vertex, and in one round.
constexpr double farthest_move = 1.5;
constexpr double longest_step = 0.2;
/// How far a vertex lies off the line between its neighbours: on a curve, and at a corner.
constexpr double usual_bulge = 0.06;
constexpr double corner_bulge = 0.1;
/// The share of its stiffness that a polygon keeps there, so that it grows no spikes.
constexpr double corner_stiffness = 0.03;

/// Calls visit(pixel, middle, from, to) for each part of a line that lies within one pixel, with
/// `from` and `to` as shares of the line.
template <class Visit>
void for_each_crossing(Point start, Point end, Cell size, const Visit& visit) {
    const Point span = end - start;
    const auto first_crossing = [](double from, double by) {
        const double whole = static_cast<int>(from);
        return by == 0 ? 2 : (whole + (by > 0 ? 1 : 0) - from) / by;
    };
    Point next{first_crossing(start.x, span.x), first_crossing(start.y, span.y)};
    for (double from = 0; from < 1;) {
        const double to = std::min({next.x, next.y, 1.0});
        const Point middle = start + (span * ((from + to) / 2));
        visit(Cell{std::min(static_cast<int>(middle.x), size.x - 1),
                   std::min(static_cast<int>(middle.y), size.y - 1)},
              middle, from, to);
        if (next.x <= to) {
            next.x += 1 / std::abs(span.x);
        } else if (next.y <= to) {
            next.y += 1 / std::abs(span.y);
        }
        from = to;
    }
}

class Snakes {
public:
    Snakes(const Scene& scene, const Pixels& seen, const Damage& damage, Painting& painting)
        : painting_(painting),
          size_{scene.pixels.width, scene.pixels.height},
          misfit_(seen, damage),
          space_(misfit_.space()),
          stiffness_(
              square(std::max(damage.any() ? 5.0 : 8.0, 2.0 + damage.grain + (2 * damage.ringing)) /
                     usual_bulge)) {
        for (const Paint& paint : painting.paints) {
            colors_.push_back(space_.from_rgb(paint.color));
        }
        colors_.emplace_back();
        make_polygons(scene);
        if (!std::ranges::all_of(painting.paints, &Paint::solid)) {
            draw_shading();
        }
    }

    void fit(int rounds, std::span<const std::uint8_t> free_colors) {
        for (int round = 0; round < rounds; ++round) {
            poll_interrupt();
            draw();
            misfit_.measure();
            if (round % 2 == 1 && round > 2) {
                misfit_.correct_blur();
            }
            push_vertices();
            move_vertices(round + 2 < rounds ? 0.75 : 0);
            correct_colors(free_colors);
        }
        for (const Vertex& vertex : vertices_) {
            if (vertex.crack != no_crack) {
                painting_.edge_points[vertex.crack] = vertex.at;
            }
        }
        drop_collapsed_rings();
        for (std::size_t paint = 0; paint < free_colors.size(); ++paint) {
            if (free_colors[paint] != 0) {
                painting_.paints[paint].color = space_.to_rgb(colors_[paint]);
            }
        }
    }

private:
    struct Vertex {
        Point home;
        Point at;
        Crack crack = no_crack;  ///< A junction has none.
        bool fixed = false;
        Point velocity;
        Point force;
        double mass = 0;  ///< The misfit's second derivative along the normal.
    };

    struct Polygon {
        std::vector<std::uint32_t> vertices;  ///< A ring repeats its first.
        std::uint32_t left;                   ///< Indices of colours.
        std::uint32_t right;
        bool on_frame;
        Color shade;                 ///< What gradients add to the contrast across it.
        std::int64_t ring_area = 0;  ///< In the labels. Negative if it runs anticlockwise.
        Cell inner;                  ///< A pixel within a ring.
    };

    void make_polygons(const Scene& scene) {
        faces_ = find_faces(painting_.labels);
        const Borders borders = find_borders(painting_.labels, faces_);
        for (const Junction& junction : borders.junctions) {
            vertices_.push_back({to_point(junction.corner), to_point(junction.corner)});
        }
        const auto color_of = [&](std::uint32_t face) -> std::uint32_t {
            return face == none ? painting_.paints.size() : faces_.labels[face];
        };
        auto marks = Field<std::uint8_t>::filled(size_.x, size_.y, 0);
        for (const Chain& chain : borders.chains) {
            Polygon polygon{{}, color_of(chain.left), color_of(chain.right), chain.on_frame()};
            if (chain.ring()) {
                polygon.ring_area = chain.area;
                polygon.inner = chain.start;
            } else {
                polygon.vertices.push_back(chain.from);
            }
            if (!chain.on_frame()) {
                const EdgeReadings edge =
                    read_edge(scene, painting_, chain, borders.steps_of(chain));
                for (const EdgePoint& point : edge.points) {
                    polygon.vertices.push_back(vertices_.size());
                    const Point at = inside(point.at);
                    vertices_.push_back({at, at, point.crack, edge.jagged});
                    marks[pixel_of(at)] = 1;
                }
            }
            polygon.vertices.push_back(chain.ring() ? polygon.vertices[0] : chain.to);
            if (!chain.on_frame()) {
                shade(polygon);
            }
            polygons_.push_back(std::move(polygon));
        }
        for (const Junction& junction : borders.junctions) {
            marks[pixel_of(to_point(junction.corner))] = 1;
        }
        misfit_.watch(marks);
    }

    /// Lines draw flat colours, so what gradients add to those is drawn once, beneath them.
    void draw_shading() {
        shading_ = Field<Color>::filled(size_.x, size_.y, {});
        for (const Polygon& polygon : polygons_) {
            for (std::size_t i = 1; i < polygon.vertices.size(); ++i) {
                draw_line(vertices_[polygon.vertices[i - 1]].home,
                          vertices_[polygon.vertices[i]].home, polygon.shade * -1, shading_);
            }
        }
        for (int y = 0; y < size_.y; ++y) {
            Color before;
            for (Cell at{0, y}; at.x < size_.x; ++at.x) {
                const Color shade = shade_at(painting_.labels[at], at);
                shading_[at] = shading_[at] + shade - std::exchange(before, shade);
            }
        }
    }

    [[nodiscard]] Color shade_at(std::uint32_t index, Cell at) const {
        const Paint& paint = painting_.paints[index];
        return paint.solid() ? Color{} : space_.from_rgb(paint.at(at) - paint.color);
    }

    [[nodiscard]] Color change_of(const Polygon& polygon) const {
        return colors_[polygon.left] - colors_[polygon.right] + polygon.shade;
    }

    /// Takes the mean of what gradients add to its contrast, and pins it where that is far off.
    void shade(Polygon& polygon) {
        const auto shade_across = [&](std::uint32_t vertex) {
            const Cell at = pixel_of(vertices_[vertex].home);
            return shade_at(polygon.left, at) - shade_at(polygon.right, at);
        };
        ColorMean mean;
        for (const std::uint32_t vertex : polygon.vertices) {
            mean.add(shade_across(vertex));
        }
        polygon.shade = mean.mean();
        for (const std::uint32_t vertex : polygon.vertices) {
            vertices_[vertex].fixed |= 3 * distance(shade_across(vertex), polygon.shade) >
                                       distance(change_of(polygon), {});
        }
    }

    [[nodiscard]] Point inside(Point p) const {
        return {std::clamp<double>(p.x, 0, size_.x), std::clamp<double>(p.y, 0, size_.y)};
    }
    [[nodiscard]] Cell pixel_of(Point p) const {
        return {std::min(static_cast<int>(p.x), size_.x - 1),
                std::min(static_cast<int>(p.y), size_.y - 1)};
    }

    /// A line changes the colour of all that lies to its right on the screen.
    void draw_line(Point start, Point end, Color change, Field<Color>& steps) const {
        for_each_crossing(start, end, size_, [&](Cell at, Point middle, double from, double to) {
            const Color whole = change * static_cast<float>((to - from) * (end.y - start.y));
            const Color later = whole * static_cast<float>(middle.x - at.x);
            steps[at] = steps[at] + whole - later;
            if (at.x + 1 < size_.x) {
                steps[at + Cell{1, 0}] = steps[at + Cell{1, 0}] + later;
            }
        });
    }

    void draw() {
        Field<Color>& drawn = misfit_.drawn();
        if (shading_.values.empty()) {
            std::ranges::fill(drawn.values, Color{});
        } else {
            drawn.values = shading_.values;
        }
        for (const Polygon& polygon : polygons_) {
            const Color change = change_of(polygon);
            for (std::size_t i = 1; i < polygon.vertices.size(); ++i) {
                draw_line(vertices_[polygon.vertices[i - 1]].at, vertices_[polygon.vertices[i]].at,
                          change, drawn);
            }
            // The ends close the area that it has swept over.
            const Vertex& first = vertices_[polygon.vertices.front()];
            const Vertex& last = vertices_[polygon.vertices.back()];
            draw_line(first.home, first.at, polygon.shade, drawn);
            draw_line(last.at, last.home, polygon.shade, drawn);
        }
        for (int y = 0; y < size_.y; ++y) {
            Color* const row = &drawn[{0, y}];
            std::partial_sum(row, row + size_.x, row);
        }
    }

    void push_vertices() {
        for (Vertex& vertex : vertices_) {
            vertex.force = {};
            vertex.mass = 0;
        }
        for (const Polygon& polygon : polygons_) {
            const Color change = change_of(polygon);
            const double weight = dot(times(change, change), misfit_.response());
            for (std::size_t i = 1; i < polygon.vertices.size() && !polygon.on_frame; ++i) {
                Vertex& start = vertices_[polygon.vertices[i - 1]];
                Vertex& end = vertices_[polygon.vertices[i]];
                const Point normal = right_of(end.at - start.at);
                for_each_crossing(start.at, end.at, size_,
                                  [&](Cell at, Point /*middle*/, double from, double to) {
                                      const Point push =
                                          normal * (dot(change, misfit_[at]) * (to - from));
                                      start.force = start.force + (push * (1 - ((from + to) / 2)));
                                      end.force = end.force + (push * ((from + to) / 2));
                                  });
                const double mass = weight * std::max(length(normal), 0.7) / 2;
                start.mass += mass;
                end.mass += mass;
            }
            for_each_bend(polygon, [&](Vertex& before, Vertex& vertex, Vertex& after) {
                const Point normal = right_of(unit(after.at - before.at));
                const double first = distance(before.at, vertex.at) + 0.1;
                const double share = first / (first + distance(vertex.at, after.at) + 0.1);
                const double bulge = dot(vertex.at - before.at, normal);
                const double stiffness =
                    stiffness_ * (corner_stiffness + (1 / (1 + square(bulge / corner_bulge))));
                const Point push = normal * (stiffness * bulge);
                before.force = before.force + (push * (1 - share));
                vertex.force = vertex.force - push;
                after.force = after.force + (push * share);
                before.mass += stiffness / 2;
                vertex.mass += stiffness;
                after.mass += stiffness / 2;
            });
        }
    }

    template <class Visit>
    void for_each_bend(const Polygon& polygon, const Visit& visit) {
        const std::vector<std::uint32_t>& order = polygon.vertices;
        if (vertices_[order[0]].crack != no_crack) {
            visit(vertices_[order[order.size() - 2]], vertices_[order[0]], vertices_[order[1]]);
        }
        for (std::size_t i = 1; i + 1 < order.size(); ++i) {
            visit(vertices_[order[i - 1]], vertices_[order[i]], vertices_[order[i + 1]]);
        }
    }

    void move_vertices(double momentum) {
        const auto within = [](Point p, double most) {
            return p * std::min(1.0, most / (length(p) + 1e-12));
        };
        // Vertices that crowd together would soon pass each other.
        for (const Polygon& polygon : polygons_) {
            for_each_bend(polygon, [&](const Vertex& before, Vertex& vertex, const Vertex& after) {
                const Point along = unit(after.at - before.at);
                const double off = dot(midpoint(before.at, after.at) - vertex.at, along);
                vertex.force = (right_of(along) * cross(along, vertex.force)) +
                               (along * (0.1 * off * vertex.mass));
            });
        }
        constexpr double rate = 0.5;
        for (Vertex& vertex : vertices_) {
            if (vertex.fixed || vertex.mass == 0) {
                continue;
            }
            const Point step = within(
                (vertex.velocity * momentum) + (vertex.force * (rate / vertex.mass)), longest_step);
            Point at = inside(vertex.home + within(vertex.at + step - vertex.home, farthest_move));
            if (vertex.crack == no_crack) {
                at = {vertex.home.x == 0 || vertex.home.x == size_.x ? vertex.home.x : at.x,
                      vertex.home.y == 0 || vertex.home.y == size_.y ? vertex.home.y : at.y};
            }
            vertex.velocity = at - std::exchange(vertex.at, at);
        }
    }

    /// A speck that the fit has shrunk to nothing was not in the drawing.
    void drop_collapsed_rings() {
        constexpr std::size_t most_vertices = 16;
        constexpr double least_area = 0.2;
        for (const Polygon& polygon : polygons_) {
            if (polygon.ring_area == 0 || polygon.vertices.size() > most_vertices) {
                continue;
            }
            double area = 0;
            for (std::size_t i = 1; i < polygon.vertices.size(); ++i) {
                area += cross(vertices_[polygon.vertices[i - 1]].at,
                              vertices_[polygon.vertices[i]].at) /
                        2;
            }
            const bool clockwise = polygon.ring_area > 0;
            if ((clockwise ? area : -area) >= least_area) {
                continue;
            }
            const std::uint32_t face = faces_.map[polygon.inner];
            for (std::vector<Cell> left{polygon.inner}; !left.empty();) {
                const Cell at = left.back();
                left.pop_back();
                if (faces_.map.value_or(at, none) == face && face != none) {
                    faces_.map[at] = none;
                    painting_.labels[at] = clockwise ? polygon.left : polygon.right;
                    std::ranges::transform(eight_ways, std::back_inserter(left),
                                           [&](Cell way) { return at + way; });
                }
            }
        }
    }

    void correct_colors(std::span<const std::uint8_t> free_colors) {
        std::vector<ColorMean> misfits(free_colors.size());
        for (const auto& [first, end] : misfit_.watched()) {
            for (Cell at = first; at.x < end; ++at.x) {
                if (free_colors[painting_.labels[at]] != 0) {
                    misfits[painting_.labels[at]].add(misfit_[at]);
                }
            }
        }
        for (std::size_t paint = 0; paint < misfits.size(); ++paint) {
            if (misfits[paint].weight() > 0) {
                const Color color = space_.to_rgb(colors_[paint] + misfits[paint].mean());
                const float alpha = colors_[paint].a;
                const auto level = [&](float value) { return std::clamp(value, 0.F, alpha); };
                colors_[paint] =
                    space_.from_rgb({level(color.r), level(color.g), level(color.b), alpha});
            }
        }
    }

    Painting& painting_;
    Cell size_;
    Misfit misfit_;
    ColorSpace space_;
    std::vector<Color> colors_;  ///< Of each paint, and then nothing, for outside the picture.
    Faces faces_;
    std::vector<Vertex> vertices_;  ///< The junctions come first.
    std::vector<Polygon> polygons_;
    double stiffness_;
    Field<Color> shading_;  ///< As steps along rows. Empty if all paints are flat.
};

}  // namespace

void fit_edges(const Scene& scene, const Pixels& seen, const Damage& damage, Painting& painting) {
    const std::vector<std::uint8_t> free_colors =
        damage.any() ? take_medians(seen, damage, painting)
                     : std::vector<std::uint8_t>(painting.paints.size());
    const int rounds = static_cast<int>((20 + (12 * damage.chroma_blur)) *
                                        square(patience_for(std::ssize(seen.values))));
    Snakes(scene, seen, damage, painting).fit(rounds, free_colors);
}

}  // namespace windrow::detail::tracing
