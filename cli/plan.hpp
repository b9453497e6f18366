#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "job.hpp"

namespace windrow::cli {

/// The files on the command line.
struct FileArguments {
    std::vector<std::string> inputs;
    std::map<std::string, std::string> outputs;  ///< By flag. Empty where it was not given.
    std::map<std::string, std::string> formats;  ///< By output flag: the extension in a folder.
};

/// Adds the inputs, the job's outputs, and the flags that name their formats.
void add_file_flags(Flags& flags, const JobTraits& traits, FileArguments& files);

enum class Status { waiting, done, failed, skipped };

/// An item, and how it went.
struct Task {
    Item item;
    bool is_video = false;
    Status status = Status::waiting;
    std::string error;
    std::optional<RunReport> run;
    std::int64_t width = 0;  ///< Once the header is read.
    std::int64_t height = 0;
    double seconds = 0;

    /// Names the input, unless `message` already does.
    void fail(const std::string& message);
};

struct Plan {
    bool several = false;  ///< The inputs are several files or a folder.
    std::vector<Task> tasks;
    std::vector<std::filesystem::path> passed_over;  ///< In a folder, and not for this job.
    std::vector<std::filesystem::path> folders;      ///< That outputs go to.

    [[nodiscard]] std::int64_t count(Status status) const;
};

/// Finds the inputs and names their outputs, changing nothing on disk. Wrong usage is
/// ErrorCode::invalid_argument; trouble with one file fails its task alone.
Plan make_plan(const Job& job, const FileArguments& files, const Settings& settings);

}  // namespace windrow::cli
