#include <algorithm>

#include "tiles/cut.hpp"
#include "tiles/windows.hpp"

namespace windrow::detail {
namespace {

constexpr std::int64_t workgroup_threads = 256;

struct CutParams {
    std::array<float, 4> gain;
    std::array<float, 4> gain_rest;
    std::array<float, 4> bias;
    std::array<std::int32_t, 2> frame_size;
    std::array<std::uint32_t, 2> tile_size;
    std::array<std::int32_t, 2> lattice_origin;
    std::array<std::int32_t, 2> lattice_stride;
    std::uint32_t lattice_columns;
    std::uint32_t first_tile;
    std::uint32_t first_element;
    std::uint32_t element_count;
    std::int32_t band_top;
    std::int32_t band_bottom;
    std::uint32_t frame_skip;
    std::uint32_t tensor_skip;
    std::uint32_t padding;
    float pad_value;
    std::uint32_t swap_red_blue;
    std::uint32_t unused;
};

/// What all dispatches of one cut share.
CutParams common_params(const Image& frame, const CutPlan& plan) {
    const TileOrigins& origins = plan.origins;
    return {.gain = plan.gain,
            .gain_rest = plan.gain_rest,
            .bias = plan.bias,
            .frame_size = {as_i32(frame.width()), as_i32(frame.height())},
            .tile_size = {as_u32(plan.size.width), as_u32(plan.size.height)},
            .lattice_origin = {as_i32(origins.left), as_i32(origins.top)},
            .lattice_stride = {as_i32(origins.stride_x), as_i32(origins.stride_y)},
            .lattice_columns = as_u32(origins.columns),
            .padding = static_cast<std::uint32_t>(plan.padding),
            .pad_value = plan.pad_value,
            .swap_red_blue = plan.swap_red_blue ? 1U : 0U};
}

Array upload_origins(const Device& device, std::span<const Rect> rects) {
    std::vector<std::int32_t> origins;
    for (const Rect& rect : rects) {
        origins.insert(origins.end(), {as_i32(rect.x), as_i32(rect.y)});
    }
    return upload(device, origins);
}

}  // namespace

void cut_gpu(const Image& frame, const CutPlan& plan, const Array& tiles) {
    const Device device = frame.device();
    const Windows pixels(to_array(frame), frame.channels() * size_of(frame.dtype()));
    const Windows elements(tiles, size_of(tiles.dtype()));
    const std::int64_t tile_elements = plan.size.tile_elements();
    const bool half = tiles.dtype() == DType::f16;
    const bool quads = plan.size.width % 4 == 0 && tile_elements <= elements.capacity();
    const bool listed = !plan.origins.listed.empty();
    const Kernel kernel = gpu::builtin(device, "tiles/cut.wgsl", "cut",
                                       {{"SAMPLE_BYTES", size_of(frame.dtype())},
                                        {"CHANNELS", frame.channels()},
                                        {"TENSOR_CHANNELS", plan.size.channels},
                                        {"PLANAR", plan.layout == Layout::nchw},
                                        {"HALF", half},
                                        {"LISTED", listed},
                                        {"QUADS", quads},
                                        {"THREADS", workgroup_threads}});
    const Array origins = listed ? upload_origins(device, plan.origins.listed) : Array();

    // There is one dispatch unless the frame or the tensor is more than a binding holds.
    const std::int64_t total = plan.size.count * tile_elements;
    const std::int64_t part =
        quads ? elements.capacity() / tile_elements * tile_elements : elements.capacity();
    const std::int64_t thread_elements =
        quads ? 4 * plan.size.channels : 4 / size_of(tiles.dtype());
    const std::int64_t band_rows = pixels.groups("cut_tiles", frame.width());
    CutParams params = common_params(frame, plan);
    Batch batch(device, "cut_tiles");
    for (std::int64_t begin = 0; begin < total; begin += part) {
        const std::int64_t count = std::min(part, total - begin);
        const WordWindow tensor = elements.over(begin, begin + count);
        params.first_tile = as_u32(plan.origins.first + (begin / tile_elements));
        params.first_element = as_u32(begin % tile_elements);
        params.element_count = as_u32(count);
        params.tensor_skip = tensor.skip;
        for (std::int64_t top = 0; top < frame.height(); top += band_rows) {
            const std::int64_t bottom = std::min(top + band_rows, frame.height());
            const WordWindow band = pixels.over(top * frame.width(), bottom * frame.width());
            params.band_top = as_i32(top);
            params.band_bottom = as_i32(bottom);
            params.frame_skip = band.skip;
            std::vector<Array> arrays{band.words, tensor.words};
            if (listed) {
                arrays.push_back(origins);
            }
            batch.dispatch(
                kernel, std::move(arrays),
                gpu::spread(device, ceil_div(count, thread_elements * workgroup_threads)), params);
        }
    }
    gpu::submit_soon(batch);
}

}  // namespace windrow::detail
