// The rounds that merge_by_variance.hpp describes. merge_by_variance.wgsl has the same steps in the
// same order.
#include <algorithm>
#include <atomic>
#include <bit>
#include <numeric>
#include <span>
#include <utility>

#include "core/arrays.hpp"
#include "cpu/atomics.hpp"
#include "cpu/parallel.hpp"
#include "regions/merge_by_variance.hpp"

namespace windrow::detail {
namespace {

constexpr std::uint32_t none = 0xffffffff;
constexpr auto relaxed = std::memory_order_relaxed;
constexpr std::int64_t regions_per_task = 2048;
constexpr std::int64_t slots_per_task = 4096;

/// The two regions of a slot.
struct Border {
    std::uint32_t low;
    std::uint32_t high;
};

template <class T>
void store(T& shared, T value) {
    std::atomic_ref(shared).store(value, relaxed);
}

template <class T>
void add(T& shared, T value) {
    std::atomic_ref(shared).fetch_add(value, relaxed);
}

// Fixed point.

/// Of a value from 1 up, in 1/65536.
std::uint32_t logarithm(std::uint32_t value) {
    const int zeros = std::countl_zero(value | 1);
    const std::uint32_t x = ((value << zeros) >> 15) & 0xffff;
    const std::uint32_t bend =
        log_curve[0] - ((x * (log_curve[1] - ((x * log_curve[2]) >> 16))) >> 16);
    return ((31 - zeros) << 16) + x + ((((x * (65536 - x)) >> 16) * bend) >> 16);
}

/// `share` is below 65536, which stands for 1.
std::uint32_t part(std::uint64_t value, std::uint32_t share) { return (value * share) >> 16; }

std::uint32_t square_of_mean(std::uint64_t mean) {
    return (mean * mean) >> ((2 * mean_bits) - square_bits);
}

std::uint32_t bin_of(std::uint32_t bid) { return bid >> (32 - key_bin_bits); }

class Rounds {
public:
    Rounds(const MergeParams& params, const MergeState& state)
        : params_(params),
          state_(state),
          totals_(host_data<std::uint64_t>(state.totals)),
          moments_(host_data<std::uint32_t>(state.moments)),
          links_(host_data<MergeLink>(state.links)),
          ranks_(host_data<std::uint32_t>(state.ranks)),
          progress_(*host_data<MergeProgress>(state.progress)),
          old_pairs_(host_data<Border>(state.borders.pairs)),
          old_lengths_(host_data<std::uint32_t>(state.borders.lengths)),
          keys_(host_data<std::uint32_t>(state.keys)),
          bins_(host_data<std::uint32_t>(state.bins), key_bins) {}

    void start(const RegionStats& stats, std::int64_t first, std::int64_t end) const {
        const auto* const areas = host_data<const std::uint32_t>(stats.area);
        const auto* const means = host_data<const float>(stats.mean);
        const auto* const variances = host_data<const float>(stats.variance);
        std::uint32_t occupied = 0;
        for (std::uint32_t region = first; region < end; ++region) {
            const std::uint64_t area = areas[region];
            const std::span totals = totals_of(region);
            std::uint32_t entropy = 0;
            for (std::uint32_t channel = 0; channel < params_.channels; ++channel) {
                const std::size_t index = (std::size_t{region} * params_.channels) + channel;
                const auto mean = static_cast<std::uint32_t>(means[index] * (1 << mean_bits));
                const std::uint32_t mean_square =
                    static_cast<std::uint32_t>(variances[index] * (1 << square_bits)) +
                    square_of_mean(mean);
                totals[1 + (2 * channel)] = mean * area;
                totals[2 + (2 * channel)] = mean_square * area;
                entropy += store_channel(region, channel, mean, mean_square);
            }
            totals[0] = area;
            store_area_and_entropy(region, area, entropy);
            links_[region] = {none, none, region};
            ranks_[region] = area == 0 ? empty_rank : unmerged_rank;
            ranks_[std::size_t{params_.regions} + region] = region;
            occupied += area != 0 ? 1 : 0;
        }
        add(progress_.occupied, occupied);
    }

    void weigh() const {
        each_task([&](std::int64_t first, std::int64_t end) {
            each_border(first, end, [&](std::uint32_t slot, Border border) {
                keys_[slot] = key_of(border, old_lengths_[slot]);
                lower_to(links_[border.low].least_key, keys_[slot]);
                lower_to(links_[border.high].least_key, keys_[slot]);
            });
        });
    }

    void choose() const {
        std::ranges::fill(bins_, 0);
        each_task([&](std::int64_t first, std::int64_t end) {
            std::array<std::uint32_t, key_bins> bins{};
            each_border(first, end, [&](std::uint32_t slot, Border border) {
                const std::uint32_t key = keys_[slot];
                const bool low_chooses = links_[border.low].least_key == key;
                const bool high_chooses = links_[border.high].least_key == key;
                if (low_chooses) {
                    lower_to(links_[border.low].choice, border.high);
                }
                if (high_chooses) {
                    lower_to(links_[border.high].choice, border.low);
                }
                if (low_chooses || high_chooses) {
                    ++bins[bin_of(bid_of(high_chooses ? border.high : border.low, key,
                                         low_chooses && high_chooses))];
                }
            });
            for (std::size_t bin = 0; bin < bins.size(); ++bin) {
                if (bins[bin] != 0) {
                    add(bins_[bin], bins[bin]);
                }
            }
        });
    }

    void join() const {
        const std::uint32_t last_bin = find_last_bin();
        each_task([&](std::int64_t first, std::int64_t end) {
            std::uint32_t merges = 0;
            each_border(first, end, [&](std::uint32_t, Border border) {
                const bool high_chose = links_[border.high].choice == border.low;
                const std::uint32_t region = high_chose ? border.high : border.low;
                const std::uint32_t other = high_chose ? border.low : border.high;
                if (links_[region].choice != other) {
                    return;
                }
                const std::uint32_t bid = bid_to_join(region);
                if (bin_of(bid) > last_bin) {
                    return;
                }
                std::uint32_t root = other;
                while (bin_of(bid_to_join(root)) <= last_bin) {
                    root = links_[root].choice;
                }
                for (std::size_t field = 0; field < totals_of(root).size(); ++field) {
                    add(totals_of(root)[field], totals_of(region)[field]);
                }
                links_[region].parent = other;
                ranks_[region] =
                    (params_.round << (32 - rank_round_bits)) | (bid >> rank_round_bits);
                ++merges;
            });
            add(progress_.merges, merges);
        });
    }

    void relink() const {
        const BorderWriter writer(state_.next_borders);
        progress_.borders = 0;
        each_task([&](std::int64_t first, std::int64_t end) {
            std::uint32_t borders = 0;
            each_border(first, end, [&](std::uint32_t slot, Border border) {
                const std::uint32_t length = std::exchange(old_lengths_[slot], 0);
                old_pairs_[slot] = {};
                const std::uint32_t a = root_of(border.low);
                const std::uint32_t b = root_of(border.high);
                if (a == b) {
                    // Threads that do this for one root all write the same.
                    update_moments(a);
                    return;
                }
                forget_choice(a);
                forget_choice(b);
                borders += writer.add(std::min(a, b) + 1, std::max(a, b) + 1, length) ? 1 : 0;
            });
            add(progress_.borders, borders);
        });
    }

private:
    template <class Body>
    void each_task(const Body& body) const {
        cpu::parallel_for(state_.links.device(), state_.borders.slots(), slots_per_task, body);
    }

    /// Calls body(slot, border) for the slots in use, which are listed first without branching.
    template <class Body>
    void each_border(std::int64_t first, std::int64_t end, const Body& body) const {
        std::array<std::uint32_t, 512> slots;
        while (first < end) {
            std::size_t count = 0;
            for (const std::int64_t stop = std::min(end, first + std::ssize(slots)); first < stop;
                 ++first) {
                slots[count] = first;
                count += old_lengths_[first] != 0 ? 1 : 0;
            }
            for (const std::uint32_t slot : std::span(slots.data(), count)) {
                body(slot, Border{old_pairs_[slot].low - 1, old_pairs_[slot].high - 1});
            }
        }
    }

    // A region's totals and moments.

    [[nodiscard]] std::span<std::uint64_t> totals_of(std::size_t region) const {
        const std::size_t fields = 1 + (2 * params_.channels);
        return {totals_ + (region * fields), fields};
    }

    [[nodiscard]] std::uint32_t* moments_of(std::size_t region) const {
        return moments_ + (region * (2 + (2 * params_.channels)));
    }

    [[nodiscard]] std::uint32_t weight_of(std::uint32_t channel) const {
        return channel == 0 ? params_.first_weight : 1;
    }

    /// Returns the channel's part of the entropy.
    [[nodiscard]] std::uint32_t store_channel(std::uint32_t region, std::uint32_t channel,
                                              std::uint32_t mean, std::uint32_t mean_square) const {
        const std::uint32_t variance = mean_square - std::min(mean_square, square_of_mean(mean)) +
                                       (merge_variance_floor << square_bits);
        store(moments_of(region)[2 + (2 * channel)], mean);
        store(moments_of(region)[3 + (2 * channel)], variance);
        return weight_of(channel) * logarithm(variance);
    }

    void store_area_and_entropy(std::uint32_t region, std::uint32_t area,
                                std::uint32_t entropy) const {
        store(moments_of(region)[0], area);
        store(moments_of(region)[1], entropy);
    }

    void update_moments(std::uint32_t region) const {
        const std::span totals = totals_of(region);
        const std::uint64_t area = totals[0];
        std::uint32_t entropy = 0;
        for (std::uint32_t channel = 0; channel < params_.channels; ++channel) {
            entropy += store_channel(region, channel, totals[1 + (2 * channel)] / area,
                                     totals[2 + (2 * channel)] / area);
        }
        store_area_and_entropy(region, area, entropy);
    }

    void forget_choice(std::uint32_t region) const {
        store(links_[region].least_key, none);
        store(links_[region].choice, none);
    }

    // The parts of a round.

    [[nodiscard]] std::uint32_t key_of(Border border, std::uint32_t length) const {
        const bool swaps = moments_of(border.high)[0] < moments_of(border.low)[0];
        const std::uint32_t* const a = moments_of(swaps ? border.high : border.low);
        const std::uint32_t* const b = moments_of(swaps ? border.low : border.high);
        const std::uint32_t smaller = a[0];
        const std::uint32_t both = smaller + b[0];
        const int drop = 16 - std::min(std::countl_zero(both), 16);
        const std::uint32_t p =
            std::max(((smaller >> drop) << 16) / (both >> drop), 65536U >> most_ratio_bits);
        const std::uint32_t q = 65536 - p;
        const std::uint32_t pq = part(p, q);

        // The cost for each pixel of the two.
        std::uint32_t entropy = part(merge_size_weight, pq);
        for (std::uint32_t channel = 0; channel < params_.channels; ++channel) {
            const std::uint32_t field = 2 + (2 * channel);
            const std::uint32_t apart =
                (std::max(a[field], b[field]) - std::min(a[field], b[field])) >>
                (mean_bits - (square_bits / 2));
            const std::uint32_t variance =
                part(a[field + 1], p) + part(b[field + 1], q) + part(apart * apart, pq);
            entropy += weight_of(channel) * logarithm(variance);
        }
        const std::uint32_t before = part(a[1], p) + part(b[1], q);
        const std::uint32_t rise = std::max(entropy, before + 1) - before;

        const std::uint32_t above =
            logarithm(rise) + (3 * logarithm(smaller) / 2) + (key_offset_octaves << 16);
        const std::uint32_t below = logarithm(p) + logarithm(length);
        const std::uint32_t cost =
            std::min((above - std::min(above, below)) >> 6, most_key >> key_hash_bits);
        const std::uint32_t hash = pair_hash(pair_hash(border.low, params_.round), border.high);
        return (cost << key_hash_bits) | (hash >> (32 - key_hash_bits));
    }

    /// The key with which a region's choice competes with the others.
    [[nodiscard]] std::uint32_t bid_of(std::uint32_t region, std::uint32_t key,
                                       bool is_mutual) const {
        const bool waits = pair_hash(pair_hash(region, params_.round), region) >= 0x80000000;
        return is_mutual ? key : waits ? waiting_key : key + key_octave;
    }

    /// The bin that completes the round's share of the choices.
    [[nodiscard]] std::uint32_t find_last_bin() const {
        const std::uint32_t wanted = std::reduce(bins_.begin(), bins_.end()) / choices_per_merge;
        std::uint32_t bin = 0;
        for (std::uint32_t sum = bins_[0]; sum <= wanted && bin + 1 < bin_of(waiting_key);) {
            sum += bins_[++bin];
        }
        return bin;
    }

    /// Of two regions that choose each other, the first stays.
    [[nodiscard]] std::uint32_t bid_to_join(std::uint32_t region) const {
        const std::uint32_t other = links_[region].choice;
        const std::uint32_t key = links_[region].least_key;
        const bool stays = links_[other].choice == region && region < other;
        return stays ? waiting_key : bid_of(region, key, links_[other].least_key == key);
    }

    [[nodiscard]] std::uint32_t root_of(std::uint32_t region) const {
        // Most paths are at most one step long, and taking it without a branch saves a
        // misprediction.
        std::uint32_t root = links_[region].parent;
        while (links_[root].parent != root) {
            root = links_[root].parent;
        }
        return root;
    }

    const MergeParams params_;
    const MergeState& state_;
    std::uint64_t* const totals_;
    std::uint32_t* const moments_;
    MergeLink* const links_;
    std::uint32_t* const ranks_;
    MergeProgress& progress_;
    Border* const old_pairs_;
    std::uint32_t* const old_lengths_;
    std::uint32_t* const keys_;
    const std::span<std::uint32_t> bins_;
};

}  // namespace

void start_merging_cpu(const MergeParams& params, const RegionStats& stats,
                       const MergeState& state) {
    const Rounds rounds(params, state);
    cpu::parallel_for(
        state.links.device(), params.regions, regions_per_task,
        [&](std::int64_t first, std::int64_t end) { rounds.start(stats, first, end); });
}

void merge_round_cpu(const MergeParams& params, const MergeState& state) {
    const Rounds rounds(params, state);
    rounds.weigh();
    rounds.choose();
    rounds.join();
    rounds.relink();
}

void mark_kept_cpu(const MergeParams& params, const MergeOrder& merged, const Array& kept) {
    const auto* const order = host_data<const std::uint32_t>(merged.order);
    auto* const flags = host_data<std::uint32_t>(kept);
    cpu::parallel_for(
        kept.device(), params.regions, regions_per_task, [&](std::int64_t first, std::int64_t end) {
            for (std::int64_t place = first; place < end; ++place) {
                flags[order[place]] = place >= params.merges && place < params.occupied ? 1 : 0;
            }
        });
}

void renumber_cpu(const MergeOrder& merged, const Array& kept, const Array& numbers,
                  const Array& new_labels) {
    const auto* const links = host_data<const MergeLink>(merged.links);
    const auto* const flags = host_data<const std::uint32_t>(kept);
    const auto* const from = host_data<const std::uint32_t>(numbers);
    auto* const to = host_data<std::uint32_t>(new_labels);
    cpu::parallel_for(kept.device(), kept.capacity(), regions_per_task,
                      [&](std::int64_t first, std::int64_t end) {
                          for (std::int64_t region = first; region < end; ++region) {
                              std::uint32_t root = region;
                              while (flags[root] == 0 && links[root].parent != root) {
                                  root = links[root].parent;
                              }
                              to[region] = from[root];
                          }
                      });
}

}  // namespace windrow::detail
