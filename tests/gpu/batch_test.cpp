#include <algorithm>
#include <future>
#include <windrow/windrow.hpp>

#include "gpu/recorder.hpp"
#include "gpu/sources.hpp"
#include "gpu/testing.hpp"
#include "support/data.hpp"
#include "support/devices.hpp"

namespace windrow::test {
namespace {

constexpr auto invalid = ErrorCode::invalid_argument;

class Batches : public testing::Test {
protected:
    [[nodiscard]] Words output() const { return out.read<std::uint32_t>(); }

    Device device = gpu();
    Kernel add{device, add_source};
    Array in = upload(device, Words{1, 2, 3, 4, 5});
    Array out = Array::zeros(device, DType::u32, {5});
};

TEST_F(Batches, ThreadsRoundUpAndWorkgroupsDoNot) {
    dispatch(add, {in, out}, workgroups(1), 10U);
    EXPECT_EQ(output(), (Words{11, 12, 13, 14, 0}));
    dispatch(add, {in, out}, threads(5), 20U);
    EXPECT_EQ(output(), (Words{21, 22, 23, 24, 25}));
}

TEST_F(Batches, EachCommandKeepsItsOwnParametersInOneSubmit) {
    device.wait();
    const std::int64_t submits = device.counters().submits;
    Batch batch(device);
    for (std::uint32_t step = 1; step <= 2000; step += 2) {
        batch.dispatch(add, {in, out}, threads(5), step)
            .dispatch(add, {out, in}, threads(5), step + 1);
    }
    batch.submit();
    EXPECT_EQ(device.counters().submits, submits + 1);
    EXPECT_EQ(in.read<std::uint32_t>()[4], 5 + (2000 * 2001 / 2));
}

TEST_F(Batches, ASizeOfZeroDoesNothing) {
    const std::int64_t submits = device.counters().submits;
    dispatch(add, {in.slice(0, 0), out.slice(0, 0)}, threads(0), 1U);
    dispatch(add, {in, out}, workgroups(1, 0), 1U);
    EXPECT_EQ(device.counters().submits, submits);
    EXPECT_EQ(output(), Words(5, 0));
}

TEST_F(Batches, AnIndirectSizeIsReadOnTheDeviceAndHeldToTheLimit) {
    const Array counts = Array::empty(device, DType::u32, {3});
    Batch(device)
        .dispatch(add, {upload(device, Words{0, 0, 0}), counts}, threads(3), 1U)
        .dispatch(add, {in, out}, indirect(counts), 10U)
        .dispatch(add, {in, out}, indirect(upload(device, Words{2, 1, 0xffffffff})), 20U)
        .submit();
    EXPECT_EQ(output(), (Words{11, 12, 13, 14, 0}));
}

TEST_F(Batches, SlicesBindAtAnyOffsetEvenWithinOneArray) {
    dispatch(add, {in.slice(1, 3), out.slice(2, 4)}, threads(2), 10U);
    EXPECT_EQ(output(), (Words{0, 0, 12, 13, 0}));
    dispatch(add, {in.slice(0, 4), in.slice(1, 5)}, threads(4), 100U);
    EXPECT_EQ(in.read<std::uint32_t>(), (Words{1, 101, 102, 103, 104}));
}

TEST_F(Batches, AKernelCannotWritePastASliceOfBytes) {
    const Array bytes = upload(device, std::vector<std::uint8_t>(8, 9));
    dispatch(add, {in, bytes.slice(0, 2)}, threads(1), 0U);
    EXPECT_EQ(bytes.read<std::uint8_t>(), (std::vector<std::uint8_t>{1, 0, 9, 9, 9, 9, 9, 9}));
}

TEST_F(Batches, BadCommandsAreNamed) {
    const auto refuses = [&](ErrorCode code, const std::string& words,
                             const std::vector<Array>& arrays,
                             const DispatchSize& size = threads(1), const Params& params = 1U) {
        return throws(code, words, [&] { dispatch(add, arrays, size, params); });
    };
    const std::int64_t limit = device.info().limits.max_workgroups;
    EXPECT_TRUE(refuses(ErrorCode::limit_exceeded,
                        std::to_string(limit + 1) +
                            " workgroups along z, but the device's limit is " +
                            std::to_string(limit),
                        {in, out}, workgroups(1, 1, limit + 1)));
    EXPECT_TRUE(refuses(ErrorCode::limit_exceeded, "along x", {in, out}, threads(INT64_MAX)));
    EXPECT_TRUE(refuses(invalid, "along y cannot be negative, got -2", {in, out}, threads(0, -2)));
    EXPECT_TRUE(refuses(invalid, "uses 2 arrays (in, out), got 1", {in}));
    EXPECT_TRUE(refuses(invalid, "out is null", {in, Array()}));
    EXPECT_TRUE(refuses(invalid, "in is empty", {in.slice(0, 0), out}));
    EXPECT_TRUE(refuses(invalid, "another device", {in.to(Device::cpu()), out}));
    EXPECT_TRUE(refuses(invalid, "another device", {in.to(restricted_gpu()), out}));
    EXPECT_TRUE(refuses(invalid, "3 u32", {in, out}, indirect(in)));
    EXPECT_TRUE(refuses(invalid, "amount has 4 bytes", {in, out}, threads(1), {}));
    EXPECT_TRUE(refuses(invalid, "have 8", {in, out}, threads(1), 2.0));
    EXPECT_TRUE(refuses(invalid, "have 32", {in, out}, threads(1), std::array<float, 8>{}));
    EXPECT_TRUE(throws(invalid, "UTF-8", [&] { return Batch(device, "\xff"); }));
    EXPECT_TRUE(throws(invalid, "WebGPU device", [] { return Batch(Device::cpu()); }));
}

TEST_F(Batches, AnArrayPastOneBindingIsRefusedByName) {
    const Device small = restricted_gpu();
    const Array big = Array::empty(small, DType::u8, {restricted_binding_bytes + 4});
    EXPECT_TRUE(throws(ErrorCode::limit_exceeded, "max_binding_bytes is 1048576", [&] {
        dispatch(Kernel(small, add_source), {big, in.to(small)}, threads(1), 1U);
    }));
}

TEST_F(Batches, OneBadCommandFailsThemAllAndLabelsReachTheError) {
    Batch batch(device, "frame");
    batch.dispatch(add, {in, out}, threads(5), 1U);
    const std::string names = R"(batch "frame", dispatch "blur" of add)";
    EXPECT_TRUE(throws(invalid, names, [&] { batch.dispatch(add, {in}, threads(5), 1U, "blur"); }));
    EXPECT_TRUE(throws(invalid, names, [&] { batch.submit(); }));
    EXPECT_EQ(output(), Words(5, 0));
    batch.dispatch(add, {in, out}, threads(5), 2U, "again").submit();
    EXPECT_EQ(output()[0], 3);
}

TEST_F(Batches, TimingsComeOneToACommand) {
    const Array many = Array::zeros(device, DType::u32, {200'000});
    const std::vector<Timing> timings =
        Batch(device)
            .dispatch(add, {many, many}, threads(200'000), 1U, "big")
            .dispatch(add, {in.slice(1, 2), out}, threads(1), 1U)
            .submit_timed();
    ASSERT_EQ(timings.size(), 2);
    EXPECT_EQ(timings[0].label, "big");
    EXPECT_GT(timings[0].seconds, 0);
    EXPECT_EQ(timings[1].label, "add");
    EXPECT_EQ(output()[0], 3);
    EXPECT_TRUE(Batch(device).submit_timed().empty());
}

TEST_F(Batches, WaitingOutlastsAllSubmittedWork) {
    const Array many = Array::zeros(device, DType::u32, {200'000});
    const Array more = Array::zeros(device, DType::u32, {200'000});
    Batch batch(device);
    for (int turn = 0; turn < 30; ++turn) {
        batch.dispatch(add, {many, more}, threads(200'000), 1U);
    }
    batch.submit();
    const Readback last(more.slice(0, 1));
    device.wait();
    EXPECT_TRUE(last.ready());
}

TEST_F(Batches, UnalignedCopiesSpanSeveralBindings) {
    const Device small = restricted_gpu();
    const auto bytes = random_values<std::uint8_t>(2 * restricted_binding_bytes);
    const std::int64_t size = std::ssize(bytes);
    const Array to = Array::zeros(small, DType::u8, {size});
    detail::gpu::Recorder recorder(small, "copy");
    recorder.copy(upload(small, bytes).slice(1, size - 4), to.slice(3, size - 2));
    recorder.clear(to.slice(5, 6));
    std::vector<std::uint8_t> expected(size);
    std::copy(bytes.begin() + 1, bytes.end() - 4, expected.begin() + 3);
    expected[5] = 0;
    EXPECT_TRUE(to.read<std::uint8_t>() == expected);
}

TEST_F(Batches, EightThreadsShareOneDevice) {
    std::vector<std::future<bool>> results;
    results.reserve(8);
    for (std::uint32_t thread = 0; thread < 8; ++thread) {
        results.push_back(std::async(std::launch::async, [&, thread] {
            bool right = true;
            for (std::uint32_t turn = 0; turn < 40; ++turn) {
                const std::int64_t size = turn % 4 == 0 ? 20'000 : 7;
                const Array sums = Array::empty(device, DType::u32, {size});
                dispatch(add, {upload(device, Words(size, turn)), sums}, threads(size), thread);
                right = right && sums.read<std::uint32_t>() == Words(size, turn + thread);
                if (turn % 16 == thread) {
                    device.release_memory();
                }
            }
            return right;
        }));
    }
    for (auto& result : results) {
        EXPECT_TRUE(result.get());
    }
}

TEST(LostDevice, IsAFlagAndAnErrorFromEveryCall) {
    const Device device = detail::gpu::open_private_device();
    const Kernel add(device, add_source);
    const Array array = upload(device, Words{1});
    Staging staging(device, DType::u32, {1});
    const Readback pending(array);
    EXPECT_FALSE(device.lost());
    detail::gpu::inject_device_loss(device, 0);
    const std::vector<std::function<void()>> calls{
        [&] { dispatch(add, {array, array}, threads(1), 1U); },
        [&] { (void)array.read<std::uint32_t>(); },
        [&] { array.write(Words{2}); },
        [&] { (void)pending.bytes(); },
        [&] { (void)staging.bytes(); },
        [&] { (void)staging.upload(); },
        [&] { (void)Kernel(device, add_source); },
        [&] { device.wait(); },
    };
    for (const auto& call : calls) {
        EXPECT_TRUE(throws(ErrorCode::device_lost, "lost", call));
    }
    EXPECT_TRUE(device.lost());
}

}  // namespace
}  // namespace windrow::test
