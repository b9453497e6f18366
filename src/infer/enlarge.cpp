// Each batch is cut as planes of brightness, mixed into the model's input, run, mixed back into
// planes, and stitched.
#include "infer/enlarge.hpp"

#include <vector>

#include "core/images.hpp"
#include "core/interrupt.hpp"
#include "gpu/shaders.hpp"
#include "infer/mix.hpp"
#include "infer/tile_runner.hpp"
#include "infer/transparency.hpp"
#include "tiles/stitch.hpp"

namespace windrow::detail {
namespace {

constexpr std::string_view operation = "upscale";

class Enlarger {
public:
    Enlarger(const Image& frame, LoadedModel& model, const Attempt& attempt,
             const UpscaleOptions& options)
        : frame_(frame),
          model_(model),
          geometry_(model.geometry()),
          attempt_(attempt),
          tiling_(attempt.tiling),
          options_(options),
          channels_(channels_of(frame)),
          planes_(std::max<int>(channels_.colors(), static_cast<int>(geometry_.fixed.channels))),
          apron_(channels_.has_alpha() ? colour_extension : 0) {}

    Enlarged run() const {
        const std::int64_t batch = tiles_in_batch();
        TensorSize run_size = as_pictures(input_size(batch));
        run_size.count = geometry_.fixed.count > 0 ? batch : run_size.count;
        TileRunner runner(model_, attempt_.target, run_size);
        Stitcher stitcher(
            operation, tiling_.grid,
            {.dtype = frame_.dtype(), .blend = options_.blend, .check_finite = false});
        const std::int64_t total = tiling_.grid.count();
        for (std::int64_t done = 0; done < total;) {
            poll_interrupt();
            const std::int64_t count = std::min(batch, total - done);
            const Array cut = cut_planes(done, runner.needs_whole_batches() ? batch : count);
            const Array output = runner.run(to_model(cut));
            stitcher.add(from_model(output, cut, count), count, ErrorCode::internal);
            done += count;
            if (done == total) {
                runner.wait();
            }
            if (options_.progress) {
                options_.progress(done, total);
            }
        }
        runner.finish();
        return {stitcher.finish(), runner.seconds()};
    }

private:
    /// On a GPU, no more than each step's arrays can bind.
    [[nodiscard]] std::int64_t tiles_in_batch() const {
        if (!frame_.device().is_gpu() || geometry_.fixed.count > 0) {
            return tiling_.batch;
        }
        const std::int64_t bytes = (tiling_.input_width + (2 * apron_)) *
                                   (tiling_.input_height + (2 * apron_)) * geometry_.scale *
                                   geometry_.scale * std::max(planes_, channels_.count) *
                                   size_of(DType::f32);
        return std::clamp<std::int64_t>(gpu::limits(frame_.device()).max_binding_bytes / bytes, 1,
                                        tiling_.batch);
    }

    [[nodiscard]] bool is_grey_model() const { return geometry_.fixed.channels == 1; }

    [[nodiscard]] TensorSize input_size(std::int64_t tiles) const {
        return {tiles, planes_, tiling_.input_height, tiling_.input_width};
    }

    /// As the model sees them: a grey one takes each plane as a picture.
    [[nodiscard]] TensorSize as_pictures(const TensorSize& tiles) const {
        return is_grey_model() ? TensorSize{tiles.count * planes_, 1, tiles.height, tiles.width}
                               : tiles;
    }

    [[nodiscard]] TileView view_of(const Array& tensor, const TensorSize& tiles,
                                   Layout layout) const {
        return TileView::of(tensor, tiles, is_grey_model() ? Layout::nchw : layout);
    }

    /// The frame's colour that one of a tile's planes holds. Grey is in all three.
    [[nodiscard]] std::int64_t colour_of(int plane) const {
        return channels_.is_grey()
                   ? 0
                   : swapped_channel(plane, model_.options().swap_red_blue && !is_grey_model());
    }

    /// From brightness to a tensor's values, for each of a tile's planes.
    [[nodiscard]] ValueMap values_in(DType tensor) const {
        const ValueMap own = model_.values_in(tensor, geometry_.fixed.channels);
        const auto [black, white] = attempt_.brightness;
        ValueMap map;
        for (int plane = 0; plane < planes_; ++plane) {
            const int channel = is_grey_model() ? 0 : plane;
            map.gain[plane] = own.gain[channel] / (white - black);
            map.bias[plane] = own.bias[channel] - (map.gain[plane] * black);
        }
        return map;
    }

    /// The model's inputs for `count` tiles, with the apron. The grid's last tile fills up a batch.
    [[nodiscard]] Array cut_planes(std::int64_t first, std::int64_t count) const {
        const std::int64_t lead = geometry_.margin() + apron_;
        std::vector<Rect> rects;
        for (std::int64_t i = first; i < first + count; ++i) {
            const Rect tile = tiling_.grid.rect(std::min(i, tiling_.grid.count() - 1));
            rects.push_back({tile.x - lead, tile.y - lead, tiling_.input_width + (2 * apron_),
                             tiling_.input_height + (2 * apron_)});
        }
        Array cut = cut_tiles(frame_, rects, {.padding = options_.padding});
        if (channels_.has_alpha()) {
            gpu::Recorder recorder(cut.device(), operation);
            extend_visible_colours(recorder, cut);
        }
        return cut;
    }

    static TileView view_of_planes(const Array& planes) {
        return TileView::of(planes, TensorSize::of(planes.shape(), Layout::nchw));
    }

    [[nodiscard]] Array to_model(const Array& cut) const {
        const ValueMap map = values_in(model_.input_type());
        ChannelMix mix{.inputs = channels_.colors(), .weights = {}};
        for (int plane = 0; plane < planes_; ++plane) {
            mix.weights[plane][colour_of(plane)] = static_cast<float>(map.gain[plane]);
            mix.weights[plane][3] = static_cast<float>(map.bias[plane]);
        }
        const TensorSize size = input_size(cut.capacity());
        Array input =
            Array::empty(cut.device(), DType::f32, as_pictures(size).shape(geometry_.layout));
        gpu::Recorder recorder(cut.device(), operation);
        mix_channels(recorder, view_of_planes(cut).from(0, apron_), mix,
                     view_of(input, size, geometry_.layout), size);
        return input;
    }

    /// The first `count` tiles, with the frame's channels. Grey is the mean of the model's three.
    [[nodiscard]] Array from_model(const Array& output, const Array& cut,
                                   std::int64_t count) const {
        const ValueMap map = values_in(model_.output_type());
        ChannelMix mix{.inputs = planes_, .weights = {}};
        for (int plane = 0; plane < planes_; ++plane) {
            const double gain = static_cast<double>(channels_.colors()) / planes_ / map.gain[plane];
            mix.weights[colour_of(plane)][plane] = static_cast<float>(gain);
            mix.weights[colour_of(plane)][3] -= static_cast<float>(map.bias[plane] * gain);
        }
        const int scale = geometry_.scale;
        const std::int64_t height = tiling_.grid.tile_height();
        const std::int64_t width = tiling_.grid.tile_width();
        Array tiles = Array::empty(cut.device(), DType::f32,
                                   {count, channels_.count, height * scale, width * scale});
        const TileView whole =
            view_of(output, geometry_.output_for(input_size(count)), geometry_.output_layout);
        gpu::Recorder recorder(cut.device(), operation);
        mix_channels(recorder, whole.from(0, (geometry_.margin() * scale) - geometry_.crop), mix,
                     view_of_planes(tiles),
                     {count, channels_.colors(), height * scale, width * scale});
        if (channels_.has_alpha()) {
            const int alpha = channels_.colors();
            enlarge_alpha(recorder, view_of_planes(cut).from(alpha, apron_ + geometry_.margin()),
                          {count, 1, height, width}, scale, view_of_planes(tiles).from(alpha, 0));
        }
        return tiles;
    }

    const Image& frame_;
    LoadedModel& model_;
    const ModelGeometry& geometry_;
    const Attempt& attempt_;
    const Tiling& tiling_;
    const UpscaleOptions& options_;
    Channels channels_;
    int planes_;  ///< That the model gets of a tile: 1 if both it and the frame are grey, or
                  ///< else 3.
    std::int64_t apron_;  ///< What is cut on each side beyond the model's input.
};

}  // namespace

Enlarged enlarge(const Image& frame, LoadedModel& model, const Attempt& attempt,
                 const UpscaleOptions& options) {
    return Enlarger(frame, model, attempt, options).run();
}

}  // namespace windrow::detail
