#include "jobs/jobs.hpp"

#include <malloc.h>

#include <algorithm>
#include <future>
#include <random>

#include "core/access.hpp"
#include "gpu/testing.hpp"
#include "jobs/run.hpp"
#include "support/devices.hpp"

namespace windrow::test {
namespace {

using detail::gpu::inject_allocation_failure;
using detail::gpu::inject_device_loss;

const Scene scene(61, 45);

class EachJob : public testing::TestWithParam<Job> {
protected:
    static std::string run_on(const Device& device) { return GetParam().run(device, scene.view()); }

    std::string expected = run_on(Device::cpu());
};

INSTANTIATE_TEST_SUITE_P(All, EachJob, testing::ValuesIn(jobs()),
                         [](const auto& named) { return named.param.name; });

TEST_P(EachJob, AFailedAllocationAtAnyStepIsAClearErrorAndLeaksNothing) {
    for (const Device& device : {Device::cpu(), gpu()}) {
        const std::int64_t live = device.counters().live_bytes;
        std::int64_t step = 0;
        for (bool failed = true; failed; ++step) {
            inject_allocation_failure(device, step);
            try {
                EXPECT_TRUE(run_on(device) == expected) << "step " << step;
                failed = false;
            } catch (const Error& error) {
                ASSERT_EQ(error.code(), ErrorCode::out_of_memory) << error.what();
            }
            inject_allocation_failure(device, -1);
            ASSERT_EQ(device.counters().live_bytes, live) << "step " << step;
        }
        EXPECT_GT(step, 2);
    }
}

// A device that is really destroyed would have to compile every kernel again for the next step. So
// each step is only marked lost, as the driver's callback would, and the last run loses it for
// real.
TEST_P(EachJob, ALostDeviceAtAnyStepFallsBackToTheRightResult) {
    const Device device = detail::gpu::open_private_device();
    const auto falls_back = [&] {
        std::string result;
        const RunReport report =
            detail::run_from({device}, {}, [&](const Device& on) { result = run_on(on); });
        EXPECT_TRUE(result == expected);
        EXPECT_EQ(device.counters().live_bytes, 0);
        EXPECT_EQ(device.lost(), report.fell_back);
        return report.fell_back;
    };
    std::int64_t steps = 0;
    for (;; ++steps) {
        inject_device_loss(device, steps, detail::gpu::Loss::reported);
        if (!falls_back()) {
            break;
        }
        detail::Access::state(device)->lost = false;
    }
    inject_device_loss(device, -1);
    const std::int64_t before = device.counters().submits;
    EXPECT_FALSE(falls_back());
    const std::int64_t submits = device.counters().submits - before;
    EXPECT_GE(steps, submits);
    inject_device_loss(device, submits / 2);
    EXPECT_TRUE(falls_back());
}

TEST_P(EachJob, ALoopAllocatesAndCompilesOnlyInItsFirstTurn) {
    for (const Device& device : {Device::cpu({.threads = 1}), gpu()}) {
        run_on(device);
        const DeviceCounters before = device.counters();
        run_on(device);
        run_on(device);
        EXPECT_EQ(device.counters().allocations, before.allocations) << describe(device);
        EXPECT_EQ(device.counters().compiles, before.compiles);
    }
}

TEST_P(EachJob, AnySizeStrideAndFormatGivesTheSameBytesOnCpuAndGpu) {
    std::mt19937 random(7);
    for (unsigned round = 0; round < 12; ++round) {
        const std::int64_t width = 1 + (random() % (round % 3 == 0 ? 4 : 90));
        const std::int64_t height = 1 + (random() % (round % 4 == 0 ? 4 : 70));
        const bool deep = round % 2 == 1;
        const Scene drawn(width, height, deep ? 2 : 3, deep ? DType::u16 : DType::u8,
                          2 * (random() % 5), round);
        EXPECT_TRUE(GetParam().run(gpu(), drawn.view()) ==
                    GetParam().run(Device::cpu(), drawn.view()))
            << width << "x" << height << ", round " << round;
    }
}

TEST(Jobs, EightThreadsShareOneDevice) {
    for (const Device& device : {Device::cpu(), gpu()}) {
        std::vector<std::future<bool>> threads;
        threads.reserve(8);
        for (unsigned thread = 0; thread < 8; ++thread) {
            threads.push_back(std::async(std::launch::async, [&device, thread] {
                const Scene own(40 + thread, 37, 3, DType::u8, 0, thread);
                return std::ranges::all_of(jobs(), [&](const Job& job) {
                    return job.run(device, own.view()) ==
                           job.run(Device::cpu({.threads = 1}), own.view());
                });
            }));
        }
        for (auto& thread : threads) {
            EXPECT_TRUE(thread.get()) << describe(device);
        }
    }
}

TEST(Jobs, MemoryIsFlatOverTenThousandCalls) {
    const Scene tiny(8, 8);
    for (const Device& device : {Device::cpu(), gpu()}) {
        const auto heap_after = [&](int calls) {
            for (int call = 0; call < calls; ++call) {
                bytes_of(to_array(median(upload(device, tiny.view()))));
            }
            return static_cast<std::int64_t>(mallinfo2().uordblks);
        };
        const std::int64_t heap = heap_after(100);
        const DeviceCounters before = device.counters();
        EXPECT_LT(heap_after(10'000) - heap, 100'000) << describe(device);
        EXPECT_EQ(device.counters().live_bytes, before.live_bytes);
        EXPECT_EQ(device.counters().allocations, before.allocations);
    }
}

TEST(CompileAhead, LeavesNothingToCompileAtAnotherSize) {
    using enum Builtin;
    const Device device = detail::gpu::open_private_device();
    compile_ahead(device, {denoise, superpixels, slic, regions, tiles, scan, reduce, compact, sort})
        .get();
    const std::int64_t compiles = device.counters().compiles;
    const Scene larger(300, 200);
    for (const Job& job : jobs()) {
        if (job.name == "denoise" || job.name == "segment" || job.name == "slic" ||
            job.name == "tiles") {
            job.run(device, larger.view());
            EXPECT_EQ(device.counters().compiles, compiles) << job.name;
        }
    }
    const Array values = Array::zeros(device, DType::u32, {300'000});
    windrow::reduce(exclusive_scan(windrow::sort(windrow::compact(values, values))));
    EXPECT_EQ(device.counters().compiles, compiles);
}

}  // namespace
}  // namespace windrow::test
