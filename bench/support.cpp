#include "support.hpp"

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <map>
#include <vector>
#include <windrow/filters.hpp>

#include "core/fail.hpp"
#include "gpu/testing.hpp"

namespace windrow::bench {
namespace {

using Clock = std::chrono::steady_clock;
using Work = std::function<void()>;

// Calls are queued until they take this long, so that the wait's own cost is lost among them.
constexpr double queued_seconds = 0.01;
constexpr int max_queued_calls = 256;

std::vector<void (*)()>& case_lists() {
    static std::vector<void (*)()> lists;
    return lists;
}

double seconds_per_call(const Device& device, const Work& work, int calls) {
    const auto start = Clock::now();
    for (int call = 0; call < calls; ++call) {
        work();
    }
    device.wait();
    return std::chrono::duration<double>(Clock::now() - start).count() / calls;
}

void print_profile(const std::string& name, const Device& device, const Work& work) {
    detail::gpu::start_profile(device);
    work();
    std::map<std::string, std::pair<int, double>> kernels;
    for (const Timing& timing : detail::gpu::stop_profile(device)) {
        ++kernels[timing.label].first;
        kernels[timing.label].second += timing.seconds;
    }
    for (const auto& [label, total] : kernels) {
        std::fprintf(stderr, "  %s: %8.1f us in %3d x %s\n", name.c_str(), total.second * 1e6,
                     total.first, label.c_str());
    }
}

/// A software adapter's times say nothing about a GPU's, and would take an hour.
bool has_gpu() { return Device::best().is_gpu(); }

void describe_hardware() {
    std::ifstream processors("/proc/cpuinfo");
    std::string line;
    while (std::getline(processors, line) && !line.starts_with("model name")) {
    }
    const DeviceInfo cpu = Device::cpu().info();
    benchmark::AddCustomContext(
        "CPU", detail::concat(line.empty() ? cpu.name : line.substr(line.find(':') + 2), ", ",
                              cpu.threads, " threads, ", cpu.backend));
    const auto start = Clock::now();
    const DeviceInfo gpu = Device::best().info();
    const auto opening = std::chrono::round<std::chrono::milliseconds>(Clock::now() - start);
    benchmark::AddCustomContext(
        "GPU", has_gpu() ? detail::concat(gpu.name, ", ", gpu.backend, ", driver ", gpu.driver,
                                          ", opened in ", opening.count(), " ms")
                         : "absent: " + gpu.reason);
}

/// An H100 drops to a sixth of its clock after a few idle seconds, and takes up to a second
/// of load to come back. Figures are for a GPU that is in use, so after a pause it is loaded first.
void wake(const Device& gpu) {
    using namespace std::chrono_literals;
    static Clock::time_point last_woken;
    if (Clock::now() - last_woken > 500ms) {
        const Image load = upload(gpu, picture());
        for (const auto end = Clock::now() + 1200ms; Clock::now() < end;) {
            seconds_per_call(gpu, [&] { bilateral(load, {.radius = 2}); }, 20);
        }
        last_woken = Clock::now();
    }
}

/// The repetitions of a case share one set-up, which lives until another case starts.
struct Prepared {
    std::string name;
    Work work;
    int queued_calls = 1;
    double first_call_seconds = 0;
};

Prepared& current() {
    static auto* const prepared = new Prepared;
    return *prepared;
}

const Prepared& prepare(const std::string& name, const Device& device, const Setup& setup,
                        bool queued) {
    if (current().name == name) {
        return current();
    }
    current() = {};
    device.release_memory();
    Prepared prepared{name, setup(device)};
    device.wait();
    prepared.first_call_seconds = seconds_per_call(device, prepared.work, 1);
    if (device.is_gpu()) {
        wake(device);
    }
    const double seconds = seconds_per_call(device, prepared.work, 1);
    if (queued) {
        prepared.queued_calls =
            static_cast<int>(std::clamp<double>(queued_seconds / seconds, 1, max_queued_calls));
        seconds_per_call(device, prepared.work, prepared.queued_calls);
        if (device.is_gpu() && std::getenv("WINDROW_BENCH_PROFILE") != nullptr) {
            print_profile(name, device, prepared.work);
        }
    }
    return current() = std::move(prepared);
}

void add(const std::string& name, Device (*open)(), const Setup& setup, bool queued,
         std::int64_t bytes) {
    benchmark::RegisterBenchmark(
        name,
        [=](benchmark::State& state) {
            try {
                const Device device = open();
                const Prepared& prepared = prepare(name, device, setup, queued);
                for ([[maybe_unused]] auto turn : state) {
                    state.SetIterationTime(
                        seconds_per_call(device, prepared.work, prepared.queued_calls));
                }
                state.counters["first_ms"] = prepared.first_call_seconds * 1e3;
                if (bytes > 0) {
                    state.counters["bytes"] = static_cast<double>(bytes);
                }
            } catch (const std::exception& error) {
                state.SkipWithError(error.what());
            }
        })
        ->UseManualTime()
        ->Iterations(1)
        ->Unit(benchmark::kMillisecond);
}

}  // namespace

ImageView picture() {
    static const auto loaded = [] {
        const char* const path = std::getenv("WINDROW_BENCH_PICTURE");
        std::ifstream file(path != nullptr ? path : "", std::ios::binary);
        std::string magic;
        ImageView view;
        int white = 0;
        file >> magic >> view.width >> view.height >> white;
        file.get();
        detail::require(file && magic == "P6" && white == 255,
                        "WINDROW_BENCH_PICTURE must name an 8-bit binary PPM file");
        std::vector<char> samples(view.width * view.height * 3);
        file.read(samples.data(), std::ssize(samples));
        detail::require(static_cast<bool>(file), path, " is truncated");
        view.data = samples.data();
        return std::pair(view, std::move(samples));
    }();
    return loaded.first;
}

void add_gpu(const std::string& name, const Setup& setup, std::int64_t bytes) {
    if (!has_gpu()) {
        return;
    }
    add(name + "/gpu", [] { return Device::gpu(); }, setup, true, bytes);
}

void add_host_to_host(const std::string& name, const Setup& setup) {
    if (!has_gpu()) {
        return;
    }
    add(name + "/host", [] { return Device::gpu(); }, setup, false, 0);
}

void add_cpu(const std::string& name, const Setup& setup) {
    add(name + "/cpu1", [] { return Device::cpu({.threads = 1}); }, setup, true, 0);
    add(name + "/cpu", [] { return Device::cpu(); }, setup, true, 0);
}

Cases::Cases(void (*add)()) noexcept { case_lists().push_back(add); }

}  // namespace windrow::bench

int main(int argc, char** argv) {
    // Defaults, which the caller's own flags override.
    std::string repetitions = "--benchmark_repetitions=9";
    std::string aggregates = "--benchmark_display_aggregates_only=true";
    std::vector<char*> arguments{argv[0], repetitions.data(), aggregates.data()};
    arguments.insert(arguments.end(), argv + 1, argv + argc);
    int count = static_cast<int>(arguments.size());
    benchmark::Initialize(&count, arguments.data());
    if (benchmark::ReportUnrecognizedArguments(count, arguments.data())) {
        return 2;
    }
    windrow::bench::describe_hardware();
    for (const auto add : windrow::bench::case_lists()) {
        add();
    }
    benchmark::RunSpecifiedBenchmarks();
    benchmark::Shutdown();
}
