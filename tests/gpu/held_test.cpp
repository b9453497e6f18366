#include <thread>
#include <windrow/webgpu.hpp>
#include <windrow/windrow.hpp>

#include "gpu/gpu_device.hpp"
#include "gpu/sources.hpp"
#include "gpu/testing.hpp"
#include "support/data.hpp"
#include "support/devices.hpp"

namespace windrow::test {
namespace {

/// Keeps the timer from submitting, so that commands are surely still held.
class HeldPrimitives : public testing::Test {
protected:
    [[nodiscard]] std::int64_t submits() const { return device.counters().submits - before; }

    Device device = gpu();
    std::unique_lock<std::recursive_mutex> queue{detail::gpu::gpu_of(device).queue_mutex};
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

TEST_F(HeldPrimitives, LongWorkStartsAtOnceOnAnIdleDevice) {
    const Array large = Array::empty(device, DType::u32, {1 << 23});
    reduce(large);
    EXPECT_EQ(submits(), 1);
    reduce(large);
    EXPECT_EQ(submits(), 1);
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

TEST_F(HeldPrimitives, TheyGoOutWithNoFurtherCall) {
    const Array total = reduce(values);
    queue.unlock();
    for (int turn = 0; turn < 60'000 && submits() == 0; ++turn) {
        std::this_thread::sleep_for(std::chrono::milliseconds(1));
    }
    EXPECT_EQ(submits(), 1);
}

TEST(Primitives, AreNotHeldOnceAnApplicationHasTheDevice) {
    const Device device = detail::gpu::open_private_device();
    const std::scoped_lock queue(detail::gpu::gpu_of(device).queue_mutex);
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
    std::thread([&] { negative(values); }).join();
    EXPECT_EQ(device.counters().submits, 1);
    EXPECT_TRUE(detail::gpu::gpu_of(device).is_known_idle());
    std::thread([&] {
        dispatch(Kernel(device, add_source), {values, sums}, threads(5), 1U);
    }).join();
    EXPECT_EQ(device.counters().submits, 2);
    EXPECT_TRUE(detail::gpu::gpu_of(device).is_known_idle());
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
