#include "io/read_file.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <windrow/bands.hpp>

#include "core/arithmetic.hpp"
#include "core/arrays.hpp"
#include "core/extents.hpp"
#include "core/images.hpp"
#include "io/modules.hpp"
#include "io/notes.hpp"
#include "io/read_npy.hpp"
#include "io/stored_samples.hpp"
#include "io/tiff/reader.hpp"
#include "io/tiff/tags.hpp"
#include "io/vips/module.hpp"

namespace windrow::detail {
namespace {

/// What superpixels take.
constexpr std::int64_t max_voxels = (1 << 30) - 1;
constexpr std::int64_t max_volume_side = 1 << 20;

/// As many as a picture has at most count as one pixel.
constexpr int bands_per_pixel = 4;

void check_options(const ReadOptions& options) {
    require(options.max_pixels >= 1, "read_image: max_pixels must be at least 1, got ",
            options.max_pixels);
    require(options.spacing.empty() || options.volume, "read_image: a spacing needs a volume");
    checked_spacing("read_image", options.spacing, {1, 1, 1, 3});
}

Array mask_if_any(const Array& mask) {
    const bool leaves_out = mask && std::memchr(host_bytes(mask), 0, mask.size()) != nullptr;
    return leaves_out ? mask : Array();
}

/// As floats unless a picture can have these samples, with the origins added back.
Raster as_picture_type(const Raster& raster) {
    if (suits_picture(raster.dtype) && raster.origins.empty()) {
        return raster;
    }
    RasterFormat format = raster;
    format.dtype = DType::f32;
    format.origins.clear();
    Raster floats = empty_raster(raster.device(), format);
    with_value_type(raster.dtype, [&]<class T>(T) {
        const T* const from = host_data<const T>(raster.samples);
        auto* const to = host_data<float>(floats.samples);
        const std::int64_t count = floats.samples.size();
        for (std::int64_t i = 0; i < count; ++i) {
            const double origin =
                raster.origins.empty() ? 0 : raster.origins[i % format.channels.count];
            to[i] = static_cast<float>(from[i] + origin);
        }
    });
    return floats;
}

/// For a caller that takes only pictures. Bands that cannot pass for one stay as they are.
void make_picture(DecodedFile& file, bool bands_were_chosen, FurtherBands further) {
    Raster raster = any_raster_of(file.image);
    if (raster.mask && !raster.channels.has_alpha()) {
        file.notes.emplace_back("its nodata or mask was passed over");
    }
    raster.mask = {};
    const bool is_rgb = file.tags && file.tags->starts_with_rgb;
    const int colors = is_rgb ? 3 : 1;
    if (further == FurtherBands::dropped && raster.channels.meaning == Meaning::bands &&
        (is_rgb ? raster.channels.count > 3 : raster.channels.count == 2)) {
        raster =
            with_bands(as_picture_type(raster), is_rgb ? std::vector{0, 1, 2} : std::vector{0});
        file.notes.push_back(concat("only its first ", counted(colors, "band"), " could be used"));
    }
    const int count = raster.channels.count;
    if (raster.channels.meaning == Meaning::bands && count <= (is_rgb ? 4 : 3)) {
        raster.channels = Channels::of_picture(count);
        if (raster.channels.has_alpha()) {
            file.notes.emplace_back(
                "its last channel was taken for alpha, which it is not said to be");
        } else if (count == 3 && !is_rgb && !bands_were_chosen) {
            file.notes.emplace_back("its three bands were taken for red, green and blue");
        }
        raster = as_picture_type(raster);
    }
    file.image = image_of(std::move(raster));
}

void note_rounding(DecodedFile& file, StoredType stored) {
    if (file.image.dtype() != DType::f32 || stored.bytes < 4 || stored == StoredType{'f', 4}) {
        return;
    }
    if (stored.kind == 'f') {
        if (file.image.is_picture()) {
            file.notes.emplace_back("its floats were rounded to 32 bits");
        }
        return;
    }
    constexpr float last_exact = (1 << 24) - 1;
    const Array samples = to_array(file.image);
    const float* const first = host_data<const float>(samples);
    if (std::any_of(first, first + samples.size(),
                    [](float v) { return std::abs(v) > last_exact; })) {
        file.notes.emplace_back("its integers were rounded to floats, which have 24 bits");
    }
}

DecodedFile decode_picture(const Device& cpu, const InputFile& file, const ReadOptions& options,
                           const SizeHook& on_size, Frames frames) {
    DecodedFile result = decode_image(cpu, file, options, on_size, frames);
    if (!options.band_numbers.empty()) {
        result.change_pictures([&](const Image& picture) {
            return image_of(
                with_bands(any_raster_of(picture),
                           chosen_bands(file, options.band_numbers, picture.channels())));
        });
        if (!any_raster_of(result.image).channels.is_rgb()) {
            result.profile.clear();
        }
        if (!options.as_data) {
            make_picture(result, true, FurtherBands::kept_as_alpha);
        }
    }
    return result;
}

/// libvips makes the picture, and the rest is as for any TIFF.
DecodedFile decode_converted(const Device& cpu, const InputFile& file, const TiffReader& reader,
                             const ReadOptions& options, const SizeHook& on_size) {
    const TiffDescription& about = reader.description();
    DecodedFile result = decode_picture(cpu, file, options, on_size, Frames::first);
    result.frames = about.frames;
    Raster raster = any_raster_of(result.image);
    // Whatever was said of the stored samples is not true of these.
    result.tags = std::make_shared<const TiffTags>(TiffTags{
        .width = raster.extent.width, .height = raster.extent.height, .place = about.tags->place});
    if (about.has_mask && options.as_data && about.can_give_mask) {
        raster.mask =
            mask_if_any(reader.read(cpu, {0, 0, raster.extent.width, raster.extent.height}).mask);
        result.image = image_of(std::move(raster));
    } else if (about.has_mask && options.as_data) {
        result.notes.push_back("its nodata or mask was passed over, since it has " +
                               about.needs_conversion);
    }
    return result;
}

DecodedFile decode_tiff(const Device& cpu, const InputFile& file, const ReadOptions& options,
                        const SizeHook& on_size, FurtherBands further) {
    const TiffReader reader(file, options);
    const TiffDescription& about = reader.description();
    if (!about.needs_conversion.empty()) {
        return decode_converted(cpu, file, reader, options, on_size);
    }
    const Extent& extent = about.format.extent;
    check_size(file, about.format, options.max_pixels);
    if (on_size) {
        on_size(extent.width, extent.height, extent.depth);
    }
    Raster raster = reader.read(cpu, {0, 0, extent.width, extent.height});
    raster.mask = mask_if_any(raster.mask);
    DecodedFile result = header_of(about);
    result.image = image_of(std::move(raster));
    if (!options.as_data) {
        make_picture(result, !options.band_numbers.empty(), further);
    }
    note_rounding(result, about.stored);
    if (options.to_srgb && !result.profile.empty() && result.image.is_picture()) {
        const Array mask = result.image.mask();
        result.image = to_image(to_array(result.image));
        load_module<VipsModule>().convert_to_srgb(file, result);
        result.image = mask ? masked(result.image, mask) : result.image;
    }
    return result;
}

}  // namespace

Channels channels_of_bands(const Channels& picture, const std::vector<int>& bands) {
    const bool is_color = bands.size() == 1 || (picture.is_rgb() && bands == std::vector{0, 1, 2});
    return {static_cast<int>(bands.size()), is_color ? Meaning::color : Meaning::bands};
}

Raster with_bands(const Raster& picture, const std::vector<int>& bands) {
    RasterFormat format = picture;
    format.channels = channels_of_bands(picture.channels, bands);
    Raster chosen = empty_raster(picture.device(), format);
    chosen.mask = picture.mask;
    with_sample_type(format.dtype, [&]<class T>(T) {
        T* to = host_data<T>(chosen.samples);
        for (std::int64_t y = 0; y < format.extent.height; ++y) {
            const T* pixel = row<const T>(host_view(picture), y);
            for (std::int64_t x = 0; x < format.extent.width;
                 ++x, pixel += picture.channels.count) {
                to = std::ranges::transform(bands, to, [pixel](int band) {
                         return pixel[band];
                     }).out;
            }
        }
    });
    return chosen;
}

DecodedFile header_of(const TiffDescription& about) {
    DecodedFile header;
    header.profile = about.profile;
    header.frames = about.frames;
    header.resolution = about.resolution;
    header.notes = about.notes;
    header.tags = about.tags;
    header.metadata = about.metadata;
    return header;
}

void check_size(const InputFile& file, const RasterFormat& format, std::int64_t max_pixels) {
    const auto [width, height, depth, axes] = format.extent;
    const int bands = format.channels.count;
    const std::string size = concat(width, "x", height, axes == 3 ? concat("x", depth) : "");
    if (std::min({width, height, depth}) < 1) {
        file.fail(ErrorCode::io, "the picture is empty: ", size);
    }
    if (axes == 3 && (std::max({width, height, depth}) > max_volume_side ||
                      width * height * depth > max_voxels)) {
        file.fail(ErrorCode::unsupported, "a volume has at most ", max_voxels, " voxels, and ",
                  max_volume_side, " a side, got ", size);
    }
    if (width > max_pixels / height / depth / ceil_div(bands, bands_per_pixel)) {
        file.fail(ErrorCode::limit_exceeded, size,
                  bands > bands_per_pixel
                      ? concat(" with ", bands, " bands, of which four count as a pixel,")
                      : "",
                  " is more than the limit of ", max_pixels, " pixels");
    }
}

DecodedFile decode_file(const Device& cpu, const InputFile& file, const ReadOptions& options,
                        const SizeHook& on_size, Frames frames, FurtherBands further) {
    check_options(options);
    const FileType type = file.type();
    if (type.kind == FileKind::tiff) {
        ReadOptions implied = options;
        implied.as_data = options.as_data || options.volume;
        return decode_tiff(cpu, file, implied, on_size, further);
    }
    if (type.kind == FileKind::npy && options.volume) {
        DecodedFile result = read_npy_volume(cpu, file, options, on_size);
        const NpyHeader header = read_npy_header(file);
        note_rounding(result, {header.kind, header.element_bytes});
        return result;
    }
    if (type.kind == FileKind::npy) {
        file.fail(ErrorCode::unsupported, "NumPy files are read only as volumes");
    }
    if (options.volume) {
        file.fail(ErrorCode::unsupported, "a volume must be a TIFF stack or a .npy array",
                  type.name.empty() ? "; in Python, nibabel reads NIfTI" : ", got ", type.name);
    }
    return decode_picture(cpu, file, options, on_size, frames);
}

}  // namespace windrow::detail
