#include "gpu/queue.hpp"

#include <thread>
#include <windrow/webgpu.hpp>
#include <windrow/windrow.hpp>

#include "gpu/durations.hpp"
#include "gpu/recorder.hpp"
#include "gpu/sources.hpp"
#include "gpu/testing.hpp"
#include "support/data.hpp"
#include "support/devices.hpp"

namespace windrow::test {
namespace {

class HeldPrimitives : public testing::Test {
protected:
    [[nodiscard]] std::int64_t submits() const { return device.counters().submits - before; }

    /// An operation of so many dispatches, each of which is said to take `seconds`.
    void record(int dispatches, double seconds) const {
        detail::gpu::Recorder recorder(device, "test");
        const Array out = Array::empty(device, DType::u32, {5});
        for (int index = 0; index < dispatches; ++index) {
            recorder.dispatch(Kernel(device, add_source), {values, out}, 2, 1U, seconds);
        }
    }

    Device device = gpu();
    Array values = upload(device, Words{5, 1, 4, 2, 3});
    std::int64_t before = (device.wait(), device.counters().submits);
};

TEST_F(HeldPrimitives, AChainNeverWaitsAndSharesTheSubmitOfItsRead) {
    const Array kept = sort(compact(values, greater(values, 1)), {.key_bits = 8});
    const Array total = add(histogram(exclusive_scan(kept), {.bins = 3}), reduce(kept));
    EXPECT_EQ(submits(), 0);
    EXPECT_EQ(total.read<std::uint32_t>(), (Words{15, 14, 15}));
    EXPECT_EQ(submits(), 1);
}

TEST_F(HeldPrimitives, ALongLoopGoesOutInPartsAndReusesItsMemory) {
    Array sums = add(add(values, 0), 0);
    const std::int64_t allocations = device.counters().allocations;
    for (std::uint32_t step = 1; step <= 1000; ++step) {
        sums = add(sums, step);
    }
    EXPECT_GT(submits(), 10);
    EXPECT_LT(submits(), 100);
    EXPECT_EQ(device.counters().allocations, allocations);
    EXPECT_EQ(sums.read<std::uint32_t>()[0], 5 + 500'500);
}

TEST_F(HeldPrimitives, LongWorkStartsAtOnceOnAnIdleDeviceAndJoinsUpOnABusyOne) {
    std::vector<std::int64_t> seen;
    for (int call = 0; call < 8; ++call) {
        record(1, 0.25e-3);
        seen.push_back(submits());
    }
    EXPECT_EQ(seen, (std::vector<std::int64_t>{1, 2, 2, 3, 3, 3, 3, 4}));
    device.wait();
    record(1, 0.25e-3);
    EXPECT_EQ(submits(), 5);
}

TEST_F(HeldPrimitives, ALongOperationIsSplitBetweenItsDispatches) {
    record(10, 0.4 * detail::gpu::longest_submit_seconds);
    device.wait();
    EXPECT_EQ(submits(), 5);
    record(3, detail::gpu::longest_dispatch_seconds);
    EXPECT_EQ(submits(), 8);
}

TEST_F(HeldPrimitives, AWriteThatTheyDoNotUseLeavesThemHeld) {
    const Array other = Array::empty(device, DType::u32, {1});
    const Array total = reduce(values);
    other.write(Words{7});
    EXPECT_EQ(submits(), 0);
    EXPECT_EQ(add(total, other).read<std::uint32_t>(), Words{22});
}

TEST_F(HeldPrimitives, NothingOvertakesThem) {
    const Array first = reduce(values);
    values.write(Words{1, 1, 1, 1, 1});
    const Array second = reduce(values);
    dispatch(Kernel(device, add_source), {upload(device, Words(5, 1)), values}, threads(5), 1U);
    const Array third = add(values, 1);
    dispatch(Kernel(device, add_source), {third, values}, threads(5), 1U);
    EXPECT_EQ(first.read<std::uint32_t>(), Words{15});
    EXPECT_EQ(second.read<std::uint32_t>(), Words{5});
    EXPECT_EQ(values.read<std::uint32_t>(), Words(5, 4));
}

TEST_F(HeldPrimitives, TheirInputsOutliveTheReleaseOfMemory) {
    const Array total = reduce(std::exchange(values, {}));
    device.release_memory();
    EXPECT_EQ(total.read<std::uint32_t>(), Words{15});
}

TEST(LongBatches, GoInPartsAndKeepTheirOrder) {
    constexpr std::uint32_t dispatches = 70'000;
    const Device device = gpu();
    const Kernel kernel(device, add_source);
    const std::array sums{Array::zeros(device, DType::u32, {1}),
                          Array::zeros(device, DType::u32, {1})};
    Batch batch(device);
    for (std::uint32_t index = 0; index < dispatches; ++index) {
        batch.dispatch(kernel, {sums[index % 2], sums[1 - (index % 2)]}, threads(1), index % 3);
    }
    const std::int64_t before = device.counters().submits;
    batch.submit();
    EXPECT_GT(device.counters().submits - before, 30);
    EXPECT_EQ(sums[0].read<std::uint32_t>(), Words{69'999});
}

TEST(LongBatches, AreSplitByTheMemoryThatTheyMayMove) {
    const Device device = gpu();
    const Kernel kernel(device, R"(
        @group(0) @binding(0) var<storage, read_write> data: array<u32>;
        @compute @workgroup_size(256) fn main() { if arrayLength(&data) == 0u { data[0] = 0u; } })");
    const Array large = Array::empty(device, DType::u8, {100'000'000});
    const auto submits_of = [&](std::int64_t thread_count) {
        Batch batch(device);
        for (int index = 0; index < 20; ++index) {
            batch.dispatch(kernel, {large}, threads(thread_count));
        }
        device.wait();
        const std::int64_t before = device.counters().submits;
        batch.submit();
        return device.counters().submits - before;
    };
    EXPECT_EQ(submits_of(256), 1);
    EXPECT_EQ(submits_of(32'768), 3);
}

TEST(Primitives, AreNotHeldOnceAnApplicationHasTheDevice) {
    const Device device = detail::gpu::open_private_device();
    const Array values = negative(upload(device, std::vector{1}));
    EXPECT_EQ(device.counters().submits, 0);
    EXPECT_NE(webgpu::device_handle(device), nullptr);
    EXPECT_EQ(device.counters().submits, 1);
    negative(values);
    EXPECT_EQ(device.counters().submits, 2);
}

TEST(SoftwareAdapter, HasNoWorkLeftFromAThreadThatEnded) {
    const Device device = detail::gpu::open_private_device();
    if (device.info().kind != DeviceKind::software_gpu) {
        GTEST_SKIP() << "the adapter is hardware";
    }
    const Array values = upload(device, Words(5, 1));
    const Array sums = upload(device, Words(5, 1));
    std::thread([&] {
        dispatch(Kernel(device, add_source), {values, sums}, threads(5), 1U);
    }).join();
    EXPECT_EQ(device.counters().submits, 1);
    EXPECT_TRUE(detail::gpu::gpu_of(device).queue().is_known_idle());
}

TEST(Primitives, HeldOnADeviceThatIsLostGiveAnErrorAndNoResult) {
    const Device device = detail::gpu::open_private_device();
    const Array values = upload(device, std::vector{1});
    detail::gpu::inject_device_loss(device, 0);
    EXPECT_TRUE(
        throws(ErrorCode::device_lost, "lost", [&] { return negative(values).read<int>(); }));
}

}  // namespace
}  // namespace windrow::test
