#pragma once

#include <algorithm>
#include <cstdint>
#include <mutex>
#include <string>
#include <vector>

#include "core/fail.hpp"

namespace windrow::detail {

/// What was dropped, clipped or reinterpreted, in sentences that follow a file's name. Each is kept
/// once, and any thread may add one.
class Notes {
public:
    template <class... Parts>
    void add(const Parts&... parts) {
        std::string note = concat(parts...);
        const std::scoped_lock lock(mutex_);
        if (std::ranges::count(notes_, note) == 0) {
            notes_.push_back(std::move(note));
        }
    }

    [[nodiscard]] std::vector<std::string> all() const {
        const std::scoped_lock lock(mutex_);
        return notes_;
    }

private:
    mutable std::mutex mutex_;
    std::vector<std::string> notes_;
};

/// As "1 frame" and "2 frames".
inline std::string counted(std::int64_t count, const char* noun) {
    return concat(count, " ", noun, count == 1 ? "" : "s");
}

/// As "a, b and c", with "and" or another word.
inline std::string listed(const std::vector<std::string>& items, const char* word = "and") {
    std::string text;
    for (std::size_t i = 0; i < items.size(); ++i) {
        text += (i == 0 ? "" : i + 1 < items.size() ? ", " : concat(" ", word, " ")) + items[i];
    }
    return text;
}

}  // namespace windrow::detail
