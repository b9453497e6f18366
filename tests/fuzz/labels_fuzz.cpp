// Any small array as labels, with any bytes as the image beneath.
#include <algorithm>
#include <numeric>
#include <windrow/windrow.hpp>

#include "expect.hpp"

namespace {

using namespace windrow;

void walk(const Regions& regions, const Image& image, const MergeOptions& options) {
    const auto labels = regions.labels().read<std::uint32_t>();
    const auto areas = region_stats(regions, image).area.read<std::uint32_t>();
    expect(std::reduce(areas.begin(), areas.end()) ==
           std::ranges::count_if(
               labels, [&](auto label) { return label != 0 && label <= regions.count(); }));
    mean_colors(regions, image);
    draw_boundaries(regions.labels(), image);

    const Components pieces = connected_components(regions.labels());
    const Regions merged = merge_regions(pieces.labels, image, options);
    expect(connected_components(merged.labels()).count.read<std::uint32_t>()[0] == merged.count());
    expect(region_adjacency(merged).edges.capacity() <= 3 * merged.count());
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
    constexpr std::size_t header = 5;
    if (size <= header) {
        return 0;
    }
    const std::span bytes(data + header, size - header);
    const std::int64_t width = std::min<std::int64_t>(1 + (data[0] % 40), std::ssize(bytes));
    const std::int64_t height = std::ssize(bytes) / width;
    const int channels = 1 + (data[1] % 4);
    const DType dtype = std::array{DType::u8, DType::u16, DType::f32}[data[1] / 4 % 3];

    std::vector<std::uint32_t> labels(width * height);
    std::vector<std::byte> samples(labels.size() * channels * size_of(dtype));
    for (std::size_t i = 0; i < labels.size(); ++i) {
        labels[i] = bytes[i] == 255 ? 0xffffffff : bytes[i] % (1 + data[2]);
    }
    for (std::size_t i = 0; i < samples.size(); ++i) {
        samples[i] = static_cast<std::byte>(bytes[(i * 7) % bytes.size()]);
    }
    const Device cpu = Device::cpu({.threads = 1});
    const Image image = to_image(upload(cpu, samples, dtype, {height, width, channels}));
    try {
        walk({upload(cpu, labels, {height, width}), data[3]}, image,
             {.tolerance = static_cast<double>(data[4]), .count = data[3] % 8});
        const MergeTree tree({upload(cpu, labels, {height, width}), data[3]}, image);
        const Regions cut = tree.cut(1 + data[4]);
        expect(std::ranges::max(cut.labels().read<std::uint32_t>()) == cut.count());
        expect(tree.cut(1).count() == tree.min_count());
    } catch (const Error& error) {
        expect(dtype == DType::f32 && error.code() == ErrorCode::invalid_argument);
    }
    return 0;
}
