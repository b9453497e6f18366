#include "gpu/recorder.hpp"

#include "gpu/compiling.hpp"
#include "gpu/queue.hpp"

namespace windrow::detail::gpu {
namespace {

template <class Add>
void record(const Device& device, std::string_view operation, const Add& add) {
    GpuDevice& state = gpu_of(device, operation);
    std::vector<Command> commands;
    add(CommandList{device, operation, commands});
    hold_when_built(state, commands);
}

}  // namespace

Recorder::Recorder(Device device, std::string_view operation)
    : device_(std::move(device)), operation_(operation) {
    if (device_.is_gpu()) {
        queue_ = &gpu_of(device_).queue();
        begin_recording();
    }
}

Recorder::~Recorder() {
    if (queue_ != nullptr) {
        end_recording();
        queue_->end_operation();
    }
}

void Recorder::dispatch(const Kernel& kernel, std::vector<Array> arrays, const DispatchSize& size,
                        const Params& params, std::optional<double> seconds) {
    record(device_, operation_, [&](const CommandList& list) {
        list.dispatch(kernel, std::move(arrays), size, params, seconds);
    });
}

void Recorder::dispatch(const Kernel& kernel, std::vector<Array> arrays, std::int64_t workgroups,
                        const Params& params, std::optional<double> seconds) {
    dispatch(kernel, std::move(arrays), spread(device_, workgroups), params, seconds);
}

void Recorder::clear(const Array& array) {
    record(device_, operation_, [&](const CommandList& list) { list.clear(array); });
}

void Recorder::copy(const Array& source, const Array& destination) {
    record(device_, operation_, [&](const CommandList& list) { list.copy(source, destination); });
}

void Recorder::require_fits_binding(std::int64_t bytes) const {
    if (queue_ != nullptr) {
        gpu::require_fits_binding(operation_, device_, bytes);
    }
}

// These have no recorder, whose end would wait for the kernels of the operation that calls them.

void GpuDevice::clear(const Array& array) {
    record(array.device(), "zeros", [&](const CommandList& list) { list.clear(array); });
    queue_->end_operation();
}

void GpuDevice::copy(const Array& source, const Array& destination) {
    record(source.device(), "copy",
           [&](const CommandList& list) { list.copy(source, destination); });
    queue_->end_operation();
}

}  // namespace windrow::detail::gpu
