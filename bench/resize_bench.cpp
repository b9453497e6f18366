#include <windrow/resize.hpp>

#include "support.hpp"

namespace windrow::bench {
namespace {

void add_resize(const std::string& name, std::int64_t width, std::int64_t height,
                ResizeMethod method) {
    const Setup setup = [=](const Device& device) {
        return [=, photo = upload(device, picture())] {
            return resize(photo, width, height, {method});
        };
    };
    add_gpu(name, setup, 3 * ((std::int64_t{3840} * 2160) + (width * height)));
    add_cpu(name, setup);
}

const Cases cases([] {
    add_resize("resize, area, down", 1600, 900, ResizeMethod::area);
    add_resize("resize, lanczos, down", 1600, 900, ResizeMethod::lanczos);
    add_resize("resize, cubic, up", 5760, 3240, ResizeMethod::cubic);
});

}  // namespace
}  // namespace windrow::bench
