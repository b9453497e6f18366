#include "support.hpp"

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <map>
#include <vector>
#include <windrow/filters.hpp>
#include <windrow/staging.hpp>

#include "core/fail.hpp"
#include "gpu/adapters.hpp"
#include "gpu/testing.hpp"

namespace windrow::bench {
namespace {

using Clock = std::chrono::steady_clock;

// Calls are queued until they take this long, so that the wait's own cost is lost among them.
constexpr double queued_seconds = 0.01;
constexpr int max_queued_calls = 256;

std::vector<void (*)()>& case_lists() {
    static std::vector<void (*)()> lists;
    return lists;
}

/// The CPU's cases are registered last, since the GPU has to be woken after each pause.
std::vector<std::function<void()>>& cpu_cases() {
    static std::vector<std::function<void()>> cases;
    return cases;
}

double seconds_since(Clock::time_point start) {
    return std::chrono::duration<double>(Clock::now() - start).count();
}

double seconds_per_call(const Device& device, const Work& work, int calls) {
    const auto start = Clock::now();
    for (int call = 0; call < calls; ++call) {
        work();
    }
    device.wait();
    return seconds_since(start) / calls;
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

void save(const std::string& name, const Result& result) {
    const char* const root = std::getenv("WINDROW_BENCH_RESULTS");
    if (root == nullptr) {
        return;
    }
    std::vector<Array> arrays;
    if (const auto* const image = std::get_if<Image>(&result)) {
        arrays = {to_array(*image)};
    } else if (const auto* const array = std::get_if<Array>(&result)) {
        arrays = {*array};
    } else {
        arrays = std::get<std::vector<Array>>(result);
    }
    const auto folder = std::filesystem::path(root) / name;
    std::filesystem::create_directories(folder);
    for (std::size_t index = 0; index < arrays.size(); ++index) {
        const Readback readback(arrays[index]);
        const auto bytes = readback.bytes();
        std::ofstream file(folder / detail::concat(index, ".", name_of(arrays[index].dtype())),
                           std::ios::binary);
        file.write(reinterpret_cast<const char*>(bytes.data()), std::ssize(bytes));
        detail::require(static_cast<bool>(file.flush()), "cannot write to ", folder);
    }
}

/// An H100 drops to a sixth of its clock after a few idle seconds, and takes up to a second
/// of load to come back. Figures are for a GPU that is in use, so after a pause it is loaded first.
void wake(const Device& gpu) {
    using namespace std::chrono_literals;
    static Clock::time_point last_woken;
    if (gpu.info().kind != DeviceKind::software_gpu && Clock::now() - last_woken > 500ms) {
        const Image load = upload(gpu, picture());
        for (const auto end = Clock::now() + 1200ms; Clock::now() < end;) {
            seconds_per_call(gpu, [&] { return bilateral(load, {.radius = 2}); }, 20);
        }
        last_woken = Clock::now();
    }
}

/// The repetitions of a case share one set-up, which lives until another case starts.
struct Prepared {
    std::string name;
    Work work;
    int queued_calls = 1;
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
    save(name, prepared.work());
    device.wait();
    if (device.is_gpu()) {
        wake(device);
    }
    const double seconds = seconds_per_call(device, prepared.work, 1);
    if (queued) {
        prepared.queued_calls =
            static_cast<int>(std::clamp<double>(queued_seconds / seconds, 1, max_queued_calls));
        if (prepared.queued_calls > 1) {
            seconds_per_call(device, prepared.work, prepared.queued_calls);
        }
        if (device.is_gpu() && std::getenv("WINDROW_BENCH_PROFILE") != nullptr) {
            print_profile(name, device, prepared.work);
        }
    }
    return current() = std::move(prepared);
}

/// `measure` takes one repetition, and returns its seconds. 0 repetitions leaves them to the flag.
void add(const std::string& name, const std::function<double()>& measure, std::int64_t bytes,
         int repetitions) {
    auto* const registered = benchmark::RegisterBenchmark(name, [=](benchmark::State& state) {
        try {
            for ([[maybe_unused]] auto turn : state) {
                state.SetIterationTime(measure());
            }
            if (bytes > 0) {
                state.counters["bytes"] = static_cast<double>(bytes);
            }
        } catch (const std::exception& error) {
            state.SkipWithError(error.what());
        }
    });
    registered->UseManualTime()->Iterations(1)->Unit(benchmark::kMillisecond);
    if (repetitions > 0) {
        registered->Repetitions(repetitions);
    }
}

void add_steady(const std::string& name, Device (*open)(), const Setup& setup, bool queued,
                std::int64_t bytes, int repetitions = 0) {
    const auto measure = [=] {
        const Device device = open();
        const Prepared& prepared = prepare(name, device, setup, queued);
        return seconds_per_call(device, prepared.work, prepared.queued_calls);
    };
    add(name, measure, bytes, repetitions);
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
    add_steady(name + "/gpu", [] { return Device::gpu(); }, setup, true, bytes);
}

void add_host_to_host(const std::string& name, const Setup& setup) {
    add_steady(name + "/host", [] { return Device::gpu(); }, setup, false, 0);
}

void add_first_call(const std::string& name, const Setup& setup) {
    const auto measure = [=] {
        detail::require(!detail::gpu::is_open({}), "a first call needs a process of its own");
        picture();
        const auto start = Clock::now();
        const Device device = Device::gpu();
        const Work work = setup(device);
        const Result result = work();
        device.wait();
        const double seconds = seconds_since(start);
        save(name + "/first", result);
        return seconds;
    };
    add(name + "/first", measure, 0, 1);
}

void add_cpu(const std::string& name, const Setup& setup, int repetitions) {
    cpu_cases().emplace_back([=] {
        add_steady(
            name + "/cpu1", [] { return Device::cpu({.threads = 1}); }, setup, true, 0,
            repetitions);
        add_steady(name + "/cpu", [] { return Device::cpu(); }, setup, true, 0, repetitions);
    });
}

Array read_in_place(const Array& array) {
    const auto readback = std::make_shared<Readback>(array);
    return wrap(Device::cpu(), readback->bytes(), array.dtype(), array.shape(), readback);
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
    for (const auto add : windrow::bench::case_lists()) {
        add();
    }
    for (const auto& add : windrow::bench::cpu_cases()) {
        add();
    }
    benchmark::RunSpecifiedBenchmarks();
    benchmark::Shutdown();
}
