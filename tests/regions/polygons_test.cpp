// tests/python/test_polygons.py has GEOS judge validity.

#include <limits>
#include <windrow/polygons.hpp>

#include "support/data.hpp"
#include "support/devices.hpp"

namespace windrow::test {
namespace {

using Words = std::vector<std::uint32_t>;
using Offsets = std::vector<std::int32_t>;
constexpr auto invalid = ErrorCode::invalid_argument;

Array labels_of(const Words& values, std::int64_t width, const Device& device = Device::cpu()) {
    return upload(device, values, {std::ssize(values) / width, width});
}

/// Adds each ring's label to the pixels that it winds around.
Words filled(const Polygons& polygons, std::int64_t width, std::int64_t height) {
    Words labels(width * height);
    for (std::uint32_t label = 1; label < polygons.region_offsets.size(); ++label) {
        const auto first_ring = [&](auto region) {
            return polygons.polygon_offsets[polygons.region_offsets[region]];
        };
        for (int ring = first_ring(label - 1); ring < first_ring(label); ++ring) {
            for (int i = polygons.ring_offsets[ring] + 1; i < polygons.ring_offsets[ring + 1];
                 ++i) {
                const int from = polygons.points[i - 1][1];
                const auto [edge, to] = polygons.points[i];
                for (int y = std::min(from, to); y < std::max(from, to); ++y) {
                    for (int x = 0; x < edge; ++x) {
                        labels[(y * width) + x] += to > from ? label : -label;
                    }
                }
            }
        }
    }
    return labels;
}

TEST(Polygons, FillBackToTheLabelsOnEveryDevice) {
    for (const auto& [width, height] : {std::pair{1, 1}, {1, 30}, {30, 1}, {70, 41}}) {
        Words values = random_values<std::uint32_t>(width * height);
        for (std::uint32_t& value : values) {
            value = std::min(value % 7, 3U);
        }
        const Array on_cpu = labels_of(values, width);
        for (const Device& device : all_devices()) {
            const Array labels = on_cpu.to(device);
            EXPECT_EQ(filled(region_polygons(labels), width, height), values);
            EXPECT_EQ(to_geojson(region_polygons(labels, {2})),
                      to_geojson(region_polygons(on_cpu, {2})));
        }
    }
}

TEST(Polygons, ARegionThatTouchesItselfHasAHoleAndTouchingPiecesStayApart) {
    const Polygons hook = region_polygons(labels_of({1, 1, 0, 1, 0, 1, 1, 1, 1}, 3));
    EXPECT_EQ(hook.polygon_offsets, (Offsets{0, 2}));
    const Polygons pair = region_polygons(labels_of({1, 0, 0, 1}, 2));
    EXPECT_EQ(pair.polygon_offsets, (Offsets{0, 1, 2}));
    EXPECT_EQ(pair.region_offsets, (Offsets{0, 2}));
}

TEST(Polygons, LabelsAboveTheCountAreNoRegion) {
    const Polygons some = region_polygons({labels_of({1, 1, 1, 9, 0xffffffff, 0}, 3), 2});
    EXPECT_EQ(some.region_offsets, (Offsets{0, 1, 1}));
    EXPECT_EQ(some.points, region_polygons(labels_of({1, 1, 1, 0, 0, 0}, 3)).points);
}

TEST(Polygons, GeoJsonHasAFeatureForEachRegionWithAPixel) {
    EXPECT_EQ(to_geojson(region_polygons(labels_of({2}, 1))),
              R"({"type":"FeatureCollection","features":[
{"type":"Feature","geometry":{"type":"Polygon","coordinates":[[[0,0],[1,0],[1,1],[0,1],[0,0]]]},"properties":{"label":2}}
]}
)");
}

TEST(Polygons, BadArgumentsAreNamed) {
    const Array labels = labels_of({1}, 1);
    for (const double tolerance : {-1.0, std::numeric_limits<double>::quiet_NaN()}) {
        EXPECT_TRUE(
            throws(invalid, "tolerance", [&] { return region_polygons(labels, {tolerance}); }));
    }
    EXPECT_TRUE(throws(invalid, "volumes are not supported", [] {
        return region_polygons(Array::zeros(Device::cpu(), DType::u32, {2, 3, 4}));
    }));
    Polygons broken = region_polygons(labels);
    broken.points.pop_back();
    EXPECT_TRUE(throws(invalid, "ring_offsets", [&] { return to_geojson(broken); }));
}

}  // namespace
}  // namespace windrow::test
