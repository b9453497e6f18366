#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <future>
#include <windrow/windrow.hpp>

#include "core/interrupt.hpp"
#include "cpu/parallel.hpp"
#include "gpu/testing.hpp"
#include "jobs/run.hpp"
#include "support/devices.hpp"
#include "support/needs_gpu.hpp"

namespace windrow::test {
namespace {

using Words = std::vector<std::uint32_t>;

TEST(Devices, AreSetUpOnceFromAnyThread) {
    needs_gpu();
    std::vector<std::future<Device>> opened(8);
    for (auto& device : opened) {
        device = std::async(std::launch::async, [] { return Device::gpu(); });
    }
    for (auto& device : opened) {
        EXPECT_EQ(device.get(), gpu());
    }
    EXPECT_EQ(Device::cpu(), Device::cpu());
    EXPECT_EQ(Device::cpu({.threads = 1}).info().threads, 1);
}

TEST(Devices, BestIsNeverASoftwareAdapter) {
    needs_gpu();
    const DeviceInfo best = Device::best().info();
    EXPECT_EQ(best.kind == DeviceKind::cpu, adapters().at(0).kind == DeviceKind::software_gpu);
    EXPECT_FALSE(best.reason.empty());
}

TEST(Devices, AreFoundByPartOfTheirNameInAnyCase) {
    needs_gpu();
    const std::string name = adapters().at(0).name;
    std::string part = name.substr(1, 6);
    for (char& letter : part) {
        letter = static_cast<char>(std::toupper(letter));
    }
    EXPECT_EQ(Device::gpu({.adapter = part}).info().name, name);
    EXPECT_TRUE(
        throws(ErrorCode::no_adapter, name, [] { return Device::gpu({.adapter = "abacus"}); }));
}

TEST(Run, SmallJobsStayOnTheCpuUnlessAGpuIsAskedFor) {
    const auto nothing = [](const Device&) {};
    EXPECT_FALSE(run({.workload = {.cpu_seconds = 1e-5}}, nothing).device.is_gpu());
    EXPECT_EQ(run({.workload = {.cpu_seconds = 1e3}}, nothing).device, Device::best());
    needs_gpu();
    EXPECT_EQ(run({.mode = Mode::gpu}, nothing).device, gpu());
    EXPECT_EQ(run({.mode = Mode::hybrid}, nothing).device, gpu());
    EXPECT_EQ(run({.mode = Mode::cpu, .cpu = {.threads = 1}}, nothing).device.info().threads, 1);
}

TEST(Run, RepeatsTheJobOnTheCpuAfterAGpuFailureAndSaysWhy) {
    needs_gpu();
    const Device doomed = detail::gpu::open_private_device();
    detail::gpu::inject_device_loss(doomed, 0);
    Words result;
    const auto job = [&](const Device& device) {
        result = upload(device, Words{4, 2}).read<std::uint32_t>();
    };
    const RunReport report = detail::run_from({doomed}, {}, job);
    EXPECT_EQ(result, (Words{4, 2}));
    EXPECT_TRUE(report.fell_back);
    EXPECT_FALSE(report.device.is_gpu());
    EXPECT_NE(report.reason.find("lost"), std::string::npos);
    EXPECT_TRUE(throws(ErrorCode::device_lost, "lost",
                       [&] { return detail::run_from({doomed}, {.mode = Mode::gpu}, job); }));
}

TEST(Run, DoesNotRepeatAJobWhoseInputIsWrong) {
    int calls = 0;
    const auto job = [&](const Device& device) {
        ++calls;
        Array::empty(device, DType::u8, {-1});
    };
    EXPECT_TRUE(throws(ErrorCode::invalid_argument, "negative",
                       [&] { return detail::run_from({gpu()}, {}, job); }));
    EXPECT_EQ(calls, 1);
}

std::int64_t parallel_sum(const Device& device, std::int64_t count) {
    std::atomic<std::int64_t> sum = 0;
    detail::cpu::parallel_for(device, count, 7, [&](std::int64_t begin, std::int64_t end) {
        sum += (begin % 7 == 0 ? 1 : 0) * (begin + end - 1) * (end - begin) / 2;
    });
    return sum;
}

TEST(ParallelFor, CoversEachIndexOnceAndCanBeInterrupted) {
    for (const Device& device : all_devices()) {
        EXPECT_EQ(parallel_sum(device, 1000), 499'500);
        const detail::InterruptScope scope([] { throw std::range_error("stop"); });
        EXPECT_THROW(parallel_sum(device, 1000), std::range_error);
    }
}

TEST(Fork, TheChildUsesTheCpuAndIsRefusedTheGpu) {
    needs_gpu();
    const Device cpu = Device::cpu();
    const Array on_gpu = upload(gpu(), Words{1});
    ASSERT_EQ(parallel_sum(cpu, 1000), 499'500);
    const pid_t child = fork();
    if (child == 0) {
        const bool right =
            parallel_sum(cpu, 1000) == 499'500 && !Device::best().is_gpu() &&
            upload(cpu, Words{3}).read<std::uint32_t>() == Words{3} &&
            throws(ErrorCode::unsupported, "forked", [] { return Device::gpu(); }) &&
            throws(ErrorCode::unsupported, "forked", [&] { return on_gpu.read<std::uint32_t>(); });
        _exit(right ? 0 : 1);
    }
    int status = -1;
    waitpid(child, &status, 0);
    EXPECT_EQ(status, 0);
}

}  // namespace
}  // namespace windrow::test
