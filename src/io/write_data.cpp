#include "io/write_data.hpp"

#include <algorithm>

#include "core/arrays.hpp"
#include "core/extents.hpp"
#include "core/rasters.hpp"
#include "io/formats.hpp"
#include "io/notes.hpp"
#include "io/npy_header.hpp"
#include "io/pending_file.hpp"
#include "io/stored_samples.hpp"
#include "io/tiff/writer.hpp"

namespace windrow::detail {
namespace {

/// Maps get tiles, which their viewers pan through. ImageJ and simpler programs read only strips.
TiffStorage storage_for(const TiffTags& tags, TiffStorage otherwise) {
    return tags.place && tags.stack == StackKind::plain ? TiffStorage::tiles : otherwise;
}

void write_whole(const std::filesystem::path& path, const Raster& raster,
                 const TiffWriteOptions& options) {
    TiffWriter writer(raster.device(), path, raster, options);
    writer.write_whole(raster);
    writer.commit();
}

}  // namespace

void write_tiff(const std::filesystem::path& path, const Raster& raster,
                const WriteOptions& options) {
    const TiffTags tags = options.tags ? *options.tags : TiffTags{};
    write_whole(
        path, raster,
        {options.profile, options.resolution, tags, storage_for(tags, TiffStorage::plain_strips)});
}

void write_tiff_labels(const std::filesystem::path& path, const Raster& labels,
                       Resolution resolution, const FileTags& source) {
    const TiffTags tags = source ? source->of_labels() : TiffTags{};
    write_whole(path, labels, {{}, resolution, tags, storage_for(tags, TiffStorage::strips)});
}

void write_npy_samples(const std::filesystem::path& path, const Raster& raster,
                       const FileTags& tags) {
    const int bands = raster.channels.count;
    Shape shape = pixel_shape(raster.extent);
    if (bands > 1) {
        shape.push_back(bands);
    }
    const Array samples = dense_samples(raster).reshape(shape);
    if (raster.dtype != DType::f32 || (raster.origins.empty() && !(tags && tags->is_wide))) {
        write_npy(path, samples);
        return;
    }
    PendingFile file(path);
    file.write(npy_header('f', sizeof(double), shape));
    const float* const held = host_data<const float>(samples);
    const std::int64_t run = std::int64_t{bands} << 12;
    for (std::int64_t first = 0; first < samples.size(); first += run) {
        std::vector<double> values(held + first, held + std::min(first + run, samples.size()));
        for (std::size_t i = 0; i < values.size() && !raster.origins.empty(); ++i) {
            values[i] += raster.origins[i % bands];
        }
        file.write(std::as_bytes(std::span(values)));
    }
    file.commit();
}

bool passes_for_picture(const RasterFormat& format) {
    const auto [count, meaning] = format.channels;
    return format.extent.axes == 2 && format.origins.empty() && suits_picture(format.dtype) &&
           (meaning != Meaning::bands || count == 1 || count == 3);
}

void check_samples_fit(const std::filesystem::path& path, const RasterFormat& format) {
    const Format& file = format_of(path);
    if (file.codec != Codec::tiff && file.codec != Codec::npy && !passes_for_picture(format)) {
        const std::string type(format.origins.empty() ? name_of(format.dtype) : "f64");
        fail(ErrorCode::unsupported, path.string(), ": ", file.extension, " cannot hold ",
             format.extent.axes == 3 ? "a volume"
                                     : concat(counted(format.channels.count, "band"), " of ", type),
             ": write .tif or .npy",
             format.extent.axes == 2 && suits_picture(format.dtype) && format.origins.empty()
                 ? ", or choose one band or three"
                 : "");
    }
}

std::vector<std::string> data_losses(const std::filesystem::path& path, const Raster& raster,
                                     const FileTags& tags) {
    const Codec codec = format_of(path).codec;
    const bool has_nodata = tags && tags->nodata;
    std::vector<std::string> losses;
    if (codec == Codec::tiff) {
        if (raster.mask && !has_nodata && raster.extent.depth > 1) {
            losses.emplace_back("is a stack, so its mask was left out");
        }
        return losses;
    }
    if (raster.channels == Channels{3, Meaning::bands} && codec != Codec::npy) {
        losses.emplace_back("holds a picture, so the bands became red, green and blue");
    }
    std::vector<std::string> lacks;
    if (tags && tags->place) {
        lacks.emplace_back("georeferencing");
    }
    if (has_nodata || raster.mask) {
        lacks.emplace_back(has_nodata ? "nodata value" : "mask");
    }
    if (raster.spacing != RasterFormat{}.spacing) {
        lacks.emplace_back("spacing");
    }
    if (!lacks.empty()) {
        losses.push_back(concat("holds no ", listed(lacks, "or"), ", as .tif would"));
    }
    return losses;
}

std::string label_loss(const std::filesystem::path& path, const ImageFile& source) {
    const bool is_map = source.tags && source.tags->place;
    if (format_of(path).codec == Codec::tiff ||
        (!is_map && source.image.spacing() == RasterFormat{}.spacing)) {
        return {};
    }
    return concat("holds no ", is_map ? "georeferencing" : "spacing", ", as .tif would");
}

}  // namespace windrow::detail
