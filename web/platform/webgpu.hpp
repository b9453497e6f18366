#pragma once

#include <windrow/webgpu.hpp>

#include "platform/page_gpu.hpp"

// Between the page's WebGPU objects and those of webgpu.h.
namespace windrow::web {

/// An RGBA8 texture of the page's as an image. The page keeps the texture until the call ends.
Image image_of_texture(const Device& device, page_gpu::Handle texture, std::uint32_t width,
                       std::uint32_t height);

struct PageBuffer {
    page_gpu::Handle handle;
    std::uint64_t size;
    WGPUBufferUsage usage;
};

/// As webgpu::adopt_buffer().
Array array_of_buffer(const Device& device, const PageBuffer& buffer, DType dtype,
                      const Shape& shape);

page_gpu::Handle handle_of(WGPUBuffer buffer);

}  // namespace windrow::web
