#include "trace/centerline.hpp"

#include <bit>
#include <map>

#include "core/disjoint_sets.hpp"
#include "cpu/parallel.hpp"
#include "trace/contours.hpp"
#include "trace/strokes.hpp"
#include "trace/swellings.hpp"

namespace windrow::detail::tracing {
namespace {

/// At the default detail, for a thin line.
constexpr double stroke_tolerance = 0.12;
/// With no line to tell a pen's radius, a picture is this many of them long.
constexpr double radii_in_picture = 128;
/// What is thinner is a sliver beside an edge, which shows in no picture but a pen would draw.
constexpr double thinnest = 0.15;
/// Plotting software drops a stroke of no length.
constexpr double dot_length = 0.02;

/// Visible faces, with those of one fill that touch at a corner as one. Each is named by a face.
struct Shapes {
    Labels map;
    std::vector<std::vector<Side>> sides;
};

Shapes find_shapes(const PlanarMap& map) {
    const Faces& faces = map.faces;
    DisjointSets touching(faces.labels.size());
    faces.map.for_each_run([&](Cell first, int /*end*/) {
        for (const Cell way : {Cell{-1, -1}, Cell{-1, 1}}) {
            const std::uint32_t other = faces.map.value_or(first + way, none);
            if (other != none && faces.labels[other] == faces.labels[faces.map[first]]) {
                touching.unite(other, faces.map[first]);
            }
        }
    });
    Shapes shapes{faces.map, std::vector<std::vector<Side>>(faces.labels.size())};
    for (std::uint32_t& face : shapes.map.values) {
        face = map.fills[faces.labels[face]].color.a > 0 ? touching.find(face) : none;
    }
    for (Side side = 0; side < 2 * map.borders.chains.size(); ++side) {
        if (const std::uint32_t face = map.borders.owner(side); face != none) {
            shapes.sides[touching.find(face)].push_back(side);
        }
    }
    return shapes;
}

/// Strokes of nearly one width share a path. The longest, which are measured best, set the widths.
void add_pens(const Fill& fill, std::vector<Stroke>& strokes, std::vector<Path>& paths) {
    std::vector<const Stroke*> longest_first;
    longest_first.reserve(strokes.size());
    for (const Stroke& stroke : strokes) {
        longest_first.push_back(&stroke);
    }
    std::ranges::stable_sort(longest_first, std::greater{}, &Stroke::length);
    std::vector<Path> pens;
    std::vector<std::size_t> pen_of(strokes.size());
    for (const Stroke* stroke : longest_first) {
        const auto miss = [&](const Path& pen) {
            return std::abs(pen.stroke_width - stroke->width);
        };
        const auto nearest = std::ranges::min_element(pens, {}, miss);
        const bool fits = nearest != pens.end() && miss(*nearest) <= (0.12 * stroke->width) + 0.2;
        pen_of[stroke - strokes.data()] = fits ? nearest - pens.begin() : std::ssize(pens);
        if (!fits) {
            pens.push_back({fill, {}, stroke->width});
        }
    }
    for (std::size_t i = 0; i < strokes.size(); ++i) {
        Contour& contour = strokes[i].contour;
        if (contour.curves.size() == 1 && distance(contour.start, end_of(contour)) < dot_length) {
            contour.curves = {line_to(contour.start + Point{dot_length, 0})};
        }
        pens[pen_of[i]].contours.push_back(std::move(contour));
    }
    std::ranges::move(pens, std::back_inserter(paths));
}

/// The rest keeps its colours, from which edges are read, but gets no fill.
void keep_solids(const Field<std::uint8_t>& marks, Painting& painting, Coloring& coloring) {
    const std::size_t count = painting.paints.size();
    for (std::size_t paint = 0; paint < count; ++paint) {
        painting.add(painting.paints[paint]);
    }
    coloring.fill_of_paint.resize(2 * count, coloring.fills.size());
    coloring.fills.push_back({FillKind::solid, {0, 0, 0, 0}});
    for (std::size_t i = 0; i < marks.values.size(); ++i) {
        painting.labels.values[i] += marks.values[i] == solid_mark ? 0 : count;
    }
}

}  // namespace

std::vector<Path> centerline_paths(const Scene& scene, Painting painting, Coloring coloring,
                                   const Outline& outline, std::vector<std::string>& notes) {
    const PlanarMap map = outline(painting, coloring);
    const Shapes shapes = find_shapes(map);
    std::vector<Skeleton> skeletons = find_skeletons(thin(shapes.map));
    double pen_radius = usual_radius(skeletons);
    if (pen_radius == 0) {
        pen_radius = std::max(scene.pixels.width, scene.pixels.height) / radii_in_picture;
    }

    std::vector<std::vector<Stroke>> strokes(skeletons.size());
    std::vector<std::vector<Disc>> solids(skeletons.size());
    cpu::parallel_for(
        scene.device, std::ssize(skeletons), 1, [&](std::int64_t i, std::int64_t end) {
            for (; i < end; ++i) {
                const Calipers calipers(map.curves, shapes.sides[skeletons[i].shape]);
                Swellings swellings = take_swellings(skeletons[i], calipers, pen_radius);
                strokes[i] = find_strokes(skeletons[i], calipers,
                                          stroke_tolerance * scene.coarseness * scene.softness);
                std::erase_if(strokes[i],
                              [](const Stroke& stroke) { return stroke.width < thinnest; });
                for (const Disc& dot : swellings.dots) {
                    strokes[i].push_back({{dot.at, {line_to(dot.at)}}, 2 * dot.radius});
                }
                solids[i] = std::move(swellings.solids);
            }
        });

    std::map<std::uint32_t, std::vector<Stroke>> strokes_of_fill;
    auto marks = Field<std::uint8_t>::filled(scene.pixels.width, scene.pixels.height, 0);
    for (std::size_t i = 0; i < skeletons.size(); ++i) {
        std::ranges::move(
            strokes[i], std::back_inserter(strokes_of_fill[map.faces.labels[skeletons[i].shape]]));
        if (!solids[i].empty()) {
            mark_solids(skeletons[i], solids[i], shapes.map, marks);
        }
    }
    std::vector<Path> paths;
    if (std::ranges::find(marks.values, solid_mark) != marks.values.end()) {
        notes.emplace_back("areas that are too wide for a line stay filled shapes");
        keep_solids(marks, painting, coloring);
        paths = cutout_paths(outline(painting, std::move(coloring)));
    }
    for (auto& [fill, its_strokes] : strokes_of_fill) {
        add_pens(map.fills[fill], its_strokes, paths);
    }
    // Light colours first, as one plots them, so that no pen is stained by a darker ink.
    std::ranges::stable_sort(paths, std::greater{}, [](const Path& path) {
        return std::pair(luma(premultiply(path.fill.color)),
                         std::bit_cast<std::uint32_t>(path.fill.color));
    });
    return paths;
}

}  // namespace windrow::detail::tracing
