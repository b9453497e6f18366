// --mode auto never picks a software adapter, so the command's own tests cannot see a GPU fail.
#include <unistd.h>

#include <windrow/filters.hpp>

#include "media/media.hpp"
#include "support/devices.hpp"
#include "tiles/frames.hpp"

namespace windrow::cli {
namespace {

namespace fs = std::filesystem;

class GpuFailsInAVideo : public testing::TestWithParam<ErrorCode> {
protected:
    static constexpr int frames = 6;
    static constexpr int frame_milliseconds = 40;
    static constexpr int frames_before_failure = 3;

    GpuFailsInAVideo() {
        fs::create_directory(folder_);
        settings_.video = {.codec = "ffv1", .pixel_format = "bgr0"};
        VideoWriter writer(input_, settings_.video);
        for (int i = 0; i < frames; ++i) {
            writer.write(frame(i), i);
        }
        writer.finish();

        Flags flags("denoise", "");
        job_->add_flags(flags);
        flags.parse({"--radius", "0"});
        job_->prepare(flags, settings_);
    }
    ~GpuFailsInAVideo() override { fs::remove_all(folder_); }

    static Image frame(int index) {
        return upload(Device::cpu(), test::NoiseFrame(33, 18, 3, DType::u8, index).view());
    }

    RunReport process(Mode mode) {
        settings_.run.mode = mode;
        const Device gpu = detail::gpu::open_private_device();
        const auto fail_midway = [&](std::int64_t done, std::int64_t /*expected*/) {
            if (done != frames_before_failure) {
                return;
            }
            if (GetParam() == ErrorCode::device_lost) {
                detail::gpu::inject_device_loss(gpu, 1);
            } else {
                detail::gpu::inject_allocation_failure(gpu, 1);
            }
        };
        Item item{input_, {{"--output", output_}}};
        return process_video(*job_, item, settings_,
                             {[&](const VideoInfo&) { return RunReport{gpu}; }, fail_midway});
    }

    const fs::path folder_ = testing::TempDir() + "windrow-media-" + std::to_string(::getpid());
    const fs::path input_ = folder_ / "in.mkv";
    const fs::path output_ = folder_ / "out.mkv";
    std::unique_ptr<Job> job_ = denoise_job();
    Settings settings_;
};

TEST_P(GpuFailsInAVideo, AutoFinishesOnTheCpuWithEveryFrame) {
    const RunReport report = process(Mode::automatic);
    EXPECT_TRUE(report.fell_back);
    EXPECT_FALSE(report.device.is_gpu());

    VideoReader reader(output_);
    int count = 0;
    for (; const std::optional<VideoFrame> result = reader.read(); ++count) {
        EXPECT_EQ(result->timestamp(), count * frame_milliseconds);
        EXPECT_EQ(test::largest_difference(result->image(Device::cpu()), median(frame(count))), 0);
    }
    EXPECT_EQ(count, frames);
}

TEST_P(GpuFailsInAVideo, GpuModeFailsAndLeavesNoOutput) {
    EXPECT_TRUE(test::throws(GetParam(), "", [&] { return process(Mode::gpu); }));
    EXPECT_EQ(std::vector<fs::path>(fs::directory_iterator(folder_), {}), std::vector{input_});
}

INSTANTIATE_TEST_SUITE_P(, GpuFailsInAVideo,
                         testing::Values(ErrorCode::device_lost, ErrorCode::out_of_memory));

}  // namespace
}  // namespace windrow::cli
