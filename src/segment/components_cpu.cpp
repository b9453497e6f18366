// Connected components by union-find over the runs of each row, after He, Chao and Suzuki, "A
// Run-Based Two-Scan Labeling Algorithm", 2008. components.hpp has the rules for fragments. Bit
// masks hold where the runs lie, so that a run costs 8 bytes and noise, with almost a run a pixel,
// stays affordable.
#include <atomic>
#include <bit>
#include <numeric>
#include <vector>

#include "core/arithmetic.hpp"
#include "core/arrays.hpp"
#include "cpu/row_shares.hpp"
#include "segment/components.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "segment/components_cpu.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "segment/lanes-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace windrow::detail::segment::HWY_NAMESPACE {
namespace {

/// A run's link is the index of its parent, or at a root one of these flags with a number.
constexpr std::uint32_t root_flag = 1U << 31;   ///< With the size, and later with the root to join.
constexpr std::uint32_t kept_flags = 3U << 30;  ///< With the label.
constexpr std::uint32_t number_bits = (1U << 30) - 1;
constexpr std::uint32_t undecided = root_flag | number_bits;
constexpr std::uint32_t unnumbered = kept_flags | number_bits;

struct Run {
    std::uint32_t value;
    std::uint32_t link;
};

std::uint32_t load(std::uint32_t& shared) {
    return std::atomic_ref(shared).load(std::memory_order_relaxed);
}

void store(std::uint32_t& shared, std::uint32_t value) {
    std::atomic_ref(shared).store(value, std::memory_order_relaxed);
}

/// How many of the bits up to and including the lowest set one of `lowest` are set in `word`.
std::uint32_t count_through(std::uint64_t word, std::uint64_t lowest) {
    return hwy::PopCount(word & (lowest ^ (lowest - 1)));
}

class ComponentFinder {
public:
    ComponentFinder(const ComponentParams& params, const Array& values, const Array& centers,
                    const Labeling& labeling)
        : params_(params),
          device_(values.device()),
          width_(params.width),
          words_(ceil_div(width_, 64)),
          shares_(device_, params.height, width_ * params.height),
          values_(host_data<std::uint32_t>(values)),
          labels_(host_data<std::uint32_t>(labeling.labels.words)),
          centers_(centers ? host_data<Center>(centers) : nullptr),
          label_centers_(labeling.centers ? host_data<Center>(labeling.centers) : nullptr),
          first_runs_(params.height + 1),
          largest_(params.clusters),
          roots_to_keep_(shares_.count()) {}

    /// Returns the number of labels.
    std::uint32_t run() {
        const Array masks = Array::empty(device_, DType::u32, {words_ * params_.height * 4});
        starts_ = host_data<std::uint64_t>(masks);
        same_above_ = starts_ + (words_ * params_.height);
        each_row([&](std::int64_t y) { mark_runs(y); });
        std::partial_sum(first_runs_.begin(), first_runs_.end(), first_runs_.begin());

        // The pool keeps arrays by size, so sizes that vary little let a video reuse one.
        const std::int64_t grain = ceil_div(width_ * params_.height, 8);
        const Array runs =
            Array::empty(device_, DType::u32, {round_up(first_runs_.back(), grain), 2});
        runs_ = host_data<Run>(runs);
        unite_runs();
        shares_.each([&](std::int64_t, std::int64_t top, std::int64_t end) {
            flatten(first_runs_[top], first_runs_[end]);
        });
        std::uint32_t count = number_largest();
        if (params_.clusters != 0) {
            shares_.each([&](std::int64_t, std::int64_t top, std::int64_t end) {
                classify(first_runs_[top], first_runs_[end]);
            });
            shares_.each([&](std::int64_t, std::int64_t top, std::int64_t end) {
                choose_neighbors(top, end);
            });
        }
        count = number_others(count);
        each_row([&](std::int64_t y) { paint(y); });
        return count;
    }

private:
    template <class Body>
    void each_row(const Body& body) const {
        shares_.each([&](std::int64_t, std::int64_t top, std::int64_t end) {
            for (std::int64_t y = top; y < end; ++y) {
                body(y);
            }
        });
    }

    void mark_runs(std::int64_t y) {
        const std::uint32_t* const row = values_ + (y * width_);
        const std::uint32_t* const above = y == 0 ? row : row - width_;
        std::uint64_t carry = 1;
        std::uint32_t count = 0;
        for (std::int64_t word = 0; word < words_; ++word) {
            const std::int64_t x = word * 64;
            const std::int64_t left = width_ - x;
            const std::uint64_t ends = differing_bits(row + x, row + x + 1, left - 1);
            starts_[(y * words_) + word] = (ends << 1) | carry;
            count += hwy::PopCount((ends << 1) | carry);
            carry = ends >> 63;
            same_above_[(y * words_) + word] = ~differing_bits(row + x, above + x, left);
        }
        first_runs_[y + 1] = count;
    }

    /// Calls body(x, end) for each run of a row, in order.
    template <class Body>
    HWY_INLINE void each_run(std::int64_t y, const Body& body) const {
        const std::uint64_t* const starts = starts_ + (y * words_);
        const std::int64_t words = words_;
        std::int64_t x = 0;
        for (std::int64_t word = 0; word < words; ++word) {
            for (std::uint64_t bits = starts[word] & ~std::uint64_t{word == 0}; bits != 0;
                 bits &= bits - 1) {
                const std::int64_t next = (word * 64) + std::countr_zero(bits);
                body(x, next);
                x = next;
            }
        }
        body(x, width_);
    }

    enum class Contact { same, different, any };

    /// Calls body(run, run above) where each such pair first meets.
    template <Contact contact, class Body>
    HWY_INLINE void each_contact(std::int64_t y, const Body& body) const {
        std::uint32_t run = first_runs_[y] - 1;
        std::uint32_t run_above = first_runs_[y - 1] - 1;
        for (std::int64_t word = y * words_, end = word + words_; word < end; ++word) {
            const std::uint64_t starts = starts_[word];
            const std::uint64_t starts_above = starts_[word - words_];
            std::uint64_t bits = starts | starts_above;
            if constexpr (contact != Contact::any) {
                bits &= contact == Contact::same ? same_above_[word] : ~same_above_[word];
            }
            for (; bits != 0; bits &= bits - 1) {
                body(run + count_through(starts, bits),
                     run_above + count_through(starts_above, bits));
            }
            run += hwy::PopCount(starts);
            run_above += hwy::PopCount(starts_above);
        }
    }

    /// For one thread at a time in each share.
    HWY_INLINE std::uint32_t find(std::uint32_t run) const {
        // Most paths are one step long, and taking it without a branch saves a misprediction.
        std::uint32_t link = runs_[run].link;
        run = link < root_flag ? link : run;
        while ((link = runs_[run].link) < root_flag) {
            const std::uint32_t next = runs_[link].link;
            if (next >= root_flag) {
                return link;
            }
            runs_[run].link = next;
            run = next;
        }
        return run;
    }

    HWY_INLINE void unite(std::uint32_t one, std::uint32_t other) const {
        const std::uint32_t a = find(one);
        const std::uint32_t b = find(other);
        if (a != b) {
            const std::uint32_t earlier = std::min(a, b);
            const std::uint32_t later = std::max(a, b);
            runs_[earlier].link += runs_[later].link & number_bits;
            runs_[later].link = earlier;
        }
    }

    void unite_with_row_above(std::int64_t y) const {
        each_contact<Contact::same>(
            y, [&](std::uint32_t run, std::uint32_t above) { unite(run, above); });
        if (params_.diagonal == 0) {
            return;
        }
        // Runs that only share a corner lie crosswise in two contacts that follow each other.
        std::uint32_t last = first_runs_[y];
        std::uint32_t last_above = first_runs_[y - 1];
        each_contact<Contact::any>(y, [&](std::uint32_t run, std::uint32_t above) {
            if (runs_[run].value == runs_[last_above].value) {
                unite(run, last_above);
            }
            if (runs_[last].value == runs_[above].value) {
                unite(last, above);
            }
            last = run;
            last_above = above;
        });
    }

    void unite_runs() const {
        shares_.each([&](std::int64_t, std::int64_t top, std::int64_t bottom) {
            for (std::int64_t y = top; y < bottom; ++y) {
                const std::uint32_t* const row = values_ + (y * width_);
                Run* run = runs_ + first_runs_[y];
                each_run(y, [&](std::int64_t x, std::int64_t end) {
                    *run++ = {row[x], root_flag | static_cast<std::uint32_t>(end - x)};
                });
                if (y != top) {
                    unite_with_row_above(y);
                }
            }
        });
        for (std::int64_t share = 1; share < shares_.count(); ++share) {
            unite_with_row_above(shares_.first_row(share));
        }
    }

    [[nodiscard]] std::uint32_t cluster_of(std::uint32_t run) const {
        return std::min(runs_[run].value, params_.clusters) - 1;
    }

    /// Calls body(root) for the roots among some runs, which are listed first without branching.
    template <class Body>
    HWY_INLINE void each_root(std::uint32_t begin, std::uint32_t end, const Body& body) const {
        std::array<std::uint32_t, 256> roots;
        while (begin < end) {
            std::size_t count = 0;
            for (const std::uint32_t stop = std::min(end, begin + 256); begin < stop; ++begin) {
                roots[count] = begin;
                count += load(runs_[begin].link) >> 31;
            }
            for (std::size_t i = 0; i < count; ++i) {
                body(roots[i]);
            }
        }
    }

    /// Points each run straight at its root, and finds each cluster's largest component.
    void flatten(std::uint32_t begin, std::uint32_t end) {
        for (std::uint32_t run = begin; run < end; ++run) {
            const std::uint32_t link = load(runs_[run].link);
            std::uint32_t root = link < root_flag ? link : run;
            for (std::uint32_t next = 0; (next = load(runs_[root].link)) < root_flag;) {
                root = next;
            }
            store(runs_[run].link, link < root_flag ? root : link);
        }
        each_root(begin, end, [&](std::uint32_t root) {
            if (runs_[root].value == 0) {
                store(runs_[root].link, kept_flags);
            } else if (params_.clusters == 0) {
                store(runs_[root].link, unnumbered);
            } else {
                const std::uint64_t claim = (std::uint64_t{runs_[root].link} << 32) | ~root;
                const std::atomic_ref holder(largest_[cluster_of(root)]);
                std::uint64_t held = holder.load(std::memory_order_relaxed);
                while (held < claim &&
                       !holder.compare_exchange_weak(held, claim, std::memory_order_relaxed)) {
                }
                // Whichever of the two has lost, this meets each extra once.
                if (((std::min(held, claim) >> 32) & number_bits) >= params_.min_size) {
                    ++extras_;
                }
            }
        });
    }

    void give_number(std::uint32_t root, std::uint32_t number) const {
        runs_[root].link = kept_flags | std::min(number, params_.max_label);
        if (label_centers_ != nullptr && number <= params_.max_label) {
            label_centers_[number - 1] = centers_[cluster_of(root)];
            label_centers_[number - 1].color &= ~frozen_center;
        }
    }

    [[nodiscard]] std::uint32_t number_largest() const {
        std::uint32_t count = 0;
        for (const std::uint64_t claim : largest_) {
            if (claim != 0) {
                give_number(~static_cast<std::uint32_t>(claim), ++count);
            }
        }
        return count;
    }

    void classify(std::uint32_t begin, std::uint32_t end) const {
        const std::uint32_t min_size = params_.min_size * (extras_ > params_.most_extras ? 2 : 1);
        each_root(begin, end, [&](std::uint32_t root) {
            std::uint32_t& link = runs_[root].link;
            if (link < kept_flags) {
                link = (link & number_bits) >= min_size ? unnumbered : undecided;
            }
        });
    }

    [[nodiscard]] HWY_INLINE std::uint32_t root_of(std::uint32_t run) const {
        const std::uint32_t link = load(runs_[run].link);
        return link < root_flag ? link : run;
    }

    HWY_INLINE void offer(std::uint32_t fragment, std::uint32_t neighbor) const {
        const std::atomic_ref state(runs_[fragment].link);
        std::uint32_t choice = state.load(std::memory_order_relaxed);
        if (choice == (root_flag | neighbor) || runs_[neighbor].value == 0) {
            return;
        }
        const std::uint32_t color = centers_[cluster_of(fragment)].color;
        const auto rank = [&](std::uint32_t root) {
            const std::int64_t distance =
                color_distance(color, centers_[cluster_of(root)].color) +
                (load(runs_[root].link) < kept_flags ? fragment_penalty : 0);
            return (distance << 32) | root;
        };
        while (
            (choice == undecided || rank(neighbor) < rank(choice & number_bits)) &&
            !state.compare_exchange_weak(choice, root_flag | neighbor, std::memory_order_relaxed)) {
        }
    }

    /// Lets the fragments on each border consider the components across it.
    void choose_neighbors(std::int64_t top, std::int64_t bottom) const {
        std::vector<std::array<std::uint32_t, 2>> offers(2 * width_);
        for (std::int64_t y = top; y < bottom; ++y) {
            std::size_t count = 0;
            const auto introduce = [&](std::uint32_t one, std::uint32_t other) {
                const std::uint32_t a = root_of(one);
                const std::uint32_t b = root_of(other);
                const std::uint32_t later = std::max(a, b);
                const std::uint32_t fragment =
                    load(runs_[later].link) < kept_flags ? later : std::min(a, b);
                offers[count] = {fragment, a ^ b ^ fragment};
                count += load(runs_[fragment].link) < kept_flags ? 1 : 0;
            };
            for (std::uint32_t run = first_runs_[y] + 1; run < first_runs_[y + 1]; ++run) {
                introduce(run - 1, run);
            }
            if (y != 0) {
                each_contact<Contact::different>(y, introduce);
            }
            for (std::size_t i = 0; i < count; ++i) {
                offer(offers[i][0], offers[i][1]);
            }
        }
    }

    /// Numbers the kept components that are not their cluster's largest, after `count` that are.
    std::uint32_t number_others(std::uint32_t count) {
        const auto each_unnumbered = [&](std::int64_t top, std::int64_t bottom, const auto& body) {
            for (std::uint32_t run = first_runs_[top], end = first_runs_[bottom]; run < end;
                 ++run) {
                if ((runs_[run].link | kept_flags) == unnumbered) {
                    body(run);
                }
            }
        };
        shares_.each([&](std::int64_t share, std::int64_t top, std::int64_t bottom) {
            std::uint32_t found = 0;
            each_unnumbered(top, bottom, [&](std::uint32_t) { ++found; });
            roots_to_keep_[share] = found;
        });
        for (std::uint32_t& found : roots_to_keep_) {
            count += std::exchange(found, count);
        }
        shares_.each([&](std::int64_t share, std::int64_t top, std::int64_t bottom) {
            std::uint32_t number = roots_to_keep_[share];
            each_unnumbered(top, bottom, [&](std::uint32_t root) { give_number(root, ++number); });
        });
        return count;
    }

    [[nodiscard]] HWY_INLINE std::uint32_t label_of(std::uint32_t run) const {
        const std::uint32_t root = root_of(run);
        std::uint32_t state = load(runs_[root].link);
        if (state < kept_flags) {
            while (state < kept_flags) {
                state = load(runs_[state & number_bits].link);
            }
            // The whole chain learns its label, so that none of it is walked again.
            for (std::uint32_t at = root, next = 0; (next = load(runs_[at].link)) < kept_flags;
                 at = next & number_bits) {
                store(runs_[at].link, state);
            }
        }
        return state & number_bits;
    }

    void paint(std::int64_t y) const {
        const hn::CappedTag<std::uint32_t, 8> d;
        const std::int64_t lanes = hn::Lanes(d);
        const std::int64_t width = width_;
        std::uint32_t* const row = labels_ + (y * width);
        std::uint32_t run = first_runs_[y];
        each_run(y, [&](std::int64_t x, std::int64_t end) {
            const std::uint32_t label = label_of(run++);
            // What is written past the end of a run, the next one overwrites.
            if (end + (4 * lanes) > width) {
                std::fill(row + x, row + end, label);
                return;
            }
            for (; x < end; x += 4 * lanes) {
                for (std::int64_t i = 0; i < 4; ++i) {
                    hn::StoreU(hn::Set(d, label), d, row + x + (i * lanes));
                }
            }
        });
    }

    const ComponentParams params_;
    const Device device_;
    const std::int64_t width_;
    const std::int64_t words_;  ///< In a row of a bit mask.
    const cpu::RowShares shares_;
    const std::uint32_t* const values_;
    std::uint32_t* const labels_;
    const Center* const centers_;
    Center* const label_centers_;
    std::uint64_t* starts_ = nullptr;
    std::uint64_t* same_above_ = nullptr;
    Run* runs_ = nullptr;
    std::vector<std::uint32_t> first_runs_;  ///< Of each row.
    std::vector<std::uint64_t> largest_;     ///< Of each cluster: the size, and the root inverted.
    std::vector<std::uint32_t> roots_to_keep_;  ///< In each share.
    std::atomic<std::uint32_t> extras_ = 0;
};

}  // namespace

void find_components(const ComponentParams& params, const Array& values, const Array& centers,
                     const Labeling& labeling) {
    *host_data<std::uint32_t>(labeling.count) =
        ComponentFinder(params, values, centers, labeling).run();
}

}  // namespace windrow::detail::segment::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace windrow::detail::segment {

HWY_EXPORT(find_components);

void find_components_cpu(const ComponentParams& params, const Array& values, const Array& centers,
                         const Labeling& labeling) {
    HWY_DYNAMIC_DISPATCH(find_components)(params, values, centers, labeling);
}

}  // namespace windrow::detail::segment
#endif
