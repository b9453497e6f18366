#include "segment/band_fragments.hpp"

#include <algorithm>
#include <functional>
#include <utility>
#include <windrow/primitives.hpp>
#include <windrow/regions.hpp>

#include "core/extents.hpp"
#include "segment/volume_components.hpp"

namespace windrow::detail::segment {
namespace {

/// Of a thread, on an H100.
constexpr double thread_seconds = 5e-11;

class FragmentShader {
public:
    FragmentShader(gpu::Recorder& recorder, std::int64_t words)
        : recorder_(recorder),
          defines_(with_bands(words, {{"MEASURED_ROWS", summed_rows},
                                      {"LARGEST_PIECE", largest_piece},
                                      {"FRAGMENT_PENALTY", band_fragment_penalty}})) {}

    void run(std::string_view entry_point, const std::vector<Array>& arrays,
             const FragmentParams& params, const Stretch& stretch) const {
        dispatch_stretch(
            recorder_,
            gpu::builtin(recorder_.device(), "segment/band_fragments.wgsl", entry_point, defines_),
            arrays, params, stretch);
    }

private:
    gpu::Recorder& recorder_;
    gpu::Defines defines_;
};

/// The least size of a piece that is kept.
std::uint32_t threshold_of(const Array& tally, const FragmentRule& rule) {
    if (!rule.most_labels) {
        return rule.min_size;
    }
    std::vector<std::uint32_t> words = tally.read<std::uint32_t>();
    const std::span extras = std::span(words).subspan(2, words[1]);
    const std::int64_t room = std::max<std::int64_t>(*rule.most_labels - words[0], 0);
    if (std::ssize(extras) <= room) {
        return rule.min_size;
    }
    const auto first_left_out = extras.begin() + static_cast<std::ptrdiff_t>(room);
    std::ranges::nth_element(extras, first_left_out, std::greater());
    return std::min<std::int64_t>(*first_left_out + 1, rule.sure_size);
}

void rank_pieces_gpu(gpu::Recorder& recorder, const FragmentShader& shader, FragmentParams params,
                     const Array& assignment, const Pieces& pieces, std::int64_t clusters,
                     const Array& tally) {
    const Extent& extent = pieces.extent;
    const std::int64_t slabs = ceil_div(extent.height, summed_rows);
    const auto first_row = [&](std::int64_t line) {
        return (line / slabs * extent.height) + (line % slabs * summed_rows);
    };
    const Sweep sweep{
        slabs * extent.depth, extent.width, thread_seconds, {0, summed_rows}, first_row};
    for (const Stretch& stretch : stretches(recorder, extent, 4, sweep)) {
        shader.run(
            "measure",
            {stretch.of(assignment), stretch.of(pieces.labels), pieces.sizes, pieces.clusters},
            params, stretch);
    }
    const Stretch each_piece = all_threads(capacity_elements(pieces.sizes), thread_seconds);
    const Array largest = zero_words(recorder, 2 * clusters);
    for (params.second_turn = 0; params.second_turn < 2; ++params.second_turn) {
        shader.run("find_largest", {pieces.sizes, pieces.clusters, largest}, params, each_piece);
    }
    shader.run("rank", {pieces.sizes, pieces.clusters, largest, tally}, params, each_piece);
}

Components number_pieces_gpu(gpu::Recorder& recorder, const FragmentShader& shader,
                             FragmentParams params, const Pieces& pieces, const Array& means) {
    const Extent& extent = pieces.extent;
    const std::int64_t count = capacity_elements(pieces.sizes);
    const Array nearness = zero_words(recorder, count);
    const Array choices = zero_words(recorder, count);
    const Sweep sweep{extent.rows(), extent.width, thread_seconds, {0, diagonal_rows(extent)}};
    for (params.second_turn = 0; params.second_turn < 2; ++params.second_turn) {
        for (const Stretch& stretch : stretches(recorder, extent, 4, sweep)) {
            shader.run("choose_neighbors",
                       {stretch.of(pieces.labels), pieces.sizes, pieces.clusters, means, nearness,
                        choices},
                       params, stretch);
        }
    }
    const Stretch each_piece = all_threads(count, thread_seconds);
    const Array kept = new_words(recorder, count);
    shader.run("mark_kept", {choices, kept}, params, each_piece);
    const Scan numbers = scan(kept, {.inclusive = true});
    const Array labels = new_words(recorder, count);
    shader.run("resolve", {choices, labels, numbers.sums}, params, each_piece);
    return {labels, numbers.total};
}

}  // namespace

Components join_fragments(gpu::Recorder& recorder, Array assignment, const Extent& extent,
                          const Array& means, std::int64_t words, const FragmentRule& rule) {
    Components found = on_gpu(recorder) ? volume_components_gpu(recorder, assignment, extent, 1)
                                        : volume_components_cpu(assignment, extent, 1);
    const std::int64_t count = found.count.read<std::uint32_t>()[0];
    if (count == 0) {
        return found;
    }
    const std::int64_t clusters = capacity_elements(means) / words;
    const Pieces pieces{found.labels, extent, zero_words(recorder, count),
                        new_words(recorder, count)};
    const Array tally = zero_words(recorder, 2 + std::min(count, extent.pixels() / rule.min_size));
    FragmentParams params{
        .size = {as_u32(extent.width), as_u32(extent.height), as_u32(extent.depth)},
        .min_size = as_u32(rule.min_size)};
    const FragmentShader shader(recorder, words);
    if (on_gpu(recorder)) {
        rank_pieces_gpu(recorder, shader, params, assignment, pieces, clusters, tally);
    } else {
        measure_pieces_cpu(assignment, pieces);
        rank_pieces_cpu(params, pieces, clusters, tally);
    }
    assignment = {};
    params.min_size = threshold_of(tally, rule);
    const Components numbered = on_gpu(recorder)
                                    ? number_pieces_gpu(recorder, shader, params, pieces, means)
                                    : number_pieces_cpu(params, pieces, means, words);
    const Array rows = pieces.labels.reshape({extent.rows(), extent.width});
    return {paint_regions(rows, numbered.labels).reshape(pixel_shape(extent)), numbered.count};
}

}  // namespace windrow::detail::segment
