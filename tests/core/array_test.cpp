#include <algorithm>
#include <windrow/windrow.hpp>

#include "core/arrays.hpp"
#include "support/data.hpp"
#include "support/devices.hpp"
#include "support/needs_gpu.hpp"

namespace windrow::test {
namespace {

using Bytes = std::vector<std::uint8_t>;
using Words = std::vector<std::uint32_t>;
constexpr auto invalid = ErrorCode::invalid_argument;

class OnEachDevice : public testing::TestWithParam<bool> {
protected:
    Device device = GetParam() ? gpu() : Device::cpu();
};
using Arrays = OnEachDevice;
using Images = OnEachDevice;
using InPlace = OnEachDevice;

std::string device_name(const testing::TestParamInfo<bool>& info) {
    return info.param ? "gpu" : "cpu";
}
INSTANTIATE_TEST_SUITE_P(On, Arrays, testing::Bool(), device_name);
INSTANTIATE_TEST_SUITE_P(On, Images, testing::Bool(), device_name);
INSTANTIATE_TEST_SUITE_P(On, InPlace, testing::Bool(), device_name);

TEST_P(Arrays, ComeBackAsTheyWentAtEverySize) {
    // The last is more than the staging ring holds at once.
    for (const std::int64_t size : {0, 1, 3, 4, 65536, 65537, (4 << 20) + 1, (53 << 20) + 2}) {
        const Bytes bytes = random_values<std::uint8_t>(size);
        EXPECT_TRUE(upload(device, bytes).read<std::uint8_t>() == bytes) << size;
    }
}

TEST_P(Arrays, ZerosAreZeroInReusedMemory) {
    (void)upload(device, Bytes(1001, 9));
    EXPECT_EQ(Array::zeros(device, DType::u8, {1001}).read<std::uint8_t>(), Bytes(1001, 0));
}

TEST_P(Arrays, WritingASliceLeavesItsNeighboursAlone) {
    Bytes expected = random_values<std::uint8_t>(200'000);
    const Array array = upload(device, expected);
    for (const auto& [begin, end] :
         {std::pair{1, 2}, {0, 5}, {3, 260}, {256, 511}, {7, 150'001}, {199'999, 200'000}}) {
        const Bytes part = random_values<std::uint8_t>(end - begin, end);
        array.slice(begin, end).write(part);
        std::ranges::copy(part, expected.begin() + begin);
        EXPECT_EQ(array.slice(begin, end).read<std::uint8_t>(), part);
        EXPECT_TRUE(array.read<std::uint8_t>() == expected) << begin;
    }
}

TEST_P(Arrays, ViewsShareMemory) {
    const Array array = upload(device, Words{1, 2, 3, 4, 5, 6}, {3, 2});
    EXPECT_EQ(array.slice(1, 3).shape(), (Shape{2, 2}));
    EXPECT_EQ(array.reinterpret(DType::u8).shape(), (Shape{3, 8}));
    array.reshape({6}).slice(4, 5).write(Words{50});
    EXPECT_EQ(array.slice(2, 3).read<std::uint32_t>(), (Words{50, 6}));
    EXPECT_EQ(array.count().read<std::uint32_t>(), Words{3});
}

TEST_P(Arrays, ACountOnTheDeviceSetsTheFirstDimension) {
    const Array all = upload(device, Words{1, 2, 3, 4, 5, 6}, {3, 2});
    const Array two = detail::with_count(all, upload(device, Words{2}));
    EXPECT_EQ(two.shape(), (Shape{2, 2}));
    EXPECT_EQ(two.read<std::uint32_t>(), (Words{1, 2, 3, 4}));
    EXPECT_EQ(two.to(Device::cpu({.threads = 1})).shape(), (Shape{2, 2}));
    const Readback readback(two);
    EXPECT_EQ(readback.data<std::uint32_t>().size(), 4);
    EXPECT_EQ(detail::with_count(all, upload(device, Words{99})).shape(), (Shape{3, 2}));
}

TEST_P(Arrays, MisuseIsNamed) {
    const Array array = upload(device, Words{1, 2, 3});
    EXPECT_TRUE(throws(invalid, "holds u32", [&] { return array.read<float>(); }));
    EXPECT_TRUE(throws(invalid, "has 12 bytes", [&] { array.write(Words{1}); }));
    EXPECT_TRUE(throws(invalid, "[2, 4)", [&] { return array.slice(2, 4); }));
    EXPECT_TRUE(throws(invalid, "(3) and (2)", [&] { return array.reshape({2}); }));
    EXPECT_TRUE(throws(invalid, "negative", [&] { return Array::empty(device, DType::u8, {-1}); }));
    EXPECT_TRUE(throws(invalid, "null", [] { return Array().shape(); }));
    EXPECT_TRUE(throws(invalid, "multiple of 4", [&] {
        return array.reinterpret(DType::u8).slice(1, 5).reinterpret(DType::f32);
    }));
    EXPECT_TRUE(throws(ErrorCode::limit_exceeded, "2^56",
                       [&] { return Array::empty(device, DType::u8, {1LL << 40, 1LL << 40}); }));
}

TEST_P(Arrays, ALoopAllocatesOnlyInItsFirstTurn) {
    const Bytes bytes = random_values<std::uint8_t>(9 << 20);
    const auto turn = [&] { return upload(device, bytes).read<std::uint8_t>(); };
    turn();
    const DeviceCounters before = device.counters();
    turn();
    turn();
    EXPECT_EQ(device.counters().allocations, before.allocations);
    EXPECT_EQ(device.counters().live_bytes, before.live_bytes);
    device.release_memory();
    EXPECT_EQ(device.counters().pooled_bytes, 0);
}

TEST(Wrap, BorrowsReadOnlyAndOnTheCpuAlone) {
    Words words{1, 2};
    const Array array = wrap(Device::cpu(), words);
    words[1] = 7;
    EXPECT_EQ(array.read<std::uint32_t>(), (Words{1, 7}));
    EXPECT_TRUE(throws(invalid, "read-only", [&] { array.write(words); }));
    needs_gpu();
    EXPECT_TRUE(throws(invalid, "only a CPU", [&] { return wrap(gpu(), words); }));
}

TEST_P(Images, TakeAnyRowStride) {
    const Bytes padded{1, 2, 3, 99, 4, 5, 6, 99};
    const ImageView down{
        .data = padded.data(), .width = 3, .height = 2, .channels = 1, .row_stride = 4};
    const ImageView up{
        .data = &padded[4], .width = 3, .height = 2, .channels = 1, .row_stride = -4};
    EXPECT_EQ(upload(device, down).read<std::uint8_t>(), (Bytes{1, 2, 3, 4, 5, 6}));
    EXPECT_EQ(upload(device, up).read<std::uint8_t>(), (Bytes{4, 5, 6, 1, 2, 3}));
    EXPECT_EQ(wrap(Device::cpu(), up).to(device).read<std::uint8_t>(), (Bytes{4, 5, 6, 1, 2, 3}));
    EXPECT_EQ(to_array(upload(device, down)).shape(), (Shape{2, 3, 1}));
}

TEST_P(Images, BadLayoutsAreNamed) {
    const Bytes bytes(64);
    const auto refuses = [&](const std::string& words, const ImageView& view) {
        return throws(invalid, words, [&] { return upload(device, view); });
    };
    EXPECT_TRUE(refuses("empty", {bytes.data(), 0, 4}));
    EXPECT_TRUE(refuses("1 to 4 channels", {bytes.data(), 2, 2, 5}));
    EXPECT_TRUE(refuses("got i32", {bytes.data(), 2, 2, 1, DType::i32}));
    EXPECT_TRUE(refuses("row_stride is 5", {bytes.data(), 2, 2, 3, DType::u8, 5}));
    EXPECT_TRUE(refuses("null", {nullptr, 2, 2}));
    EXPECT_TRUE(
        throws(invalid, "volume()", [&] { return to_image(upload(device, bytes, {2, 2, 4, 4})); }));
}

TEST_P(InPlace, RefillingStagingLeavesEarlierUploadsAlone) {
    Staging staging(device, DType::u8, {1001});
    std::vector<Array> uploads;
    for (std::uint8_t frame = 0; frame < 3; ++frame) {
        std::ranges::fill(staging.data<std::uint8_t>(), frame);
        uploads.push_back(staging.upload());
    }
    uploads.push_back(staging.upload());
    for (std::uint8_t frame = 0; frame < 4; ++frame) {
        EXPECT_EQ(uploads[frame].read<std::uint8_t>(), Bytes(1001, std::min<int>(frame, 2)));
    }
}

TEST_P(InPlace, ReadsAreCollectedInAnyOrderOrNever) {
    const Readback first(upload(device, Bytes{1, 2, 3}).slice(1, 3));
    (void)Readback(upload(device, Bytes{9}));
    const Readback second(upload(device, Bytes{4, 5}));
    EXPECT_TRUE(std::ranges::equal(second.data<std::uint8_t>(), Bytes{4, 5}));
    device.wait();
    EXPECT_TRUE(first.ready());
    EXPECT_TRUE(std::ranges::equal(first.data<std::uint8_t>(), Bytes{2, 3}));
}

}  // namespace
}  // namespace windrow::test
