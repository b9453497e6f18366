#include "segment/pieces.hpp"

#include <algorithm>

#include "core/arithmetic.hpp"
#include "core/arrays.hpp"
#include "cpu/parallel.hpp"

namespace windrow::detail::segment {
namespace {

// As in pieces.wgsl.
constexpr std::int64_t tile_side = 32;
constexpr std::int64_t group_size = 256;
constexpr std::int64_t threads_per_word = 4;

void find_pieces_gpu(Queue& queue, const PieceParams& params, const Array& samples,
                     const Array& centers, const Pieces& pieces) {
    const std::int64_t across = ceil_div(params.width, tile_side);
    const std::int64_t tiles = across * ceil_div(params.height, tile_side) * params.frames;
    const std::int64_t frame_words = across * params.height;
    const std::int64_t word_groups =
        ceil_div(frame_words * params.frames * threads_per_word, group_size);
    const std::int64_t blocks =
        ceil_div(ceil_div(params.clusters, 32) + frame_words, group_size) * params.frames;

    const Array values = padded(samples);
    const Array& parents = pieces.labels.words;
    const Array states = queue.words(capacity_elements(parents));
    const Array roots = queue.words(frame_words * params.frames);
    const Array largest = queue.zeros(std::max<std::int64_t>(params.clusters, 1) * params.frames);
    const Array kept = queue.words(blocks * group_size * 2);
    const Array block_starts = queue.words(blocks);

    const auto run = [&](std::string_view entry_point, std::vector<Array> arrays,
                         std::int64_t groups, std::int64_t sample_bytes = 4,
                         bool copy_centers = false) {
        queue.dispatch("segment/pieces.wgsl", entry_point, std::move(arrays), groups, params,
                       {{"SAMPLE_BYTES", sample_bytes},
                        {"CHANNELS", 1},
                        {"COPY_CENTERS", copy_centers ? 1 : 0}});
    };
    run("label_tiles", {values, parents, states, roots}, tiles, size_of(samples.dtype()));
    run("join_tiles", {values, parents}, tiles, size_of(samples.dtype()));
    run("gather_sizes", {parents, states, roots}, word_groups);
    if (params.clusters != 0) {
        run("find_largest", {values, parents, states, roots, largest}, word_groups);
    }
    run("classify", {values, parents, states, roots, largest}, word_groups);
    if (params.clusters != 0) {
        run("choose_neighbors", {values, states, parents, centers}, tiles);
    }
    run("rank_kept", {states, roots, largest, kept, block_starts}, blocks);
    run("sum_blocks", {block_starts, pieces.count}, params.frames);
    if (pieces.centers) {
        run("resolve", {values, states, roots, kept, block_starts, centers, pieces.centers},
            word_groups, 4, true);
    } else {
        run("resolve", {values, states, roots, kept, block_starts}, word_groups);
    }
    run("paint", {parents, states}, ceil_div(capacity_elements(parents), group_size * 4));
}

template <class T>
void widen(const Array& values, const Array& words) {
    const T* const from = host_data<T>(values);
    auto* const to = host_data<std::uint32_t>(words);
    cpu::parallel_for(values.device(), capacity_elements(values), 1 << 16,
                      [&](std::int64_t begin, std::int64_t end) {
                          std::copy(from + begin, from + end, to + begin);
                      });
}

PieceParams params_of(const Plane& plane) {
    return {.width = plane.width,
            .height = plane.height,
            .frames = plane.frames,
            .max_label = max_pixels};
}

}  // namespace

Pieces label_pieces(Queue& queue, const Plane& values, bool diagonal) {
    PieceParams params = params_of(values);
    params.diagonal = diagonal ? 1 : 0;
    queue.require_room(values.frame_pixels());
    Pieces pieces{values.empty_like(), queue.words(values.frames)};
    if (queue.on_gpu()) {
        find_pieces_gpu(queue, params, values.words, {}, pieces);
    } else if (size_of(values.words.dtype()) == 4) {
        find_pieces_cpu(params, values.words, {}, pieces);
    } else {
        (values.words.dtype() == DType::u8
             ? widen<std::uint8_t>
             : widen<std::uint16_t>)(values.words, pieces.labels.words);
        find_pieces_cpu(params, pieces.labels.words, {}, pieces);
    }
    return pieces;
}

Pieces connect(Queue& queue, const Plane& assignment, const Array& centers, std::uint32_t min_size,
               std::uint32_t max_label) {
    PieceParams params = params_of(assignment);
    params.clusters = capacity_elements(centers) / 4 / assignment.frames;
    params.min_size = min_size;
    Pieces pieces{queue.on_gpu() ? assignment.empty_like() : assignment,
                  queue.words(assignment.frames)};
    if (max_label != 0) {
        params.max_label = max_label;
        pieces.centers = queue.zeros(std::int64_t{4} * max_label * assignment.frames);
    }
    if (queue.on_gpu()) {
        find_pieces_gpu(queue, params, assignment.words, centers, pieces);
    } else {
        find_pieces_cpu(params, assignment.words, centers, pieces);
    }
    return pieces;
}

}  // namespace windrow::detail::segment
