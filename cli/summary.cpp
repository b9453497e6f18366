#include "summary.hpp"

#include <map>

#include "core/fail.hpp"
#include "io/notes.hpp"

namespace windrow::cli {
namespace {

using detail::concat;
using detail::counted;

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
        if (const auto* const whole = std::get_if<std::int64_t>(&value);
            whole != nullptr && name.ends_with('s')) {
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
        concat("Did ", counted(plan.count(Status::done), "file"), " in ", duration_text(seconds));
    for (const auto& [device, use] : by_device) {
        line +=
            concat(by_device.size() > 1 ? concat(", ", use.first) : "", " on ", device, use.second);
    }
    if (const std::int64_t skipped = plan.count(Status::skipped); skipped > 0) {
        line += concat("; skipped ", skipped);
    }
    if (!plan.passed_over.empty()) {
        line += concat("; passed over ", counted(std::ssize(plan.passed_over), "other file"));
    }
    console.say(line);
    if (!failed.empty()) {
        console.error(concat(counted(plan.count(Status::failed), "file"), " failed: ", failed));
    }
}

}  // namespace

void print_summary(const Plan& plan, double seconds, Console& console) {
    if (plan.several) {
        print_several(plan, seconds, console);
    } else {
        print_one(plan.tasks.front(), seconds, console);
    }
}

}  // namespace windrow::cli
