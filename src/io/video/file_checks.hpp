#pragma once

#include <cstdint>
#include <filesystem>
#include <string>

#include "io/video/ffmpeg.hpp"

// What FFmpeg does not tell about a file, or tells in words that do not help.
namespace windrow::detail::video {

/// Throws unless FFmpeg can hold a frame of this size, and it has at most `max_pixels`.
void check_frame_size(std::int64_t width, std::int64_t height, std::int64_t max_pixels,
                      const std::string& context);

/// The same for a Y4M file, which FFmpeg cannot open if it fails. Any other file passes.
void check_y4m_size(const std::filesystem::path& path, std::int64_t max_pixels);

/// Throws if the file is shorter than it says. FFmpeg takes a cut between two packets for the end
/// of the stream, and in Matroska any cut.
void require_whole(AVFormatContext& file, const std::filesystem::path& path);

/// Whether it is a live recording in Matroska, or several such files end to end.
bool is_open_ended_matroska(const AVFormatContext& file, const std::filesystem::path& path);

}  // namespace windrow::detail::video
