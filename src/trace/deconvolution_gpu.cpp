#include <utility>

#include "core/arithmetic.hpp"
#include "core/images.hpp"
#include "gpu/blocks.hpp"
#include "trace/deconvolution.hpp"

namespace windrow::detail::tracing {
namespace {

using Plan = DeconvolutionPlan;

constexpr std::int64_t deconvolution_threads = 256;

struct DeconvolutionParams {
    std::int32_t width;
    std::int32_t source_rows;
    std::int32_t first_row;
    std::int32_t end_row;
    std::int32_t way_x;
    std::int32_t way_y;
    std::int32_t radius;
    std::int32_t momentum;
    std::int32_t chroma_trust;
    std::int32_t chroma_in_edges;
    std::int32_t smoothing;
    std::int32_t edge;
    std::array<std::array<std::int32_t, 4>, 13> taps;
};

/// Runs a stage over blocks of rows. It reads `source` within `params.radius` of a pixel, and the
/// other arrays at the pixel.
void run(gpu::Recorder& recorder, std::string_view stage, const Array& source,
         const std::vector<Array>& others, DeconvolutionParams params) {
    const Shape shape = source.shape();
    const gpu::Demand each_row{.item_bytes = 16 * shape[1],
                               .reach = {params.radius, params.radius}};
    const Kernel kernel = gpu::builtin(recorder.device(), "trace/deconvolution.wgsl", "main",
                                       {{"STAGE", stage}, {"THREADS", deconvolution_threads}});
    for (const Block& block : gpu::blocks(recorder, shape[0], each_row)) {
        params.width = as_i32(shape[1]);
        params.source_rows = as_i32(block.size_with_halo());
        params.first_row = as_i32(block.lead());
        params.end_row = as_i32(block.lead() + block.size());
        std::vector<Array> arrays{block.with_halo(source)};
        for (const Array& other : others) {
            arrays.push_back(block.of(other));
        }
        recorder.dispatch(kernel, std::move(arrays),
                          ceil_div(shape[1] * block.size(), deconvolution_threads), params);
    }
}

/// Down, and then across.
void convolve(gpu::Recorder& recorder, const Plan::Filter& filter, const Array& source,
              const Array& scratch, const Array& result) {
    DeconvolutionParams params{.way_y = 1, .radius = filter.radius};
    for (int i = 0; i < Plan::most_taps; ++i) {
        params.taps[i] = {filter.taps[0][i], filter.taps[1][i], filter.taps[1][i],
                          filter.taps[0][i]};
    }
    run(recorder, "convolve", source, {scratch}, params);
    std::swap(params.way_x, params.way_y);
    run(recorder, "convolve", scratch, {result}, params);
}

}  // namespace

void deconvolve_gpu(gpu::Recorder& recorder, const Image& rgba, const Plan& plan,
                    const Image& result) {
    const auto make = [&] {
        return Array::empty(rgba.device(), DType::i32, {rgba.height(), rgba.width(), 4});
    };
    const Array goal = make();
    const Array blurred = make();
    const Array values = make();
    Array ahead = make();
    Array next_ahead = make();
    run(recorder, "start", raster_of(rgba).samples, {ahead, values}, {});
    convolve(recorder, plan.blur, ahead, next_ahead, goal);
    for (const std::int32_t momentum : plan.momenta) {
        convolve(recorder, plan.blur_twice, ahead, next_ahead, blurred);
        run(recorder, "step", ahead, {blurred, goal, values, next_ahead},
            {.radius = 1,
             .momentum = momentum,
             .chroma_trust = plan.chroma_trust,
             .chroma_in_edges = plan.chroma_in_edges,
             .smoothing = plan.smoothing,
             .edge = plan.edge});
        std::swap(ahead, next_ahead);
    }
    run(recorder, "finish", values, {raster_of(result).samples}, {});
}

}  // namespace windrow::detail::tracing
