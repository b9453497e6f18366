#pragma once

#include <cstddef>
#include <filesystem>
#include <span>
#include <string_view>

namespace windrow::detail {

/// From now on, Ctrl-C and the other signals that end a program first remove the temporary names of
/// pending files. This is for a program to call: a library leaves signals alone.
void remove_pending_files_on_signals();

/// A file that takes its name only on commit(). Until then an older file of that name is untouched,
/// and on Linux it has no name at all, but for an instant as it replaces that file.
class PendingFile {
public:
    explicit PendingFile(const std::filesystem::path& path);
    PendingFile(const PendingFile&) = delete;
    PendingFile& operator=(const PendingFile&) = delete;
    ~PendingFile();

    /// Open for reading, writing and seeking. It stays this object's to close.
    [[nodiscard]] int descriptor() const { return descriptor_; }
    /// A name that opens the same file until commit(), for libraries that insist on one.
    [[nodiscard]] std::filesystem::path temporary_path() const;

    void write(std::span<const std::byte> bytes);
    void write(std::string_view text) { write(std::as_bytes(std::span(text))); }

    void commit();

private:
    [[noreturn]] void fail_from_errno() const;

    std::filesystem::path path_;    ///< As the caller spelled it, for messages.
    std::filesystem::path target_;  ///< With links followed.
    std::filesystem::path hidden_;  ///< The temporary name, while the file has one.
    int descriptor_ = -1;
};

}  // namespace windrow::detail
