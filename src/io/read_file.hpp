#pragma once

#include "io/read_image.hpp"

namespace windrow::detail {

/// What becomes of bands that follow the colours and are not said to be alpha, for a caller that
/// takes only pictures.
enum class FurtherBands { kept_as_alpha, dropped };

/// decode_image(), and all that is not a plain picture: bands, masks, maps and volumes. The size
/// hook gets a volume's slices as its frames.
DecodedFile decode_file(const Device& cpu, const InputFile& file, const ReadOptions& options,
                        const SizeHook& on_size = {}, Frames frames = Frames::first,
                        FurtherBands further = FurtherBands::kept_as_alpha);

struct TiffDescription;
/// All but the image.
DecodedFile header_of(const TiffDescription& about);

/// Some bands of a picture, counted from 0, and what they then mean.
Raster with_bands(const Raster& picture, const std::vector<int>& bands);
Channels channels_of_bands(const Channels& picture, const std::vector<int>& bands);

/// Throws if samples of this format are past ReadOptions::max_pixels, or too many for a volume.
void check_size(const InputFile& file, const RasterFormat& format, std::int64_t max_pixels);

}  // namespace windrow::detail
