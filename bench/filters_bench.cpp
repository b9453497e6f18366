#include <windrow/filters.hpp>

#include "support.hpp"

namespace windrow::bench {
namespace {

Setup filter(const DenoiseOptions& options) {
    return [options](const Device& device) {
        return [options, photo = upload(device, picture())] { return denoise(photo, options); };
    };
}

void add_filter(const std::string& name, const DenoiseOptions& options) {
    add_gpu(name, filter(options), std::int64_t{2} * 3840 * 2160 * 3);
    add_cpu(name, filter(options));
}

const Cases cases([] {
    add_filter("median, 3x3", {.radius = 0});
    add_filter("median, 5x5", {.median = 5, .radius = 0});
    add_filter("bilateral", {.median = 0});
    add_filter("bilateral, sigma_color 50", {.median = 0, .sigma_color = 50});
    add_filter("denoise", {});
    add_first_call("denoise", filter({}));
});

}  // namespace
}  // namespace windrow::bench
