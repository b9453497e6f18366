#include <utility>
#include <windrow/batch.hpp>

#include "gpu/access.hpp"
#include "gpu/queue.hpp"

namespace windrow {

using namespace detail;

namespace {

// Nothing tells how much a user's kernel computes. Dispatches that this keeps apart are long enough
// for a submit each to cost little.
constexpr double user_kernel_caution = 8;

}  // namespace

std::vector<Command> GpuAccess::take_commands(Batch& batch) {
    std::vector<Command> commands = std::exchange(batch.commands_, {});
    if (const std::exception_ptr failure = std::exchange(batch.failure_, nullptr)) {
        std::rethrow_exception(failure);
    }
    return commands;
}

DispatchSize workgroups(std::int64_t x, std::int64_t y, std::int64_t z) {
    return GpuAccess::size({x, y, z}, false);
}

DispatchSize threads(std::int64_t x, std::int64_t y, std::int64_t z) {
    return GpuAccess::size({x, y, z}, true);
}

DispatchSize indirect(const Array& counts) {
    require(static_cast<bool>(counts), "indirect: the array is null");
    return GpuAccess::size({1, 1, 1}, false, counts);
}

Batch::Batch(const Device& device, std::string label) : device_(device), label_(std::move(label)) {
    gpu::gpu_of(device, "batch");
    gpu::require_text("batch: the label", label_);
}

Batch::Batch(Batch&&) noexcept = default;
Batch& Batch::operator=(Batch&&) noexcept = default;
Batch::~Batch() = default;

Batch& Batch::dispatch(const Kernel& kernel, std::vector<Array> arrays, const DispatchSize& size,
                       const Params& params, std::string label) {
    try {
        gpu::CommandList{device_, label_, commands_, user_kernel_caution}.dispatch(
            kernel, std::move(arrays), size, params, std::nullopt, std::move(label));
    } catch (...) {
        failure_ = std::current_exception();
        throw;
    }
    return *this;
}

void Batch::submit() {
    gpu::gpu_of(device_).queue().submit(GpuAccess::take_commands(*this), label_);
}

std::vector<Timing> Batch::submit_timed() {
    const std::vector<Command> commands = GpuAccess::take_commands(*this);
    std::vector<Timing> all = gpu::gpu_of(device_).queue().submit_timed(commands, label_);
    std::vector<Timing> callers;
    for (std::size_t index = 0; index < commands.size(); ++index) {
        if (!commands[index].helper) {
            callers.push_back(std::move(all[index]));
        }
    }
    return callers;
}

void dispatch(const Kernel& kernel, std::vector<Array> arrays, const DispatchSize& size,
              const Params& params, std::string label) {
    Batch(kernel.device())
        .dispatch(kernel, std::move(arrays), size, params, std::move(label))
        .submit();
}

}  // namespace windrow
