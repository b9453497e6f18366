#include <algorithm>
#include <windrow/windrow.hpp>

#include "support.hpp"

namespace windrow::bench {
namespace {

constexpr std::int64_t frame_bytes = 3840 * 2160 * 4;
constexpr int batch_commands = 1000;

constexpr const char* add_source = R"(
    @group(0) @binding(0) var<storage, read_write> values: array<u32>;
    @group(0) @binding(1) var<uniform> amount: u32;
    @compute @workgroup_size(64)
    fn main(@builtin(global_invocation_id) id: vec3u) { values[id.x] += amount; })";

/// Its bytes count up to 250, over and over.
std::vector<std::uint8_t> host_frame() {
    std::vector<std::uint8_t> frame(frame_bytes);
    for (std::size_t i = 0; i < frame.size(); ++i) {
        frame[i] = i % 251;
    }
    return frame;
}

const Cases cases([] {
    add_gpu("dispatch, 1000 in a batch", [](const Device& device) {
        return
            [kernel = Kernel(device, add_source), values = Array::zeros(device, DType::u32, {64})] {
                Batch batch(kernel.device());
                for (std::uint32_t command = 0; command < batch_commands; ++command) {
                    batch.dispatch(kernel, {values}, threads(64), command);
                }
                batch.submit();
                return values;
            };
    });
    add_gpu("dispatch, one and its submit", [](const Device& device) {
        return
            [kernel = Kernel(device, add_source), values = Array::zeros(device, DType::u32, {64})] {
                dispatch(kernel, {values}, threads(64), 1U);
                return values;
            };
    });
    add_host_to_host("transfer, upload 33 MB", [](const Device& device) {
        return [device, frame = host_frame()] { return upload(device, frame); };
    });
    add_host_to_host("transfer, read 33 MB", [](const Device& device) {
        return [array = upload(device, host_frame()),
                frame = std::vector<std::uint8_t>(frame_bytes)]() mutable {
            array.read_into(frame);
            return wrap(Device::cpu(), frame);
        };
    });
    add_host_to_host("transfer, upload 33 MB in place", [](const Device& device) {
        Staging staging(device, DType::u8, {frame_bytes});
        std::ranges::copy(host_frame(), staging.data<std::uint8_t>().begin());
        return [staging]() mutable {
            benchmark::DoNotOptimize(staging.bytes().data());
            return staging.upload();
        };
    });
    add_host_to_host("transfer, read 33 MB in place", [](const Device& device) {
        return [array = upload(device, host_frame())] { return read_in_place(array); };
    });
});

}  // namespace
}  // namespace windrow::bench
