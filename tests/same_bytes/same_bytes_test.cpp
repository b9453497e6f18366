// Pins the results that are promised to be the same bytes everywhere. The digests were made on
// x86-64, so `make test-arm` holds NEON to them. The other suites show that the results are right,
// and that a GPU gives the CPU's. If a change is meant to alter a result, put in the new digest.
#include <gtest/gtest.h>

#include <functional>
#include <windrow/windrow.hpp>

#include "morphology/objects.hpp"
#include "same_bytes/digest.hpp"
#include "same_bytes/inputs.hpp"
#include "segment/grid.hpp"
#include "support/data.hpp"
#include "support/instruction_sets.hpp"

namespace windrow::test {
namespace {

using enum DType;

/// The widths leave a part of a vector over, with every instruction set.
constexpr std::int64_t height = 45;
constexpr std::int64_t width = 83;
constexpr std::int64_t length = 70'003;

using Work = std::function<void(const Device& device, Digest& digest)>;

/// On one thread with each instruction set, and on two threads.
void expect_digest(std::uint64_t expected, const Work& work) {
    const auto check = [&](int threads) {
        Digest digest;
        work(Device::cpu({.threads = threads}), digest);
        EXPECT_TRUE(digest.value() == expected)
            << "threads: " << threads << ", digest: 0x" << std::hex << digest.value();
    };
    for_each_instruction_set([&] { check(1); });
    check(2);
}

Image picture(const Device& device, DType dtype = u8, int channels = 3) {
    return to_image(discs(device, dtype, {height, width, channels}));
}

/// Each number of channels, in 8 and 16 bits.
std::vector<Image> pictures(const Device& device) {
    std::vector<Image> all;
    for (int channels = 1; channels <= 4; ++channels) {
        all.push_back(picture(device, u8, channels));
        all.push_back(picture(device, u16, channels));
    }
    return all;
}

/// Five bands, two with a mask, and a volume.
std::vector<Image> measurements(const Device& device, DType dtype) {
    return {bands(discs(device, dtype, {21, 37, 5})),
            bands(discs(device, dtype, {21, 37, 2}), {.mask = disc_flags(device, {21, 37})}),
            volume(discs(device, dtype, {6, 13, 21, 1}), {.spacing = {2, 1, 1}})};
}

#ifdef __aarch64__
TEST(SameBytes, ArmRunsNeon) { EXPECT_EQ(Device::cpu().info().backend, "NEON"); }
#endif

TEST(SameBytes, Primitives) {
    expect_digest(0xebf49bf325385366, [](const Device& device, Digest& digest) {
        for (const DType dtype : {u8, u16, u32, i32}) {
            const Array values = noise(device, dtype, {length});
            digest << exclusive_scan(values) << inclusive_scan(values) << reduce(values)
                   << reduce(values, Reduction::min) << reduce(values, Reduction::max)
                   << histogram(values, {.bins = 77, .range = {{-1e9, 3e9}}}) << histogram(values);
        }
        const Array flags = less(noise(device, u8, {9'001}), 90);
        const Array keys = noise(device, i32, {9'001});
        const Array odd = floats(device, {9'001}, true);
        const Array plain = floats(device, {9'001}, false);
        digest << compact_indices(flags) << compact(keys, flags)
               << compact(noise(device, u32, {9'001, 3}), flags) << sort(keys) << sort(odd)
               << sort_by_key(keys.reinterpret(u32), odd, {.key_bits = 9}).values
               << histogram(odd, {.bins = 1000, .range = {{-200.1, 250.7}}})
               << reduce(plain, Reduction::min) << reduce(plain, Reduction::max)
               << reduce(odd, Reduction::min) << reduce(odd, Reduction::max);
    });
}

TEST(SameBytes, ElementWiseOperators) {
    expect_digest(0x318bff3e9829a63d, [](const Device& device, Digest& digest) {
        for (const DType dtype : {u8, i8, u16, i16, u32, i32, f32}) {
            const auto operand = [&](unsigned seed) {
                return dtype == f32 ? floats(device, {3'001}, true, seed)
                                    : noise(device, dtype, {3'001}, seed);
            };
            const Array a = operand(1);
            const Array b = operand(2);
            digest << minimum(a, b) << maximum(a, b) << equal(a, b) << not_equal(a, b) << less(a, b)
                   << less_equal(a, b) << select(greater(a, b), a, b) << greater_equal(a, b);
            for (const DType other : {u8, i8, u16, i16, u32, i32, f32}) {
                digest << cast(a, other);
            }
            if (dtype != f32) {
                digest << add(a, b) << subtract(a, b) << multiply(a, b) << floor_divide(a, b)
                       << remainder(a, b) << bitwise_and(a, b) << bitwise_or(a, b)
                       << bitwise_xor(a, b) << cast(a, f16) << negative(a) << abs(a);
            }
        }
    });
}

TEST(SameBytes, FiltersOfPictures) {
    expect_digest(0x6aadf00ffde14cbb, [](const Device& device, Digest& digest) {
        for (const Image& image : pictures(device)) {
            digest << median(image) << median(image, {.size = 5}) << bilateral(image)
                   << bilateral(image, {.radius = 2, .sigma_color = 70})
                   << gaussian(image, {.sigma = 1.7});
        }
    });
}

TEST(SameBytes, FiltersOfBandsAndVolumes) {
    expect_digest(0x58a1bf065d1e3302, [](const Device& device, Digest& digest) {
        for (const DType dtype : {u8, i16, u32, f32}) {
            for (const Image& image : measurements(device, dtype)) {
                digest << median(image) << bilateral(image, {.radius = 2}) << to_rgb(image);
                if (size_of(dtype) < 4) {
                    digest << gaussian(image);
                }
            }
        }
        const Image odd = bands(floats(device, {21, 37, 2}, true));
        digest << median(odd, {.size = 5}) << bilateral(odd, {.range = {{-300, 300}}});
    });
}

TEST(SameBytes, Resizing) {
    expect_digest(0xba6eab282e24014b, [](const Device& device, Digest& digest) {
        std::vector<Image> images = pictures(device);
        images.push_back(measurements(device, i16).front());
        for (const Image& image : images) {
            for (const auto method :
                 {ResizeMethod::area, ResizeMethod::cubic, ResizeMethod::lanczos}) {
                digest << resize(image, 31, 67, {method}) << resize(image, 101, 17, {method});
            }
        }
    });
}

TEST(SameBytes, Yuv) {
    expect_digest(0x379b12f0a450067f, [](const Device& device, Digest& digest) {
        const auto words = random_values<std::uint16_t>(3 * width * height);
        const auto plane = [&](int index) { return YuvPlane{&words[index * width * height]}; };
        for (const auto format :
             {YuvFormat::i420, YuvFormat::nv12, YuvFormat::i010, YuvFormat::p010}) {
            for (const auto matrix : {YuvMatrix::bt601, YuvMatrix::bt709, YuvMatrix::bt2020}) {
                digest << upload_yuv(device, {plane(0), plane(1), plane(2), width, height, format,
                                              matrix, matrix == YuvMatrix::bt601});
            }
        }
    });
}

TEST(SameBytes, Morphology) {
    expect_digest(0x1f61d8e3769ac0a0, [](const Device& device, Digest& digest) {
        std::vector<Image> images = measurements(device, i16);
        images.push_back(picture(device, u8, 4));
        images.push_back(bands(floats(device, {21, 37}, true)));
        for (const Image& image : images) {
            digest << dilate(image, {.radius = 3})
                   << erode(image, {.radius = 2.5, .footprint = Footprint::disc});
        }
        for (const Shape& shape : {Shape{height, width}, Shape{9, 21, 37}}) {
            const Array flags = fill_holes(disc_flags(device, shape));
            const Array distances = distance_transform(flags);
            const Array peaks = local_maxima(distances, {.radius = 2, .mask = flags}).labels;
            digest << flags << distances << peaks
                   << watershed(negative(distances), peaks, {.mask = flags})
                   << watershed(floats(device, shape, true), peaks);
        }
        for (const DType dtype : {u8, u16, f32}) {
            digest << std::vector{otsu_threshold(picture(device, dtype, 1))}
                   << detail::find_objects(picture(device, dtype)).regions.labels();
        }
    });
}

TEST(SameBytes, ConnectedComponents) {
    expect_digest(0x46f990d1d8948b06, [](const Device& device, Digest& digest) {
        for (const int connectivity : {4, 8, 6, 18, 26}) {
            const bool is_flat = connectivity == 4 || connectivity == 8;
            const Array bytes = noise(device, u8, is_flat ? Shape{150, 301} : Shape{9, 21, 75});
            digest << connected_components(remainder(bytes, 3), {connectivity}).labels
                   << connected_components(less(bytes, 90), {connectivity}).labels;
        }
    });
}

TEST(SameBytes, SuperpixelsOfPictures) {
    expect_digest(0x45a10cb506193669, [](const Device& device, Digest& digest) {
        const Image large = to_image(discs(device, u8, {211, 333, 3}));
        digest << superpixels(large, {.count = 60}).labels << slic(large, {.count = 200}).labels;
        const Superpixels first = superpixels(picture(device), {.count = 30});
        digest << superpixels(median(picture(device)), {.previous = first}).labels;
        for (const Image& image : {picture(device, u8, 1), picture(device, u8, 4),
                                   picture(device, u16, 2), picture(device, f32)}) {
            digest << superpixels(image, {.count = 30}).labels
                   << superpixels(image, {.count = 10, .oversample = 6}).labels
                   << slic(image, {.size = 9, .color_space = ColorSpace::rgb}).labels;
        }
        digest << superpixels_batch(discs(device, u8, {3, 21, 37, 3}), {.count = 9}).labels;
    });
}

TEST(SameBytes, SuperpixelsOfBandsAndVolumes) {
    expect_digest(0xe17c396e48edaee9, [](const Device& device, Digest& digest) {
        for (const DType dtype : {u8, i16, u32, f32}) {
            for (const Image& image : measurements(device, dtype)) {
                digest << superpixels(image, {.count = 12}).labels
                       << slic(image, {.count = 12}).labels;
            }
        }
    });
}

// Two grids of a square are often equally good, and logarithms choose between them.
TEST(SameBytes, GridsOfSuperpixels) {
    expect_digest(0x984faa34c1fdcb12, [](const Device& /*device*/, Digest& digest) {
        for (int count = 1; count <= 10'000; ++count) {
            const auto grid = detail::segment::grid_of_count(1000, 1000, count);
            digest << std::vector{grid.columns, grid.rows};
        }
    });
}

TEST(SameBytes, Regions) {
    expect_digest(0x40573431d39e989f, [](const Device& device, Digest& digest) {
        const Array coarse = floor_divide(discs(device, u8, {height, width, 1}), 24);
        const Regions regions = connected_components(coarse);
        const auto add_stats = [&](const Image& image) {
            const RegionStats stats = region_stats(regions, image);
            digest << stats.area << stats.centroid << stats.bounds << stats.mean << stats.variance
                   << stats.minimum << stats.maximum;
        };
        std::vector<Image> images = pictures(device);
        images.push_back(picture(device, f32));
        for (const Image& image : images) {
            add_stats(image);
            digest << mean_colors(regions, image) << draw_boundaries(regions.labels(), image)
                   << merge_regions(regions, image, {.count = 9}).labels()
                   << merge_regions(regions, image, {.tolerance = 40}).labels();
        }
        add_stats(bands(floats(device, {height, width, 5}, true)));
        add_stats(bands(noise(device, i32, {height, width, 2})));

        const RegionShapes shapes = region_shapes(regions);
        const Adjacency adjacency = region_adjacency(regions);
        const Array means = region_mean(regions, floats(device, {height, width, 7}, false));
        digest << shapes.axis_major_length << shapes.axis_minor_length << shapes.eccentricity
               << shapes.orientation << shapes.perimeter << adjacency.edges << adjacency.lengths
               << paint_regions(regions.labels(), means)
               << drop_regions(regions, {.min_area = 4, .border = true}).labels()
               << to_geojson(region_polygons(regions, {.tolerance = 1.2}));
    });
}

TEST(SameBytes, Drawings) {
    expect_digest(0x5b70e9f83c4b6e6a, [](const Device& device, Digest& digest) {
        const Image art = to_image(discs(device, u8, {height, width, 3}, 0));
        const Image ink = to_image(multiply(disc_flags(device, {height, width}), 255));
        const Image rings =
            to_image(subtract(to_array(erode(ink, {.radius = 2})), add(to_array(ink), 1)));
        digest << to_svg(trace(art)) << to_dxf(trace(art, {.colors = 5, .cutout = true}))
               << to_svg(trace(gaussian(art, {.sigma = 1.2}), {.preset = TracePreset::art}))
               << to_svg(trace(picture(device), {.preset = TracePreset::photo, .detail = 0.3}))
               << to_svg(trace(ink, {.preset = TracePreset::pixel}))
               << to_svg(trace(rings, {.centerline = true}));
    });
}

}  // namespace
}  // namespace windrow::test
