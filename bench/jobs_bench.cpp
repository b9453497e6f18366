// The main job as a video pipeline runs it: frames are written and read in transfer memory.

#include <deque>
#include <memory>
#include <windrow/windrow.hpp>

#include "core/fail.hpp"
#include "support.hpp"

namespace windrow::bench {
namespace {

constexpr int streamed_frames = 32;
constexpr std::size_t frames_in_flight = 3;

Array labels_of(const Image& frame) { return superpixels(denoise(frame), {.size = 32}).labels; }

/// Each holds the picture, as if a decoder had just written it there.
std::vector<Staging> filled_staging(const Device& device, std::size_t count) {
    const ImageView photo = picture();
    const Image on_host = wrap(Device::cpu(), photo);
    std::vector<Staging> frames;
    for (std::size_t frame = 0; frame < count; ++frame) {
        frames.emplace_back(device, DType::u8, Shape{photo.height, photo.width, 3});
        on_host.read_into(frames.back().data<std::uint8_t>());
    }
    if (labels_of(to_image(frames[0].upload())).read<std::uint32_t>() !=
        labels_of(on_host).read<std::uint32_t>()) {
        detail::fail(ErrorCode::internal, "the GPU's labels differ from the CPU's");
    }
    return frames;
}

Setup stream(int frames, std::size_t in_flight) {
    return [=](const Device& device) {
        return [=, staging = filled_staging(device, in_flight)]() mutable {
            std::deque<Readback> results;
            for (int frame = 0; frame < frames || !results.empty(); ++frame) {
                if (frame < frames) {
                    Staging& input = staging[frame % in_flight];
                    benchmark::DoNotOptimize(input.bytes().data());
                    results.emplace_back(labels_of(to_image(input.upload())));
                }
                if (frame >= frames || results.size() == in_flight) {
                    benchmark::DoNotOptimize(results.front().bytes().data());
                    results.pop_front();
                }
            }
        };
    };
}

const Cases cases([] {
    add_host_to_host("denoise and superpixels in place", stream(1, 1));
    add_host_to_host("denoise and superpixels in place, 32 frames",
                     stream(streamed_frames, frames_in_flight));
});

}  // namespace
}  // namespace windrow::bench
