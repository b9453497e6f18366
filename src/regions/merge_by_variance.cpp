#include "regions/merge_by_variance.hpp"

#include <algorithm>
#include <cmath>
#include <utility>
#include <windrow/primitives.hpp>

#include "core/arithmetic.hpp"
#include "core/arrays.hpp"
#include "core/fail.hpp"
#include "core/interrupt.hpp"

namespace windrow::detail {
namespace {

/// As "primitives/workgroup_sums.wgsl" has it.
constexpr std::int64_t merge_threads = 256;
/// On an H100. Scattered atomics take far longer than their bytes would.
constexpr double item_seconds = 5e-11;
/// The share of regions that a round leaves, on photographs.
constexpr double usual_share_left = 0.86;
/// Then a GPU's tables shrink to the borders that are left, which keeps the time linear.
constexpr int most_rounds_between_waits = 20;

Array new_words(const gpu::Recorder& recorder, std::int64_t count) {
    recorder.require_fits_binding(4 * count);
    return Array::empty(recorder.device(), DType::u32, {count});
}

void dispatch(gpu::Recorder& recorder, std::string_view entry_point, std::vector<Array> arrays,
              std::int64_t items, const MergeParams& params) {
    static const gpu::Defines defines = with_border_table(
        {{"THREADS", merge_threads},
         {"VARIANCE_FLOOR", merge_variance_floor},
         {"SIZE_WEIGHT", merge_size_weight},
         {"MOST_RATIO_BITS", most_ratio_bits},
         {"CHOICES_PER_MERGE", choices_per_merge},
         {"KEY_HASH_BITS", key_hash_bits},
         {"KEY_OCTAVE", key_octave},
         {"KEY_OFFSET_OCTAVES", key_offset_octaves},
         {"WAITING_KEY", waiting_key},
         {"KEY_BIN_BITS", key_bin_bits},
         {"MOST_KEY", most_key},
         {"RANK_ROUND_BITS", rank_round_bits},
         {"UNMERGED_RANK", unmerged_rank},
         {"EMPTY_RANK", empty_rank},
         {"MEAN_BITS", mean_bits},
         {"SQUARE_BITS", square_bits},
         {"LOG_CURVE", concat(log_curve[0], "u, ", log_curve[1], "u, ", log_curve[2], "u")}});
    recorder.dispatch(
        gpu::builtin(recorder.device(), "regions/merge_by_variance.wgsl", entry_point, defines),
        std::move(arrays), ceil_div(items, merge_threads), params,
        item_seconds * static_cast<double>(items));
}

MergeState start(gpu::Recorder& recorder, const MergeParams& params, const RegionStats& stats,
                 BorderTable borders) {
    const std::int64_t regions = params.regions;
    const std::int64_t fields = 1 + (2 * std::int64_t{params.channels});
    MergeState state{
        .totals = new_words(recorder, 2 * fields * regions),
        .moments = new_words(recorder, (1 + fields) * regions),
        .links = new_words(recorder, regions * std::int64_t{sizeof(MergeLink) / 4}),
        .ranks = new_words(recorder, 2 * regions),
        .keys = new_words(recorder, borders.slots()),
        .bins = new_words(recorder, key_bins),
        .progress = Array::zeros(recorder.device(), DType::u32, {sizeof(MergeProgress) / 4}),
        .borders = std::move(borders)};
    if (recorder.device().is_gpu()) {
        dispatch(recorder, "start",
                 {stats.area, stats.mean, stats.variance, state.totals, state.moments, state.links,
                  state.ranks, state.progress},
                 regions, params);
    } else {
        start_merging_cpu(params, stats, state);
    }
    return state;
}

/// There are at most `borders`, whose number never grows.
void merge_round(gpu::Recorder& recorder, MergeParams params, MergeState& state,
                 std::int64_t borders) {
    const std::int64_t next_slots = slots_for_borders(borders);
    if (!state.next_borders.lengths || state.next_borders.slots() != next_slots) {
        state.next_borders = empty_border_table(recorder.device(), next_slots, params.regions);
    }
    params.spacing = state.next_borders.spacing;
    if (recorder.device().is_gpu()) {
        const BorderTable& old = state.borders;
        const BorderTable& next = state.next_borders;
        const auto run = [&](std::string_view entry_point, std::vector<Array> arrays) {
            dispatch(recorder, entry_point, std::move(arrays), old.slots(), params);
        };
        run("weigh", {state.moments, state.links, state.progress, old.pairs, old.lengths,
                      state.keys, state.bins});
        run("choose", {state.links, old.pairs, state.keys, state.bins});
        run("join",
            {state.totals, state.links, state.ranks, state.progress, old.pairs, state.bins});
        run("relink", {state.totals, state.moments, state.links, state.progress, old.pairs,
                       old.lengths, next.pairs, next.lengths});
    } else {
        merge_round_cpu(params, state);
    }
    std::swap(state.borders, state.next_borders);
}

/// How many rounds to record before the next wait. More than are needed change no result.
int rounds_to_record(const Device& device, std::int64_t regions, std::int64_t count) {
    if (!device.is_gpu()) {
        return 1;
    }
    const double expected = std::log(static_cast<double>(count) / static_cast<double>(regions)) /
                            std::log(usual_share_left);
    return std::min(static_cast<int>(std::ceil(expected)) + 1, most_rounds_between_waits);
}

MergeProgress wait_for_progress(const MergeState& state) {
    MergeProgress progress{};
    state.progress.read_bytes(std::as_writable_bytes(std::span(&progress, 1)));
    return progress;
}

}  // namespace

MergeOrder merge_by_variance(gpu::Recorder& recorder, const RegionStats& stats, BorderTable borders,
                             std::uint32_t first_weight, std::int64_t count) {
    MergeParams params{.regions = as_u32(stats.area.capacity()),
                       .channels = as_u32(capacity_shape(stats.mean)[1]),
                       .first_weight = first_weight};
    MergeProgress progress{.occupied = params.regions, .borders = as_u32(borders.count)};
    MergeState state = start(recorder, params, stats, std::move(borders));
    const auto left = [&] { return std::int64_t{progress.occupied} - progress.merges; };
    const auto is_done = [&] { return left() <= count || progress.borders == 0; };
    if (is_done()) {
        progress.occupied = wait_for_progress(state).occupied;
    }
    while (!is_done()) {
        poll_interrupt();
        for (int rounds = rounds_to_record(recorder.device(), left(), count); rounds > 0;
             --rounds) {
            params.counts_borders = rounds == 1 ? 1 : 0;
            merge_round(recorder, params, state, progress.borders);
            ++params.round;
        }
        progress = wait_for_progress(state);
    }
    const std::int64_t regions = params.regions;
    const Sorted by_rank =
        sort_by_key(state.ranks.slice(0, regions), state.ranks.slice(regions, 2 * regions));
    return {state.links, by_rank.values, progress.occupied, progress.merges};
}

Regions cut_merges(gpu::Recorder& recorder, const MergeOrder& merged, const Array& labels,
                   std::int64_t count) {
    if (merged.occupied == 0) {
        return {Array::zeros(recorder.device(), DType::u32, labels.shape()), 0};
    }
    const std::int64_t regions = merged.order.capacity();
    const MergeParams params{
        .regions = as_u32(regions),
        .merges = as_u32(std::clamp<std::int64_t>(merged.occupied - count, 0, merged.merges)),
        .occupied = as_u32(merged.occupied)};
    const Array kept = new_words(recorder, regions);
    const Array new_labels = new_words(recorder, regions);
    if (recorder.device().is_gpu()) {
        dispatch(recorder, "mark_kept", {merged.order, kept}, regions, params);
        dispatch(recorder, "renumber", {merged.links, kept, inclusive_scan(kept), new_labels},
                 regions, params);
    } else {
        mark_kept_cpu(params, merged, kept);
        renumber_cpu(merged, kept, inclusive_scan(kept), new_labels);
    }
    return {paint_regions(labels, new_labels), merged.occupied - params.merges};
}

}  // namespace windrow::detail
