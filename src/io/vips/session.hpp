#pragma once

#include <functional>
#include <shared_mutex>
#include <string>
#include <vector>

// What libvips has once for the whole process: its start, plugins, error text and warnings.
namespace windrow::detail {

void start_vips();

/// ImageMagick's is for BMP, and for writing GIF.
enum class VipsPlugin { magick, heif, jxl };

/// Returns whether it is there.
bool load_plugin(VipsPlugin plugin);

// libvips has one error buffer for the whole process, so the text of a vips::VError may be about an
// earlier file, or another thread's. To learn a cause, the work is done again while no other is.

/// Held while libvips works on a file. Any number of threads hold one at once.
class VipsTurn {
public:
    VipsTurn();

    /// Gives up the turn during `wait`, which may then wait for threads that want one.
    void stand_aside(const std::function<void()>& wait);

private:
    void take();

    std::shared_lock<std::shared_mutex> lock_;
};

/// Repeats work that threw a vips::VError, and returns the cause as ": cause", or nothing if there
/// is none. The caller must hold no turn, and the work must not wait for other threads.
std::string cause_of(const std::function<void()>& failed_work);

/// Keeps the warnings that libvips gives on this thread, which would go to standard error.
class VipsWarnings {
public:
    VipsWarnings();
    VipsWarnings(const VipsWarnings&) = delete;
    VipsWarnings& operator=(const VipsWarnings&) = delete;
    ~VipsWarnings();

    /// Those since the last call, each on one line.
    std::vector<std::string> take();

private:
    std::vector<std::string> lines_;
    std::vector<std::string>* outer_;
};

}  // namespace windrow::detail
