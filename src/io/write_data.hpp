#pragma once

#include <filesystem>
#include <string>
#include <vector>
#include <windrow/io.hpp>

// Writing what may not be a plain picture. The rasters are on a CPU.
namespace windrow::detail {

void write_tiff(const std::filesystem::path& path, const Raster& raster,
                const WriteOptions& options);

/// The labels are one band, with the source's spacing.
void write_tiff_labels(const std::filesystem::path& path, const Raster& labels,
                       Resolution resolution, const FileTags& source);

/// Without the axis of channels if there is one, and as float64 if that is what was read.
void write_npy_samples(const std::filesystem::path& path, const Raster& raster,
                       const FileTags& tags);

/// Whether a format other than TIFF and .npy can take these samples as a picture.
bool passes_for_picture(const RasterFormat& format);

/// Throws for samples that cannot be written to `path`, naming the formats that they can.
void check_samples_fit(const std::filesystem::path& path, const RasterFormat& format);

/// What the format of `path` loses of a raster's meaning, mask and tags, as "holds no mask".
std::vector<std::string> data_losses(const std::filesystem::path& path, const Raster& raster,
                                     const FileTags& tags);

/// The same for the labels of a file. Empty if nothing is lost.
std::string label_loss(const std::filesystem::path& path, const ImageFile& source);

}  // namespace windrow::detail
