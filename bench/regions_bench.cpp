#include <windrow/windrow.hpp>

#include "support.hpp"

namespace windrow::bench {
namespace {

/// Times `work` on the superpixels of the picture, or of its top left part.
template <class Work>
void add_case(const std::string& name, std::int64_t width, std::int64_t height, Work work) {
    const Setup setup = [=](const Device& device) {
        ImageView part = picture();
        part.row_stride = 3 * part.width;
        part.width = width;
        part.height = height;
        const Image photo = upload(device, part);
        return [=, regions = Regions(slic(photo, {.size = 32}).labels)] {
            return work(regions, photo);
        };
    };
    add_gpu(name, setup, width * height * 7);
    add_cpu(name, setup);
}

// Each result starts with the labels that went in.

std::vector<Array> measure(const Regions& regions, const Image& photo) {
    const RegionStats stats = region_stats(regions, photo);
    return {regions.labels(), stats.area, stats.mean, region_adjacency(regions).edges};
}

std::vector<Array> measure_shapes(const Regions& regions, const Image& photo) {
    return {regions.labels(), region_stats(regions, photo).maximum,
            region_shapes(regions).perimeter};
}

template <MergeMethod method>
std::vector<Array> merge(const Regions& regions, const Image& photo) {
    return {
        regions.labels(),
        merge_regions(regions, photo, {.count = regions.count() / 10, .method = method}).labels()};
}

std::vector<Array> build_tree(const Regions& regions, const Image& photo) {
    return {regions.labels(), MergeTree(regions, photo).cut(regions.count() / 10).labels()};
}

void add_cut() {
    const Setup setup = [](const Device& device) {
        const Image photo = upload(device, picture());
        const Regions regions = slic(photo, {.size = 32});
        return [regions, tree = MergeTree(regions, photo)] {
            return std::vector{regions.labels(), tree.cut(regions.count() / 10).labels()};
        };
    };
    add_gpu("MergeTree.cut", setup, std::int64_t{3840} * 2160 * 8);
    add_cpu("MergeTree.cut", setup);
}

const Cases cases([] {
    add_case("region stats and adjacency", 3840, 2160, measure);
    add_case("region stats and adjacency, a tenth", 1214, 683, measure);
    add_case("region stats and shapes", 3840, 2160, measure_shapes);
    add_case("merge_regions", 3840, 2160, merge<MergeMethod::variance>);
    add_case("merge_regions, a tenth", 1214, 683, merge<MergeMethod::variance>);
    add_case("merge_regions, by colour", 3840, 2160, merge<MergeMethod::color>);
    add_case("MergeTree", 3840, 2160, build_tree);
    add_cut();
});

}  // namespace
}  // namespace windrow::bench
