// The steps of src/large, through which windrow.dask takes the chunks of an image. A box is a tuple
// of slices. What one task hands to another crosses as bytes, which Dask can move.

#include <algorithm>

#include "core/images.hpp"
#include "glue.hpp"
#include "large/pieces.hpp"
#include "large/plan.hpp"
#include "large/settle.hpp"
#include "large/stats_rows.hpp"
#include "large/survey.hpp"

namespace windrow::python {
namespace {

using namespace detail;
using namespace detail::large;

template <class T>
nb::bytes packed(const std::vector<T>& values) {
    return nb::bytes(values.data(), values.size() * sizeof(T));
}

template <class T>
void unpack_onto(std::vector<T>& values, const Argument& argument) {
    const auto data = nb::cast<nb::bytes>(argument.object());
    const std::size_t count = data.size() / sizeof(T);
    values.resize(values.size() + count);
    std::copy_n(static_cast<const std::byte*>(data.data()), count * sizeof(T),
                reinterpret_cast<std::byte*>(values.data() + values.size() - count));
}

template <class T>
std::vector<T> unpacked(const Argument& argument) {
    std::vector<T> values;
    unpack_onto(values, argument);
    return values;
}

template <class T>
std::vector<T> all_unpacked(const Argument& arguments) {
    std::vector<T> values;
    for (const Argument& argument : arguments.items()) {
        unpack_onto(values, argument);
    }
    return values;
}

int axes_of(const Argument& box) { return static_cast<int>(box.items().size()); }

/// From a number for each axis. An image of two has `depth` for the third.
Point point_of(const Argument& numbers, std::int64_t depth) {
    Point point{depth};
    const std::vector<std::int64_t> given = numbers.list<std::int64_t>();
    std::ranges::copy_backward(given, point.end());
    return point;
}

Box box_of(const Argument& slices) {
    Box box{.end = {1}};
    int axis = 3 - axes_of(slices);
    for (const Argument& slice : slices.items()) {
        box.begin[axis] = slice.member("start");
        box.end[axis++] = slice.member("stop");
    }
    return box;
}

template <class Values>
nb::tuple tuple_of(const Values& values) {
    nb::list list;
    for (const auto& value : values) {
        list.append(value);
    }
    return nb::tuple(list);
}

nb::tuple slices_of(const Box& box, int axes) {
    nb::list slices;
    for (int axis = 3 - axes; axis < 3; ++axis) {
        slices.append(nb::slice(box.begin[axis], box.end[axis]));
    }
    return nb::tuple(slices);
}

/// That of `image`, which is any part, at the size of `whole`.
RasterFormat whole_format(const Arguments& a) {
    return format_of(any_raster_of(a["image"].as<Image>()), box_of(a["whole"]));
}

Coarsening coarsening_of(const Arguments& a) {
    return {box_of(a["whole"]), point_of(a["factors"], 1)};
}

/// As Python's `range` takes them, or None if there are none.
nb::object python_ranges(const RasterFormat& format, const std::vector<ValueRange>& ranges) {
    if (ranges.empty() || format.channels.meaning != Meaning::bands) {
        return ranges.empty() ? nb::none() : python_range(ranges[0]);
    }
    nb::list pairs;
    for (const ValueRange& range : ranges) {
        pairs.append(python_range(range));
    }
    return nb::tuple(pairs);
}

void bind_survey(nb::module_& module) {
    define(module, "survey", [](Arguments a) {
        const Survey survey = unlocked(survey_of, a["image"]);
        return nb::make_tuple(survey.area, packed(survey.extremes), survey.all_finite,
                              survey.fits_8_bits);
    });
    define(module, "sum_surveys", [](Arguments a) {
        Survey sum;
        for (const Argument& survey : a["surveys"].items()) {
            const std::vector<Argument> parts = survey.items(4);
            sum.add({parts[0], unpacked<ValueRange>(parts[1]), parts[2], parts[3]});
        }
        const RasterFormat format = any_raster_of(a["image"].as<Image>());
        return nb::make_tuple(sum.area, python_ranges(format, sum.ranges(format)),
                              python_ranges(format, sum.unusual_ranges(format)));
    });
}

void bind_plans(nb::module_& module) {
    define(module, "lattice", [](Arguments a) {
        const int axes = axes_of(a["cuts"]);
        Lattice::Cuts cuts{{{0, 1}}};
        int axis = 3 - axes;
        for (const Argument& along : a["cuts"].items()) {
            cuts[axis++] = along.list<std::int64_t>();
        }
        const Lattice lattice(cuts, point_of(a["halo"], 0));
        nb::list blocks;
        for (std::int64_t block = 0; block < lattice.count(); ++block) {
            const Mirrors mirrors = lattice.mirrors(block);
            blocks.append(nb::make_tuple(slices_of(lattice.core(block), axes),
                                         slices_of(lattice.window(block), axes),
                                         tuple_of(lattice.earlier(block, Order::alternating)),
                                         tuple_of(std::span(mirrors).last(axes))));
        }
        return blocks;
    });
    define(module, "size_for_count",
           [](Arguments a) { return size_for_count(whole_format(a), a["area"], a["count"]); });
    define(module, "plan_superpixels", [](Arguments a) {
        const SuperpixelPlan plan = plan_superpixels(whole_format(a), a["size"], a["oversample"]);
        const auto own_axes = [axes = axes_of(a["whole"])](const Point& point) {
            return tuple_of(std::span(point).last(axes));
        };
        return nb::make_tuple(own_axes(plan.coarsening.factors), plan.size, own_axes(plan.halo),
                              plan.cell_pixels);
    });
}

void bind_coarse(nb::module_& module) {
    define(module, "coarse_boxes", [](Arguments a) {
        const Coarsening coarsening = coarsening_of(a);
        const Box part = box_of(a["part"]);
        const int axes = axes_of(a["part"]);
        const Box within = coarsening.within(part);
        return nb::make_tuple(slices_of(within, axes), slices_of(coarsening.under(within), axes),
                              slices_of(coarsening.around(part), axes),
                              slices_of(coarsening.between(part), axes));
    });
    define(module, "shrink", [](Arguments a) {
        const auto shrink = +[](const Coarsening& by, const Image& image, const Box& part) {
            return by.shrink(image, part);
        };
        return unlocked(shrink, coarsening_of(a), a["image"], box_of(a["part"]));
    });
    define(module, "refine", [](Arguments a) {
        const Coarsening coarsening = coarsening_of(a);
        const Array labels = a["labels"];
        const Image image = a["image"];
        const Box part = box_of(a["part"]);
        std::vector<ValueRange> ranges = unpacked<ValueRange>(a["ranges"]);
        ranges.resize(any_raster_of(image).channels.colors(), ranges.at(0));
        const Unlocked scope;
        return coarsening.refine(labels, image, ranges, part);
    });
}

void bind_runs(nb::module_& module) {
    define(module, "runs_of",
           [](Arguments a) { return packed(unlocked(runs_of, a["labels"], a["width"])); });
    define(module, "paint_runs", [](Arguments a) {
        return unlocked(paint_runs, a["cpu"], unpacked<Run>(a["runs"]), box_of(a["core"]),
                        axes_of(a["core"]), unpacked<std::uint32_t>(a["table"]));
    });
    define(module, "settle", [](Arguments a) {
        Turn turn{.core = box_of(a["core"]),
                  .window = box_of(a["window"]),
                  .claims = all_unpacked<Claim>(a["claims"]),
                  .cell_pixels = a["cell_pixels"],
                  .last_label = static_cast<std::uint64_t>(a["last_label"].as<std::int64_t>())};
        for (const Argument& core : a["earlier_cores"].items()) {
            turn.earlier_cores.push_back(box_of(core));
        }
        const Settled settled = unlocked(settle, unpacked<Run>(a["runs"]), turn);
        return nb::make_tuple(packed(settled.runs), settled.count, packed(settled.borrowed),
                              packed(settled.claims));
    });
}

void bind_pieces(nb::module_& module) {
    define(module, "find_pieces", [](Arguments a) {
        const BlockPieces found =
            unlocked(find_pieces, a["labels"], a["count"],
                     {a["block"], box_of(a["core"]), box_of(a["whole"]), axes_of(a["core"])}, {});
        return nb::make_tuple(packed(found.runs), found.pieces.size(), packed(found.pieces),
                              packed(found.rim), packed(found.beyond));
    });
    define(module, "find_links", [](Arguments a) {
        return packed(unlocked(find_links, unpacked<Claim>(a["beyond"]),
                               all_unpacked<Claim>(a["rims"]), box_of(a["window"])));
    });
    define(module, "number_pieces", [](Arguments a) {
        std::vector<std::vector<Piece>> blocks;
        for (const Argument& pieces : a["pieces"].items()) {
            blocks.push_back(unpacked<Piece>(pieces));
        }
        const Numbering numbering =
            number_pieces(std::move(blocks), all_unpacked<Link>(a["links"]));
        nb::list tables;
        for (const std::vector<std::uint64_t>& table : numbering.tables) {
            tables.append(packed(table));
        }
        return nb::make_tuple(tables, numbering.areas.size());
    });
}

/// Row i of `parts` is added to row places[i] of `count` sums.
nb::bytes sum_stats_rows(Arguments a) {
    const std::vector places = unpacked<std::int64_t>(a["places"]);
    const std::vector parts = unpacked<double>(a["parts"]);
    const std::int64_t width = a["width"];
    const int axes = a["axes"];
    std::vector<double> sums(a["count"].as<std::int64_t>() * width);
    for (std::int64_t row = 0; row < std::ssize(places); ++row) {
        add_stats_row(std::span(sums).subspan(places[row] * width, width),
                      std::span(parts).subspan(row * width, width), axes);
    }
    return packed(sums);
}

}  // namespace

void bind_large(nb::module_& module) {
    bind_survey(module);
    bind_plans(module);
    bind_coarse(module);
    bind_runs(module);
    bind_pieces(module);
    define(module, "sum_stats_rows", [](Arguments a) { return sum_stats_rows(a); });
}

}  // namespace windrow::python
