#include <algorithm>
#include <windrow/webgpu.hpp>

#include "core/arithmetic.hpp"
#include "core/arrays.hpp"
#include "core/images.hpp"
#include "core/pictures.hpp"
#include "gpu/access.hpp"
#include "gpu/queue.hpp"
#include "gpu/recorder.hpp"

namespace windrow::webgpu {

using namespace detail;
using namespace detail::gpu;

namespace {

struct CopyRowsParams {
    std::uint32_t width;
    std::uint32_t height;
    std::uint32_t source_stride;
    std::uint32_t destination_stride;
};

constexpr std::uint32_t texel_bytes = 4;
constexpr std::uint32_t row_alignment_texels = 256 / texel_bytes;

WGPUExtent3D checked_extent(GpuDevice& device, std::string_view operation, WGPUTexture texture,
                            WGPUTextureUsage usage) {
    require(texture != nullptr, operation, ": the texture is null");
    const WGPUTextureFormat format = wgpuTextureGetFormat(texture);
    require((format == WGPUTextureFormat_RGBA8Unorm || format == WGPUTextureFormat_RGBA8UnormSrgb ||
             format == WGPUTextureFormat_RGBA8Uint) &&
                wgpuTextureGetDimension(texture) == WGPUTextureDimension_2D,
            operation, ": the texture must be 2-D and RGBA8");
    require((wgpuTextureGetUsage(texture) & usage) != 0, operation,
            ": the texture lacks the usage ",
            usage == WGPUTextureUsage_CopySrc ? "CopySrc" : "CopyDst");
    // wgpu notices a destroyed texture in a copy only at the submit, by aborting. A view tells now.
    device.checked(ErrorCode::invalid_argument, operation,
                   [&] { wgpuTextureViewRelease(wgpuTextureCreateView(texture, nullptr)); });
    return {wgpuTextureGetWidth(texture), wgpuTextureGetHeight(texture), 1};
}

/// Pixels with their rows spaced as a texture copy needs them.
struct AlignedRows {
    AlignedRows(const Device& device, const WGPUExtent3D& extent)
        : stride(static_cast<std::uint32_t>(round_up(extent.width, row_alignment_texels))),
          pixels(Array::empty(device, DType::u8, {extent.height, stride, texel_bytes})),
          copy_info{.layout = {0, stride * texel_bytes, extent.height},
                    .buffer = live_buffer(pixels)} {}

    std::uint32_t stride;
    Array pixels;
    WGPUTexelCopyBufferInfo copy_info;
};

void copy_rows(const Array& source, const Array& destination, const CopyRowsParams& params) {
    Recorder(source.device(), "copy_rows")
        .dispatch(builtin(source.device(), "gpu/copy_rows.wgsl", "main"), {source, destination},
                  threads(params.width, params.height), params);
}

}  // namespace

Device adopt_device(WGPUAdapter adapter, WGPUDevice device) {
    require(adapter != nullptr && device != nullptr, "adopt_device: a handle is null");
    return Access::device(std::make_shared<GpuDevice>(adapter, device));
}

void report_lost(const Device& device) { gpu_of(device, "report_lost").lost = true; }

WGPUDevice device_handle(const Device& device) {
    GpuDevice& state = gpu_of(device, "device_handle");
    if (!state.lost) {
        state.queue().stop_holding();
    }
    return state.handle();
}

Array adopt_buffer(const Device& device, WGPUBuffer buffer, DType dtype, const Shape& shape) {
    GpuDevice& state = gpu_of(device, "adopt_buffer");
    require(buffer != nullptr, "adopt_buffer: the buffer is null");
    const WGPUBufferUsage needed =
        WGPUBufferUsage_Storage | WGPUBufferUsage_CopySrc | WGPUBufferUsage_CopyDst;
    const WGPUBufferUsage mappable = WGPUBufferUsage_MapRead | WGPUBufferUsage_MapWrite;
    require((wgpuBufferGetUsage(buffer) & (needed | mappable)) == needed,
            "adopt_buffer: the buffer needs the usages Storage, CopySrc and CopyDst, and neither "
            "MapRead nor MapWrite");
    const auto size = static_cast<std::int64_t>(wgpuBufferGetSize(buffer));
    const std::int64_t bytes =
        round_up(checked_elements("adopt_buffer", shape) * size_of(dtype), word_bytes);
    require(bytes <= size, "adopt_buffer: ", dtype, " with shape ", shape, " needs ", bytes,
            " bytes, but the buffer has ", size);

    auto allocation = std::make_shared<GpuAllocation>();
    wgpuBufferAddRef(buffer);
    allocation->buffer =
        std::make_shared<Buffer>(BufferHandle(buffer), state.bind_groups_stale, true);
    allocation->size = allocation->used = bytes;
    Array array = Access::array({device, std::move(allocation), 0, dtype, shape});
    live_buffer(array);
    return array;
}

BufferRange buffer_range(const Array& array) {
    gpu_of(array.device(), "buffer_range");
    if (const std::exception_ptr& failure = allocation_of(array).failure) {
        std::rethrow_exception(failure);
    }
    return {buffer_of(array)->handle.get(), static_cast<std::uint64_t>(Access::state(array).offset),
            static_cast<std::uint64_t>(capacity_bytes(array))};
}

Image to_image(const Device& device, WGPUTexture texture) {
    GpuDevice& state = gpu_of(device, "to_image");
    const WGPUExtent3D extent =
        checked_extent(state, "to_image", texture, WGPUTextureUsage_CopySrc);
    const AlignedRows rows(device, extent);
    const auto copy = [&](WGPUCommandEncoder encoder) {
        const WGPUTexelCopyTextureInfo source{.texture = texture, .aspect = WGPUTextureAspect_All};
        wgpuCommandEncoderCopyTextureToBuffer(encoder, &source, &rows.copy_info, &extent);
    };
    state.queue().submit("to_image", copy, ErrorCode::invalid_argument);
    if (rows.stride == extent.width) {
        return windrow::to_image(rows.pixels);
    }
    const Array dense = Array::empty(device, DType::u8, {extent.height, extent.width, texel_bytes});
    copy_rows(rows.pixels, dense, {extent.width, extent.height, rows.stride, extent.width});
    return windrow::to_image(dense);
}

void copy_to_texture(const Image& image, WGPUTexture texture) {
    GpuDevice& state = gpu_of(image.device(), "copy_to_texture");
    require_picture("copy_to_texture", image);
    const WGPUExtent3D extent =
        checked_extent(state, "copy_to_texture", texture, WGPUTextureUsage_CopyDst);
    require(
        image.dtype() == DType::u8 && channels_of(image) == Channels{4, Meaning::color_and_alpha},
        "copy_to_texture: the image must have 4 channels of u8, got ", image.channels(), " of ",
        image.dtype());
    require(image.width() == extent.width && image.height() == extent.height,
            "copy_to_texture: the image is ", image.width(), "x", image.height(),
            ", but the texture is ", extent.width, "x", extent.height);
    const AlignedRows rows(image.device(), extent);
    copy_rows(to_array(image), rows.pixels,
              {extent.width, extent.height, extent.width, rows.stride});
    const auto copy = [&](WGPUCommandEncoder encoder) {
        const WGPUTexelCopyTextureInfo target{.texture = texture, .aspect = WGPUTextureAspect_All};
        wgpuCommandEncoderCopyBufferToTexture(encoder, &rows.copy_info, &target, &extent);
    };
    state.queue().submit("copy_to_texture", copy, ErrorCode::invalid_argument);
}

Recording record(Batch& batch, WGPUCommandEncoder encoder) {
    require(encoder != nullptr, "record: the encoder is null");
    auto kept = std::make_shared<std::pair<std::vector<Command>, Array>>();
    kept->first = GpuAccess::take_commands(batch);
    kept->second = gpu_of(GpuAccess::device(batch))
                       .queue()
                       .play_into(encoder, kept->first, GpuAccess::label(batch));
    return kept;
}

}  // namespace windrow::webgpu
