#include "device_chooser.hpp"

#include <cmath>
#include <thread>
#include <utility>

#include "core/fail.hpp"

namespace windrow::cli {
namespace {

/// With its kernels in the driver's cache. A GPU that takes longer may take much longer.
constexpr std::chrono::milliseconds usual_start{500};

RunOptions with_workload(RunOptions options, const Workload& workload) {
    options.workload = workload;
    return options;
}

void warm_up(const std::shared_future<RunReport>& opened, const std::vector<Builtin>& builtins) {
    try {
        const Device device = opened.get().device;
        // A software adapter has no idle cores to compile on.
        if (device.info().kind != DeviceKind::software_gpu) {
            compile_ahead(device, builtins).wait();
        }
    } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): the real work meets it too.
    }
}

}  // namespace

DeviceChooser::DeviceChooser(RunOptions options, std::vector<Builtin> builtins)
    : options_(std::move(options)), builtins_(std::move(builtins)) {
    if (options_.mode == Mode::gpu || options_.mode == Mode::hybrid) {
        start_gpu();
    }
}

void DeviceChooser::expect(const Workload& each, const detail::Series& series) {
    // Once a GPU is opening, even asking whether it is open would wait for it.
    const std::scoped_lock lock(mutex_);
    if (options_.mode == Mode::automatic && !opening_.valid() &&
        detail::gpu_would_finish_sooner(with_workload(options_, each), series)) {
        start_gpu();
    }
}

RunReport DeviceChooser::choose(const Workload& one) {
    const auto opened = opening();
    if (opened.valid() && (!opened.get().device.is_gpu() || opened.get().device.lost())) {
        return opened.get();
    }
    return detail::choose_device(with_workload(options_, one));
}

RunReport DeviceChooser::choose_soon(const Workload& one) {
    if (options_.mode == Mode::automatic && !std::isinf(one.cpu_seconds) && is_starting() &&
        std::shared_future(started_).wait_until(usually_started_) != std::future_status::ready) {
        return {Device::cpu(options_.cpu), "no GPU was ready yet"};
    }
    return choose(one);
}

bool DeviceChooser::is_starting() {
    const std::scoped_lock lock(mutex_);
    return started_.valid() &&
           started_.wait_for(std::chrono::seconds(0)) != std::future_status::ready;
}

void DeviceChooser::check() {
    const auto opened = opening();
    if (opened.valid() && options_.mode != Mode::automatic && opened.get().device.lost()) {
        detail::fail(ErrorCode::device_lost, "the GPU was lost: ", opened.get().device.info().name,
                     "; --mode auto would finish on the CPU");
    }
}

void DeviceChooser::start_gpu() {
    survival_.emplace();
    std::packaged_task<RunReport()> open(
        [options = options_] { return detail::open_gpu(options); });
    opening_ = open.get_future().share();
    std::promise<void> started;
    started_ = started.get_future().share();
    usually_started_ = std::chrono::steady_clock::now() + usual_start;
    // A folder may be done before the GPU is up, so the thread owns all that it uses.
    std::thread([open = std::move(open), opened = opening_, builtins = builtins_,
                 started = std::move(started)]() mutable {
        open();
        warm_up(opened, builtins);
        started.set_value();
    }).detach();
}

std::shared_future<RunReport> DeviceChooser::opening() {
    const std::scoped_lock lock(mutex_);
    return opening_;
}

}  // namespace windrow::cli
