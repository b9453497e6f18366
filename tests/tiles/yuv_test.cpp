#include <windrow/yuv.hpp>

#include "support/devices.hpp"
#include "support/instruction_sets.hpp"
#include "tiles/frames.hpp"

namespace windrow::test {
namespace {

/// Three planes of noise, stored in a format with gaps after their rows.
class YuvNoise {
public:
    explicit YuvNoise(const YuvView& like) : view_(like) {
        const bool paired = like.format == YuvFormat::nv12 || like.format == YuvFormat::p010;
        const std::int64_t bytes = deep() ? 2 : 1;
        const std::int64_t stride = (like.width + 5) * bytes;
        std::mt19937 random(like.width);
        for (int p = 0; p < 3; ++p) {
            levels_[p].resize(like.width * like.height);
            stored_[p].resize(stride * like.height);
            const bool interleaved = paired && p > 0;
            for (std::int64_t y = 0; y < side(like.height, p); ++y) {
                for (std::int64_t x = 0; x < side(like.width, p); ++x) {
                    const int level = levels_[p][(y * like.width) + x] =
                        static_cast<int>(random() % (deep() ? 1024 : 256));
                    const int word = like.format == YuvFormat::p010 ? level << 6 : level;
                    const std::int64_t place = interleaved ? (2 * x) + p - 1 : x;
                    std::memcpy(&stored_[interleaved ? 1 : p][(y * stride) + (place * bytes)],
                                &word, bytes);
                }
            }
        }
        view_.y = {stored_[0].data(), stride};
        view_.u = {stored_[1].data(), stride};
        view_.v = {paired ? nullptr : stored_[2].data(), stride};
    }

    [[nodiscard]] const YuvView& view() const { return view_; }

    /// The standards' equations in doubles.
    [[nodiscard]] std::vector<double> plain_rgb() const {
        const double red = std::array{0.299, 0.2126, 0.2627}[static_cast<int>(view_.matrix)];
        const double blue = std::array{0.114, 0.0722, 0.0593}[static_cast<int>(view_.matrix)];
        const double unit = deep() ? 4 : 1;
        const double top = (256 * unit) - 1;
        std::vector<double> rgb;
        for (std::int64_t i = 0; i < view_.width * view_.height; ++i) {
            const double luma =
                view_.full_range ? levels_[0][i] / top : ((levels_[0][i] / unit) - 16) / 219;
            const auto difference = [&](int p) {
                return (chroma(p, i % view_.width, i / view_.width) - (128 * unit)) /
                       (view_.full_range ? top : 224 * unit);
            };
            const double r = luma + (2 * (1 - red) * difference(2));
            const double b = luma + (2 * (1 - blue) * difference(1));
            for (const double value : {r, (luma - (red * r) - (blue * b)) / (1 - red - blue), b}) {
                rgb.push_back(std::clamp(value, 0.0, 1.0) * (deep() ? 65535 : 255));
            }
        }
        return rgb;
    }

    [[nodiscard]] bool deep() const {
        return view_.format == YuvFormat::i010 || view_.format == YuvFormat::p010;
    }

private:
    static std::int64_t side(std::int64_t size, int plane) {
        return plane == 0 ? size : (size + 1) / 2;
    }

    /// Chroma sample (u, v) lies at (2u, 2v + 0.5), and fades out over two pixels.
    [[nodiscard]] double chroma(int plane, std::int64_t x, std::int64_t y) const {
        double sum = 0;
        for (std::int64_t v = (y / 2) - 1; v <= (y / 2) + 1; ++v) {
            for (std::int64_t u = x / 2; u <= (x / 2) + 1; ++u) {
                const double weight = std::max(0.0, 1 - std::abs((x / 2.0) - u)) *
                                      std::max(0.0, 1 - std::abs(((y - 0.5) / 2) - v));
                sum +=
                    weight *
                    levels_[plane]
                           [(std::clamp<std::int64_t>(v, 0, (view_.height - 1) / 2) * view_.width) +
                            std::min(u, (view_.width - 1) / 2)];
            }
        }
        return sum;
    }

    YuvView view_;
    std::array<std::vector<int>, 3> levels_;
    std::array<std::vector<std::byte>, 3> stored_;
};

TEST(Yuv, FollowsTheStandardsWithTheSameBytesEverywhere) {
    for (int turn = 0; turn < 24; ++turn) {
        SCOPED_TRACE(turn);
        const YuvNoise noise({.width = 1 + (turn * 3),
                              .height = 1 + (turn * 5 % 11),
                              .format = static_cast<YuvFormat>(turn % 4),
                              .matrix = static_cast<YuvMatrix>(turn / 4 % 3),
                              .full_range = turn >= 12});
        const std::vector<double> on_gpu = values_of(upload_yuv(gpu(), noise.view()));
        EXPECT_LE(largest_difference(on_gpu, noise.plain_rgb()), noise.deep() ? 1.5 : 0.51);
        for_each_instruction_set(
            [&] { EXPECT_EQ(values_of(upload_yuv(Device::cpu(), noise.view())), on_gpu); });
    }
}

TEST(Yuv, GoesInBandsWithTheSameBytes) {
    const YuvNoise noise({.width = 8209, .height = 91, .format = YuvFormat::nv12});
    EXPECT_TRUE(upload_yuv(restricted_gpu(), noise.view()).read<std::uint8_t>() ==
                upload_yuv(Device::cpu(), noise.view()).read<std::uint8_t>());
}

TEST(Yuv, RefusesAMissingPlane) {
    const YuvNoise noise({.width = 4, .height = 4});
    YuvView view = noise.view();
    view.v.data = nullptr;
    EXPECT_TRUE(throws(ErrorCode::invalid_argument, "null",
                       [&] { return upload_yuv(Device::cpu(), view); }));
}

}  // namespace
}  // namespace windrow::test
