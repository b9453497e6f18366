// Runs the executor on raw tensors, for the Python tests and the benchmark. It reads one request a
// line, as JSON, and answers each with a line:
//
//   model, shape     an ONNX file, and the shape of its input
//   input, output    files of f32; without them the model is only loaded, and its shapes inferred
//   precision        "f32" or "f16"
//   winograd, direct kernel shapes, as lists of numbers, in place of the device's
//   seconds          for how long to repeat the run and time it

#include <chrono>
#include <fstream>
#include <iostream>
#include <nlohmann/json.hpp>
#include <windrow/error.hpp>

#include "network/graph.hpp"
#include "network/tuning.hpp"

namespace {

using namespace windrow;
using namespace windrow::detail::network;
using Json = nlohmann::json;
using Clock = std::chrono::steady_clock;

double seconds_since(Clock::time_point start) {
    return std::chrono::duration<double>(Clock::now() - start).count();
}

Tuning tuning_of(const Json& request, const Device& device, Precision precision) {
    Tuning tuning = tuning_for(device, precision);
    if (request.contains("winograd")) {
        const Json& n = request["winograd"];
        tuning.winograd = {{n.at(0), n.at(1), n.at(2), n.at(3), n.at(4), n.at(5)}};
    }
    if (request.contains("direct")) {
        const Json& n = request["direct"];
        tuning.direct = {n.at(0), n.at(1), n.at(2)};
    }
    return tuning;
}

/// The first half of the time brings the GPU up to its clock.
void add_times(Json& answer, Plan& plan, const Array& input, const Array& output, double seconds) {
    constexpr int queued_runs = 3;
    for (const auto start = Clock::now();
         seconds_since(start) < seconds || !answer.contains("ms");) {
        const auto before = Clock::now();
        for (int run = 0; run < queued_runs; ++run) {
            plan.run(input, output);
        }
        input.device().wait();
        if (seconds_since(start) > seconds / 2) {
            answer["ms"].push_back(seconds_since(before) * 1e3 / queued_runs);
        }
    }
    for (const Timing& timing : plan.run_timed(input, output)) {
        answer["steps"].push_back({timing.label, timing.seconds * 1e3});
    }
}

Json serve(const Json& request) {
    const Shape shape = request.at("shape");
    const auto start = Clock::now();
    const Network network = Network::load(request.at("model").get<std::string>());
    if (!request.contains("input")) {
        const Inferred inferred = network.infer(shape);
        return {{"shape", inferred.output},
                {"why", inferred.why},
                {"unsupported", inferred.unsupported}};
    }
    const Device device = Device::gpu();
    const Precision precision =
        request.value("precision", "f32") == "f16" ? Precision::f16 : Precision::f32;
    const std::string samples = read_bytes(request["input"].get<std::string>());
    const Array input = upload(device, std::as_bytes(std::span(samples)), DType::f32, shape);
    Plan plan(network, device, shape, precision, tuning_of(request, device, precision));
    const Array output = plan.run(input);
    Json answer = {{"device", device.info().name},
                   {"shape", plan.output_shape()},
                   {"overflowed", plan.overflowed()},
                   {"first_seconds", seconds_since(start)},
                   {"bytes", network.plan_bytes(device, shape, precision)}};
    if (request.contains("seconds")) {
        add_times(answer, plan, input, output, request["seconds"]);
    }
    const std::vector<float> made = output.read<float>();
    std::ofstream(request.at("output").get<std::string>(), std::ios::binary)
        .write(reinterpret_cast<const char*>(made.data()),
               std::ssize(std::as_bytes(std::span(made))));
    return answer;
}

std::string answer_to(const std::string& line) {
    try {
        return serve(Json::parse(line)).dump();
    } catch (const Error& error) {
        return Json{{"error", error.what()}}.dump();
    }
}

}  // namespace

int main() {
    try {
        for (std::string line; std::getline(std::cin, line);) {
            std::cout << answer_to(line) << '\n' << std::flush;
        }
    } catch (const std::exception& error) {
        std::cerr << error.what() << '\n';
        return 1;
    }
}
