// No GPU is opened here: the name fits none, so every estimate includes a start.
#include <gtest/gtest.h>

#include <thread>

#include "backlog.hpp"
#include "cpu/parallel.hpp"
#include "cpu/prefault.hpp"
#include "cpu/serial.hpp"
#include "device_chooser.hpp"
#include "job.hpp"

namespace windrow::cli {
namespace {

constexpr std::int64_t small_photo = 481 * 321;
constexpr std::int64_t large_photo = 3840 * 2160;

RunOptions segmenting(std::int64_t pixels) {
    return {.gpu = {.adapter = "abacus"},
            .cpu = {.threads = 2},
            .workload = segment_job()->workload(pixels)};
}

TEST(Auto, LeavesOnePhotoToTheCpu) {
    EXPECT_FALSE(detail::gpu_would_finish_sooner(segmenting(small_photo)));
    EXPECT_FALSE(detail::gpu_would_finish_sooner(segmenting(large_photo)));
}

TEST(Auto, StartsAGpuForManyLargePhotosButForNoNumberOfThumbnails) {
    EXPECT_TRUE(detail::gpu_would_finish_sooner(segmenting(large_photo), {.count = 100}));
    EXPECT_FALSE(detail::gpu_would_finish_sooner(segmenting(64 * 64), {.count = 1e9}));
}

TEST(Auto, StartsAGpuForAFolderOfADozenLargePhotos) {
    const auto starts = [](std::int64_t pixels, double count) {
        return detail::gpu_would_finish_sooner(segmenting(pixels), {count, true});
    };
    EXPECT_FALSE(starts(large_photo, 5));
    EXPECT_TRUE(starts(large_photo, 12));
    EXPECT_FALSE(starts(64 * 64, 1e9));
}

TEST(Backlog, GivesTheOldestFirstAndHoldsItsRoomUntilThatIsDone) {
    Backlog backlog(1);
    std::array<Task, 3> tasks;
    const Image image = to_image(Array::empty(Device::cpu(), DType::u8, {8000, 10'000}));
    const auto add = [&](Task& task) {
        DecodedTask decoded{&task};
        decoded.file.image = image;
        return backlog.try_add(decoded);
    };
    EXPECT_TRUE(add(tasks[0]) && add(tasks[1]));
    EXPECT_FALSE(backlog.take_if([](const DecodedTask&) { return false; }));
    std::optional oldest = backlog.take_if([](const DecodedTask&) { return true; });
    EXPECT_TRUE(oldest && oldest->task == tasks.data());
    EXPECT_FALSE(add(tasks[2]));
    oldest.reset();
    EXPECT_TRUE(add(tasks[2]));
}

TEST(Workers, KeepTheirLoopsToThemselvesWhileNoCoreIsIdle) {
    const std::atomic<int> idle_cores = 0;
    const detail::cpu::SerialWhileBusy serial(idle_cores);
    const std::thread::id caller = std::this_thread::get_id();
    detail::cpu::parallel_for(Device::cpu(), 8, 1, [&](auto, auto) {
        std::this_thread::sleep_for(std::chrono::milliseconds(2));  // Time for another to join.
        EXPECT_EQ(std::this_thread::get_id(), caller);
    });
}

TEST(Prefault, GivesArraysThatAreApartAndOutliveIt) {
    const Device cpu = Device::cpu();
    cpu.release_memory();
    std::vector<Array> arrays;
    const auto bytes_of = [](int index) { return std::vector<std::uint8_t>(3 << 20, index + 1); };
    {
        const detail::cpu::Prefault prefault(6 << 20);
        for (int i = 0; i < 5; ++i) {  // The last two do not fit.
            arrays.push_back(upload(cpu, bytes_of(i)));
        }
        EXPECT_EQ(detail::cpu::Prefault::take(3 << 20), nullptr);
    }
    arrays[1] = {};
    cpu.release_memory();
    for (const int i : {0, 2, 3, 4}) {
        EXPECT_TRUE(arrays[i].read<std::uint8_t>() == bytes_of(i));
    }
}

TEST(Auto, GivesEachFileTheReasonThatNoGpuStarted) {
    const RunOptions options = segmenting(large_photo);
    DeviceChooser devices(options, {});
    const std::string too_small = devices.choose(options.workload).reason;
    devices.expect(options.workload, {.count = 100});
    const RunReport report = devices.choose(options.workload);
    EXPECT_FALSE(report.device.is_gpu());
    EXPECT_NE(report.reason, too_small);
}

}  // namespace
}  // namespace windrow::cli
