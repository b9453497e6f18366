#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <fstream>
#include <random>
#include <windrow/windrow.hpp>

#include "core/fail.hpp"
#include "morphology/objects.hpp"
#include "support.hpp"

namespace windrow::bench {
namespace {

/// Bright balls on a noisy ground, some of which touch: about 4,600 in the image, as in a slide of
/// nuclei, where they cover a fifth of it.
std::vector<float> draw_cells(std::int64_t depth, std::int64_t side) {
    std::mt19937 random(1);
    std::vector<float> samples(depth * side * side);
    for (float& sample : samples) {
        sample = static_cast<float>(random() % 1000) / 5000;
    }
    for (std::int64_t left = depth == 1 ? 4600 : 1000; left > 0; --left) {
        const auto anywhere = [&](std::int64_t length) {
            return static_cast<std::int64_t>(random() % length);
        };
        const std::array centre{anywhere(depth), anywhere(side), anywhere(side)};
        const std::int64_t radius = 12 + anywhere(9);
        for (auto z = std::max(centre[0] - radius, 0L); z < std::min(centre[0] + radius, depth);
             ++z) {
            for (auto y = std::max(centre[1] - radius, 0L); y < std::min(centre[1] + radius, side);
                 ++y) {
                for (auto x = std::max(centre[2] - radius, 0L);
                     x < std::min(centre[2] + radius, side); ++x) {
                    const bool inside = std::hypot(z - centre[0], y - centre[1], x - centre[2]) <
                                        static_cast<double>(radius);
                    samples[(((z * side) + y) * side) + x] += inside ? 0.7F : 0;
                }
            }
        }
    }
    return samples;
}

constexpr std::int64_t flat_side = 4096;

/// The floats in the file that WINDROW_BENCH_CELLS names, or else drawn cells.
std::vector<float> load_cells() {
    const char* const path = std::getenv("WINDROW_BENCH_CELLS");
    if (path == nullptr) {
        return draw_cells(1, flat_side);
    }
    std::vector<float> samples(flat_side * flat_side);
    std::ifstream file(path, std::ios::binary);
    file.read(reinterpret_cast<char*>(samples.data()),
              std::ssize(std::as_bytes(std::span(samples))));
    detail::require(static_cast<bool>(file), path, " must hold 4096x4096 floats");
    return samples;
}

Array flat_cells(const Device& device) {
    static const std::vector<float> samples = load_cells();
    return upload(device, samples, {flat_side, flat_side});
}

Array deep_cells(const Device& device) {
    static const std::vector<float> samples = draw_cells(256, 512);
    return upload(device, samples, {256, 512, 512});
}

using Arrays = std::vector<Array>;

/// Times `work` on what `prepare` makes. A result starts with that.
template <class Prepare, class Work>
void add_case(const std::string& name, Prepare prepare, Work work) {
    const Setup setup = [=](const Device& device) {
        return [=, arrays = std::vector<Array>(prepare(device))] {
            std::vector<Array> result = arrays;
            std::ranges::copy(Arrays{work(arrays)}, std::back_inserter(result));
            return result;
        };
    };
    add_gpu(name, setup);
    add_cpu(name, setup, 5);
}

Arrays samples_of(const Device& device) { return {flat_cells(device)}; }
Arrays flags_of(const Device& device) {
    // On the CPU, so that every place starts from the same flags.
    const Image smooth = gaussian(bands(flat_cells(Device::cpu())));
    const Array flags = greater(to_array(smooth), otsu_threshold(smooth));
    return {flags.reshape({flat_side, flat_side}).to(device)};
}
Arrays deep_samples_of(const Device& device) { return {deep_cells(device)}; }
Arrays deep_flags_of(const Device& device) { return {greater(deep_cells(device), 0.5)}; }

/// Heights, seeds and a mask.
Arrays basins_of(const Device& device) {
    const Array flags = fill_holes(flags_of(Device::cpu())[0]);
    const Array depths = to_array(gaussian(bands(distance_transform(flags)), {1.5}));
    return {negative(depths).to(device),
            local_maxima(depths, {.radius = 5, .mask = flags}).labels.to(device), flags.to(device)};
}

Arrays labels_of(const Device& device) {
    const Arrays basins = basins_of(device);
    return {watershed(basins[0], basins[1], {basins[2]})};
}

/// Samples and labels.
Arrays labelled_of(const Device& device) { return {flat_cells(device), labels_of(device)[0]}; }

/// The labels, areas, means and perimeters.
Arrays measured(const Regions& regions, const Array& samples) {
    const RegionStats stats = region_stats(regions, bands(samples));
    return {regions.labels(), stats.area, stats.mean, region_shapes(regions).perimeter};
}

/// A result is the labels, and the members of Polygons.
void add_polygons(const std::string& name, double tolerance) {
    const Setup setup = [=](const Device& device) {
        return [=, regions = Regions(labels_of(device)[0])] {
            const Polygons found = region_polygons(regions, {tolerance});
            return Arrays{regions.labels(),
                          upload(device, std::as_bytes(std::span(found.points)), DType::i32,
                                 {std::ssize(found.points), 2}),
                          upload(device, found.ring_offsets), upload(device, found.polygon_offsets),
                          upload(device, found.region_offsets)};
        };
    };
    add_cpu(name, setup, 5);
}

const Cases cases([] {
    add_case("gaussian", samples_of,
             [](const Arrays& in) { return to_array(gaussian(bands(in[0]), {2})); });
    add_case("gaussian, volume", deep_samples_of,
             [](const Arrays& in) { return to_array(gaussian(volume(in[0]), {2})); });
    for (const int radius : {5, 50, 500}) {
        add_case("dilate, radius " + std::to_string(radius), samples_of, [=](const Arrays& in) {
            return to_array(dilate(bands(in[0]), {static_cast<double>(radius)}));
        });
    }
    const auto distances = [](const Arrays& in) { return distance_transform(in[0]); };
    add_case("distance_transform", flags_of, distances);
    add_case("distance_transform, volume", deep_flags_of, distances);
    add_case("fill_holes", flags_of, [](const Arrays& in) { return fill_holes(in[0]); });
    add_case("watershed", basins_of,
             [](const Arrays& in) { return watershed(in[0], in[1], {in[2]}); });
    add_case("measures of objects", labelled_of,
             [](const Arrays& in) { return measured(in[1], in[0]); });
    add_case("objects", samples_of, [](const Arrays& in) {
        return measured(detail::find_objects(bands(in[0]), {.diameter = 24}).regions, in[0]);
    });
    add_polygons("region_polygons", 0);
    add_polygons("region_polygons, tolerance 1", 1);
    add_case("volume components", deep_flags_of,
             [](const Arrays& in) { return connected_components(in[0], {26}).labels; });
});

}  // namespace
}  // namespace windrow::bench
