#include "morphology/fill_holes.hpp"

#include <windrow/elementwise.hpp>
#include <windrow/morphology.hpp>
#include <windrow/regions.hpp>

#include "core/extents.hpp"
#include "primitives/flags.hpp"
#include "regions/keep.hpp"
#include "segment/piece_runs.hpp"

namespace windrow {

using namespace detail;

namespace {

constexpr std::string_view fill_holes_name = "fill_holes";

Array fill_holes_gpu(const Array& clear, const Extent& extent,
                     std::optional<std::uint32_t> max_area) {
    gpu::Recorder recorder(clear.device(), fill_holes_name);
    const Regions pieces = connected_components(clear);
    Array stays = touches_border(recorder, pieces.labels(), extent, pieces.count());
    if (max_area) {
        stays = select(greater(region_stats(pieces).area, *max_area), 1, stays);
    }
    return equal(paint_numbers(pieces.labels(), extent, cast(stays, DType::u8)), 0);
}

/// The result takes the place of `clear`.
Array fill_holes_cpu(const Array& clear, const Extent& extent, std::uint32_t max_area) {
    const segment::PieceRuns pieces = segment::find_piece_runs(fill_holes_name, clear, extent, 1);
    std::vector<std::uint8_t> is_filled(pieces.count, 1);
    std::vector<std::uint32_t> areas(pieces.count);
    for (std::int64_t row = 0; row < extent.rows(); ++row) {
        const bool is_border = is_border_row(extent, row);
        for (std::uint32_t i = pieces.first_runs[row]; i < pieces.first_runs[row + 1]; ++i) {
            const auto [piece, begin, end] = pieces.runs[i];
            areas[piece] += end - begin;
            if (is_border || begin == row * extent.width || end == (row + 1) * extent.width ||
                areas[piece] > max_area) {
                is_filled[piece] = 0;
            }
        }
    }
    pieces.paint<std::uint8_t>(is_filled, 1, clear);
    return clear.reshape(pixel_shape(extent));
}

}  // namespace

Array detail::fill_holes_up_to(const Array& flags, std::optional<std::uint32_t> max_area) {
    const Extent extent = extent_of(fill_holes_name, "flags", flags);
    const Array clear = equal(byte_flags(fill_holes_name, "flags", flags), 0);
    if (extent.pixels() == 0) {
        return clear.reshape(pixel_shape(extent));
    }
    return flags.device().is_gpu() ? fill_holes_gpu(clear, extent, max_area)
                                   : fill_holes_cpu(clear, extent, max_area.value_or(~0U));
}

Array fill_holes(const Array& flags) { return fill_holes_up_to(flags, std::nullopt); }

}  // namespace windrow
