// The main job: segment WIDTH HEIGHT < pixels > labels.

#include <cstdio>
#include <string>
#include <windrow/windrow.hpp>

namespace wr = windrow;

int main(int, char** argv) {
    const int width = std::stoi(argv[1]);
    const int height = std::stoi(argv[2]);
    std::vector<std::uint8_t> pixels(width * height * 3);
    if (std::fread(pixels.data(), 1, pixels.size(), stdin) != pixels.size()) {
        return 1;
    }
    const wr::Image photo = wr::upload(wr::Device::best(), {pixels.data(), width, height});
    const auto parts = wr::superpixels(wr::denoise(photo), {.count = 200});
    const auto labels = parts.labels.read<std::uint32_t>();
    std::fwrite(labels.data(), sizeof(labels[0]), labels.size(), stdout);
}
