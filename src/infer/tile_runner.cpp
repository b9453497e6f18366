#include "infer/tile_runner.hpp"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <span>

#include "core/arrays.hpp"
#include "core/fail.hpp"

namespace windrow::detail {
namespace {

/// Waiting now and then keeps progress truthful, lets Ctrl-C in, and stops soon after an overflow.
/// The smallest networks take several milliseconds for this on the fastest GPUs, and a wait 0.1.
constexpr std::int64_t pixels_between_waits = 1 << 19;

double now() {
    return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch())
        .count();
}

}  // namespace

TileRunner::TileRunner(LoadedModel& model, const std::optional<GpuTarget>& target,
                       const TensorSize& input)
    : model_(model) {
    if (target) {
        const Shape shape = input.shape(model.geometry().layout);
        ready_ = model.gpu_history().take_plan(*target, shape);
        if (!ready_) {
            ready_ = std::make_unique<ReadyPlan>(ReadyPlan{
                *target, shape,
                network::Plan(model.network(), target->device, shape, target->precision)});
        }
        require_shape(shape, ready_->plan.output_shape());
    }
    started_ = now();
}

bool TileRunner::needs_whole_batches() const { return ready_ || model_.geometry().fixed.count > 0; }

Array TileRunner::run(const Array& input) {
    const ModelGeometry& geometry = model_.geometry();
    const TensorSize size = TensorSize::of(input.shape(), geometry.layout);
    const std::int64_t batch = geometry.fixed.count > 0 ? geometry.fixed.count : size.count;
    if (!ready_ && batch == size.count) {
        return run_on_host(input).to(input.device());
    }
    if (ready_ && pixels_since_wait_ >= pixels_between_waits) {
        wait();
    }
    pixels_since_wait_ += size.count * size.height * size.width;

    Array output = Array::empty(input.device(), DType::f32,
                                geometry.output_for(size).shape(geometry.output_layout));
    for (std::int64_t first = 0; first < size.count; first += batch) {
        const Array from = input.slice(first, first + batch);
        const Array to = output.slice(first, first + batch);
        if (ready_) {
            ready_->plan.run(from, to);
        } else {
            const Array result = run_on_host(from);
            to.write_bytes({host_bytes(result), static_cast<std::size_t>(capacity_bytes(result))});
        }
    }
    return output;
}

Array TileRunner::run_on_host(const Array& input) {
    const Array on_host = input.device().is_gpu() ? input.to(Device::cpu()) : input;
    const double start = now();
    Array output;
    try {
        output = model_.run_on_host(on_host);
    } catch (const Error& error) {
        fail(error.code(), model_.name(), ": ", error.what());
    }
    seconds_ += now() - start;
    require_shape(input.shape(), output.shape());
    const std::span values(host_data<const float>(output), output.size());
    if (!std::ranges::all_of(values, [](float value) { return std::isfinite(value); })) {
        fail_not_finite();
    }
    return output;
}

void TileRunner::require_shape(const Shape& input, const Shape& output) const {
    const ModelGeometry& geometry = model_.geometry();
    const Shape expected =
        geometry.output_for(TensorSize::of(input, geometry.layout)).shape(geometry.output_layout);
    if (output != expected) {
        fail(ErrorCode::model, model_.name(), ": the output must have the shape ", expected,
             ", got ", output, "; the model may need sides that are a multiple of some number");
    }
}

void TileRunner::fail_not_finite() const {
    fail(ErrorCode::model, model_.name(), ": the output holds NaN or infinity");
}

void TileRunner::wait() {
    if (!ready_) {
        return;
    }
    if (ready_->plan.overflowed()) {
        if (ready_->target.precision == network::Precision::f16) {
            throw HalfOverflow();
        }
        fail_not_finite();
    }
    pixels_since_wait_ = 0;
    seconds_ = now() - started_;
}

void TileRunner::finish() {
    if (ready_) {
        model_.gpu_history().keep_plan(std::move(ready_));
    }
}

}  // namespace windrow::detail
