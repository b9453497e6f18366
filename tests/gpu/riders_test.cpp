#include <algorithm>
#include <future>
#include <numeric>
#include <random>
#include <windrow/webgpu.hpp>
#include <windrow/windrow.hpp>

#include "gpu/queue.hpp"
#include "gpu/recorder.hpp"
#include "gpu/sources.hpp"
#include "gpu/testing.hpp"
#include "support/devices.hpp"

namespace windrow::test {
namespace {

/// Long enough to ride, and no whole number of pieces or of vectors.
constexpr std::int64_t frame_words = (1 << 18) + 4099;

class RidingTransfers : public testing::Test {
protected:
    void SetUp() override {
        if (!detail::gpu::gpu_of(device).binds_staging) {
            GTEST_SKIP() << "this device's kernels cannot use staging buffers";
        }
        detail::gpu::gpu_of(device).queue().injected_backlog = true;
    }

    static Words frame(std::uint32_t first) {
        Words words(frame_words);
        std::iota(words.begin(), words.end(), first);
        return words;
    }

    static Array send(Staging& staging, std::uint32_t first) {
        std::ranges::copy(frame(first), staging.data<std::uint32_t>().begin());
        return staging.upload();
    }

    static bool holds(const Readback& result, std::uint32_t first) {
        return std::ranges::equal(result.data<std::uint32_t>(), frame(first));
    }

    /// Kernels that touch no frame, each of which is said to take `seconds`.
    void work(int dispatches, double seconds) const {
        detail::gpu::Recorder recorder(device, "test");
        const Array out = Array::empty(device, DType::u32, {4});
        for (int index = 0; index < dispatches; ++index) {
            recorder.dispatch(kernel, {few, out}, 1, 1U, seconds);
        }
    }

    [[nodiscard]] std::int64_t submits() const { return device.counters().submits; }

    Device device = detail::gpu::open_private_device();
    Kernel kernel{device, add_source};
    Array few = upload(device, Words(4, 1));
    Staging staging{device, DType::u32, {frame_words}};
};

TEST_F(RidingTransfers, GoOutWithLaterKernelsAndNeedNoSubmitOfTheirOwn) {
    const Array earlier = upload(device, frame(7));
    const std::int64_t at_first = submits();
    const Readback result(earlier);
    const Array next = send(staging, 100);
    EXPECT_EQ(submits(), at_first);

    work(3, 1e-3);
    const std::int64_t after_work = submits();
    EXPECT_TRUE(holds(result, 7));
    EXPECT_FALSE(staging.bytes().empty());
    EXPECT_EQ(submits(), after_work);
    EXPECT_EQ(next.read<std::uint32_t>(), frame(100));
}

TEST_F(RidingTransfers, EndWhenTheHostOnlyAsks) {
    const Readback result(send(staging, 3));
    while (!result.ready()) {
    }
    EXPECT_TRUE(holds(result, 3));
}

TEST_F(RidingTransfers, EndBeforeAWaitAndBeforeAnApplicationSeesTheDevice) {
    const std::int64_t before = device.counters().live_bytes;
    static_cast<void>(Readback(upload(device, frame(0))));
    device.wait();
    EXPECT_EQ(device.counters().live_bytes, before);

    const Array sent = send(staging, 0);
    const std::int64_t at_first = submits();
    webgpu::device_handle(device);
    EXPECT_EQ(submits(), at_first + 1);
    const Readback result(sent);
    EXPECT_EQ(submits(), at_first + 2);
}

TEST_F(RidingTransfers, ReportALostDevice) {
    const Readback result(send(staging, 3));
    detail::gpu::inject_device_loss(device, 0);
    EXPECT_TRUE(throws(ErrorCode::device_lost, "lost", [&] { return result.bytes(); }));
    EXPECT_TRUE(throws(ErrorCode::device_lost, "lost", [&] { return staging.bytes(); }));
}

/// Each thread's kernels carry the others' transfers, and all take their buffers from one pool.
TEST_F(RidingTransfers, KeepTheFramesOfSeveralThreadsApart) {
    const auto stream = [&](std::uint32_t first) {
        Staging own(device, DType::u32, {frame_words});
        for (std::uint32_t step = first; step < first + 12; ++step) {
            static_cast<void>(Readback(send(own, 0)));
            const Array sent = send(own, step);
            work(2, 20e-6);
            const Readback result(add(sent, 1));
            work(2, 20e-6);
            EXPECT_TRUE(holds(result, step + 1)) << step;
        }
    };
    std::array streams{std::async(std::launch::async, stream, 100),
                       std::async(std::launch::async, stream, 200),
                       std::async(std::launch::async, stream, 300)};
    for (std::future<void>& each : streams) {
        each.get();
    }
}

/// Whatever is done in between, each read has the array as it was when the read began.
TEST_F(RidingTransfers, KeepTheirPlaceInTheOrder) {
    std::mt19937 random(1);
    std::array<Staging, 3> stagings{staging, Staging(device, DType::u32, {frame_words}),
                                    Staging(device, DType::u32, {frame_words})};
    std::array<Words, 3> expected{frame(0), frame(1), frame(2)};
    std::array<Array, 3> arrays;
    std::ranges::transform(expected, arrays.begin(),
                           [&](const Words& words) { return upload(device, words); });
    std::vector<std::pair<Readback, Words>> reads;
    const auto check_reads = [&] {
        for (const auto& [result, words] : std::exchange(reads, {})) {
            EXPECT_TRUE(std::ranges::equal(result.data<std::uint32_t>(), words));
        }
    };
    for (std::uint32_t step = 0; step < 300; ++step) {
        SCOPED_TRACE(step);
        const std::size_t index = random() % arrays.size();
        Array& array = arrays[index];
        Words& words = expected[index];
        switch (random() % 12) {
            case 0:
            case 1:
                array = {};  // So that the pool can hand its buffer straight back.
                array = send(stagings[random() % stagings.size()], step);
                words = frame(step);
                break;
            case 2:
            case 3:
            case 4:
                reads.emplace_back(Readback(array), words);
                break;
            case 5:
                array.slice(frame_words - 64, frame_words).write(Words(64, step));
                std::fill_n(words.rbegin(), 64, step);
                break;
            case 6:
                dispatch(kernel, {few, array.slice(0, 4)}, threads(4), step);
                std::fill_n(words.begin(), 4, step + 1);
                break;
            case 7:
                array = add(array, 1);
                std::ranges::for_each(words, [](std::uint32_t& word) { ++word; });
                break;
            case 8:
                EXPECT_TRUE(array.read<std::uint32_t>() == words);
                break;
            default:
                work(2, 1e-6 * static_cast<double>(random() % 20));
        }
        if (reads.size() == 6) {
            check_reads();
        }
    }
    check_reads();
}

}  // namespace
}  // namespace windrow::test
