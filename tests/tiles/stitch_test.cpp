#include "gpu/testing.hpp"
#include "support/devices.hpp"
#include "support/instruction_sets.hpp"
#include "support/needs_gpu.hpp"
#include "tiles/frames.hpp"

namespace windrow::test {
namespace {

double plain_weight(std::int64_t offset, std::int64_t side, std::int64_t overlap, Blend blend) {
    const std::int64_t from_edge = std::min(offset, side - 1 - offset);
    if (blend == Blend::trim || overlap == 0) {
        return from_edge >= overlap ? 1 : 0;
    }
    const double fall =
        std::max(0.0, 1 - ((from_edge + 0.5) / std::min(2.0 * overlap, side / 2.0)));
    return std::exp(-6 * fall * fall);
}

/// The weighted mean of all tiles, unrounded, for a range of 1.
std::vector<double> plain_stitch(const std::vector<double>& tiles, const TileGrid& grid,
                                 int channels, int scale, const StitchOptions& options) {
    const std::int64_t width = grid.width() * scale;
    const std::int64_t across = grid.tile_width() * scale;
    const std::int64_t plane = across * grid.tile_height() * scale;
    std::vector<double> sums(width * grid.height() * scale * channels);
    std::vector<double> weights(sums.size());
    for (std::int64_t i = 0; i < std::ssize(tiles); ++i) {
        const bool planar = options.format.layout == Layout::nchw;
        const std::int64_t c = planar ? i / plane % channels : i % channels;
        const std::int64_t pixel = planar ? i % plane : i / channels % plane;
        const Rect rect = grid.rect(i / (plane * channels));
        const std::int64_t x = (rect.x * scale) + (pixel % across);
        const std::int64_t y = (rect.y * scale) + (pixel / across);
        if (x >= 0 && y >= 0 && x < width && y < grid.height() * scale) {
            const double weight =
                plain_weight(pixel % across, across, grid.overlap() * scale, options.blend) *
                plain_weight(pixel / across, plane / across, grid.overlap() * scale, options.blend);
            const bool swap = options.format.swap_red_blue && channels >= 3 && c < 3;
            const std::int64_t place = (((y * width) + x) * channels) + (swap ? 2 - c : c);
            sums[place] += weight * tiles[i];
            weights[place] += weight;
        }
    }
    for (std::size_t i = 0; i < sums.size(); ++i) {
        const double mean = sums[i] / weights[i];
        sums[i] =
            options.dtype == DType::f32 ? mean : std::clamp(mean, 0.0, 1.0) * white(options.dtype);
    }
    return sums;
}

/// Tiles that disagree everywhere, and overshoot both black and white.
Array noise_tiles(const Device& device, const Shape& shape, DType dtype, unsigned seed) {
    std::mt19937 random(seed);
    const std::int64_t count = shape[0] * shape[1] * shape[2] * shape[3];
    std::vector<Half> halves(count);
    std::vector<float> floats(count);
    for (std::int64_t i = 0; i < count; ++i) {
        halves[i].bits = static_cast<std::uint16_t>(0x2c00 + (random() % 0x1100) +
                                                    (random() % 9 == 0 ? 0x8000 : 0));
        floats[i] = static_cast<float>(from_half(halves[i]));
    }
    return dtype == DType::f16 ? upload(device, halves, shape) : upload(device, floats, shape);
}

void expect_random_stitch_to_match(const Device& device, unsigned seed) {
    SCOPED_TRACE(describe(device) + ", seed " + std::to_string(seed));
    std::mt19937 random(seed);
    const auto below = [&](int limit) { return static_cast<int>(random() % limit); };
    const int channels = 1 + static_cast<int>(seed % 4);
    const int scale = 1 + below(3);
    const int overlap = below(4);
    const TileGrid grid(1 + below(30), 1 + below(20),
                        {.tile = (2 * overlap) + 1 + below(20),
                         .overlap = overlap,
                         .tile_height = (2 * overlap) + 1 + below(9)});
    const StitchOptions options{
        .format = {.layout = static_cast<Layout>(below(2)), .swap_red_blue = below(2) == 0},
        .dtype = std::array{DType::u8, DType::u16, DType::f32}[seed % 3],
        .blend = static_cast<Blend>(below(2))};
    Shape shape{grid.count(), grid.tile_height() * scale, grid.tile_width() * scale};
    shape.insert(options.format.layout == Layout::nchw ? shape.begin() + 1 : shape.end(), channels);
    const Array tiles = noise_tiles(device, shape, below(3) == 0 ? DType::f16 : DType::f32, seed);

    const Image frame = stitch_tiles(tiles, grid, options);
    EXPECT_EQ(to_array(frame).shape(),
              (Shape{grid.height() * scale, grid.width() * scale, channels}));
    EXPECT_LE(largest_difference(values_of(frame),
                                 plain_stitch(values_of(tiles), grid, channels, scale, options)),
              (options.dtype == DType::f32 ? 0 : 0.5) + (2e-6 * white(options.dtype)));
}

Array unchanged(const Array& tiles) { return tiles; }

TEST(Stitch, MatchesThePlainDefinitionOnEveryInstructionSet) {
    for_each_instruction_set([&] {
        for (unsigned seed = 0; seed < 72; ++seed) {
            expect_random_stitch_to_match(Device::cpu(), seed);
        }
    });
}

TEST(Stitch, MatchesThePlainDefinitionOnTheGpu) {
    for (unsigned seed = 0; seed < 24; ++seed) {
        expect_random_stitch_to_match(gpu(), seed);
    }
}

TEST(Stitch, UndoesCuttingExactly) {
    const std::array<TensorFormat, 3> formats{
        {{},
         {.range = 255},
         {.mean = {0.485, 0.456, 0.406}, .deviation = {0.229}, .swap_red_blue = true}}};
    for (int turn = 0; turn < 36; ++turn) {
        std::mt19937 random(turn);
        const auto below = [&](int limit) { return static_cast<int>(random() % limit); };
        const NoiseFrame noise(1 + below(50), 1 + below(50), 3,
                               turn % 2 == 0 ? DType::u8 : DType::u16, turn);
        const int overlap = below(9);
        // Down to a stride of 1, where hundreds of tiles hold each pixel.
        const MapOptions options{
            .grid = {.tile = (2 * overlap) + 1 + (turn < 4 ? 0 : below(30)), .overlap = overlap},
            .cut = {.format = formats[turn % 3]},
            .blend = static_cast<Blend>(turn / 2 % 2),
            .batch_size = 1 + below(turn < 4 ? 200 : 12)};
        for (const Device& device : all_devices()) {
            EXPECT_EQ(largest_difference(map_tiles(noise.on(device), unchanged, options),
                                         noise.on(device)),
                      0)
                << describe(device) << ", turn " << turn;
        }
    }
}

TEST(Stitch, GoesInBandsWithTheSameBytes) {
    // The frame, a row of tiles and the running means are each more than one binding.
    const TileGrid grid(8209, 50, {.tile = 61, .overlap = 5});
    const Array tiles = noise_tiles(gpu(), {grid.count(), 3, 61, 61}, DType::f32, 3);
    for (const Blend blend : {Blend::trim, Blend::gaussian}) {
        EXPECT_TRUE(
            stitch_tiles(tiles.to(restricted_gpu()), grid, {.blend = blend}).read<std::uint8_t>() ==
            stitch_tiles(tiles, grid, {.blend = blend}).read<std::uint8_t>());
    }
}

TEST(Stitch, ReportsNanOnlyWhereItWouldShow) {
    const TileGrid grid(4, 4, {.tile = 6, .overlap = 1});
    for (const Device& device : all_devices()) {
        std::vector<float> values(36, 1.0F);
        values[0] = std::numeric_limits<float>::quiet_NaN();
        EXPECT_NO_THROW(stitch_tiles(upload(device, values, {1, 1, 6, 6}), grid));
        values[7] = values[0];
        const Array tiles = upload(device, values, {1, 1, 6, 6});
        const Array halves = upload(device, std::vector(36, Half{0x7e00}), {1, 1, 6, 6});
        for (const Blend blend : {Blend::trim, Blend::gaussian}) {
            EXPECT_TRUE(throws(ErrorCode::model, "NaN",
                               [&] { return stitch_tiles(tiles, grid, {.blend = blend}); }));
        }
        EXPECT_TRUE(throws(ErrorCode::model, "NaN", [&] { return stitch_tiles(halves, grid); }));
        const auto samples =
            stitch_tiles(tiles, grid, {.check_finite = false}).read<std::uint8_t>();
        EXPECT_EQ(samples[0], 0);
        EXPECT_EQ(samples[1], 255);
    }
}

TEST(Stitch, ReportsInfinityOrClampsIt) {
    const TileGrid grid(2, 1, {.tile = 2, .overlap = 0, .tile_height = 1});
    constexpr float infinity = std::numeric_limits<float>::infinity();
    const auto check = [&](const Device& device) {
        for (const Array& tiles :
             {upload(device, std::vector{infinity, -infinity}, {1, 1, 1, 2}),
              upload(device, std::vector{Half{0x7c00}, Half{0xfc00}}, {1, 1, 1, 2})}) {
            EXPECT_TRUE(
                throws(ErrorCode::model, "infinity", [&] { return stitch_tiles(tiles, grid); }));
            EXPECT_EQ(stitch_tiles(tiles, grid, {.check_finite = false}).read<std::uint8_t>(),
                      (std::vector<std::uint8_t>{255, 0}));
        }
    };
    for_each_instruction_set([&] { check(Device::cpu()); });
    check(gpu());
}

TEST(Stitch, RefusesTilesThatDoNotFitTheGrid) {
    for (const Shape& shape : {Shape{2, 3, 8, 8},
                               {1, 5, 8, 8},
                               {1, 3, 12, 12},
                               {1, 3, 16, 8},
                               {1, 3, 4, 4},
                               {3, 8, 8}}) {
        EXPECT_TRUE(throws(ErrorCode::invalid_argument, "got the shape", [&] {
            return stitch_tiles(Array::zeros(Device::cpu(), DType::f32, shape),
                                TileGrid(4, 4, {.tile = 8, .overlap = 1}));
        }));
    }
}

/// On the host, whatever the device: makes each NCHW element a block of two by two.
Array doubled(const Array& tiles) {
    const Shape shape = tiles.shape();
    const std::vector<float> in = tiles.read<float>();
    std::vector<float> out(in.size() * 4);
    for (std::int64_t i = 0; i < std::ssize(out); ++i) {
        out[i] = in[(i / (4 * shape[3]) * shape[3]) + (i % (2 * shape[3]) / 2)];
    }
    return upload(Device::cpu(), out, {shape[0], shape[1], 2 * shape[2], 2 * shape[3]});
}

TEST(MapTiles, RunsAFunctionInBatchesAndFindsItsScale) {
    const NoiseFrame noise(45, 31, 3, DType::u8);
    for (const Device& device : all_devices()) {
        std::vector<std::int64_t> batches;
        const auto function = [&](const Array& tiles) {
            batches.push_back(tiles.capacity());
            return doubled(tiles);
        };
        const Image result = map_tiles(noise.on(device), function,
                                       {.grid = {.tile = 16, .overlap = 2}, .batch_size = 5});
        EXPECT_EQ(batches, (std::vector<std::int64_t>{5, 5, 2}));
        EXPECT_TRUE(result.device() == device);
        EXPECT_EQ(values_of(result), repeated_pixels(noise.on(device), 2));
    }
}

TEST(MapTiles, HoldsOneBatchAndTheTwoFrames) {
    const Device device = Device::cpu();
    const NoiseFrame noise(256, 1024, 3, DType::u8);
    const std::int64_t idle = device.counters().live_bytes;
    std::int64_t peak = 0;
    const auto function = [&](const Array& tiles) {
        peak = std::max(peak, device.counters().live_bytes - idle);
        return tiles;
    };
    map_tiles(noise.on(device), function,
              {.grid = {.tile = 32, .overlap = 4}, .blend = Blend::gaussian});
    EXPECT_LT(peak, 256 * 1024 * 3 * 2);
}

TEST(MapTiles, RefusesAFunctionThatChangesItsMind) {
    const NoiseFrame noise(40, 8, 3, DType::u8);
    const auto fails = [&](const std::string& words, const TileFunction& function) {
        return throws(ErrorCode::model, words, [&] {
            return map_tiles(noise.on(Device::cpu()), function,
                             {.grid = {.tile = 8, .overlap = 0}, .batch_size = 3});
        });
    };
    EXPECT_TRUE(fails("scale and channels of the first", [](const Array& tiles) {
        return tiles.capacity() == 3 ? tiles : doubled(tiles);
    }));
    EXPECT_TRUE(fails("must be 3 tiles", [](const Array& tiles) { return tiles.slice(0, 1); }));
    EXPECT_TRUE(fails("f32 or f16, got u32",
                      [](const Array& tiles) { return tiles.reinterpret(DType::u32); }));
    EXPECT_TRUE(fails("no array", [](const Array&) { return Array(); }));
}

TEST(MapTiles, FailsCleanlyWhereverMemoryRunsOut) {
    const NoiseFrame noise(20, 12, 3, DType::u8);
    const MapOptions options{
        .grid = {.tile = 12, .overlap = 2}, .blend = Blend::gaussian, .batch_size = 4};
    for (const Device& device : {Device::cpu(), restricted_gpu()}) {
        expect_identity_or_clean_failure(device, noise, [&](const Image& frame) {
            return map_tiles(frame, unchanged, options);
        });
    }
}

TEST(MapTiles, ReportsALostDevice) {
    const NoiseFrame noise(20, 12, 3, DType::u8);
    // Waiting gives each batch a submit of its own.
    const auto waiting = [](const Array& tiles) {
        tiles.device().wait();
        return tiles;
    };
    needs_gpu();
    for (const int skip : {0, 1, 2}) {
        const Device device = detail::gpu::open_private_device();
        detail::gpu::inject_device_loss(device, skip);
        EXPECT_TRUE(throws(ErrorCode::device_lost, "", [&] {
            return map_tiles(noise.on(device), waiting,
                             {.grid = {.tile = 12, .overlap = 2}, .batch_size = 4});
        }));
    }
}

}  // namespace
}  // namespace windrow::test
