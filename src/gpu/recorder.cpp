#include "gpu/recorder.hpp"

#include "gpu/queue.hpp"

namespace windrow::detail::gpu {
namespace {

template <class Add>
void record(const Recorder& recorder, const Add& add) {
    Queue& queue = gpu_of(recorder.device(), recorder.operation()).queue();
    std::vector<Command> commands;
    add(CommandList{recorder.device(), recorder.operation(), commands});
    queue.hold(commands);
}

}  // namespace

Recorder::Recorder(Device device, std::string_view operation)
    : device_(std::move(device)), operation_(operation) {
    if (device_.is_gpu()) {
        queue_ = &gpu_of(device_).queue();
    }
}

Recorder::~Recorder() {
    if (queue_ != nullptr) {
        queue_->end_operation();
    }
}

void Recorder::dispatch(const Kernel& kernel, std::vector<Array> arrays, const DispatchSize& size,
                        const Params& params, std::optional<double> seconds) {
    record(*this, [&](const CommandList& list) {
        list.dispatch(kernel, std::move(arrays), size, params, seconds);
    });
}

void Recorder::dispatch(const Kernel& kernel, std::vector<Array> arrays, std::int64_t workgroups,
                        const Params& params, std::optional<double> seconds) {
    dispatch(kernel, std::move(arrays), spread(device_, workgroups), params, seconds);
}

void Recorder::clear(const Array& array) {
    record(*this, [&](const CommandList& list) { list.clear(array); });
}

void Recorder::copy(const Array& source, const Array& destination) {
    record(*this, [&](const CommandList& list) { list.copy(source, destination); });
}

void Recorder::require_fits_binding(std::int64_t bytes) const {
    if (queue_ != nullptr) {
        gpu::require_fits_binding(operation_, device_, bytes);
    }
}

}  // namespace windrow::detail::gpu
