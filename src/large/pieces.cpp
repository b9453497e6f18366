#include "large/pieces.hpp"

#include <algorithm>
#include <tuple>
#include <utility>

#include "core/disjoint_sets.hpp"

namespace windrow::detail::large {
namespace {

constexpr int index_bits = 32;

bool touches_border(const Claim& run, const PiecesPlace& place) {
    const Point& end = place.whole.end;
    return run.begin == 0 || run.end == end[2] || run.y == 0 || run.y == end[1] - 1 ||
           (place.axes == 3 && (run.z == 0 || run.z == end[0] - 1));
}

/// Of values that are indexed by block and then by piece.
template <class Blocks>
auto& entry_of(Blocks& blocks, std::uint64_t label) {
    return blocks[label >> index_bits][static_cast<std::uint32_t>(label)];
}

bool has_kept_area(std::int64_t area, const DropOptions& drop) {
    return area >= drop.min_area && (drop.max_area == 0 || area <= drop.max_area);
}

/// Gives them label 0, and returns their areas.
std::vector<std::uint32_t> drop_inner(std::vector<Run>& runs, std::uint32_t count,
                                      const PiecesPlace& place, const DropOptions& drop) {
    const Box interior = interior_of(place.core, place.window());
    std::vector<std::uint32_t> areas(count + 1);
    std::vector<bool> stays(count + 1);
    for_each_run(runs, place.window(), [&](const Claim& run) {
        const Claim part = inside(run, interior);
        areas[run.label] += run.end - run.begin;
        stays[run.label] = stays[run.label] || part.end - part.begin != run.end - run.begin;
    });
    std::vector<std::uint32_t> dropped;
    for (std::uint32_t label = 1; label <= count; ++label) {
        stays[label] = stays[label] || has_kept_area(areas[label], drop);
        if (!stays[label]) {
            dropped.push_back(areas[label]);
        }
    }
    for (Run& run : runs) {
        run.label = stays[run.label] ? run.label : 0;
    }
    return dropped;
}

}  // namespace

BlockPieces find_pieces(const Array& components, std::uint32_t count, const PiecesPlace& place,
                        const DropOptions& drop) {
    const Box window = place.window();
    std::vector<Run> runs = runs_of(components, window.width());
    BlockPieces result{.dropped_areas = drop_inner(runs, count, place, drop)};
    std::vector<std::uint32_t> numbers(count + 1);  // 0 for those outside the core.
    for_each_run(runs, window, [&](const Claim& run) {
        Claim part = inside(run, place.core);
        if (part.begin == part.end) {
            return;
        }
        if (run.label != 0) {
            if (numbers[run.label] == 0) {
                result.pieces.push_back({.first = place.whole.index(part.z, part.y, part.begin)});
                numbers[run.label] = result.pieces.size();
            }
            part.label = numbers[run.label];
            Piece& piece = result.pieces[part.label - 1];
            piece.area += part.end - part.begin;
            piece.at_border |= touches_border(part, place) ? 1 : 0;
        }
        append_run(result.runs, part, place.core);
    });
    const Box interior = interior_of(place.core, window);
    for_each_run(runs, window, [&](Claim run) {
        if (const std::uint32_t number = numbers[run.label]; number != 0) {
            run.label = (static_cast<std::uint64_t>(place.block) << index_bits) + number - 1;
            add_outside(result.beyond, run, place.core);
            add_outside(result.rim, inside(run, place.core), interior);
        }
    });
    return result;
}

std::vector<Link> find_links(std::span<const Claim> beyond, std::span<const Claim> rims,
                             const Box& window) {
    const std::vector<Claim> theirs = sorted_within(rims, window);
    std::vector<Link> links;
    for (auto a = beyond.begin(), b = std::span(theirs).begin();
         a != beyond.end() && b != std::span(theirs).end();) {
        if (a->z == b->z && a->y == b->y && a->begin < b->end && b->begin < a->end) {
            links.push_back({a->label, b->label});
        }
        ++(std::tie(a->z, a->y, a->end) < std::tie(b->z, b->y, b->end) ? a : b);
    }
    std::ranges::sort(links);
    links.erase(std::unique(links.begin(), links.end()), links.end());
    return links;
}

Numbering number_pieces(std::vector<std::vector<Piece>> blocks, std::span<const Link> links,
                        const DropOptions& drop) {
    // Only linked pieces enter the sets. In the order of their first pixels, so that the root of a
    // set is its first piece.
    std::vector<std::uint64_t> linked;
    for (const Link& link : links) {
        linked.insert(linked.end(), {link.a, link.b});
    }
    const auto first_of = [&](std::uint64_t label) { return entry_of(blocks, label).first; };
    std::ranges::sort(linked, {}, first_of);
    linked.erase(std::unique(linked.begin(), linked.end()), linked.end());
    const auto member = [&](std::uint64_t label) -> std::uint32_t {
        return std::ranges::lower_bound(linked, first_of(label), {}, first_of) - linked.begin();
    };
    DisjointSets sets(linked.size());
    for (const Link& link : links) {
        sets.unite(member(link.a), member(link.b));
    }

    // A piece of area 0 gets no number of its own.
    const auto is_kept = [&](std::int64_t area, std::uint32_t at_border) {
        return has_kept_area(area, drop) && (!drop.border || at_border == 0);
    };
    std::vector<std::int64_t> areas(linked.size());
    for (std::uint32_t i = 0; i < linked.size(); ++i) {
        Piece& piece = entry_of(blocks, linked[i]);
        areas[sets.find(i)] += std::exchange(piece.area, 0);
        entry_of(blocks, linked[sets.find(i)]).at_border |= piece.at_border;
    }
    Numbering numbering;
    std::vector<std::uint64_t> kept;
    for (std::uint32_t i = 0; i < linked.size(); ++i) {
        if (sets.is_root(i) && is_kept(areas[i], entry_of(blocks, linked[i]).at_border)) {
            kept.push_back(linked[i]);
            numbering.areas.push_back(areas[i]);
        }
    }
    for (std::uint64_t block = 0; block < blocks.size(); ++block) {
        numbering.tables.emplace_back(blocks[block].size());
        for (std::uint32_t i = 0; i < blocks[block].size(); ++i) {
            if (const Piece& piece = blocks[block][i];
                piece.area != 0 && is_kept(piece.area, piece.at_border)) {
                kept.push_back((block << index_bits) + i);
                numbering.areas.push_back(piece.area);
            }
        }
    }
    std::ranges::sort(kept, {}, first_of);
    for (std::size_t i = 0; i < kept.size(); ++i) {
        entry_of(numbering.tables, kept[i]) = i + 1;
    }
    for (std::uint32_t i = 0; i < linked.size(); ++i) {
        entry_of(numbering.tables, linked[i]) = entry_of(numbering.tables, linked[sets.find(i)]);
    }
    return numbering;
}

}  // namespace windrow::detail::large
