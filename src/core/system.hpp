#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <optional>

// All that Windrow asks of Linux beyond POSIX. system.cpp has a portable path beside each call.
namespace windrow::detail {

inline constexpr std::int64_t huge_page_bytes = 2 << 20;

/// Huge pages make the first touch of memory several times cheaper. This is only advice.
void advise_huge_pages(std::byte* memory, std::int64_t bytes);

/// Fresh memory that starts on a huge page. Null if there is none, and always on other systems:
/// the caller then allocates as usual.
std::byte* map_huge_pages(std::int64_t bytes);
/// Has the system back a part of that memory now. It changes no byte, so it can race with anything.
void populate_pages(std::byte* memory, std::int64_t bytes);
/// Frees a part of that memory. Both ends are multiples of the system's page size.
void unmap_pages(std::byte* begin, std::byte* end);

/// Nothing where the system does not tell.
std::optional<std::int64_t> physical_memory_bytes();

/// Opens a new file in `folder` that has no name, for reading and writing. It gives -1 where the
/// system or the folder has no such files: the caller then makes one with a name.
int open_unnamed_file(const std::filesystem::path& folder, int permissions);
/// A path by which that file can be opened again, or linked to a name.
std::filesystem::path path_of_unnamed_file(int descriptor);

/// A program gives its argv[0] here as it starts, for systems that do not tell where it is.
void set_program_name(const char* name);
/// The running program's file, with links followed. Empty if it cannot be found.
std::filesystem::path program_path();

}  // namespace windrow::detail
