#include "segment/components.hpp"

#include <algorithm>

#include "core/arithmetic.hpp"
#include "core/arrays.hpp"
#include "cpu/parallel.hpp"
#include "segment/tuning.hpp"

namespace windrow::detail::segment {
namespace {

/// So that a row of a tile is a word of bits.
constexpr std::int64_t tile_side = 32;

gpu::Defines defines_for(std::int64_t sample_bytes, bool copy_centers) {
    return with_layout({{"SAMPLE_BYTES", sample_bytes},
                        {"CHANNELS", 1},
                        {"COPY_CENTERS", copy_centers ? 1 : 0},
                        {"TILE_SIDE", tile_side},
                        {"GROUP_THREADS", group_threads},
                        {"BORDER_ROWS", border_rows},
                        {"PAINT_PIXELS", paint_pixels},
                        {"FRAGMENT_COST", fragment_penalty}});
}

void find_components_gpu(gpu::Recorder& recorder, ComponentParams params, const Array& samples,
                         const Array& centers, const Labeling& labeling) {
    const std::int64_t across = ceil_div(params.width, tile_side);
    const std::int64_t tiles = across * ceil_div(params.height, tile_side) * params.frames;
    const std::int64_t frame_words = across * params.height;
    const bool is_small = frame_words * params.frames <= few_root_words;
    params.word_threads = is_small ? tile_side : threads_per_word;
    params.border_rows = is_small ? 1 : border_rows;
    const std::int64_t word_groups =
        ceil_div(frame_words * params.frames * params.word_threads, group_threads);
    const std::int64_t pages =
        ceil_div(ceil_div(params.clusters, 32) + frame_words, group_threads) * params.frames;

    const Array values = padded(samples);
    const Array& parents = labeling.labels.words;
    const Array states = new_words(recorder, capacity_elements(parents));
    const Array roots = new_words(recorder, frame_words * params.frames);
    const Array largest = zero_words(recorder, (std::int64_t{params.clusters} + 1) * params.frames);
    const Array kept = new_words(recorder, pages * group_threads * 2);
    const Array page_starts = new_words(recorder, pages);

    static const gpu::Defines for_words = defines_for(4, false);
    static const gpu::Defines with_centers = defines_for(4, true);
    const gpu::Defines for_samples = defines_for(size_of(samples.dtype()), false);
    const auto run = [&](std::string_view entry_point, std::vector<Array> arrays,
                         std::int64_t groups, const gpu::Defines* defines = nullptr) {
        dispatch_shader(recorder, "segment/components.wgsl", entry_point, std::move(arrays), groups,
                        params, defines != nullptr ? *defines : for_words);
    };
    run("label_tiles", {values, parents, states, roots}, tiles, &for_samples);
    run("join_tiles", {values, parents}, tiles, &for_samples);
    run("gather_sizes", {parents, states, roots}, word_groups);
    if (params.clusters != 0) {
        run("find_largest", {values, parents, states, roots, largest}, word_groups);
    }
    run("classify", {values, parents, states, roots, largest}, word_groups);
    if (params.clusters != 0) {
        const std::int64_t rows = params.border_rows * group_threads / tile_side;
        run("choose_neighbors", {values, states, parents, centers},
            across * ceil_div(params.height, rows) * params.frames);
    }
    run("rank_kept", {states, roots, largest, kept, page_starts}, pages);
    run("sum_pages", {page_starts, labeling.count}, params.frames);
    if (labeling.centers) {
        run("resolve", {values, states, roots, kept, page_starts, centers, labeling.centers},
            word_groups, &with_centers);
    } else {
        run("resolve", {values, states, roots, kept, page_starts}, word_groups);
    }
    run("paint", {parents, states},
        ceil_div(capacity_elements(parents), group_threads * paint_pixels));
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

ComponentParams params_of(const PixelMap& map) {
    return {
        .width = map.width, .height = map.height, .frames = map.frames, .max_label = max_pixels};
}

}  // namespace

Labeling label_components(gpu::Recorder& recorder, const PixelMap& values, bool diagonal) {
    ComponentParams params = params_of(values);
    params.diagonal = diagonal ? 1 : 0;
    require_room(recorder, values.frame_pixels());
    Labeling labeling{values.empty_like(), new_words(recorder, values.frames)};
    if (on_gpu(recorder)) {
        find_components_gpu(recorder, params, values.words, {}, labeling);
    } else if (size_of(values.words.dtype()) == 4) {
        find_components_cpu(params, values.words, {}, labeling);
    } else {
        (values.words.dtype() == DType::u8
             ? widen<std::uint8_t>
             : widen<std::uint16_t>)(values.words, labeling.labels.words);
        find_components_cpu(params, labeling.labels.words, {}, labeling);
    }
    return labeling;
}

Labeling connect(gpu::Recorder& recorder, const PixelMap& assignment, const Array& centers,
                 const ConnectOptions& options) {
    ComponentParams params = params_of(assignment);
    params.clusters = capacity_elements(centers) / 4 / assignment.frames;
    params.min_size = options.min_size;
    params.most_extras = options.most_extras;
    Labeling labeling{on_gpu(recorder) ? assignment.empty_like() : assignment,
                      new_words(recorder, assignment.frames)};
    if (options.max_label != 0) {
        params.max_label = options.max_label;
        labeling.centers =
            zero_words(recorder, std::int64_t{4} * options.max_label * assignment.frames);
    }
    if (on_gpu(recorder)) {
        find_components_gpu(recorder, params, assignment.words, centers, labeling);
    } else {
        find_components_cpu(params, assignment.words, centers, labeling);
    }
    return labeling;
}

}  // namespace windrow::detail::segment
