#include "io/pending_file.hpp"

#include <fcntl.h>
#include <sched.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cerrno>
#include <csignal>
#include <list>
#include <random>
#include <system_error>
#include <utility>

#include "core/fail.hpp"
#include "core/system.hpp"

namespace windrow::detail {
namespace {

namespace fs = std::filesystem;

constexpr mode_t new_file_mode = 0666;  // Less the umask.

/// Those that end a program, and that it can act on first.
constexpr std::array ending_signals{SIGHUP, SIGINT, SIGQUIT, SIGPIPE, SIGTERM, SIGXCPU};

/// The temporary names that exist. A signal handler reads them, so the lock is a flag, and its
/// holder neither takes a signal nor allocates: the handler may have stopped a thread in malloc().
std::list<std::string> hidden_names;
std::atomic_flag hidden_names_busy;

void lock_hidden_names() {
    while (hidden_names_busy.test_and_set(std::memory_order_acquire)) {
        ::sched_yield();
    }
}

template <class Change>
void change_hidden_names(const Change& change) {
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    ::pthread_sigmask(SIG_BLOCK, &all, &before);
    lock_hidden_names();
    change();
    hidden_names_busy.clear(std::memory_order_release);
    ::pthread_sigmask(SIG_SETMASK, &before, nullptr);
}

/// `create` makes a file of this name, or returns -1 and sets errno, and so does this.
template <class Create>
int create_hidden(const fs::path& name, const Create& create) {
    std::list<std::string> entry{name.string()};
    int result = -1;
    int error = 0;
    change_hidden_names([&] {
        result = create(name.c_str());
        error = errno;
        if (result >= 0) {
            hidden_names.splice(hidden_names.end(), entry);
        }
    });
    errno = error;
    return result;
}

void forget_hidden(const fs::path& name) {
    std::list<std::string> entry;
    change_hidden_names([&] {
        entry.splice(entry.end(), hidden_names, std::ranges::find(hidden_names, name.native()));
    });
}

void remove_hidden_and_end(int signal) {
    lock_hidden_names();  // For good, so that no other thread makes one more.
    for (const std::string& name : hidden_names) {
        ::unlink(name.c_str());
    }
    // A second signal would wait for the lock on another thread, until this one ends the process.
    sigset_t only;
    sigemptyset(&only);
    sigaddset(&only, signal);
    std::signal(signal, SIG_DFL);
    ::pthread_sigmask(SIG_UNBLOCK, &only, nullptr);
    std::raise(signal);
    ::_exit(128 + signal);  // A container's first process is deaf to its own signals.
}

fs::path hidden_name_beside(const fs::path& target) {
    std::random_device random;
    return target.parent_path() / concat(".windrow-", std::hex, random(), random(), ".part");
}

}  // namespace

void remove_pending_files_on_signals() {
    struct sigaction action{};
    action.sa_handler = remove_hidden_and_end;
    sigfillset(&action.sa_mask);
    for (const int signal : ending_signals) {
        // One that is ignored, as under nohup, stays so.
        struct sigaction before{};
        if (::sigaction(signal, nullptr, &before) == 0 && before.sa_handler == SIG_DFL) {
            ::sigaction(signal, &action, nullptr);
        }
    }
}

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

    descriptor_ = open_unnamed_file(target_.parent_path(), new_file_mode);
    if (descriptor_ < 0) {
        hidden_ = hidden_name_beside(target_);
        descriptor_ = create_hidden(hidden_, [](const char* name) {
            return ::open(name, O_CREAT | O_EXCL | O_RDWR | O_CLOEXEC, new_file_mode);
        });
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
        forget_hidden(hidden_);
    }
}

fs::path PendingFile::temporary_path() const {
    return hidden_.empty() ? path_of_unnamed_file(descriptor_) : hidden_;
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
    if (hidden_.empty()) {
        const auto link = [unnamed = temporary_path()](const char* name) {
            return ::linkat(AT_FDCWD, unnamed.c_str(), AT_FDCWD, name, AT_SYMLINK_FOLLOW);
        };
        if (link(target_.c_str()) == 0) {
            ::close(std::exchange(descriptor_, -1));
            return;
        }
        // A link cannot replace a file, and a rename needs a name to start from.
        const fs::path name = hidden_name_beside(target_);
        if (create_hidden(name, link) != 0) {
            fail_from_errno();
        }
        hidden_ = name;
    }
    // Network file systems report a full disk only on closing.
    if (::close(std::exchange(descriptor_, -1)) != 0 ||
        ::rename(hidden_.c_str(), target_.c_str()) != 0) {
        fail_from_errno();
    }
    forget_hidden(std::exchange(hidden_, {}));
}

void PendingFile::fail_from_errno() const {
    const std::string cause = std::generic_category().message(errno);
    fail(ErrorCode::io, path_.string(), ": cannot write: ", cause);
}

}  // namespace windrow::detail
