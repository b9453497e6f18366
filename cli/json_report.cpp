#include "json_report.hpp"

#include <algorithm>
#include <cstdio>
#include <nlohmann/json.hpp>

#include "io/file_names.hpp"

namespace windrow::cli {
namespace {

using Json = nlohmann::ordered_json;

const char* status_name(Status status) {
    if (status == Status::done) {
        return "done";
    }
    return status == Status::skipped ? "skipped" : "failed";
}

/// Any string may hold a file's name, which need not be UTF-8.
void make_utf8(Json& json) {
    if (json.is_string()) {
        json = detail::as_utf8(json.get_ref<const std::string&>());
    } else if (json.is_structured()) {
        std::for_each(json.begin(), json.end(), make_utf8);
    }
}

void print(Json json) {
    make_utf8(json);
    std::puts(json.dump(2).c_str());
}

Json to_json(const DeviceInfo& info) {
    Json json = {{"name", info.name}, {"kind", name_of(info.kind)}, {"backend", info.backend}};
    if (info.kind == DeviceKind::cpu) {
        json["threads"] = info.threads;
    } else {
        json["driver"] = info.driver;
    }
    return json;
}

Json to_json(const Task& task) {
    Json json = {{"input", task.item.input.string()}, {"status", status_name(task.status)}};
    if (task.status == Status::failed) {
        json["error"] = task.error;
        return json;
    }
    for (const Output& output : task.item.outputs) {
        json["outputs"][output.flag.substr(2)] = output.path.string();
    }
    if (task.width > 0) {
        json["width"] = task.width;
        json["height"] = task.height;
    }
    for (const auto& fact : task.item.facts) {
        std::visit([&](const auto& value) { json[fact.first] = value; }, fact.second);
    }
    if (task.run) {
        json["device"] = to_json(task.run->device.info());
        json["reason"] = task.run->reason;
        json["fell_back"] = task.run->fell_back;
        json["seconds"] = task.seconds;
    }
    json["notes"] = task.item.notes;
    return json;
}

Json to_json(const DeviceLimits& limits) {
    return {{"max_buffer_bytes", limits.max_buffer_bytes},
            {"max_binding_bytes", limits.max_binding_bytes},
            {"max_workgroups", limits.max_workgroups},
            {"max_workgroup_threads", limits.max_workgroup_threads},
            {"max_workgroup_size", limits.max_workgroup_size},
            {"max_workgroup_memory_bytes", limits.max_workgroup_memory_bytes},
            {"max_arrays_per_kernel", limits.max_arrays_per_kernel},
            {"max_bind_groups", limits.max_bind_groups},
            {"slice_alignment_bytes", limits.slice_alignment_bytes}};
}

}  // namespace

void print_json(const std::string& command, const Plan& plan, double seconds) {
    Json json = {{"command", command},
                 {"done", plan.count(Status::done)},
                 {"failed", plan.count(Status::failed)},
                 {"skipped", plan.count(Status::skipped)},
                 {"seconds", seconds},
                 {"files", Json::array()},
                 {"passed_over", Json::array()}};
    for (const Task& task : plan.tasks) {
        json["files"].push_back(to_json(task));
    }
    for (const std::filesystem::path& path : plan.passed_over) {
        json["passed_over"].push_back(path.string());
    }
    print(json);
}

void print_json_error(const std::string& message) { print({{"error", message}}); }

void print_json(const DeviceList& devices) {
    Json json = {{"cpu", to_json(devices.cpu)}, {"adapters", Json::array()}};
    for (const DeviceInfo& info : devices.adapters) {
        Json adapter = to_json(info);
        adapter["subgroups"] = info.subgroups;
        adapter["f16"] = info.f16;
        adapter["timestamps"] = info.timestamps;
        adapter["limits"] = to_json(info.limits);
        json["adapters"].push_back(adapter);
    }
    if (!devices.advice.empty()) {
        json["advice"] = devices.advice;
    }
    print(json);
}

}  // namespace windrow::cli
