// Uses each optional library: components IMAGE VIDEO prints the video's width and a provider.

#include <iostream>
#include <windrow/io.hpp>
#include <windrow/model.hpp>
#include <windrow/video.hpp>

namespace wr = windrow;

int main(int, char** argv) {
    wr::VideoWriter writer(argv[2]);
    writer.write(wr::read_image(wr::Device::cpu(), argv[1]).image, 0);
    writer.finish();
    std::cout << wr::VideoReader(argv[2]).info().width << ' ' << wr::model_providers().back();
}
