#include "trace/specks.hpp"

#include <span>

#include "core/interrupt.hpp"
#include "trace/faces.hpp"
#include "trace/hairlines.hpp"

namespace windrow::detail::tracing {
namespace {

constexpr std::uint32_t largest_speck = 48;
constexpr std::size_t most_neighbours = 6;

class SpeckRemover {
public:
    SpeckRemover(const Scene& scene, double price, Painting& painting)
        : scene_(scene), price_(price), painting_(painting) {}

    /// Returns whether it was removed.
    bool consider(std::span<const Cell> speck) {
        const std::uint32_t own = painting_.labels[speck[0]];
        if (!find_neighbours(speck, own)) {
            return false;
        }
        double added = 0;
        heirs_.clear();
        for (const Cell at : speck) {
            const Color color = scene_.comparable(unpack(scene_.pixels[at]));
            float with = distance(color, paint(own, at));
            float without = 1e9;
            std::uint32_t heir = none;
            for (std::size_t i = 0; i < neighbours_.size(); ++i) {
                const Color first = paint(neighbours_[i], at);
                with = std::min(with, unmix(color, first, paint(own, at)).residual);
                for (std::size_t j = 0; j <= i; ++j) {
                    const Mixture mixture = unmix(color, first, paint(neighbours_[j], at));
                    const std::uint32_t main = neighbours_[mixture.shares[0] >= 0.5F ? i : j];
                    if (mixture.residual < without && may_contain(color, paint(main, at))) {
                        without = mixture.residual;
                        heir = main;
                    }
                }
            }
            added += square(without) - square(with);
            heirs_.push_back(heir);
        }
        if (added < price_) {
            for (std::size_t i = 0; i < speck.size(); ++i) {
                painting_.labels[speck[i]] = heirs_[i];
            }
        }
        return added < price_;
    }

private:
    [[nodiscard]] Color paint(std::uint32_t label, Cell at) const {
        return scene_.comparable(painting_.paints[label].at(at));
    }

    /// False if there are none, or if the face has grown since it was found.
    bool find_neighbours(std::span<const Cell> speck, std::uint32_t own) {
        neighbours_.clear();
        for (const Cell at : speck) {
            for (const Cell way : four_ways) {
                const std::uint32_t label = painting_.labels.value_or(at + way, none);
                if (label == own && std::ranges::find(speck, at + way) == speck.end()) {
                    return false;
                }
                if (label != own && label != none && neighbours_.size() < most_neighbours &&
                    std::ranges::find(neighbours_, label) == neighbours_.end()) {
                    neighbours_.push_back(label);
                }
            }
        }
        return !neighbours_.empty();
    }

    const Scene& scene_;
    double price_;
    Painting& painting_;
    std::vector<std::uint32_t> neighbours_;
    std::vector<std::uint32_t> heirs_;
};

}  // namespace

void remove_slivers(const Scene& scene, Painting& painting) {
    Labels& labels = painting.labels;
    const auto consider = [&](Cell at, std::uint32_t before, std::uint32_t after) {
        const auto paint = [&](std::uint32_t label) {
            return scene.comparable(painting.paints[label].at(at));
        };
        const Color color = scene.comparable(unpack(scene.pixels[at]));
        const Color first = paint(before);
        const Color second = paint(after);
        const Mixture without = unmix(color, first, second);
        const bool to_first = without.shares[0] >= 0.5F;
        if (without.residual <=
                unmix(color, paint(labels[at]), first, second).residual + scene.same_color() &&
            may_contain(color, to_first ? first : second) &&
            !is_wide_edge(scene, at, first, second)) {
            labels[at] = to_first ? before : after;
        }
    };
    for (int y = 1; y + 1 < labels.height; ++y) {
        poll_interrupt();
        const std::uint32_t* const end = &labels[{labels.width - 1, y}];
        for (const std::uint32_t* own = &labels[{0, y}] + 1; own < end; ++own) {
            if (own[-1] == *own && own[-labels.width] == *own) {
                continue;
            }
            for (const int step : {1, labels.width}) {
                if (own[-step] != *own && own[step] != *own && own[-step] != own[step]) {
                    consider({labels.width - 1 - static_cast<int>(end - own), y}, own[-step],
                             own[step]);
                }
            }
        }
    }
}

bool remove_specks(const Scene& scene, double price, Painting& painting) {
    const Faces faces = find_faces(painting.labels);
    std::vector<std::uint32_t> specks;
    for (std::uint32_t face = 0; face < faces.areas.size(); ++face) {
        if (faces.areas[face] <= largest_speck) {
            specks.push_back(face);
        }
    }
    if (specks.empty()) {
        return false;
    }
    std::ranges::stable_sort(specks, {}, [&](std::uint32_t face) { return faces.areas[face]; });
    std::vector<std::uint32_t> ends(faces.areas.size(), none);
    std::uint32_t total = 0;
    for (const std::uint32_t face : specks) {
        ends[face] = total;
        total += faces.areas[face];
    }
    std::vector<Cell> cells(total);
    faces.map.for_each_run([&](Cell at, int run_end) {
        for (std::uint32_t& end = ends[faces.map[at]]; end != none && at.x < run_end; ++at.x) {
            cells[end++] = at;
        }
    });

    SpeckRemover remover(scene, price, painting);
    bool removed = false;
    for (const std::uint32_t face : specks) {
        poll_interrupt();
        removed |= remover.consider(
            std::span(cells).subspan(ends[face] - faces.areas[face], faces.areas[face]));
    }
    return removed;
}

}  // namespace windrow::detail::tracing
