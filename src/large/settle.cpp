#include "large/settle.hpp"

#include <algorithm>
#include <limits>
#include <map>
#include <utility>

#include "core/arithmetic.hpp"
#include "core/disjoint_sets.hpp"
#include "core/fail.hpp"

namespace windrow::detail::large {
namespace {

constexpr std::uint64_t nobody = 0;
/// Deep in an earlier core, where no claim says whose a pixel is. No free pixel touches those.
constexpr std::uint64_t somebody = std::numeric_limits<std::uint64_t>::max();

/// Part of a row in which neither the window's superpixel nor the owner changes.
struct Stretch {
    std::int32_t begin;
    std::int32_t end;
    std::uint32_t superpixel;
    std::uint64_t owner;
};

/// What earlier blocks left of a superpixel, or one part of that.
struct Remnant {
    std::int64_t area = 0;
    bool touches_core = false;
    std::int64_t longest_border = 0;  ///< With an owner of the same superpixel's other pixels.
    std::uint64_t label = nobody;     ///< That owner, until the remnant is decided.
};

/// Half a cell can stand alone, and so can less if it is most of what the window found.
bool stands_alone(std::int64_t area, std::int64_t whole, double cell) {
    const auto pixels = static_cast<double>(area);
    return 2 * pixels >= cell || (4 * pixels >= cell && 2 * area >= whole) || 8 * area >= 7 * whole;
}

class Settlement {
public:
    Settlement(std::span<const Run> runs, const Turn& turn) : turn_(turn) {
        overlay(runs);
        find_remnants();
    }

    Settled finish() {
        Settled result;
        const Box interior = interior_of(turn_.core, turn_.window);
        decide(result.count);
        std::map<std::uint64_t, std::uint32_t> places;
        const auto place_of = [&](std::uint64_t label) -> std::uint64_t {
            if (label == nobody || label - turn_.last_label - 1 < result.count) {
                return label == nobody ? 0 : label - turn_.last_label;
            }
            const auto [found, is_new] = places.emplace(label, result.count + places.size() + 1);
            if (is_new) {
                result.borrowed.push_back(label);
            }
            return found->second;
        };
        for_each_stretch([&](std::uint32_t index, Claim claim) {
            if (is_free(index)) {
                claim.label = remnants_[sets_.find(index)].label;
                if (claim.label != nobody) {
                    add_outside(result.claims, claim, interior);
                }
            }
            if (Claim part = inside(claim, turn_.core); part.begin < part.end) {
                part.label = place_of(part.label);
                append_run(result.runs, part, turn_.core);
            }
        });
        return result;
    }

private:
    [[nodiscard]] bool is_free(std::uint32_t index) const {
        return stretches_[index].superpixel != 0 && stretches_[index].owner == nobody;
    }

    /// Calls visit(index, its place and owner).
    template <class Visit>
    void for_each_stretch(const Visit& visit) const {
        std::size_t row = 0;
        turn_.window.for_each_row([&](std::int64_t z, std::int64_t y) {
            for (std::uint32_t i = row_starts_[row]; i < row_starts_[row + 1]; ++i) {
                const Stretch& stretch = stretches_[i];
                visit(i, Claim{as_i32(z), as_i32(y), stretch.begin, stretch.end, stretch.owner});
            }
            ++row;
        });
    }

    /// Of the pixels from `at.begin` that no claim covers: shortens `at` to those of one owner.
    std::uint64_t unclaimed_owner(Claim& at) const {
        for (const Box& core : turn_.earlier_cores) {
            if (const Claim part = inside(at, core); part.begin < part.end) {
                if (part.begin == at.begin) {
                    at.end = part.end;
                    return somebody;
                }
                at.end = part.begin;
            }
        }
        return nobody;
    }

    void overlay(std::span<const Run> runs) {
        const std::vector<Claim> claims = sorted_within(turn_.claims, turn_.window);
        auto next = claims.begin();
        stretches_.reserve(runs.size() + claims.size());
        for_each_run(runs, turn_.window, [&](const Claim& run) {
            if (run.begin == turn_.window.begin[2]) {
                row_starts_.push_back(stretches_.size());
            }
            const auto superpixel = static_cast<std::uint32_t>(run.label);
            if (superpixel >= areas_.size()) {
                require(superpixel <= turn_.window.pixels(),
                        "superpixels: a block's labels must count from 1, got ", superpixel);
                areas_.resize(superpixel + 1);
            }
            areas_[superpixel] += run.end - run.begin;
            for (Claim at = run; at.begin < run.end; at.begin = std::exchange(at.end, run.end)) {
                const bool in_row = next != claims.end() && next->z == run.z && next->y == run.y;
                std::uint64_t owner = nobody;
                if (in_row && next->begin <= at.begin) {
                    at.end = std::min(at.end, next->end);
                    owner = next->label;
                    next += at.end == next->end ? 1 : 0;
                } else {
                    at.end = in_row ? std::min(at.end, next->begin) : at.end;
                    owner = unclaimed_owner(at);
                }
                stretches_.push_back({at.begin, at.end, superpixel, owner});
            }
        });
        row_starts_.push_back(stretches_.size());
    }

    struct Contact {
        std::uint32_t stretch;
        std::int32_t length;
        std::uint64_t owner;
    };

    void meet(std::uint32_t a, std::uint32_t b, std::int32_t length) {
        if (stretches_[a].superpixel != stretches_[b].superpixel || (!is_free(a) && !is_free(b))) {
            return;
        }
        if (!is_free(a)) {
            std::swap(a, b);
        }
        if (is_free(b)) {
            sets_.unite(a, b);
        } else if (stretches_[b].owner != somebody) {
            contacts_.push_back({a, length, stretches_[b].owner});
        }
    }

    void meet_rows(std::int64_t first, std::int64_t second) {
        for (std::uint32_t a = row_starts_[first], b = row_starts_[second];
             a < row_starts_[first + 1];) {
            const std::int32_t end = std::min(stretches_[a].end, stretches_[b].end);
            meet(a, b, end - std::max(stretches_[a].begin, stretches_[b].begin));
            a += stretches_[a].end == end ? 1 : 0;
            b += stretches_[b].end == end ? 1 : 0;
        }
    }

    void find_remnants() {
        sets_ = DisjointSets(stretches_.size());
        const std::int64_t height = turn_.window.sides()[1];
        for (std::int64_t row = 0; row < turn_.window.rows(); ++row) {
            for (std::uint32_t i = row_starts_[row] + 1; i < row_starts_[row + 1]; ++i) {
                meet(i - 1, i, 1);
            }
            if (row % height != 0) {
                meet_rows(row - 1, row);
            }
            if (row >= height) {
                meet_rows(row - height, row);
            }
        }
        remnants_.resize(stretches_.size());
        for_each_stretch([&](std::uint32_t index, const Claim& place) {
            Remnant& remnant = remnants_[sets_.find(index)];
            const Claim part = inside(place, turn_.core);
            remnant.area += place.end - place.begin;
            remnant.touches_core |= part.begin < part.end;
        });
        std::map<std::pair<std::uint32_t, std::uint64_t>, std::int64_t> borders;
        for (const Contact& contact : contacts_) {
            borders[{sets_.find(contact.stretch), contact.owner}] += contact.length;
        }
        for (const auto& [pair, length] : borders) {
            if (Remnant& remnant = remnants_[pair.first]; length > remnant.longest_border) {
                remnant.longest_border = length;
                remnant.label = pair.second;
            }
        }
    }

    void decide(std::uint32_t& count) {
        for (std::uint32_t i = 0; i < stretches_.size(); ++i) {
            if (!is_free(i) || !sets_.is_root(i)) {
                continue;
            }
            Remnant& remnant = remnants_[i];
            if (!remnant.touches_core) {
                remnant.label = nobody;  // It is for a later block.
            } else if (remnant.label == nobody ||
                       stands_alone(remnant.area, areas_[stretches_[i].superpixel],
                                    turn_.cell_pixels)) {
                remnant.label = turn_.last_label + ++count;
            }
        }
    }

    const Turn& turn_;
    std::vector<Stretch> stretches_;
    std::vector<std::uint32_t> row_starts_;
    std::vector<std::int64_t> areas_;  ///< Of the window's superpixels.
    DisjointSets sets_;                ///< Of stretches.
    std::vector<Contact> contacts_;
    std::vector<Remnant> remnants_;  ///< At the index of each set's root.
};

}  // namespace

Settled settle(std::span<const Run> runs, const Turn& turn) {
    return Settlement(runs, turn).finish();
}

}  // namespace windrow::detail::large
