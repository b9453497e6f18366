#pragma once

#include <cstdint>
#include <filesystem>
#include <span>
#include <string>
#include <vector>
#include <windrow/io.hpp>

// What can be known about an output before the work that makes it.
namespace windrow::detail {

inline constexpr std::int64_t max_png_label = 65'535;

/// The extensions that write_image() and write_labels() take, with their dots.
std::vector<std::string> image_extensions();
std::vector<std::string> label_extensions();

/// Whether the format of write_image() keeps floats as they are.
bool holds_floats(const std::filesystem::path& path);

/// Whether the extension is that of a format which WriteOptions::quality applies to.
bool has_quality(const std::filesystem::path& path);

/// What writing an image of the CPU to `path` loses, in sentences that start with the path.
/// `milliseconds` are those of the animation that it is a frame of, if any.
std::vector<std::string> losses_in(const std::filesystem::path& path, const Image& image,
                                   const WriteOptions& options,
                                   std::span<const int> milliseconds = {});

/// Throws if write_image() would refuse a picture of this size.
void check_image_size(const std::filesystem::path& path, std::int64_t width, std::int64_t height);

/// Throws if write_labels() would refuse this label.
void check_largest_label(const std::filesystem::path& path, std::int64_t label);

}  // namespace windrow::detail
