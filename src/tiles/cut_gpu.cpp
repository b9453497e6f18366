#include "core/arithmetic.hpp"
#include "core/arrays.hpp"
#include "core/images.hpp"
#include "gpu/blocks.hpp"
#include "tiles/cut.hpp"

namespace windrow::detail {
namespace {

constexpr std::int64_t cut_threads = 256;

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
    std::int32_t block_top;
    std::int32_t block_bottom;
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

void cut_gpu(gpu::Recorder& recorder, const Image& frame, const CutPlan& plan, const Array& tiles) {
    const Device& device = recorder.device();
    const Raster& format = raster_of(frame);
    const std::int64_t element_bytes = size_of(tiles.dtype());
    const std::int64_t tile_elements = plan.size.tile_elements();
    const std::int64_t total = plan.size.count * tile_elements;
    gpu::Demand each_element{.item_bytes = element_bytes,
                             .multiple = 4,
                             .spare_bytes = gpu::alignment_spare(device, element_bytes)};
    const bool quads =
        plan.size.width % 4 == 0 && tile_elements <= gpu::most_items(recorder, total, each_element);
    if (quads) {
        each_element.multiple = tile_elements;
    }
    const std::vector<Block> row_blocks =
        gpu::blocks(recorder, frame.height(),
                    {.item_bytes = format.row_bytes(),
                     .spare_bytes = gpu::alignment_spare(device, format.pixel_bytes())});
    const bool listed = !plan.origins.listed.empty();
    const Kernel kernel =
        gpu::builtin(device, "tiles/cut.wgsl", "cut",
                     gpu::with_samples(format, {{"TENSOR_COLORS", plan.channels.colors()},
                                                {"TENSOR_CHANNELS", plan.size.channels},
                                                {"PLANAR", plan.layout == Layout::nchw},
                                                {"HALF", tiles.dtype() == DType::f16},
                                                {"LISTED", listed},
                                                {"QUADS", quads},
                                                {"REFLECT", static_cast<int>(Padding::reflect)},
                                                {"WRAP", static_cast<int>(Padding::wrap)},
                                                {"CONSTANT", static_cast<int>(Padding::constant)},
                                                {"THREADS", cut_threads}}));
    const Array origins = listed ? upload_origins(device, plan.origins.listed) : Array();
    const Array pixels = padded(to_array(frame));
    const Array elements = padded(tiles);

    // There is one dispatch unless the frame or the tensor is more than a binding holds.
    const std::int64_t thread_elements = quads ? 4 * plan.size.channels : 4 / element_bytes;
    CutParams params = common_params(frame, plan);
    for (const Block& part : gpu::blocks(recorder, total, each_element)) {
        const auto tensor = gpu::bind_aligned(elements, element_bytes, part.begin, part.end);
        params.first_tile = as_u32(plan.origins.first + (part.begin / tile_elements));
        params.first_element = as_u32(part.begin % tile_elements);
        params.element_count = as_u32(part.size());
        params.tensor_skip = tensor.skip;
        for (const Block& rows : row_blocks) {
            const auto source = gpu::bind_aligned(
                pixels, format.pixel_bytes(), rows.begin * frame.width(), rows.end * frame.width());
            params.block_top = as_i32(rows.begin);
            params.block_bottom = as_i32(rows.end);
            params.frame_skip = source.skip;
            std::vector<Array> arrays{source.words, tensor.words};
            if (listed) {
                arrays.push_back(origins);
            }
            recorder.dispatch(kernel, std::move(arrays),
                              ceil_div(part.size(), thread_elements * cut_threads), params);
        }
    }
}

}  // namespace windrow::detail
