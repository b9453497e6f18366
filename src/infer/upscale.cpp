#include "infer/upscale.hpp"

#include <algorithm>
#include <vector>

#include "core/arithmetic.hpp"
#include "core/arrays.hpp"
#include "core/fail.hpp"
#include "infer/session.hpp"
#include "infer/transparency.hpp"

namespace windrow {

using namespace detail;

GridOptions detail::plan_upscale(std::int64_t width, std::int64_t height, const ModelInfo& model,
                                 const UpscaleOptions& options) {
    require(options.batch_size >= 1, "upscale: batch_size must be at least 1, got ",
            options.batch_size);
    GridOptions grid;
    const std::int64_t tile = options.tile.value_or(grid.tile);
    grid.tile = model.width > 0 ? model.width : tile;
    grid.tile_height = model.height > 0 ? model.height : tile;
    for (const std::int64_t fixed : {model.width, model.height}) {
        grid.overlap = fixed > 0 ? std::min(grid.overlap, fixed / 4) : grid.overlap;
    }
    grid.overlap = options.overlap.value_or(grid.overlap);
    const TileGrid checked(width, height, grid);

    // The model's time goes by a tile's area, so a small image gets a small tile.
    const auto enough = [&](std::int64_t size) {
        return round_up(size + (2 * grid.overlap), Session::least_side);
    };
    if (model.width == 0) {
        grid.tile = std::min(checked.tile_width(), enough(width));
    }
    if (model.height == 0) {
        grid.tile_height = std::min(checked.tile_height(), enough(height));
    }
    return grid;
}

namespace {

/// From f32 NCHW tiles on the CPU, with the image's channels, to the same at the model's scale.
Array enlarge_tiles(Session& session, const Array& tiles) {
    const TensorSize size = TensorSize::of(tiles.shape(), Layout::nchw);
    const int scale = session.info().scale;
    const std::int64_t in_plane = size.height * size.width;
    const std::int64_t out_plane = in_plane * scale * scale;
    const Array results =
        Array::empty(tiles.device(), DType::f32,
                     {size.count, size.channels, size.height * scale, size.width * scale});
    const auto source = [&](std::int64_t tile, std::int64_t channel) {
        return host_data<const float>(tiles) + (((tile * size.channels) + channel) * in_plane);
    };
    const auto result = [&](std::int64_t tile, std::int64_t channel) {
        return host_data<float>(results) + (((tile * size.channels) + channel) * out_plane);
    };

    // Grey goes to a colour model three times, and comes back as the mean.
    const std::int64_t colours = size.channels >= 3 ? 3 : 1;
    const bool repeats_grey = colours < session.info().channels;
    const Array repeats =
        Array::empty(tiles.device(), DType::f32, {repeats_grey ? size.count : 0, 2, out_plane});
    std::vector<const float*> inputs;
    std::vector<float*> outputs;
    for (std::int64_t tile = 0; tile < size.count; ++tile) {
        for (std::int64_t c = 0; c < colours; ++c) {
            inputs.push_back(source(tile, c));
            outputs.push_back(result(tile, c));
        }
        for (std::int64_t i = 0; repeats_grey && i < 2; ++i) {
            inputs.push_back(source(tile, 0));
            outputs.push_back(host_data<float>(repeats) + (((2 * tile) + i) * out_plane));
        }
    }
    session.run(inputs, outputs, size.width, size.height);

    for (std::int64_t tile = 0; tile < size.count; ++tile) {
        if (repeats_grey) {
            float* const* const rgb = &outputs[3 * tile];
            for (std::int64_t i = 0; i < out_plane; ++i) {
                rgb[0][i] = (rgb[0][i] + rgb[1][i] + rgb[2][i]) / 3;
            }
        }
        if (size.channels > colours) {
            enlarge_alpha(source(tile, colours), size.width, size.height, scale,
                          result(tile, colours));
        }
    }
    return results;
}

}  // namespace

Image upscale(const Image& image, const Model& model, const UpscaleOptions& options) {
    require(static_cast<bool>(image), "upscale: there is no image");
    Session& session = Session::of(model);
    const MapOptions map{
        .grid = plan_upscale(image.width(), image.height(), session.info(), options),
        .cut = {.padding = options.padding},
        .blend = options.blend,
        .batch_size = options.batch_size};
    const Device host = image.device().is_gpu() ? Device::cpu() : image.device();
    const Image source =
        image.has_alpha() ? extend_visible_colours(image.to(host)).to(image.device()) : image;

    const std::int64_t total = TileGrid(image.width(), image.height(), map.grid).count();
    std::int64_t done = 0;
    const auto enlarge = [&](const Array& tiles) {
        Array results = enlarge_tiles(session, tiles.to(host));
        done += tiles.capacity();
        if (options.progress) {
            options.progress(done, total);
        }
        return results;
    };
    return map_tiles(source, enlarge, map);
}

}  // namespace windrow
