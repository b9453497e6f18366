// The twin of band_fragments.wgsl. With 64 bits, a least value and its piece take one turn.
#include <algorithm>
#include <atomic>
#include <span>
#include <utility>
#include <vector>

#include "cpu/atomics.hpp"
#include "cpu/parallel.hpp"
#include "regions/labels.hpp"
#include "segment/band_fragments.hpp"

namespace windrow::detail::segment {
namespace {

constexpr std::uint64_t none = ~std::uint64_t{0};
constexpr auto relaxed = std::memory_order_relaxed;

/// Calls body(row, scratch for find_differences()) for the rows of all slices, in parallel.
template <class Body>
void for_each_row(const Pieces& pieces, const Body& body) {
    const std::int64_t width = pieces.extent.width;
    cpu::parallel_for(pieces.labels.device(), pieces.extent.rows(), rows_per_task(width),
                      [&](std::int64_t first, std::int64_t end) {
                          std::vector<std::uint32_t> positions(width + position_slack);
                          for (std::int64_t row = first; row < end; ++row) {
                              body(row, positions.data());
                          }
                      });
}

/// For each fragment, the distance to the neighbour that it joins, above that neighbour.
void choose_neighbors(const FragmentParams& params, const Pieces& pieces, const Array& means,
                      std::int64_t words, std::uint64_t* choices) {
    const auto* const sizes = host_data<const std::uint32_t>(pieces.sizes);
    const auto* const clusters = host_data<const std::uint32_t>(pieces.clusters);
    const auto* const levels = host_data<const std::uint32_t>(means);
    const auto introduce = [&](std::uint32_t one, std::uint32_t other) {
        const bool keeps_one = sizes[one] >= params.min_size;
        const bool keeps_other = sizes[other] >= params.min_size;
        if (keeps_one && keeps_other) {
            return;
        }
        const bool one_joins = keeps_other || (!keeps_one && one > other);
        const std::uint32_t* const a = levels + (clusters[one] * words);
        const std::uint32_t* const b = levels + (clusters[other] * words);
        const std::uint64_t distance =
            (words == 1 ? level_distance(a, b, 4) : level_distance(a, b, 4 * words)) +
            (keeps_one || keeps_other ? 0 : band_fragment_penalty);
        lower_to(choices[one_joins ? one : other], (distance << 32) | (one_joins ? other : one));
    };
    const Extent& extent = pieces.extent;
    for_each_row(pieces, [&](std::int64_t row, std::uint32_t* positions) {
        const auto* const own =
            host_data<const std::uint32_t>(pieces.labels) + (row * extent.width);
        const auto compare = [&](std::int64_t step, std::int64_t count) {
            std::pair<std::uint32_t, std::uint32_t> last;
            const std::int64_t found = find_differences(own, own + step, count, positions);
            for (const std::uint32_t x : std::span(positions, found)) {
                const std::pair both(own[x], own[x + step]);
                if (std::exchange(last, both) != both && both.first != 0 && both.second != 0) {
                    introduce(both.first - 1, both.second - 1);
                }
            }
        };
        compare(1, extent.width - 1);
        if ((row + 1) % extent.height != 0) {
            compare(extent.width, extent.width);
        }
        if (row + extent.height < extent.rows()) {
            compare(extent.width * extent.height, extent.width);
        }
    });
}

}  // namespace

void measure_pieces_cpu(const Array& assignment, const Pieces& pieces) {
    const std::int64_t width = pieces.extent.width;
    auto* const sizes = host_data<std::uint32_t>(pieces.sizes);
    auto* const clusters = host_data<std::uint32_t>(pieces.clusters);
    for_each_row(pieces, [&](std::int64_t row, std::uint32_t* positions) {
        const auto* const assigned = host_data<const std::uint32_t>(assignment) + (row * width);
        for_each_run(
            host_data<const std::uint32_t>(pieces.labels) + (row * width), width, max_pixels,
            positions, [&](std::uint32_t piece, std::int64_t begin, std::int64_t end) {
                if (std::atomic_ref(sizes[piece - 1]).fetch_add(end - begin, relaxed) == 0) {
                    clusters[piece - 1] = assigned[begin] - 1;
                }
            });
    });
}

void rank_pieces_cpu(const FragmentParams& params, const Pieces& pieces, std::int64_t clusters,
                     const Array& tally) {
    const std::span sizes(host_data<std::uint32_t>(pieces.sizes), capacity_elements(pieces.sizes));
    const auto* const owners = host_data<const std::uint32_t>(pieces.clusters);
    auto* const words = host_data<std::uint32_t>(tally);
    std::vector<std::uint64_t> largest(clusters, none);
    for (std::uint32_t piece = 0; piece < sizes.size(); ++piece) {
        std::uint64_t& held = largest[owners[piece]];
        held = std::min(held, (std::uint64_t{~sizes[piece]} << 32) | piece);
    }
    for (std::uint32_t piece = 0; piece < sizes.size(); ++piece) {
        if (static_cast<std::uint32_t>(largest[owners[piece]]) == piece) {
            sizes[piece] = largest_piece;
            ++words[0];
        } else if (sizes[piece] >= params.min_size) {
            words[2 + words[1]++] = sizes[piece];
        }
    }
}

Components number_pieces_cpu(const FragmentParams& params, const Pieces& pieces, const Array& means,
                             std::int64_t words) {
    const Device device = means.device();
    std::vector<std::uint64_t> choices(capacity_elements(pieces.sizes), none);
    choose_neighbors(params, pieces, means, words, choices.data());
    // The sizes have done their work. A fragment joins a kept piece or an earlier one.
    auto* const labels = host_data<std::uint32_t>(pieces.sizes);
    std::uint32_t count = 0;
    for (std::size_t piece = 0; piece < choices.size(); ++piece) {
        count += choices[piece] == none ? 1 : 0;
        labels[piece] = count;
    }
    for (std::size_t piece = 0; piece < choices.size(); ++piece) {
        if (choices[piece] != none) {
            labels[piece] = labels[static_cast<std::uint32_t>(choices[piece])];
        }
    }
    return {pieces.sizes, upload(device, std::array{count})};
}

}  // namespace windrow::detail::segment
