#include "backlog.hpp"

#include <algorithm>

#include "core/system.hpp"

namespace windrow::cli {
namespace {

/// About what a thread decodes in the half second that a GPU takes to start.
constexpr std::int64_t bytes_per_thread = 200'000'000;

/// At most a quarter of the machine's memory.
std::int64_t most_backlog_bytes(int threads) {
    const std::int64_t wanted = bytes_per_thread * threads;
    const std::optional<std::int64_t> memory = detail::physical_memory_bytes();
    return memory ? std::min(wanted, *memory / 4) : wanted;
}

std::int64_t bytes_of(const DecodedTask& decoded) {
    const Image& image = decoded.file.image;
    const std::int64_t frames =
        std::max<std::int64_t>(1, std::ssize(decoded.file.animation.frames));
    return frames * decoded.pixels() * image.channels() * size_of(image.dtype());
}

}  // namespace

Backlog::Backlog(int threads) : most_bytes_(most_backlog_bytes(threads)) {}

bool Backlog::try_add(DecodedTask& decoded) {
    const std::int64_t bytes = bytes_of(decoded);
    const std::scoped_lock lock(mutex_);
    if (bytes_ + bytes > most_bytes_) {
        return false;
    }
    bytes_ += bytes;
    decoded.reservation = {nullptr, [this, bytes](void* /*unused*/) { bytes_ -= bytes; }};
    tasks_.push_back(std::move(decoded));
    return true;
}

std::optional<DecodedTask> Backlog::take_if(const std::function<bool(const DecodedTask&)>& wanted) {
    const std::scoped_lock lock(mutex_);
    if (tasks_.empty() || !wanted(tasks_.front())) {
        return {};
    }
    std::optional oldest = std::move(tasks_.front());
    tasks_.pop_front();
    return oldest;
}

}  // namespace windrow::cli
