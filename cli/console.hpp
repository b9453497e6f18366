#pragma once

#include <chrono>
#include <cstdint>
#include <mutex>
#include <string>

namespace windrow::cli {

class Stopwatch {
public:
    [[nodiscard]] double seconds() const {
        return std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count();
    }

private:
    std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

/// Standard error, from any thread: whole lines, above a progress bar if it is a terminal.
class Console {
public:
    explicit Console(bool quiet);
    Console(const Console&) = delete;
    Console& operator=(const Console&) = delete;
    ~Console();

    void say(const std::string& line);
    /// Shown even when quiet.
    void error(const std::string& line);

    /// Starts the clock of a bar that counts `unit`, such as "files", in one stage of the work.
    void start_progress(const std::string& unit, const std::string& stage = {});
    /// `total` is 0 if it is unknown.
    void progress(std::int64_t done, std::int64_t total);
    void end_progress();

private:
    void write_line(std::string line);
    void replace_bar(std::string bar);

    bool quiet_;
    bool shows_bar_;
    std::mutex mutex_;
    std::string unit_;
    std::string stage_;
    std::string bar_;
    Stopwatch since_start_;
    Stopwatch since_drawn_;
};

/// As "85 ms", "2.4 s" or "3:07".
std::string duration_text(double seconds);

}  // namespace windrow::cli
