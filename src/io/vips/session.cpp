#include "io/vips/session.hpp"

#include <dlfcn.h>
#include <gmodule.h>

#include <atomic>
#include <filesystem>
#include <mutex>
#include <utility>
#include <vips/vips8>

#include "core/fail.hpp"

namespace windrow::detail {
namespace {

thread_local std::vector<std::string>* kept_warnings = nullptr;
std::atomic<int> keeping_threads = 0;

std::shared_mutex turns;
/// Passed on the way to `turns`, so that new turns cannot keep cause_of() waiting for ever.
std::mutex turnstile;
thread_local bool works_alone = false;

std::string first_line(std::string_view text) {
    return std::string(text.substr(0, text.find('\n')));
}

void on_warning(const char* domain, GLogLevelFlags level, const char* message, void* /*data*/) {
    if (kept_warnings != nullptr) {
        kept_warnings->push_back(first_line(message));
    } else if (keeping_threads == 0) {  // Or it comes from a thread that libvips runs for one.
        g_log_default_handler(domain, level, message, nullptr);
    }
}

/// Returns whether libvips has `type` afterwards. It may be built in, or loaded already.
bool open_plugin(const char* name, const char* type) {
    if (g_type_from_name(type) == 0) {
        Dl_info library{};
        ::dladdr(reinterpret_cast<void*>(&vips_init), &library);
        const std::filesystem::path plugin =
            std::filesystem::path(library.dli_fname).parent_path() /
            concat("vips-modules-", vips_version(0), ".", vips_version(1)) / name;
        g_module_open(plugin.c_str(), G_MODULE_BIND_LAZY);  // Never closed: it adds types.
    }
    return g_type_from_name(type) != 0;
}

}  // namespace

void start_vips() {
    [[maybe_unused]] static const bool started = [] {
        if (vips_init("windrow") != 0) {
            fail(ErrorCode::internal, "libvips did not start: ", first_line(vips_error_buffer()));
        }
        // The cache would keep files open and hold on to borrowed memory.
        vips_cache_set_max(0);
        g_log_set_handler("VIPS", G_LOG_LEVEL_WARNING, on_warning, nullptr);
        return true;
    }();
}

bool load_plugin(VipsPlugin plugin) {
    switch (plugin) {
        case VipsPlugin::magick: {
            static const bool loaded = open_plugin("vips-magick", "VipsForeignSaveMagick");
            return loaded;
        }
        case VipsPlugin::heif: {
            static const bool loaded = open_plugin("vips-heif", "VipsForeignLoadHeif");
            return loaded;
        }
        default: {
            static const bool loaded = open_plugin("vips-jxl", "VipsForeignLoadJxl");
            return loaded;
        }
    }
}

VipsTurn::VipsTurn() { take(); }

void VipsTurn::take() {
    if (!works_alone) {
        const std::scoped_lock passing(turnstile);
        lock_ = std::shared_lock(turns);
    }
}

void VipsTurn::stand_aside(const std::function<void()>& wait) {
    lock_ = {};
    try {
        wait();
    } catch (...) {
        take();  // A decoder writes to the error buffer as it closes.
        throw;
    }
    take();
}

std::string cause_of(const std::function<void()>& failed_work) {
    const std::scoped_lock closed(turnstile);
    const std::scoped_lock alone(turns);
    vips_error_clear();
    std::string line;
    works_alone = true;
    try {
        failed_work();
    } catch (const vips::VError& error) {
        line = first_line(error.what());  // The root of it.
    } catch (...) {
        works_alone = false;
        throw;
    }
    works_alone = false;
    // It starts with the name of a part of libvips.
    if (const std::size_t colon = line.find(": "); colon < line.find(' ')) {
        line.erase(0, colon + 2);
    }
    return line.empty() ? line : ": " + line;
}

VipsWarnings::VipsWarnings() : outer_(std::exchange(kept_warnings, &lines_)) { ++keeping_threads; }

VipsWarnings::~VipsWarnings() {
    kept_warnings = outer_;
    --keeping_threads;
}

std::vector<std::string> VipsWarnings::take() { return std::exchange(lines_, {}); }

}  // namespace windrow::detail
