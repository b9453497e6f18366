#include <windrow/tiles.hpp>
#include <windrow/yuv.hpp>

#include "support.hpp"

namespace windrow::bench {
namespace {

/// 40 tiles of 512 pixels cover 4K.
TileGrid grid() { return {picture().width, picture().height, {.tile = 512}}; }

constexpr std::int64_t frame_bytes = std::int64_t{3840} * 2160 * 3;
constexpr std::int64_t tensor_bytes = std::int64_t{40} * 3 * 512 * 512 * 4;

Setup cut(const CutOptions& options) {
    return [options](const Device& device) -> Work {
        return [options, frame = upload(device, picture())] {
            return cut_tiles(frame, grid(), options);
        };
    };
}

/// From ordinary host memory to tiles that stay on the GPU.
Work upload_and_cut(const Device& device) {
    return [device] { return cut_tiles(upload(device, picture()), grid()); };
}

/// To host memory, read in place.
Work upload_cut_and_read(const Device& device) {
    return [device] { return read_in_place(cut_tiles(upload(device, picture()), grid())); };
}

Setup stitch(Blend blend) {
    return [blend](const Device& device) -> Work {
        return [blend, tiles = cut_tiles(upload(device, picture()), grid())] {
            return stitch_tiles(tiles, grid(), {.blend = blend, .check_finite = false});
        };
    };
}

/// The picture's bytes stand in for the planes, since the time does not depend on them.
Work from_nv12(const Device& device) {
    const ImageView pixels = picture();
    const auto* const bytes = static_cast<const std::byte*>(pixels.data);
    const YuvView frame{.y = {bytes},
                        .u = {bytes + (pixels.width * pixels.height)},
                        .width = pixels.width,
                        .height = pixels.height,
                        .format = YuvFormat::nv12};
    return [device, frame] { return upload_yuv(device, frame); };
}

void add_cases() {
    add_gpu("cut_tiles", cut({}), frame_bytes + tensor_bytes);
    add_cpu("cut_tiles", cut({}));
    add_host_to_host("cut_tiles", upload_cut_and_read);
    add_host_to_host("cut_tiles, left on the GPU", upload_and_cut);
    add_first_call("cut_tiles", upload_cut_and_read);

    const CutOptions halves{.format = {.layout = Layout::nhwc}, .dtype = DType::f16};
    add_gpu("cut_tiles, NHWC f16", cut(halves), frame_bytes + (tensor_bytes / 2));
    add_cpu("cut_tiles, NHWC f16", cut(halves));

    add_gpu("stitch_tiles, trim", stitch(Blend::trim), 5 * frame_bytes);
    add_cpu("stitch_tiles, trim", stitch(Blend::trim));
    add_gpu("stitch_tiles, gaussian", stitch(Blend::gaussian), 5 * frame_bytes);
    add_cpu("stitch_tiles, gaussian", stitch(Blend::gaussian));

    add_host_to_host("upload_yuv, NV12", from_nv12);
    add_cpu("upload_yuv, NV12", from_nv12);
}

const Cases cases(add_cases);

}  // namespace
}  // namespace windrow::bench
