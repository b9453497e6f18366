#include "report.hpp"

#include <algorithm>
#include <array>
#include <cstdio>
#include <map>
#include <nlohmann/json.hpp>

#include "core/fail.hpp"

namespace windrow::cli {
namespace {

using detail::concat;
using Json = nlohmann::ordered_json;

const char* name_of(Status status) {
    if (status == Status::done) {
        return "done";
    }
    return status == Status::skipped ? "skipped" : "failed";
}

const char* name_of(DeviceKind kind) {
    switch (kind) {
        case DeviceKind::cpu:
            return "cpu";
        case DeviceKind::discrete_gpu:
            return "discrete_gpu";
        case DeviceKind::integrated_gpu:
            return "integrated_gpu";
        case DeviceKind::software_gpu:
            return "software_gpu";
        default:
            return "other_gpu";
    }
}

std::string counted(std::int64_t count, const char* noun) {
    return concat(count, " ", noun, count == 1 ? "" : "s");
}

std::int64_t count(const Plan& plan, Status status) {
    return std::ranges::count(plan.tasks, status, &Task::status);
}

std::string describe(const Device& device) {
    const DeviceInfo info = device.info();
    return device.is_gpu() ? info.name : "the CPU with " + counted(info.threads, "thread");
}

/// A fallback has had a line of its own.
std::string reason_text(const RunReport& run) {
    return run.fell_back || run.reason.empty() ? "" : " (" + run.reason + ")";
}

void print_one(const Task& task, double seconds, Console& console) {
    if (task.status == Status::skipped) {
        console.say(task.item.input.string() + ": skipped, because its outputs exist");
    }
    if (task.status != Status::done || !task.run) {
        return;
    }
    std::string line = "Wrote ";
    for (const Output& output : task.item.outputs) {
        line += output.path.string() + (&output == &task.item.outputs.back() ? ": " : ", ");
    }
    for (const auto& [name, value] : task.item.facts) {
        if (const auto* const whole = std::get_if<std::int64_t>(&value)) {
            // The names of counts are plurals.
            line += concat(*whole, " ", *whole == 1 ? name.substr(0, name.size() - 1) : name, ", ");
        }
    }
    console.say(concat(line, duration_text(seconds), " on ", describe(task.run->device),
                       reason_text(*task.run)));
}

void print_several(const Plan& plan, double seconds, Console& console) {
    std::map<std::string, std::pair<std::int64_t, std::string>> by_device;
    std::string failed;
    for (const Task& task : plan.tasks) {
        if (task.status == Status::failed) {
            failed += (failed.empty() ? "" : ", ") + task.item.input.string();
        } else if (task.run) {
            auto& [files, reason] = by_device[describe(task.run->device)];
            ++files;
            reason = reason_text(*task.run);
        }
    }
    std::string line =
        concat("Did ", counted(count(plan, Status::done), "file"), " in ", duration_text(seconds));
    for (const auto& [device, use] : by_device) {
        line +=
            concat(by_device.size() > 1 ? concat(", ", use.first) : "", " on ", device, use.second);
    }
    if (const std::int64_t skipped = count(plan, Status::skipped); skipped > 0) {
        line += concat("; skipped ", skipped);
    }
    if (!plan.passed_over.empty()) {
        line += concat("; passed over ", counted(std::ssize(plan.passed_over), "other file"));
    }
    console.say(line);
    if (!failed.empty()) {
        console.error(concat(counted(count(plan, Status::failed), "file"), " failed: ", failed));
    }
}

void print(const Json& json) {
    // A file's name need not be valid UTF-8.
    std::puts(json.dump(2, ' ', false, Json::error_handler_t::replace).c_str());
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
    Json json = {{"input", task.item.input.string()}, {"status", name_of(task.status)}};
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

/// In the largest unit that it is a whole number of, or else in MiB, rounded down.
std::string size_text(std::int64_t bytes) {
    constexpr std::array units{"KiB", "MiB", "GiB", "TiB", "PiB"};
    std::size_t unit = 0;
    std::int64_t count = bytes >> 10;
    while (unit + 1 < units.size() && count >= 1024 && (unit == 0 || count % 1024 == 0)) {
        count >>= 10;
        ++unit;
    }
    return concat(count, " ", units[unit]);
}

std::string describe_adapter(const DeviceInfo& info) {
    const DeviceLimits& limits = info.limits;
    std::string kind = name_of(info.kind);
    kind.replace(kind.find('_'), std::string::npos, " GPU");
    const auto yes_or_no = [](bool has) { return has ? "yes" : "no"; };
    return concat(
        info.name, "\n  kind        ", kind,
        info.kind == DeviceKind::software_gpu ? ": slow, and never picked by --mode auto" : "",
        "\n  backend     ", info.backend, ", ", info.driver, "\n  features    subgroups ",
        yes_or_no(info.subgroups), ", f16 ", yes_or_no(info.f16), ", timestamps ",
        yes_or_no(info.timestamps), "\n  limits      ", size_text(limits.max_buffer_bytes),
        " a buffer, ", size_text(limits.max_binding_bytes), " a binding, ",
        limits.max_arrays_per_kernel, " arrays a kernel\n  workgroups  ",
        limits.max_workgroup_threads, " threads, ", size_text(limits.max_workgroup_memory_bytes),
        " of memory, ", limits.max_workgroups, " along an axis\n");
}

}  // namespace

void print_summary(const Plan& plan, double seconds, Console& console) {
    if (plan.several) {
        print_several(plan, seconds, console);
    } else {
        print_one(plan.tasks.front(), seconds, console);
    }
}

void print_json(const std::string& command, const Plan& plan, double seconds) {
    Json json = {{"command", command},
                 {"done", count(plan, Status::done)},
                 {"failed", count(plan, Status::failed)},
                 {"skipped", count(plan, Status::skipped)},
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

void print_devices(const DeviceList& devices) {
    std::string text =
        concat(devices.cpu.name, "\n  kind        CPU\n  backend     ", devices.cpu.backend, ", ",
               counted(devices.cpu.threads, "thread"), "\n");
    for (const DeviceInfo& adapter : devices.adapters) {
        text += "\n" + describe_adapter(adapter);
    }
    if (!devices.advice.empty()) {
        text += "\n" + devices.advice + "\n";
    }
    std::fputs(text.c_str(), stdout);
}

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
