#include "io/pending_file.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <random>
#include <system_error>
#include <utility>

#include "core/fail.hpp"

namespace windrow::detail {
namespace {

namespace fs = std::filesystem;

constexpr mode_t new_file_mode = 0666;  // Less the umask.

fs::path hidden_name_beside(const fs::path& target) {
    std::random_device random;
    return target.parent_path() / concat(".windrow-", std::hex, random(), random(), ".part");
}

/// A file with no name in `folder`, or -1 where the system has no such thing.
int open_unnamed([[maybe_unused]] const fs::path& folder) {
#ifdef O_TMPFILE
    // Naming it later goes through /proc.
    if (::access("/proc/self/fd", X_OK) == 0) {
        return ::open(folder.c_str(), O_TMPFILE | O_RDWR | O_CLOEXEC, new_file_mode);
    }
#endif
    return -1;
}

}  // namespace

PendingFile::PendingFile(const fs::path& path) : path_(path) {
    std::error_code error;
    target_ = fs::weakly_canonical(fs::absolute(path, error), error);
    if (error) {
        fail(ErrorCode::io, path_.string(), ": cannot write: ", error.message());
    }
    struct stat older{};
    const bool replaces = ::stat(target_.c_str(), &older) == 0;
    if (replaces && !S_ISREG(older.st_mode)) {
        fail(ErrorCode::io, path_.string(), ": cannot write: it is not an ordinary file");
    }
    // A rename would succeed over a file that its owner has protected.
    if (replaces && ::access(target_.c_str(), W_OK) != 0) {
        fail_from_errno();
    }

    descriptor_ = open_unnamed(target_.parent_path());
    if (descriptor_ < 0) {
        hidden_ = hidden_name_beside(target_);
        descriptor_ = ::open(hidden_.c_str(), O_CREAT | O_EXCL | O_RDWR | O_CLOEXEC, new_file_mode);
    }
    if (descriptor_ < 0) {
        fail_from_errno();
    }
    if (replaces) {
        ::fchmod(descriptor_, older.st_mode & 0777);  // Some file systems have no permissions.
    }
}

PendingFile::~PendingFile() {
    if (descriptor_ >= 0) {
        ::close(descriptor_);
    }
    if (!hidden_.empty()) {
        ::unlink(hidden_.c_str());
    }
}

fs::path PendingFile::temporary_path() const {
    return hidden_.empty() ? fs::path(concat("/proc/self/fd/", descriptor_)) : hidden_;
}

void PendingFile::write(std::span<const std::byte> bytes) {
    while (!bytes.empty()) {
        const ssize_t written = ::write(descriptor_, bytes.data(), bytes.size());
        if (written >= 0) {
            bytes = bytes.subspan(written);
        } else if (errno != EINTR) {
            fail_from_errno();
        }
    }
}

void PendingFile::commit() {
    // A link cannot replace a file, and a rename needs a name to start from.
    if (hidden_.empty()) {
        const fs::path name = hidden_name_beside(target_);
        if (::linkat(AT_FDCWD, temporary_path().c_str(), AT_FDCWD, name.c_str(),
                     AT_SYMLINK_FOLLOW) != 0) {
            fail_from_errno();
        }
        hidden_ = name;
    }
    // Network file systems report a full disk only on closing.
    if (::close(std::exchange(descriptor_, -1)) != 0 ||
        ::rename(hidden_.c_str(), target_.c_str()) != 0) {
        fail_from_errno();
    }
    hidden_.clear();
}

void PendingFile::fail_from_errno() const {
    const std::string cause = std::generic_category().message(errno);
    fail(ErrorCode::io, path_.string(), ": cannot write: ", cause);
}

}  // namespace windrow::detail
