#pragma once

#include <algorithm>
#include <array>
#include <filesystem>
#include <string>
#include <string_view>

namespace windrow::detail {

/// In lower case, with its dot.
inline std::string extension_of(const std::filesystem::path& path) {
    std::string extension = path.extension().string();
    std::ranges::transform(extension, extension.begin(),
                           [](char c) { return c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c; });
    return extension;
}

struct VideoContainer {
    std::string_view extension;
    const char* muxer;  ///< FFmpeg's name for it.
};

/// Those that VideoWriter writes.
inline constexpr std::array<VideoContainer, 6> video_containers{{{".mp4", "mp4"},
                                                                 {".m4v", "mp4"},
                                                                 {".mov", "mov"},
                                                                 {".mkv", "matroska"},
                                                                 {".webm", "webm"},
                                                                 {".avi", "avi"}}};

}  // namespace windrow::detail
