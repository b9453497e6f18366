#include "io/deflate.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <vector>

#include "support/data.hpp"

namespace windrow::detail {
namespace {

// A short input has a small hash table, so that the hash of an address often meets that of the
// bytes which start at the third. Those bytes come again, for a match to depend on it.
TEST(Deflater, GivesTheSameBytesWhereverItsStateLies) {
    constexpr std::int64_t size = 120;
    std::vector<Deflater> deflaters;
    std::generate_n(std::back_inserter(deflaters), 16,
                    [] { return Deflater(Device::cpu(), size); });
    std::vector noise = test::random_values<std::uint8_t>(200 * size);
    for (std::int64_t first = 0; first < std::ssize(noise); first += size) {
        const std::span bytes = std::span(noise).subspan(first, size);
        std::ranges::fill(bytes.subspan(12), 0);
        std::ranges::copy(bytes.subspan(2, 8), bytes.begin() + 20);
        const auto compressed = [&](Deflater& deflater) {
            return deflater.compress(std::as_bytes(bytes), widest_window_bits, true);
        };
        const std::string expected(compressed(deflaters[0]));
        for (Deflater& deflater : deflaters) {
            ASSERT_EQ(compressed(deflater), expected) << "for the input at " << first;
        }
    }
}

}  // namespace
}  // namespace windrow::detail
