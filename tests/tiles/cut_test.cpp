#include <numeric>

#include "support/devices.hpp"
#include "support/instruction_sets.hpp"
#include "tiles/frames.hpp"

namespace windrow::test {
namespace {

/// Walks back into the frame a step at a time. -1 stands for the constant.
std::int64_t plain_source(std::int64_t position, std::int64_t size, Padding padding) {
    while (position < 0 || position >= size) {
        if (padding == Padding::constant) {
            return -1;
        }
        if (padding == Padding::wrap) {
            position += position < 0 ? size : -size;
        } else if (padding == Padding::reflect && size > 1) {
            position = position < 0 ? -position : (2 * (size - 1)) - position;
        } else {
            position = position < 0 ? 0 : size - 1;
        }
    }
    return position;
}

std::vector<double> plain_cut(const Image& frame, const std::vector<Rect>& rects,
                              const CutOptions& options) {
    const std::vector<double> samples = values_of(frame);
    const TensorFormat& format = options.format;
    const int channels = options.channels == 0 ? frame.channels() : options.channels;
    const std::int64_t plane = rects[0].width * rects[0].height;
    std::vector<double> tensor;
    for (const Rect& rect : rects) {
        for (std::int64_t i = 0; i < plane * channels; ++i) {
            const std::int64_t c = format.layout == Layout::nchw ? i / plane : i % channels;
            const std::int64_t pixel = format.layout == Layout::nchw ? i % plane : i / channels;
            const auto x =
                plain_source(rect.x + (pixel % rect.width), frame.width(), options.padding);
            const auto y =
                plain_source(rect.y + (pixel / rect.width), frame.height(), options.padding);
            std::int64_t from = format.swap_red_blue && frame.channels() >= 3 && c < 3 ? 2 - c : c;
            from = frame.channels() < 3 && channels == 3 ? 0 : from;
            if (x < 0 || y < 0) {
                tensor.push_back(options.pad_value);
                continue;
            }
            const double sample = samples[(((y * frame.width()) + x) * frame.channels()) + from];
            const double value = sample * format.range / white(frame.dtype());
            tensor.push_back(format.mean.empty() ? value
                                                 : (value - format.mean[c]) / format.deviation[c]);
        }
    }
    return tensor;
}

std::vector<Rect> rects_of(const TileGrid& grid) {
    std::vector<Rect> rects(grid.count());
    for (std::int64_t i = 0; i < grid.count(); ++i) {
        rects[i] = grid.rect(i);
    }
    return rects;
}

/// A seeded draw from everything that can be asked for.
void expect_random_cut_to_match(const Device& device, unsigned seed) {
    SCOPED_TRACE(describe(device) + ", seed " + std::to_string(seed));
    std::mt19937 random(seed);
    const auto below = [&](int limit) { return static_cast<int>(random() % limit); };
    const int channels = 1 + static_cast<int>(seed % 4);
    const DType dtype = std::array{DType::u8, DType::u16, DType::f32}[seed % 3];
    const NoiseFrame noise(1 + below(70), 1 + below(40), channels, dtype, seed);
    const Image frame = noise.on(device);

    CutOptions options;
    options.format.layout = static_cast<Layout>(below(2));
    options.format.range = below(2) == 0 ? 1 : 255;
    options.format.swap_red_blue = below(2) == 0;
    options.dtype = below(3) == 0 ? DType::f16 : DType::f32;
    options.channels = std::array{0, 0, 3, channels == 2 ? 1 : 0}[seed / 4 % 4];
    options.padding = static_cast<Padding>(below(4));
    options.pad_value = -0.5;
    const int tensor_channels = options.channels == 0 ? channels : options.channels;
    for (int c = 0; c < tensor_channels && seed % 5 < 2; ++c) {
        options.format.mean.push_back(options.format.range * (0.4 + (0.05 * c)));
        options.format.deviation.push_back(0.6 + (0.1 * c));
    }

    const std::int64_t side = below(2) == 0 ? 4 * (2 + below(9)) : 7 + below(30);
    const TileGrid grid(frame.width(), frame.height(),
                        {.tile = side, .overlap = below(4), .tile_height = 7 + below(20)});
    std::vector<Rect> rects = rects_of(grid);
    const bool listed = below(2) == 0;
    for (Rect& rect : rects) {
        rect.x += listed ? below(200) - 100 : 0;
        rect.y += listed ? below(200) - 100 : 0;
    }
    const Array tiles = listed ? cut_tiles(frame, rects, options) : cut_tiles(frame, grid, options);

    const Shape planar{grid.count(), tensor_channels, grid.tile_height(), side};
    const Shape interleaved{grid.count(), grid.tile_height(), side, tensor_channels};
    EXPECT_EQ(tiles.shape(), options.format.layout == Layout::nchw ? planar : interleaved);
    EXPECT_EQ(tiles.dtype(), options.dtype);
    EXPECT_LE(largest_difference(values_of(tiles), plain_cut(frame, rects, options)),
              options.format.range * (options.dtype == DType::f16 ? 5e-4 : 3e-7));
}

TEST(TileGrid, StartsEachTileAStrideLaterAndAnOverlapEarly) {
    const TileGrid grid(400, 161);
    EXPECT_EQ(grid.columns(), 3);
    EXPECT_EQ(grid.rows(), 2);
    EXPECT_EQ(grid.rect(0), (Rect{-16, -16, 192, 192}));
    EXPECT_EQ(grid.rect(5), (Rect{304, 144, 192, 192}));
    EXPECT_EQ(TileGrid(3840, 2160, {.tile = 512}).count(), 40);
    EXPECT_EQ(TileGrid(9, 9, {.tile = 50, .tile_height = 70, .multiple = 32}).rect(0),
              (Rect{-16, -16, 64, 96}));
}

TEST(TileGrid, RefusesWhatCannotCoverAFrame) {
    constexpr ErrorCode invalid = ErrorCode::invalid_argument;
    constexpr std::int64_t huge = std::numeric_limits<std::int64_t>::max();
    EXPECT_TRUE(throws(invalid, "leaves no stride", [] { return TileGrid(9, 9, {.tile = 32}); }));
    EXPECT_TRUE(
        throws(invalid, "leaves no stride", [] { return TileGrid(9, 9, {.overlap = huge}); }));
    EXPECT_TRUE(throws(invalid, "overlap must be at least 0",
                       [] { return TileGrid(9, 9, {.overlap = -1}); }));
    EXPECT_TRUE(
        throws(invalid, "tile must be at least 1", [] { return TileGrid(9, 9, {.tile = 0}); }));
    EXPECT_TRUE(throws(invalid, "width must be at least 1", [] { return TileGrid(0, 9); }));
    EXPECT_TRUE(throws(invalid, "index must be", [] { return TileGrid(9, 9).rect(1); }));
    EXPECT_TRUE(throws(ErrorCode::limit_exceeded, "tile must be at most",
                       [] { return TileGrid(9, 9, {.tile = huge}); }));
}

TEST(Cut, MatchesThePlainDefinitionOnEveryInstructionSet) {
    for_each_instruction_set([&] {
        for (unsigned seed = 0; seed < 120; ++seed) {
            expect_random_cut_to_match(Device::cpu(), seed);
        }
    });
}

TEST(Cut, MatchesThePlainDefinitionOnTheGpu) {
    for (unsigned seed = 0; seed < 36; ++seed) {
        expect_random_cut_to_match(gpu(), seed);
    }
}

template <class Sample>
void expect_exact_division() {
    constexpr int top = std::numeric_limits<Sample>::max();
    std::vector<Sample> samples(top + 1);
    std::iota(samples.begin(), samples.end(), 0);
    for (const Device& device : all_devices()) {
        const Image frame = upload(device, {samples.data(), top + 1, 1, 1, dtype_of<Sample>});
        for (const double range : {1.0, 255.0}) {
            std::vector<float> expected(top + 1);
            for (int i = 0; i <= top; ++i) {
                expected[i] = static_cast<float>(i * range / top);
            }
            const Array tile =
                cut_tiles(frame, {Rect{0, 0, top + 1, 1}}, {.format = {.range = range}});
            EXPECT_TRUE(tile.read<float>() == expected) << describe(device) << ", range " << range;
        }
    }
}

TEST(Cut, GivesTheNearestFloatForEverySample) {
    expect_exact_division<std::uint8_t>();
    expect_exact_division<std::uint16_t>();
}

TEST(Cut, FillsAWholeTileFromOnePixel) {
    const std::array<std::uint8_t, 3> pixel{51, 51, 51};
    for (const Device& device : all_devices()) {
        for (const Padding padding : {Padding::edge, Padding::reflect, Padding::wrap}) {
            const Array tiles = cut_tiles(upload(device, {pixel.data(), 1, 1}), TileGrid(1, 1),
                                          {.padding = padding});
            EXPECT_TRUE(tiles.read<float>() == std::vector(std::size_t{3} * 192 * 192, 0.2F));
        }
    }
}

TEST(Cut, TakesOneRectangle) {
    const NoiseFrame noise(30, 20, 3, DType::u8);
    for (const Device& device : all_devices()) {
        const Array tile = cut_tiles(noise.on(device), {Rect{3, -2, 32, 16}});
        EXPECT_EQ(tile.shape(), (Shape{1, 3, 16, 32}));
        EXPECT_LE(
            largest_difference(values_of(tile), plain_cut(noise.on(device), {{3, -2, 32, 16}}, {})),
            1e-7);
    }
}

TEST(Cut, GoesInBandsWithTheSameBytes) {
    // The frame is over two bindings, and wider than a texture may be. The last tile is over one.
    const NoiseFrame noise(8209, 91, 3, DType::u8);
    const Image small_bindings = noise.on(restricted_gpu());
    const Image host = noise.on(Device::cpu());
    const std::vector<std::pair<GridOptions, CutOptions>> cases{
        {{.tile = 100, .overlap = 3}, {.padding = Padding::wrap}},
        {{.tile = 99, .overlap = 2}, {.dtype = DType::f16, .padding = Padding::reflect}},
        {{.tile = 8400, .overlap = 1, .tile_height = 96}, {.padding = Padding::constant}}};
    for (const auto& [sides, options] : cases) {
        const TileGrid grid(8209, 91, sides);
        EXPECT_TRUE(
            cut_tiles(small_bindings, grid, options).reinterpret(DType::u8).read<std::uint8_t>() ==
            cut_tiles(host, grid, options).reinterpret(DType::u8).read<std::uint8_t>())
            << sides.tile;
    }
}

TEST(Cut, WritesALargeTensorLikeASmallOne) {
    const NoiseFrame noise(64, 64, 3, DType::u8);
    const Image frame = noise.on(Device::cpu());
    const std::vector<Rect> rects(400, {-3, 2, 64, 64});
    EXPECT_EQ(cut_tiles(frame, rects).slice(399, 400).read<float>(),
              cut_tiles(frame, {rects[0]}).read<float>());
}

TEST(Cut, NeverOverwritesTilesThatItHandedOut) {
    const NoiseFrame first(40, 40, 3, DType::u8, 1);
    const NoiseFrame second(40, 40, 3, DType::u8, 2);
    for (const Device& device : all_devices()) {
        const Array kept = cut_tiles(first.on(device), TileGrid(40, 40));
        const std::vector<float> before = kept.read<float>();
        EXPECT_FALSE(cut_tiles(second.on(device), TileGrid(40, 40)).read<float>() == before);
        EXPECT_TRUE(kept.read<float>() == before);
    }
}

TEST(Cut, ReusesStorageUntilItIsReleased) {
    const NoiseFrame noise(300, 200, 3, DType::u8);
    for (const Device& device : all_devices()) {
        const auto turn = [&] {
            return cut_tiles(upload(device, noise.view()), TileGrid(300, 200)).read<float>();
        };
        const std::vector<float> first = turn();
        const DeviceCounters warm = device.counters();
        turn();
        EXPECT_EQ(device.counters().allocations, warm.allocations);
        EXPECT_EQ(device.counters().compiles, warm.compiles);
        device.release_memory();
        EXPECT_EQ(device.counters().pooled_bytes, 0);
        EXPECT_TRUE(turn() == first);
    }
}

TEST(Cut, NamesWhatIsWrong) {
    const NoiseFrame noise(8, 8, 3, DType::u8);
    const Image frame = noise.on(Device::cpu());
    const auto refuses = [&](const std::string& words, const CutOptions& options) {
        return throws(ErrorCode::invalid_argument, words,
                      [&] { return cut_tiles(frame, TileGrid(8, 8), options); });
    };
    EXPECT_TRUE(refuses("f32 or f16, got u8", {.dtype = DType::u8}));
    EXPECT_TRUE(refuses("cannot give tiles of 1", {.channels = 1}));
    EXPECT_TRUE(refuses("range must be above 0", {.format = {.range = 0}}));
    EXPECT_TRUE(refuses("values that fit a float", {.format = {.mean = {1e39}}}));
    EXPECT_TRUE(refuses("pad_value must fit a float", {.pad_value = -1e39}));
    EXPECT_TRUE(refuses("each of 3 channels, got 2", {.format = {.mean = {1, 2}}}));
    EXPECT_TRUE(refuses("deviation must be above 0", {.format = {.deviation = {0}}}));
    EXPECT_TRUE(throws(ErrorCode::invalid_argument, "9x8, got 8x8",
                       [&] { return cut_tiles(frame, TileGrid(9, 8)); }));
    EXPECT_TRUE(throws(ErrorCode::invalid_argument, "one size",
                       [&] { return cut_tiles(frame, {Rect{0, 0, 2, 2}, Rect{0, 0, 2, 3}}); }));
    EXPECT_TRUE(throws(ErrorCode::invalid_argument, "no frame",
                       [] { return cut_tiles(Image(), TileGrid(8, 8)); }));
    EXPECT_EQ(cut_tiles(frame, std::vector<Rect>()).size(), 0);
}

}  // namespace
}  // namespace windrow::test
