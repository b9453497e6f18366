#include "gpu/blocks.hpp"

#include <random>

#include "gpu/durations.hpp"
#include "support/devices.hpp"
#include "support/needs_gpu.hpp"

namespace windrow::test {
namespace {

using detail::Block;

TEST(Blocks, CoverEveryItemOnceWithTheirReachAndWithinTheLimit) {
    std::mt19937 random(1);
    const auto below = [&](int end) { return static_cast<std::int64_t>(random() % end); };
    for (int trial = 0; trial < 2000; ++trial) {
        const std::int64_t items = below(100);
        const detail::Reach reach{below(5), below(5)};
        const std::int64_t multiple = 1 + below(6);
        const std::int64_t most = reach.before + multiple + reach.after + below(60);
        const std::vector<Block> blocks = detail::partition(items, most, reach, multiple);
        std::int64_t next = 0;
        for (const Block& block : blocks) {
            ASSERT_EQ(block.begin, next);
            ASSERT_GT(block.size(), 0);
            ASSERT_EQ(block.begin % multiple, 0);
            ASSERT_EQ(block.lead(), std::min(block.begin, reach.before));
            ASSERT_EQ(block.halo_end, std::min(items, block.end + reach.after));
            ASSERT_LE(block.size_with_halo(), most);
            next = block.end;
        }
        ASSERT_EQ(next, items);
        ASSERT_EQ(blocks.size() > 1, items > most);
    }
}

TEST(Blocks, OnAGpuKeepWithinABindingAndADispatchsTime) {
    needs_gpu();
    const detail::gpu::Recorder recorder(restricted_gpu(), "sample");
    const auto count = [&](const detail::gpu::Demand& demand) {
        return detail::gpu::blocks(recorder, 1024, demand).size();
    };
    const std::int64_t filling = restricted_binding_bytes / 1024;
    EXPECT_EQ(count({.item_bytes = filling, .reach = {3, 3}}), 1);
    EXPECT_EQ(count({.item_bytes = filling, .spare_bytes = 1}), 2);
    EXPECT_EQ(count({.item_bytes = 4 * filling, .reach = {1, 0}}), 5);
    EXPECT_EQ(count({.item_bytes = 1, .item_seconds = detail::gpu::longest_dispatch_seconds / 128}),
              8);
    EXPECT_EQ(count({.item_bytes = 1, .reach = {2, 2}, .item_seconds = 1}), 1024);
    EXPECT_TRUE(throws(ErrorCode::limit_exceeded, "sample: needs", [&] {
        return count({.item_bytes = restricted_binding_bytes / 2, .reach = {1, 1}});
    }));
}

}  // namespace
}  // namespace windrow::test
