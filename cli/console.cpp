#include "console.hpp"

#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <iomanip>

#include "core/fail.hpp"
#include "gpu_resets.hpp"

namespace windrow::cli {
namespace {

using detail::concat;

constexpr std::int64_t bar_cells = 24;
constexpr double redraw_seconds = 0.1;
constexpr const char* erase_line = "\r\x1b[K";

std::string one_decimal(double value) { return concat(std::fixed, std::setprecision(1), value); }

/// A bar that wraps cannot be erased.
std::string fit_to_terminal(const std::string& text) {
    winsize size{};
    const bool known = ::ioctl(message_descriptor(), TIOCGWINSZ, &size) == 0 && size.ws_col > 0;
    return known ? text.substr(0, size.ws_col - 1) : text;
}

}  // namespace

std::string duration_text(double seconds) {
    if (seconds < 1) {
        return concat(std::lround(seconds * 1000), " ms");
    }
    if (seconds < 60) {
        return one_decimal(seconds) + " s";
    }
    const long whole = std::lround(seconds);
    return concat(whole / 60, whole % 60 < 10 ? ":0" : ":", whole % 60);
}

Console::Console(bool quiet)
    : quiet_(quiet), shows_bar_(!quiet && ::isatty(message_descriptor()) != 0) {}

Console::~Console() { end_progress(); }

void Console::say(const std::string& line) {
    if (!quiet_) {
        write_line(line);
    }
}

void Console::error(const std::string& line) { write_line("windrow: " + line); }

void Console::start_progress(const std::string& unit, const std::string& stage) {
    const std::scoped_lock lock(mutex_);
    unit_ = unit;
    stage_ = stage.empty() ? "" : stage + ' ';
    if (!bar_.empty()) {
        replace_bar("");
    }
    since_start_ = {};
}

void Console::progress(std::int64_t done, std::int64_t total) {
    const std::scoped_lock lock(mutex_);
    if (!shows_bar_ || (!bar_.empty() && since_drawn_.seconds() < redraw_seconds)) {
        return;
    }
    const double rate = static_cast<double>(done) / since_start_.seconds();
    const bool bounded = total > 0 && done <= total;
    std::string bar = concat(done, " ", unit_);
    if (bounded) {
        const std::int64_t filled = bar_cells * done / total;
        bar = concat("[", std::string(filled, '#'), std::string(bar_cells - filled, '-'), "] ",
                     done, "/", total, " ", unit_);
    }
    if (done > 0) {
        bar += concat(", ", one_decimal(rate), " ", unit_, "/s");
    }
    if (done > 0 && bounded) {
        bar += concat(", ", duration_text(static_cast<double>(total - done) / rate), " left");
    }
    replace_bar(fit_to_terminal(stage_ + bar));
}

void Console::end_progress() {
    const std::scoped_lock lock(mutex_);
    if (!bar_.empty()) {
        replace_bar("");
    }
}

void Console::write_line(std::string line) {
    // A file's name may hold line breaks and terminal codes.
    std::ranges::replace_if(line, [](unsigned char c) { return c < ' ' || c == 0x7f; }, ' ');
    const std::scoped_lock lock(mutex_);
    ::dprintf(message_descriptor(), "%s%s\n%s", bar_.empty() ? "" : erase_line, line.c_str(),
              bar_.c_str());
}

void Console::replace_bar(std::string bar) {
    bar_ = std::move(bar);
    since_drawn_ = {};
    ::dprintf(message_descriptor(), "%s%s", erase_line, bar_.c_str());
}

}  // namespace windrow::cli
