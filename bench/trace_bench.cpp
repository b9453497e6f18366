#include <algorithm>
#include <array>
#include <vector>
#include <windrow/windrow.hpp>

#include "support.hpp"

namespace windrow::bench {
namespace {

/// Flat art without a file: overlapping rings and bands in six colours, antialiased 4 by 4.
ImageView art() {
    constexpr int side = 768;
    constexpr int fine = 4;
    static const std::vector<std::uint8_t> samples = [] {
        constexpr std::array<std::array<int, 3>, 6> colors{{{255, 255, 255},
                                                            {20, 20, 30},
                                                            {220, 50, 47},
                                                            {250, 200, 40},
                                                            {38, 110, 210},
                                                            {60, 160, 90}}};
        std::vector<int> sums(side * side * 3);
        for (int y = 0; y < side * fine; ++y) {
            for (int x = 0; x < side * fine; ++x) {
                const int rings = (((x - 1100) * (x - 1100)) + ((y - 1300) * (y - 1300))) / 900000;
                const auto& color = colors[(rings + (2 * (((3 * x) + y) / 2600))) % colors.size()];
                for (int c = 0; c < 3; ++c) {
                    sums[(((y / fine * side) + (x / fine)) * 3) + c] += color[c];
                }
            }
        }
        std::vector<std::uint8_t> means(sums.size());
        std::ranges::transform(sums, means.begin(), [](int sum) { return sum / (fine * fine); });
        return means;
    }();
    return {samples.data(), side, side, 3};
}

/// The result is the picture, and then the text.
void add_picture(const std::string& name, ImageView (*pixels)()) {
    const Setup to_text = [pixels](const Device& device) {
        return [device, view = pixels(), svg = std::string()]() mutable {
            const Image image = upload(device, view);
            svg = to_svg(trace(image));
            const auto text = std::as_bytes(std::span(svg));
            return std::vector{to_array(image),
                               wrap(Device::cpu(), text, DType::u8, {std::ssize(text)})};
        };
    };
    add_cpu(name, to_text);
    add_host_to_host(name, to_text);
}

void add_cases() {
    add_picture("trace, art", art);
    add_picture("trace, photo", picture);
}

const Cases cases(add_cases);

}  // namespace
}  // namespace windrow::bench
