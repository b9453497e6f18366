// No GPU is opened here: the name fits none, so every estimate includes a start.
#include <gtest/gtest.h>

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
