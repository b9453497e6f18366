#include "infer/tiling.hpp"

#include <limits>
#include <vector>

#include "core/fail.hpp"
#include "gpu/shaders.hpp"

namespace windrow::detail {
namespace {

/// The executor works in columns of 32 pixels and rows of 16, so other sides cost as much as these.
constexpr std::int64_t width_step = 32;
constexpr std::int64_t height_step = 16;
constexpr std::int64_t longest_side = 4096;
/// What starting a tile costs, as pixels.
constexpr std::int64_t tile_start_pixels = 2048;

/// With the usual overlap, a square of this side wastes 6%, and a larger one gains little.
constexpr std::int64_t largest_gpu_side = 1152;
/// ONNX Runtime does not say what it will need, which is up to 6 KB for each pixel that comes in.
/// Past this side, what less overlap gains is lost to the caches.
constexpr std::int64_t largest_host_side = 320;
constexpr std::int64_t largest_host_output_side = 1280;

/// WebGPU does not tell a GPU's memory. If this is too much, smaller tiles are tried.
std::int64_t memory_for_tiles(const Device& device) {
    const DeviceKind kind = device.info().kind;
    if (kind == DeviceKind::discrete_gpu) {
        return std::int64_t{3} << 30;
    }
    return kind == DeviceKind::software_gpu ? 256 << 20 : 1 << 30;
}

/// One way to cut an axis.
struct Cut {
    std::int64_t input;
    std::int64_t count;
};

/// From the shortest input up, each with fewer tiles than the one before.
std::vector<Cut> cuts_along(std::int64_t size, std::int64_t fixed, std::int64_t context,
                            std::int64_t step, const ModelGeometry& model) {
    if (fixed > 0) {
        return {{fixed, ceil_div(size, std::max<std::int64_t>(fixed - context, 1))}};
    }
    std::vector<Cut> cuts;
    // With less, nearly all of a tile would be context.
    const std::int64_t shortest = round_up(context + std::min(size, std::max(step, context)), step);
    for (std::int64_t side = shortest; side <= shortest + longest_side; side += step) {
        const std::int64_t input = model.side_of_at_least(std::min(side, size + context));
        const std::int64_t count = ceil_div(size, input - context);
        if (cuts.empty() || count < cuts.back().count) {
            cuts.push_back({input, count});
        }
    }
    return cuts;
}

std::pair<Cut, Cut> least_wasteful(const std::vector<Cut>& columns, const std::vector<Cut>& rows,
                                   std::int64_t most_pixels) {
    std::pair best(columns.front(), rows.front());
    double least_cost = std::numeric_limits<double>::infinity();
    for (const Cut& across : columns) {
        for (const Cut& down : rows) {
            const std::int64_t pixels = across.input * down.input;
            const double cost = static_cast<double>(pixels + tile_start_pixels) *
                                static_cast<double>(across.count * down.count);
            if (pixels <= most_pixels && cost < least_cost) {
                best = {across, down};
                least_cost = cost;
            }
        }
    }
    return best;
}

std::int64_t usual_overlap(const ModelGeometry& model, Blend blend) {
    std::int64_t overlap = GridOptions().overlap;
    if (blend == Blend::trim) {
        overlap = std::max<std::int64_t>(overlap - model.margin(), 0);
    }
    for (const std::int64_t fixed : {model.fixed.width, model.fixed.height}) {
        overlap = fixed > 0 ? std::min(overlap, (fixed - (2 * model.margin())) / 4) : overlap;
    }
    return overlap;
}

}  // namespace

Tiling choose_tiling(std::int64_t width, std::int64_t height, const ModelGeometry& model,
                     const UpscaleOptions& options, std::int64_t most_pixels) {
    require(options.batch_size >= 1, "upscale: batch_size must be at least 1, got ",
            options.batch_size);
    const TensorSize& fixed = model.fixed;
    const std::int64_t margins = 2 * model.margin();
    const std::int64_t batch = fixed.count > 0 ? fixed.count : options.batch_size;
    const bool automatic = options.tile == automatic_tile;
    const std::int64_t asked = automatic ? longest_side : options.tile.value_or(GridOptions().tile);
    GridOptions grid{.tile = fixed.width > 0 ? fixed.width - margins : asked,
                     .overlap = options.overlap.value_or(usual_overlap(model, options.blend)),
                     .tile_height = fixed.height > 0 ? fixed.height - margins : asked};
    (void)TileGrid(width, height, grid);  // Checks them, before they are shortened.

    if (automatic) {
        const std::int64_t context = margins + (2 * grid.overlap);
        const auto [across, down] = least_wasteful(
            cuts_along(width, fixed.width, context, width_step, model),
            cuts_along(height, fixed.height, context, height_step, model), most_pixels / batch);
        grid.tile = across.input - margins;
        grid.tile_height = down.input - margins;
    } else {
        // The model's time goes by a tile's area, so a small image gets a small tile.
        const auto shortened = [&](std::int64_t tile, std::int64_t size) {
            return std::min(tile, round_up(size + (2 * grid.overlap), least_model_side));
        };
        grid.tile = fixed.width > 0 ? grid.tile : shortened(grid.tile, width);
        grid.tile_height =
            fixed.height > 0 ? grid.tile_height : shortened(grid.tile_height, height);
    }
    const TileGrid tiles(width, height, grid);
    return {tiles, fixed.width > 0 ? fixed.width : model.side_of_at_least(grid.tile + margins),
            fixed.height > 0 ? fixed.height : model.side_of_at_least(grid.tile_height + margins),
            fixed.count > 0 ? batch : std::min(batch, tiles.count())};
}

std::int64_t most_pixels_on_host(const ModelGeometry& model) {
    const std::int64_t side =
        std::clamp(largest_host_output_side / model.scale, least_model_side, largest_host_side);
    return side * side;
}

std::int64_t most_pixels_on_gpu(const ModelGeometry& model, const network::Network& network,
                                const GpuTarget& target) {
    const TensorSize& fixed = model.fixed;
    const std::int64_t memory = memory_for_tiles(target.device);
    const std::int64_t binding = gpu::limits(target.device).max_binding_bytes;
    const auto fits = [&](const TensorSize& input) {
        // The output as the model gives it, and again with up to four channels for stitching.
        const TensorSize output = model.output_for(input);
        const std::int64_t for_stitching =
            output.count * output.height * output.width * 4 * size_of(DType::f32);
        try {
            return for_stitching <= binding &&
                   network.plan_bytes(target.device, input.shape(model.layout), target.precision) +
                           (2 * for_stitching) <=
                       memory;
        } catch (const Error& error) {
            if (error.code() != ErrorCode::limit_exceeded) {
                throw;
            }
            return false;
        }
    };
    for (std::int64_t side = largest_gpu_side;; side = side * 7 / 8) {
        const std::int64_t free = model.side_of_at_least(side);
        const TensorSize input{std::max<std::int64_t>(fixed.count, 1), fixed.channels,
                               fixed.height > 0 ? fixed.height : free,
                               fixed.width > 0 ? fixed.width : free};
        if (side <= model.least || fits(input)) {
            return input.count * input.height * input.width;
        }
    }
}

}  // namespace windrow::detail
