// What the command cannot show of upscale(). test_upscale.py has the rest.
#include <unistd.h>

#include <fstream>
#include <future>
#include <windrow/model.hpp>

#include "core/access.hpp"
#include "support/devices.hpp"
#include "tiles/frames.hpp"

namespace windrow::test {
namespace {

// Protocol buffer fields of under 128 bytes, by their numbers in onnx.proto.
std::string number(int field, char value) { return {static_cast<char>(field << 3), value}; }
std::string text(int field, const std::string& bytes) {
    return std::string{static_cast<char>((field << 3) | 2), static_cast<char>(bytes.size())} +
           bytes;
}

/// y = Relu(x), for floats of any shape, which leaves a picture as it is.
Model identity_model() {
    const std::string floats = text(2, text(1, number(1, 1)));
    const std::string graph = text(1, text(1, "x") + text(2, "y") + text(4, "Relu")) +
                              text(2, "tiny") + text(11, text(1, "x") + floats) +
                              text(12, text(1, "y") + floats);
    const std::filesystem::path path = std::filesystem::temp_directory_path() /
                                       ("windrow-" + std::to_string(::getpid()) + ".onnx");
    std::ofstream(path, std::ios::binary)
        << number(1, 8) << text(7, graph) << text(8, number(2, 13));
    Model model(path);
    std::filesystem::remove(path);
    return model;
}

TEST(Upscale, ServesEightThreadsFromOneModel) {
    const Model model = identity_model();
    std::vector<std::future<double>> differences(8);
    for (unsigned i = 0; i < differences.size(); ++i) {
        differences[i] = std::async(std::launch::async, [&model, i] {
            const NoiseFrame noise(90 + i, 70, 3, DType::u16, i);
            const Image image = noise.on(i % 2 == 0 ? Device::cpu() : gpu());
            return largest_difference(upscale(image, model, {.tile = 40, .overlap = 3}), image);
        });
    }
    for (std::future<double>& difference : differences) {
        EXPECT_EQ(difference.get(), 0);
    }
}

TEST(Upscale, ReportsProgressAndStopsWhenThatThrows) {
    const NoiseFrame noise(100, 20, 3, DType::u8);
    std::vector<std::int64_t> seen;
    const auto progress = [&](std::int64_t done, std::int64_t total) {
        seen.insert(seen.end(), {done, total});
        if (done > 2) {
            throw std::runtime_error("enough");
        }
    };
    EXPECT_THROW(upscale(noise.on(Device::cpu()), identity_model(),
                         {.tile = 20, .overlap = 0, .batch_size = 2, .progress = progress}),
                 std::runtime_error);
    EXPECT_EQ(seen, (std::vector<std::int64_t>{2, 5, 4, 5}));
}

TEST(Upscale, FailsCleanlyWhereverMemoryRunsOut) {
    const NoiseFrame noise(40, 20, 2, DType::u16);
    for (const Device& device : {Device::cpu(), gpu()}) {
        expect_identity_or_clean_failure(device, noise, [&](const Image& image) {
            return upscale(image, identity_model(), {.tile = 32, .overlap = 2});
        });
    }
}

TEST(Upscale, KeepsTheTilesAndPrecisionOfEarlierReleases) {
    const NoiseFrame noise(330, 170, 3, DType::u8);
    UpscaleReport report;
    upscale(noise.on(gpu()), identity_model(), {.report = &report});
    EXPECT_EQ(report.runtime, ModelRuntime::windrow);
    EXPECT_EQ(report.precision, Precision::f32);
    EXPECT_EQ(report.tile_width, 192);
    EXPECT_EQ(report.tiles, 6);
}

TEST(Upscale, AutomaticTilesFitTheDeviceAndWasteLittle) {
    const Model model = identity_model();
    const NoiseFrame noise(500, 300, 3, DType::u8);
    UpscaleReport report;
    const UpscaleOptions options{.tile = automatic_tile, .report = &report};
    upscale(noise.on(gpu()), model, options);
    EXPECT_EQ(report.tiles, 1);
    EXPECT_EQ(report.tile_width, 532);

    EXPECT_EQ(largest_difference(upscale(noise.on(restricted_gpu()), model, options),
                                 noise.on(Device::cpu())),
              0);
    EXPECT_EQ(report.runtime, ModelRuntime::windrow);
    EXPECT_GT(report.tiles, 1);
    EXPECT_LT(report.tiles * report.tile_width * report.tile_height, 500 * 300 * 2);
    EXPECT_TRUE(report.notes.empty());
}

TEST(Upscale, TriesSmallerTilesWhereverMemoryRunsOut) {
    const NoiseFrame noise(120, 100, 3, DType::u8);
    for (const Device& device : {Device::cpu(), gpu()}) {
        const Image image = noise.on(device);
        int recovered = 0;
        // The first request is for the result, which no tile makes smaller.
        for (int skip = 1;; ++skip, ++recovered) {
            const Model model = identity_model();
            UpscaleReport report;
            detail::gpu::inject_allocation_failure(device, skip);
            const Image result = upscale(image, model, {.tile = automatic_tile, .report = &report});
            detail::gpu::inject_allocation_failure(device, -1);
            EXPECT_EQ(largest_difference(result, image), 0);
            if (report.tiles == 1) {
                break;
            }
            ASSERT_EQ(report.notes.size(), 1);
            EXPECT_TRUE(report.notes[0].starts_with("memory ran out"));
        }
        EXPECT_GT(recovered, 3);
    }
}

TEST(Upscale, TheNextFrameAllocatesAndCompilesNothing) {
    const Model model = identity_model();
    const Device device = gpu();
    const Image image = NoiseFrame(70, 50, 4, DType::u8).on(device);
    upscale(image, model, {.tile = 48});
    const DeviceCounters before = device.counters();
    upscale(image, model, {.tile = 48});
    EXPECT_EQ(device.counters().allocations, before.allocations);
    EXPECT_EQ(device.counters().compiles, before.compiles);
}

TEST(Upscale, ReportsADeviceLostAtAnyStep) {
    const Model model = identity_model();
    const NoiseFrame noise(40, 20, 4, DType::u8);
    const Device device = detail::gpu::open_private_device();
    for (const Blend blend : {Blend::trim, Blend::gaussian}) {
        const auto enlarge = [&](const Device& on) {
            return upscale(upload(on, noise.view()), model,
                           {.tile = 32, .overlap = 2, .blend = blend})
                .to(Device::cpu());
        };
        int step = 0;
        for (bool lost = true; lost; ++step) {
            detail::gpu::inject_device_loss(device, step, detail::gpu::Loss::reported);
            try {
                EXPECT_EQ(largest_difference(enlarge(device), enlarge(Device::cpu())), 0);
                lost = false;
            } catch (const Error& error) {
                ASSERT_EQ(error.code(), ErrorCode::device_lost) << error.what();
            }
            detail::Access::state(device)->lost = false;
        }
        EXPECT_GT(step, 1);
    }
}

}  // namespace
}  // namespace windrow::test
