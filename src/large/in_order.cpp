#include "large/in_order.hpp"

#include <algorithm>
#include <map>
#include <numeric>
#include <optional>
#include <utility>
#include <windrow/bands.hpp>

#include "core/arithmetic.hpp"
#include "core/extents.hpp"
#include "core/fail.hpp"
#include "core/images.hpp"
#include "core/interrupt.hpp"
#include "large/pieces.hpp"
#include "large/settle.hpp"
#include "large/windows.hpp"

namespace windrow::detail::large {
namespace {

std::int64_t checked_count(std::uint64_t count) {
    constexpr std::uint64_t most = std::numeric_limits<std::uint32_t>::max();
    if (count > most) {
        fail(ErrorCode::limit_exceeded, "labels of 32 bits hold at most ", most, " regions");
    }
    return static_cast<std::int64_t>(count);
}

/// The claims of those blocks that still have a neighbour to come.
class RecentClaims {
public:
    explicit RecentClaims(const Lattice& lattice) : lattice_(lattice) {}

    [[nodiscard]] std::vector<Claim> before(std::int64_t block) const {
        std::vector<Claim> all;
        for (const std::int64_t other : lattice_.earlier(block, Order::raster)) {
            all.insert(all.end(), claims_.at(other).begin(), claims_.at(other).end());
        }
        return all;
    }

    void add(std::int64_t block, std::vector<Claim> claims) {
        claims_[block] = std::move(claims);
        claims_.erase(block - lattice_.furthest_neighbor());
    }

private:
    const Lattice& lattice_;
    std::map<std::int64_t, std::vector<Claim>> claims_;
};

std::int64_t settle_blocks(const Walk& walk, const Source& source, const SuperpixelPlan& plan,
                           const SuperpixelWork& work, const LabelSink& sink) {
    const Extent& extent = source.format.extent;
    const Lattice lattice = walk.lattice(extent, plan.halo, plan.window_pixels);
    RecentClaims recent(lattice);
    std::int64_t count = 0;
    walk.each("segmenting", lattice, [&](std::int64_t block) {
        Turn turn{.core = lattice.core(block),
                  .window = lattice.window(block),
                  .claims = recent.before(block),
                  .cell_pixels = plan.cell_pixels,
                  .last_label = static_cast<std::uint64_t>(count)};
        for (const std::int64_t other : lattice.earlier(block, Order::raster)) {
            turn.earlier_cores.push_back(lattice.core(other));
        }
        const Mirrors mirrors = lattice.mirrors(block);
        const auto segment = [&](const Image& window) {
            return work.segment(window, plan.size).to(walk.cpu);
        };
        Array labels = walk.compute(mirrored(source.read(turn.window), mirrors), segment);
        labels = mirrored(labels, turn.window, mirrors);
        Settled settled = settle(runs_of(std::exchange(labels, {}), turn.window.width()), turn);
        std::vector<std::uint32_t> table(settled.count);
        std::iota(table.begin(), table.end(), count + 1);
        table.insert(table.end(), settled.borrowed.begin(), settled.borrowed.end());
        count = checked_count(count + settled.count);
        recent.add(block, std::move(settled.claims));
        sink(turn.core, paint_runs(walk.cpu, settled.runs, turn.core, extent.axes, table));
    });
    return count;
}

std::int64_t settle_coarse(const Walk& walk, const Source& source, const SuperpixelPlan& plan,
                           const SuperpixelWork& work, const LabelSink& sink) {
    const Coarsening& coarsening = plan.coarsening;
    const RasterFormat format = coarsening.coarse_format(source.format);
    const int axes = format.extent.axes;
    const Lattice lattice = walk.lattice(source.format, coarsening.factors);

    ScratchImage coarse(walk.scratch(), format);
    bool has_mask = false;
    walk.each("shrinking", lattice, [&](std::int64_t block) {
        if (const Box part = coarsening.within(lattice.core(block)); part.pixels() > 0) {
            const Image shrunk = coarsening.shrink(source.read(coarsening.under(part)), part);
            has_mask = static_cast<bool>(shrunk.mask());
            coarse.write(part, shrunk);
        }
    });

    ScratchImage labels(walk.scratch(), {format.extent, {1, Meaning::bands}, DType::u32});
    const std::int64_t count =
        settle_blocks(walk, {format, [&](const Box& part) { return coarse.read(walk.cpu, part); }},
                      plan, work, [&](const Box& core, const Array& found) {
                          labels.write(core, axes == 3 ? volume(found) : bands(found));
                      });

    const auto refined = [&](std::int64_t /*block*/, const Box& part) {
        return coarsening.refine(to_array(labels.read(walk.cpu, coarsening.around(part))),
                                 source.read(coarsening.between(part)), work.ranges, part);
    };
    if (has_mask) {
        // Shrinking closes thin gaps in a mask, and no label may span one.
        return components_in_order(walk, lattice,
                                   {"refining", axes, axes == 3 ? 6 : 4, {}, refined}, sink);
    }
    walk.each("refining", lattice, [&](std::int64_t block) {
        sink(lattice.core(block), refined(block, lattice.core(block)));
    });
    return count;
}

/// `early` is for find_pieces(), whose results `take` sees.
Numbering link_blocks(const Walk& walk, const Lattice& lattice, const ComponentWork& work,
                      const DropOptions& early,
                      const std::function<void(const BlockPieces&)>& take) {
    std::vector<std::vector<Piece>> pieces;
    std::vector<Link> links;
    RecentClaims rims(lattice);
    walk.each(work.pass, lattice, [&](std::int64_t block) {
        const PiecesPlace place{block, lattice.core(block), lattice.whole(), work.axes};
        const Components components =
            connected_components(work.values(block, place.window()), {work.connectivity});
        BlockPieces found =
            find_pieces(components.labels, components.count.read<std::uint32_t>()[0], place, early);
        take(found);
        std::ranges::copy(find_links(found.beyond, rims.before(block), place.window()),
                          std::back_inserter(links));
        rims.add(block, std::move(found.rim));
        pieces.push_back(std::move(found.pieces));
    });
    return number_pieces(std::move(pieces), links, work.drop);
}

class RowBuffer {
public:
    RowBuffer(Walk walk, Source source) : walk_(std::move(walk)), source_(std::move(source)) {}

    Image read(const Box& part) {
        const RasterFormat& format = source_.format;
        const std::int64_t top = part.begin[1];
        if (!ring_ || part.rows() > capacity_) {
            // The first row of windows has no halo above it, so later ones are taller.
            capacity_ = std::min(part.rows() * 3 / 2, format.extent.height);
            ring_.emplace(walk_.scratch(), format, capacity_);
            first_ = end_ = top;
        } else if (top < first_ || top > end_) {
            first_ = end_ = top;
        }
        while (end_ < part.end[1]) {
            const std::int64_t bottom =
                std::min(end_ + ceil_div(bytes_at_once, format.row_bytes()), part.end[1]);
            const Box rows{{0, end_, 0}, {1, bottom, format.extent.width}};
            ring_->write(rows, source_.read(rows));
            end_ = bottom;
            first_ = std::max(first_, end_ - capacity_);
        }
        return ring_->read(walk_.cpu, part);
    }

private:
    static constexpr std::int64_t bytes_at_once = 64 << 20;

    Walk walk_;
    Source source_;
    std::optional<ScratchImage> ring_;
    std::int64_t capacity_ = 0;
    std::int64_t first_ = 0;  ///< The rows that it holds.
    std::int64_t end_ = 0;
};

}  // namespace

Lattice Walk::lattice(const Extent& extent, const Point& halo, std::int64_t pixels) const {
    return Lattice::within(extent, halo, std::min(pixels, max_window_pixels), multiple);
}

Lattice Walk::lattice(const RasterFormat& format, const Point& halo) const {
    return lattice(format.extent, halo, window_pixels(format));
}

void Walk::each(std::string_view pass, const Lattice& lattice,
                const std::function<void(std::int64_t)>& visit) const {
    for (std::int64_t block = 0; block <= lattice.count(); ++block) {
        if (progress) {
            progress(pass, block, lattice.count());
        }
        if (block < lattice.count()) {
            poll_interrupt();
            // The pool would keep the memory of each size of block.
            if (block > 0 && lattice.window(block).sides() != lattice.window(block - 1).sides()) {
                cpu.release_memory();
            }
            visit(block);
        }
    }
    cpu.release_memory();  // The next pass needs other sizes.
}

Survey survey_in_order(const Walk& walk, const Source& source) {
    const RasterFormat& format = source.format;
    const Lattice lattice = walk.lattice(format);
    Survey survey;
    bool is_settled = false;
    walk.each("measuring", lattice, [&](std::int64_t block) {
        if (is_settled) {
            survey.area += lattice.core(block).pixels();
            return;
        }
        const Image core = source.read(lattice.core(block));
        survey.add(survey_of(core));
        is_settled = format.dtype == DType::u8 && format.channels.meaning == Meaning::color &&
                     !core.mask() && survey.hull().high - survey.hull().low == white_of(DType::u8);
    });
    return survey;
}

Source buffered(const Walk& walk, const Source& source) {
    return {source.format, [rows = std::make_shared<RowBuffer>(walk, source)](const Box& part) {
                return rows->read(part);
            }};
}

Source filtered(const Walk& walk, const Source& source, const RasterFormat& format,
                const Point& reach, const std::function<Image(const Image&)>& operation) {
    return {format, [=](const Box& part) {
                const Box window = part.grown(reach, whole_of(format.extent));
                const auto there_and_back = [&](const Image& image) {
                    return operation(image).to(walk.cpu);
                };
                return crop(walk.compute(source.read(window), there_and_back), window, part);
            }};
}

std::int64_t superpixels_in_order(const Walk& walk, const Source& source,
                                  const SuperpixelWork& work, const LabelSink& sink) {
    const SuperpixelPlan plan = plan_superpixels(source.format, work.size, work.oversample);
    return plan.is_coarse() ? settle_coarse(walk, source, plan, work, sink)
                            : settle_blocks(walk, source, plan, work, sink);
}

std::int64_t components_in_order(const Walk& walk, const Lattice& lattice,
                                 const ComponentWork& work, const LabelSink& sink) {
    const std::unique_ptr<Scratch> scratch = walk.scratch();
    std::vector<std::int64_t> offsets{0};
    const Numbering numbering =
        link_blocks(walk, lattice, work, work.drop, [&](const BlockPieces& found) {
            const std::span bytes = std::as_bytes(std::span(found.runs));
            scratch->write(offsets.back(), bytes);
            offsets.push_back(offsets.back() + std::ssize(bytes));
        });
    const std::int64_t count = checked_count(numbering.areas.size());
    walk.each("numbering", lattice, [&](std::int64_t block) {
        std::vector<Run> runs((offsets[block + 1] - offsets[block]) / sizeof(Run));
        scratch->read(offsets[block], std::as_writable_bytes(std::span(runs)));
        const std::vector<std::uint64_t>& wide = numbering.tables[block];
        const std::vector<std::uint32_t> table(wide.begin(), wide.end());
        sink(lattice.core(block),
             paint_runs(walk.cpu, runs, lattice.core(block), work.axes, table));
    });
    return count;
}

std::map<std::int64_t, std::int64_t> count_areas(const Walk& walk, const Lattice& lattice,
                                                 const ComponentWork& work) {
    std::map<std::int64_t, std::int64_t> counts;
    const auto count = [&](const auto& areas) {
        for (const std::int64_t area : areas) {
            ++counts[area];
        }
    };
    ComponentWork keeping_all = work;
    keeping_all.drop = {};
    const DropOptions all{.min_area = std::numeric_limits<std::int64_t>::max()};
    count(link_blocks(walk, lattice, keeping_all, all, [&](const BlockPieces& found) {
              count(found.dropped_areas);
          }).areas);
    return counts;
}

}  // namespace windrow::detail::large
