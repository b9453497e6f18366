// Any pixels under any options must trace to closed shapes or strokes that stay near the picture.

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <span>
#include <windrow/trace.hpp>

namespace wr = windrow;

namespace {

/// Blocks of the input's bytes, blurred if asked, which reaches more of the tracer than noise does.
std::vector<std::uint8_t> make_samples(std::span<const std::uint8_t> bytes, int width, int height,
                                       int channels, int block, bool blur, int mask) {
    const auto sample = [&](int x, int y, int c) {
        const int cell = (y / block * ((width / block) + 1)) + ((x + (y / 3)) / block);
        const int value = bytes[((cell * channels) + c) % bytes.size()] & mask;
        return value * 255 / mask;
    };
    std::vector<std::uint8_t> samples;
    for (int i = 0; i < width * height * channels; ++i) {
        const int x = i / channels % width;
        const int y = i / channels / width;
        const int c = i % channels;
        samples.push_back(
            blur ? ((2 * sample(x, y, c)) + sample(x + 1, y, c) + sample(x, y + 1, c)) / 4
                 : sample(x, y, c));
    }
    return samples;
}

void check(const wr::Contour& contour, bool stroked, const wr::Drawing& drawing) {
    const auto near = [&](wr::Point p) {
        constexpr double margin = 8;
        return p.x > -margin && p.y > -margin &&
               p.x < static_cast<double>(drawing.width) + margin &&
               p.y < static_cast<double>(drawing.height) + margin;
    };
    if (contour.curves.empty() || !std::ranges::all_of(contour.curves, near, &wr::Curve::end) ||
        (!stroked && contour.curves.back().end != contour.start)) {
        std::abort();
    }
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
    constexpr std::size_t header = 6;
    if (size <= header) {
        return 0;
    }
    const int width = 1 + (data[0] % 48);
    const int height = 1 + (data[1] % 48);
    const int channels = 1 + (data[2] % 4);
    const std::vector<std::uint8_t> samples =
        make_samples({data + header, size - header}, width, height, channels, 1 + (data[2] / 4 % 8),
                     (data[2] & 32) != 0, (data[2] & 64) != 0 ? 0x80 : 0xff);
    const auto preset = static_cast<wr::TracePreset>(data[3] % 5);
    const bool lines = preset == wr::TracePreset::automatic || preset == wr::TracePreset::line;
    const wr::TraceOptions options{.preset = preset,
                                   .colors = data[4] < 16 ? data[4] : 0,
                                   .detail = data[5] / 255.0,
                                   .gradients = (data[3] & 64) == 0,
                                   .cutout = (data[3] & 128) != 0,
                                   .remove_background = (data[0] & 128) != 0,
                                   .min_area = (data[0] & 64) != 0 ? 9.0 : 0,
                                   .threshold = lines && (data[1] & 64) != 0 ? 128.0 : 0,
                                   .centerline = lines && (data[1] & 128) != 0};
    const wr::Drawing drawing =
        wr::trace(wr::wrap(wr::Device::cpu({.threads = 1}),
                           wr::ImageView{samples.data(), width, height, channels}),
                  options);
    for (const wr::Path& path : drawing.paths) {
        for (const wr::Contour& contour : path.contours) {
            check(contour, path.stroke_width > 0, drawing);
        }
    }
    wr::to_svg(drawing);
    if (drawing.cutout) {
        wr::to_dxf(drawing);
    }
    return 0;
}
