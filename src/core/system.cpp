#include "core/system.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cstdlib>
#include <sstream>
#include <string>

// The tests define WINDROW_PORTABLE, to run on Linux what other systems get.
#if defined(__linux__) && !defined(WINDROW_PORTABLE)
#define WINDROW_LINUX
#include <sys/mman.h>
#endif

namespace windrow::detail {
namespace {

namespace fs = std::filesystem;

const char* program_name = "";

/// Looks for it as a shell does.
fs::path find_program(const fs::path& name) {
    std::error_code ignored;
    if (name.has_parent_path()) {
        return fs::canonical(name, ignored);
    }
    const char* const search_path = std::getenv("PATH");
    std::istringstream folders(search_path != nullptr ? search_path : "");
    for (std::string folder; std::getline(folders, folder, ':');) {
        const fs::path file = folder / name;
        if (fs::is_regular_file(file, ignored) && ::access(file.c_str(), X_OK) == 0) {
            return fs::canonical(file, ignored);
        }
    }
    return {};
}

}  // namespace

void set_program_name(const char* name) { program_name = name != nullptr ? name : ""; }

#ifdef WINDROW_LINUX

void advise_huge_pages(std::byte* memory, std::int64_t bytes) {
    ::madvise(memory, bytes, MADV_HUGEPAGE);
}

std::byte* map_huge_pages(std::int64_t bytes) {
    void* const mapped = ::mmap(nullptr, bytes + huge_page_bytes, PROT_READ | PROT_WRITE,
                                MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (mapped == MAP_FAILED) {
        return nullptr;
    }
    auto* const first = static_cast<std::byte*>(mapped);
    std::byte* const aligned = first + (-reinterpret_cast<std::uintptr_t>(first) % huge_page_bytes);
    unmap_pages(first, aligned);
    unmap_pages(aligned + bytes, first + bytes + huge_page_bytes);
    advise_huge_pages(aligned, bytes);
    return aligned;
}

void populate_pages(std::byte* memory, std::int64_t bytes) {
    constexpr int populate_write = 23;  // MADV_POPULATE_WRITE, which older headers lack.
    ::madvise(memory, bytes, populate_write);
}

void unmap_pages(std::byte* begin, std::byte* end) {
    if (begin < end) {
        ::munmap(begin, end - begin);
    }
}

std::optional<std::int64_t> physical_memory_bytes() {
    return std::int64_t{::sysconf(_SC_PHYS_PAGES)} * ::sysconf(_SC_PAGESIZE);
}

int open_unnamed_file(const fs::path& folder, int permissions) {
    if (::access("/proc/self/fd", X_OK) != 0) {
        return -1;  // It could never be given a name.
    }
    return ::open(folder.c_str(), O_TMPFILE | O_RDWR | O_CLOEXEC, permissions);
}

fs::path path_of_unnamed_file(int descriptor) {
    return "/proc/self/fd/" + std::to_string(descriptor);
}

fs::path program_path() {
    std::error_code error;
    const fs::path self = fs::read_symlink("/proc/self/exe", error);
    return error ? find_program(program_name) : self;
}

#else

void advise_huge_pages(std::byte* /*memory*/, std::int64_t /*bytes*/) {}
std::byte* map_huge_pages(std::int64_t /*bytes*/) { return nullptr; }
void populate_pages(std::byte* /*memory*/, std::int64_t /*bytes*/) {}
void unmap_pages(std::byte* /*begin*/, std::byte* /*end*/) {}
std::optional<std::int64_t> physical_memory_bytes() { return {}; }
int open_unnamed_file(const fs::path& /*folder*/, int /*permissions*/) { return -1; }
fs::path path_of_unnamed_file(int /*descriptor*/) { return {}; }
fs::path program_path() { return find_program(program_name); }

#endif

}  // namespace windrow::detail
