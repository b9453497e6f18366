// --mode auto never picks a software adapter, so the command's own tests cannot see a GPU fail.
#include <gtest/gtest.h>

#include <fstream>
#include <iterator>

#include "gpu/testing.hpp"
#include "job.hpp"
#include "jobs/run.hpp"
#include "support/data.hpp"
#include "support/devices.hpp"

namespace windrow::cli {
namespace {

namespace fs = std::filesystem;
using detail::gpu::inject_allocation_failure;

class SegmentFallback : public testing::Test {
protected:
    void SetUp() override {
        Flags flags("segment", "");
        for (const OutputFlag& output : job_->traits().outputs) {
            flags.add_custom(output.name, "FILE", [](const std::string&) {}, "");
        }
        job_->add_flags(flags);
        flags.parse({"--method", "slic", "--count", "12", "--merge-count", "5"});
        job_->prepare(flags, {});
    }

    /// As the command does, but starting on gpu_.
    bool falls_back(const std::function<void(const Device&)>& work) const {
        return detail::run_from({gpu_}, {}, work).fell_back;
    }

    std::unique_ptr<Job> job_ = segment_job();
    Device gpu_ = detail::gpu::open_private_device();
    std::vector<std::uint8_t> pixels_ = test::random_values<std::uint8_t>(40 * 30 * 3);
    Image picture_ = wrap(Device::cpu(), {pixels_.data(), 40, 30});
};

TEST_F(SegmentFallback, OutputsAreTheSameAfterAFailureAtAnyStep) {
    const fs::path path = testing::TempDir() + std::to_string(std::random_device()()) + ".npy";
    std::vector<Save> saves;
    const auto compute = [&](const Device& device) {
        Item item{.outputs = {{"--output", path, Content::labels}, {"--mean", path}}};
        saves = job_->compute(item, {picture_}, device);
    };
    const auto written = [&] {
        std::string bytes;
        for (const Save& save : saves) {
            save();
            std::ifstream file(path, std::ios::binary);
            bytes.append(std::istreambuf_iterator<char>(file), {});
        }
        fs::remove(path);
        return bytes;
    };
    compute(Device::cpu());
    const std::string expected = written();

    std::int64_t step = 0;
    for (bool failed = true; failed; ++step) {
        inject_allocation_failure(gpu_, step);
        failed = falls_back(compute);
        EXPECT_EQ(gpu_.counters().live_bytes, 0) << "results must not stay on the GPU";
        ASSERT_EQ(written(), expected) << "step " << step;
    }
    EXPECT_GT(step, 5);
}

TEST_F(SegmentFallback, AVideoGoesOnAfterItsGpuIsLost) {
    Item item{.outputs = {{"--mean"}}};
    const FrameFilter filter = job_->frame_filter(item);
    std::vector<std::uint8_t> frame;
    const auto next_frame = [&](const Device& device) {
        frame = filter(picture_.to(device)).front().read<std::uint8_t>();
    };
    EXPECT_FALSE(falls_back(next_frame));
    const std::vector<std::uint8_t> cold_start = std::exchange(frame, {});
    detail::gpu::inject_device_loss(gpu_, 0);
    EXPECT_TRUE(falls_back(next_frame));
    EXPECT_EQ(frame, cold_start);
}

}  // namespace
}  // namespace windrow::cli
