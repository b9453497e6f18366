#include "io/tiff/tags.hpp"

#include <cstdio>
#include <memory>

#include "core/fail.hpp"
#include "io/resolution.hpp"
#include "io/stored_samples.hpp"
#include "io/tiff/handle.hpp"
#include "io/tiff/xml.hpp"

namespace windrow::detail {
namespace {

constexpr ttag_t pixel_scale_tag = 33'550;
constexpr ttag_t tie_points_tag = 33'922;
constexpr ttag_t matrix_tag = 34'264;
constexpr ttag_t keys_tag = 34'735;
constexpr ttag_t key_numbers_tag = 34'736;
constexpr ttag_t key_text_tag = 34'737;
constexpr ttag_t gdal_metadata_tag = 42'112;
constexpr ttag_t gdal_nodata_tag = 42'113;
constexpr ttag_t rational_polynomials_tag = 50'844;

/// Other items, such as statistics, would not be true of a result.
bool outlives_filtering(const std::string& role) {
    return role == "description" || role == "scale" || role == "offset" || role == "unittype" ||
           role == "colorinterp";
}

TiffTags without_samples(TiffTags tags) {
    tags.bands = 0;
    tags.starts_with_rgb = false;
    tags.band_items.clear();
    tags.is_wide = false;
    return tags;
}

}  // namespace

TiffTags TiffTags::of_labels() const {
    TiffTags tags = without_samples(*this);
    if (place || nodata) {
        tags.nodata = 0;
    }
    return tags;
}

TiffTags TiffTags::of_view() const {
    TiffTags tags = without_samples(*this);
    tags.bands = 3;
    tags.starts_with_rgb = true;
    if (nodata && !Missing<std::uint8_t>(nodata).value()) {
        tags.nodata = 0;
    }
    return tags;
}

Resolution read_resolution(const TiffHandle& tiff) {
    const int unit = tiff.field<std::uint16_t>(TIFFTAG_RESOLUTIONUNIT);
    if (unit != RESUNIT_INCH && unit != RESUNIT_CENTIMETER) {
        return {};
    }
    return resolution_of(tiff.field<float>(TIFFTAG_XRESOLUTION),
                         tiff.field<float>(TIFFTAG_YRESOLUTION),
                         unit == RESUNIT_INCH ? 1 : centimetres_per_inch);
}

TiffTags read_map_tags(const TiffHandle& tiff) {
    TiffTags tags;
    tags.place = {.pixel_scale = tiff.doubles(pixel_scale_tag),
                  .tie_points = tiff.doubles(tie_points_tag),
                  .matrix = tiff.doubles(matrix_tag),
                  .rational_polynomials = tiff.doubles(rational_polynomials_tag),
                  .keys = tiff.shorts(keys_tag),
                  .key_numbers = tiff.doubles(key_numbers_tag),
                  .key_text = tiff.text(key_text_tag)};
    tags.nodata = number_in(tiff.text(gdal_nodata_tag));
    for (const XmlElement& item : xml_elements(tiff.text(gdal_metadata_tag))) {
        const double band = number_in(item["sample"]).value_or(-1);
        if (band >= 0 && band <= UINT16_MAX && outlives_filtering(item["role"])) {
            tags.band_items.push_back(
                {static_cast<int>(band), item["name"], item["role"], item.text});
        }
    }
    return tags;
}

void write_map_tags(TiffHandle& tiff, const TiffTags& tags) {
    const Georeference& place = tags.place;
    tiff.set(pixel_scale_tag, place.pixel_scale);
    tiff.set(tie_points_tag, place.tie_points);
    tiff.set(matrix_tag, place.matrix);
    tiff.set(rational_polynomials_tag, place.rational_polynomials);
    tiff.set(keys_tag, place.keys);
    tiff.set(key_numbers_tag, place.key_numbers);
    tiff.set(key_text_tag, place.key_text);
    tiff.set(gdal_nodata_tag, tags.nodata ? exact_text(*tags.nodata) : "");
    std::string items;
    for (const auto& [band, name, role, value] : tags.band_items) {
        items += concat("  <Item name=\"", xml_escaped(name), "\" sample=\"", band, "\" role=\"",
                        role, "\">", xml_escaped(value), "</Item>\n");
    }
    if (!items.empty() && tags.stack == StackKind::plain) {
        tiff.set(gdal_metadata_tag, "<GDALMetadata>\n" + items + "</GDALMetadata>\n");
    }
}

std::string geotiff_of_a_pixel(const Georeference& place) {
    const auto check = [](bool succeeded) {
        if (!succeeded) {
            fail(ErrorCode::io, "cannot write a temporary file");
        }
    };
    const std::unique_ptr<std::FILE, int (*)(std::FILE*)> file(std::tmpfile(), std::fclose);
    check(file != nullptr);
    TiffHandle tiff(::fileno(file.get()), "w");
    check(static_cast<bool>(tiff));
    TIFFSetField(tiff.get(), TIFFTAG_IMAGEWIDTH, 1);
    TIFFSetField(tiff.get(), TIFFTAG_IMAGELENGTH, 1);
    TIFFSetField(tiff.get(), TIFFTAG_BITSPERSAMPLE, 8);
    TIFFSetField(tiff.get(), TIFFTAG_PHOTOMETRIC, PHOTOMETRIC_MINISBLACK);
    write_map_tags(tiff, {.place = place});
    std::uint8_t pixel = 0;
    check(TIFFWriteRawStrip(tiff.get(), 0, &pixel, 1) == 1 && TIFFWriteDirectory(tiff.get()) != 0);
    std::string bytes(TIFFGetSizeProc(tiff.get())(TIFFClientdata(tiff.get())), '\0');
    check(std::fread(bytes.data(), 1, bytes.size(), file.get()) == bytes.size());
    return bytes;
}

}  // namespace windrow::detail
