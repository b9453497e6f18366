#pragma once

// Opt-in: shares a device, buffers and textures with an application that uses WebGPU itself.
//
// The types here are those of the wgpu-native release that Windrow pins (27.0.4), and the
// application must use that same library. They may change when the pin does, which is why
// <windrow/windrow.hpp> leaves this header out.
//
// Windrow takes a reference of its own to whatever it adopts, so the application may release its
// reference at any time. Handles that Windrow gives out are borrowed: do not release, destroy or
// map them.

#include <webgpu.h>

#include <cstdint>
#include <memory>
#include <windrow/batch.hpp>
#include <windrow/image.hpp>

namespace windrow::webgpu {

/// Works on the application's device and queue, with the limits and features that it asked for.
/// Adopt a device once: two adoptions are two devices to Windrow.
///
/// The application keeps its error and device-lost callbacks. Windrow catches its own errors in
/// error scopes, so no other thread may push or pop one during a call to Windrow. When the
/// application's callback reports the device lost, it must call report_lost().
Device adopt_device(WGPUAdapter adapter, WGPUDevice device);

/// Sets Device::lost(). Safe to call from a device-lost callback.
void report_lost(const Device& device);

/// Valid while `device` lives. On a device that Windrow opened, it is Windrow that notices a loss.
WGPUDevice device_handle(const Device& device);

/// The start of the application's buffer as an array, with no copy. The buffer needs the usages
/// Storage, CopySrc and CopyDst. If it is still mapped from its creation, this unmaps it. Using the
/// array after the application has destroyed the buffer is an error.
Array adopt_buffer(const Device& device, WGPUBuffer buffer, DType dtype, const Shape& shape);

struct BufferRange {
    WGPUBuffer buffer = nullptr;
    std::uint64_t offset = 0;
    std::uint64_t size = 0;
};

/// Where an array's capacity lies. Keep the array until the work that uses this is submitted, since
/// its buffer then goes back to the pool. Windrow's buffers can be storage, uniform, vertex, index
/// and indirect buffers, and either end of a copy.
BufferRange buffer_range(const Array& array);

/// Queues a copy, on the device, of a 2-D RGBA8 texture with the usage CopySrc.
Image to_image(const Device& device, WGPUTexture texture);

/// Queues a copy of an 8-bit RGBA image into a 2-D RGBA8 texture of its size with the usage
/// CopyDst.
void copy_to_texture(const Image& image, WGPUTexture texture);

/// Owns what recorded commands use. Keep it until the encoder's commands are submitted or dropped.
using Recording = std::shared_ptr<const void>;

/// Records a batch into the application's encoder, which must have no open pass, and empties it.
[[nodiscard]] Recording record(Batch& batch, WGPUCommandEncoder encoder);

}  // namespace windrow::webgpu
