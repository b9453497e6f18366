#include "io/scratch_file.hpp"

#include <unistd.h>

#include <cerrno>
#include <system_error>

#include "core/fail.hpp"
#include "io/pending_file.hpp"

namespace windrow::detail {
namespace {

class ScratchFile final : public large::Scratch {
public:
    explicit ScratchFile(const std::filesystem::path& output) : output_(output), file_(output) {}

    void write(std::int64_t offset, std::span<const std::byte> bytes) override {
        move_all(::pwrite, offset, bytes);
    }
    void read(std::int64_t offset, std::span<std::byte> bytes) override {
        move_all(::pread, offset, bytes);
    }

private:
    template <class Move, class Byte>
    void move_all(const Move& move, std::int64_t offset, std::span<Byte> bytes) const {
        while (!bytes.empty()) {
            const ssize_t count = move(file_.descriptor(), bytes.data(), bytes.size(), offset);
            if (count > 0) {
                bytes = bytes.subspan(count);
                offset += count;
            } else if (count == 0 || errno != EINTR) {
                fail(ErrorCode::io, output_.string(), ": cannot use a temporary file beside it: ",
                     std::generic_category().message(count == 0 ? EIO : errno));
            }
        }
    }

    std::filesystem::path output_;
    PendingFile file_;
};

}  // namespace

std::unique_ptr<large::Scratch> scratch_beside(const std::filesystem::path& output) {
    return std::make_unique<ScratchFile>(output);
}

}  // namespace windrow::detail
