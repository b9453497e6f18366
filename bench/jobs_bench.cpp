// The main job as a video pipeline runs it: frames are written and read in transfer memory.

#include <deque>
#include <memory>
#include <utility>
#include <windrow/windrow.hpp>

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
    return frames;
}

/// Each frame is uploaded before the one ahead of it is worked on. The result is the labels of the
/// last frame.
Setup stream(int frames, std::size_t in_flight) {
    return [=](const Device& device) {
        return [=, staging = filled_staging(device, in_flight)]() mutable {
            const auto upload = [&](int frame) {
                Staging& input = staging[frame % in_flight];
                benchmark::DoNotOptimize(input.bytes().data());
                return input.upload();
            };
            std::deque<Readback> results;
            Array next = upload(0);
            for (int frame = 1; frame <= frames; ++frame) {
                if (results.size() == in_flight) {
                    benchmark::DoNotOptimize(results.front().bytes().data());
                    results.pop_front();
                }
                const Array current = std::exchange(next, frame < frames ? upload(frame) : Array());
                results.emplace_back(labels_of(to_image(current)));
            }
            for (const Readback& result : results) {
                benchmark::DoNotOptimize(result.bytes().data());
            }
            const auto last = std::make_shared<Readback>(results.back());
            return wrap(Device::cpu(), last->bytes(), DType::u32,
                        {picture().height, picture().width}, last);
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
