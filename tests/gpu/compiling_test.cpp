#include <thread>
#include <windrow/webgpu.hpp>
#include <windrow/windrow.hpp>

#include "gpu/recorder.hpp"
#include "gpu/sources.hpp"
#include "gpu/testing.hpp"
#include "jobs/run.hpp"
#include "support/devices.hpp"

namespace windrow::test {
namespace {

class NewKernels : public testing::Test {
protected:
    /// Copies by a built-in kernel, which is new for each number of threads.
    static Array copied(detail::gpu::Recorder& recorder, const Array& source,
                        std::string_view threads) {
        const Kernel kernel = detail::gpu::builtin(recorder.device(), "gpu/carry.wgsl", "main",
                                                   {{"THREADS", threads}});
        Array copy = Array::empty(recorder.device(), DType::u32, {4});
        recorder.dispatch(kernel, {source, copy}, 1);
        return copy;
    }

    /// Its interface can be read, but the compiler refuses the body.
    static constexpr std::string_view bad_threads = "(8)";

    /// An operation whose first kernel fails.
    [[nodiscard]] Array failed_copy() const {
        detail::gpu::Recorder recorder(device, "test");
        return copied(recorder, copied(recorder, values, bad_threads), "1");
    }

    Device device = detail::gpu::open_private_device();
    Words words{5, 1, 4, 2};
    Array values = upload(device, words);
};

TEST_F(NewKernels, LeaveTheOrderOfCommandsReadsAndWritesAsItIs) {
    detail::gpu::Recorder recorder(device, "test");
    const Array first = copied(recorder, copied(recorder, values, "1"), "2");
    values.write(Words(4, 9));
    const Array second = copied(recorder, values, "3");
    recorder.clear(values);
    const Array third = copied(recorder, Array::zeros(device, DType::u32, {4}), "4");
    EXPECT_EQ(values.read<std::uint32_t>(), Words(4, 0));
    EXPECT_EQ(first.read<std::uint32_t>(), words);
    EXPECT_EQ(second.read<std::uint32_t>(), Words(4, 9));
    EXPECT_EQ(third.read<std::uint32_t>(), Words(4, 0));
}

TEST_F(NewKernels, AreCompiledOnceAndByTheEndOfEachOperation) {
    std::vector<Array> results(4);
    std::vector<std::thread> threads;
    threads.reserve(results.size());
    for (Array& result : results) {
        threads.emplace_back([&] {
            detail::gpu::Recorder recorder(device, "test");
            result = copied(recorder, copied(recorder, copied(recorder, values, "1"), "2"), "3");
        });
    }
    for (std::thread& thread : threads) {
        thread.join();
    }
    EXPECT_EQ(device.counters().compiles, 3);
    for (const Array& result : results) {
        EXPECT_EQ(result.read<std::uint32_t>(), words);
    }
}

TEST_F(NewKernels, OneThatFailsGivesItsErrorAndNoResultAndHarmsNothingElse) {
    EXPECT_TRUE(throws(ErrorCode::shader, "kernel gpu/carry.wgsl:main",
                       [&] { return failed_copy().read<std::uint32_t>(); }));
    EXPECT_TRUE(throws(ErrorCode::shader, "kernel gpu/carry.wgsl:main",
                       [&] { return add(failed_copy(), 1); }));
    EXPECT_TRUE(throws(ErrorCode::shader, "kernel gpu/carry.wgsl:main",
                       [&] { return webgpu::buffer_range(failed_copy()); }));
    // The failed results' memory is used again.
    detail::gpu::Recorder recorder(device, "test");
    EXPECT_EQ(copied(recorder, copied(recorder, values, "1"), "1").read<std::uint32_t>(), words);
}

TEST_F(NewKernels, OneThatFailsWhileAnInnerOperationEndsIsNeverDispatched) {
    EXPECT_TRUE(throws(ErrorCode::shader, "kernel gpu/carry.wgsl:main", [&] {
        detail::gpu::Recorder recorder(device, "test");
        const Kernel kernel =
            detail::gpu::builtin(device, "gpu/carry.wgsl", "main", {{"THREADS", bad_threads}});
        const Array copy = Array::empty(device, DType::u32, {4});
        static_cast<void>(detail::gpu::Recorder(device, "inner"));
        recorder.dispatch(kernel, {values, copy}, 1);
        return copy.read<std::uint32_t>();
    }));
    EXPECT_EQ(values.read<std::uint32_t>(), words);
}

TEST_F(NewKernels, OneThatFailsMakesRunFallBackEvenIfTheJobLeavesItsResultUnread) {
    for (const bool reads : {true, false}) {
        Array result;
        const auto job = [&](const Device& on) {
            result = on.is_gpu() ? failed_copy() : upload(on, words);
            result = reads ? result.to(Device::cpu()) : result;
        };
        EXPECT_TRUE(detail::run_from({device}, {}, job).fell_back) << reads;
        EXPECT_TRUE(!result.device().is_gpu() && result.read<std::uint32_t>() == words);
        EXPECT_TRUE(throws(ErrorCode::shader, "kernel gpu/carry.wgsl:main",
                           [&] { return detail::run_from({device}, {.mode = Mode::gpu}, job); }));
    }
}

TEST_F(NewKernels, OneWhoseErrorTheJobHandlesIsNoErrorOfRun) {
    const auto job = [&](const Device& /*on*/) {
        EXPECT_THROW(static_cast<void>(failed_copy().read<std::uint32_t>()), Error);
    };
    EXPECT_FALSE(detail::run_from({device}, {}, job).fell_back);
}

}  // namespace
}  // namespace windrow::test
