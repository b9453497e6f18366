#include "collisions.hpp"

#include <sys/stat.h>

#include <variant>

#include "core/fail.hpp"

namespace windrow::cli {
namespace {

namespace fs = std::filesystem;
using detail::require;

/// Equal for two names of one file, whether or not it exists yet.
using Identity = std::variant<std::pair<dev_t, ino_t>, fs::path>;

Identity identity_of(const fs::path& path) {
    struct stat status{};
    if (::stat(path.c_str(), &status) == 0) {
        return std::pair(status.st_dev, status.st_ino);
    }
    std::error_code error;
    const fs::path resolved = fs::weakly_canonical(fs::absolute(path, error), error);
    return error ? path : resolved;
}

}  // namespace

void refuse_collisions(const Job& job, std::vector<Task>& tasks) {
    std::map<Identity, fs::path> inputs;
    for (const Task& task : tasks) {
        inputs.emplace(identity_of(task.item.input), task.item.input);
        for (const fs::path& path : job.other_inputs(task.item)) {
            inputs.emplace(identity_of(path), path);
        }
    }
    std::map<Identity, Task*> writers;
    for (Task& task : tasks) {
        for (const Output& output : task.item.outputs) {
            const Identity identity = identity_of(output.path);
            if (const auto input = inputs.find(identity); input != inputs.end()) {
                detail::fail(ErrorCode::invalid_argument, output.flag, " would replace the input ",
                             input->second.string());
            }
            const auto [writer, is_first] = writers.emplace(identity, &task);
            if (is_first) {
                continue;
            }
            Task& other = *writer->second;
            require(&other != &task, "two outputs would both be written to ", output.path.string());
            const std::string clash = output.path.string() + " would also be the output of ";
            task.fail(clash + other.item.input.string());
            other.fail(clash + task.item.input.string());
        }
    }
}

}  // namespace windrow::cli
