#include <memory>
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

auto host_frame() { return std::make_shared<std::vector<std::uint8_t>>(frame_bytes, 7); }

const Cases cases([] {
    add_gpu("1000 dispatches in a batch", [](const Device& device) {
        return
            [kernel = Kernel(device, add_source), values = Array::zeros(device, DType::u32, {64})] {
                Batch batch(kernel.device());
                for (std::uint32_t command = 0; command < batch_commands; ++command) {
                    batch.dispatch(kernel, {values}, threads(64), command);
                }
                batch.submit();
            };
    });
    add_gpu("one dispatch and submit", [](const Device& device) {
        return
            [kernel = Kernel(device, add_source), values = Array::zeros(device, DType::u32, {64})] {
                dispatch(kernel, {values}, threads(64), 1U);
            };
    });
    add_host_to_host("upload 33 MB", [](const Device& device) {
        return [device, frame = host_frame()] { upload(device, *frame); };
    });
    add_host_to_host("read 33 MB", [](const Device& device) {
        const auto frame = host_frame();
        return [frame, array = upload(device, *frame)] { array.read_into(*frame); };
    });
    add_host_to_host("upload 33 MB in place", [](const Device& device) {
        return [staging = Staging(device, DType::u8, {frame_bytes})]() mutable {
            benchmark::DoNotOptimize(staging.bytes().data());
            (void)staging.upload();
        };
    });
    add_host_to_host("read 33 MB in place", [](const Device& device) {
        return [array = upload(device, *host_frame())] {
            const Readback readback(array);
            benchmark::DoNotOptimize(readback.bytes().data());
        };
    });
});

}  // namespace
}  // namespace windrow::bench
