#include "trace/faces.hpp"

#include "core/disjoint_sets.hpp"
#include "core/interrupt.hpp"

namespace windrow::detail::tracing {

Diagonal joined_diagonal(const Labels& labels, Cell corner) {
    if (!labels.contains(corner) || corner.x == 0 || corner.y == 0) {
        return Diagonal::neither;
    }
    const std::uint32_t top_left = labels[corner - Cell{1, 1}];
    const std::uint32_t top_right = labels[corner - Cell{0, 1}];
    const std::uint32_t bottom_left = labels[corner - Cell{1, 0}];
    const bool falling = top_left == labels[corner];
    const bool rising = top_right == bottom_left;
    if (top_left == top_right || top_left == bottom_left || (!falling && !rising) ||
        labels[corner] == top_right || labels[corner] == bottom_left) {
        return Diagonal::neither;
    }
    if (falling != rising) {
        return falling ? Diagonal::falling : Diagonal::rising;
    }
    // On a chequerboard the rarer label is the line, and the other its background.
    constexpr int reach = 3;
    int surplus = 0;
    for (int y = -reach; y < reach; ++y) {
        for (int x = -reach; x < reach; ++x) {
            const std::uint32_t label = labels.clamped(corner + Cell{x, y});
            surplus += static_cast<int>(label == top_left) - static_cast<int>(label == top_right);
        }
    }
    return surplus <= 0 ? Diagonal::falling : Diagonal::rising;
}

namespace {

struct FaceRun {
    int begin;
    int end;
    std::uint32_t label;
};

/// Runs of equal labels, with the index of each row's first run and of the end.
std::vector<FaceRun> find_runs(const Labels& labels, std::vector<std::size_t>& row_starts) {
    std::vector<FaceRun> runs;
    labels.for_each_run([&](Cell first, int end) {
        if (first.x == 0) {
            row_starts.push_back(runs.size());
        }
        runs.push_back({first.x, end, labels[first]});
    });
    row_starts.push_back(runs.size());
    return runs;
}

bool touch(const Labels& labels, const FaceRun& above, const FaceRun& below, int y) {
    if (above.label != below.label) {
        return false;
    }
    if (above.end == below.begin) {
        return joined_diagonal(labels, {below.begin, y}) == Diagonal::falling;
    }
    return above.begin != below.end || joined_diagonal(labels, {below.end, y}) == Diagonal::rising;
}

}  // namespace

Faces find_faces(const Labels& labels) {
    std::vector<std::size_t> row_starts;
    const std::vector<FaceRun> runs = find_runs(labels, row_starts);
    DisjointSets sets(runs.size());
    for (int y = 1; y < labels.height; ++y) {
        poll_interrupt();
        std::size_t first = row_starts[y - 1];
        for (std::size_t run = row_starts[y]; run < row_starts[y + 1]; ++run) {
            while (runs[first].end < runs[run].begin) {
                ++first;
            }
            for (auto above = first; above < row_starts[y] && runs[above].begin <= runs[run].end;
                 ++above) {
                if (touch(labels, runs[above], runs[run], y)) {
                    sets.unite(above, run);
                }
            }
        }
    }

    Faces faces{{labels.width, labels.height, {}}, {}, {}};
    faces.map.values.reserve(labels.values.size());
    std::vector<std::uint32_t> face_of(runs.size());
    for (std::size_t run = 0; run < runs.size(); ++run) {
        const std::uint32_t root = sets.find(run);
        if (root == run) {
            face_of[run] = faces.labels.size();
            faces.labels.push_back(runs[run].label);
            faces.areas.push_back(0);
        }
        const int size = runs[run].end - runs[run].begin;
        faces.areas[face_of[root]] += size;
        faces.map.values.insert(faces.map.values.end(), size, face_of[root]);
    }
    return faces;
}

}  // namespace windrow::detail::tracing
