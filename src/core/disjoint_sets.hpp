#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <vector>

namespace windrow::detail {

/// Union-find, on one thread.
class DisjointSets {
public:
    explicit DisjointSets(std::size_t count = 0) : parents_(count) {
        std::iota(parents_.begin(), parents_.end(), 0);
    }

    std::uint32_t add() {
        parents_.push_back(parents_.size());
        return parents_.back();
    }

    std::uint32_t find(std::uint32_t member) {
        while (parents_[member] != member) {
            member = parents_[member] = parents_[parents_[member]];
        }
        return member;
    }

    /// Returns the new root, which is the lower of the two.
    std::uint32_t unite(std::uint32_t a, std::uint32_t b) {
        a = find(a);
        b = find(b);
        return parents_[std::max(a, b)] = std::min(a, b);
    }

    /// Unites the sets of two roots under the one that the caller chooses.
    void attach(std::uint32_t root, std::uint32_t new_root) { parents_[root] = new_root; }

    [[nodiscard]] bool is_root(std::uint32_t member) const { return parents_[member] == member; }
    [[nodiscard]] std::size_t size() const { return parents_.size(); }

private:
    std::vector<std::uint32_t> parents_;
};

}  // namespace windrow::detail
