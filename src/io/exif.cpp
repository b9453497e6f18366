#include "io/exif.hpp"

#include <libexif/exif-data.h>

#include <algorithm>
#include <array>
#include <memory>
#include <new>
#include <string>

#include "io/resolution.hpp"

namespace windrow::detail {
namespace {

constexpr std::array<std::pair<ExifIfd, int>, 9> telling_tags{{
    {EXIF_IFD_0, EXIF_TAG_MAKE},
    {EXIF_IFD_0, EXIF_TAG_MODEL},
    {EXIF_IFD_0, EXIF_TAG_ARTIST},
    {EXIF_IFD_0, EXIF_TAG_COPYRIGHT},
    {EXIF_IFD_0, EXIF_TAG_DATE_TIME},
    {EXIF_IFD_0, EXIF_TAG_IMAGE_DESCRIPTION},
    {EXIF_IFD_EXIF, EXIF_TAG_USER_COMMENT},
    {EXIF_IFD_EXIF, EXIF_TAG_DATE_TIME_ORIGINAL},
    {EXIF_IFD_GPS, EXIF_TAG_GPS_LATITUDE},
}};

/// The first number of a tag of the main picture.
double number_or(ExifData& data, ExifTag tag, double otherwise) {
    const ExifEntry* const entry = exif_content_get_entry(data.ifd[EXIF_IFD_0], tag);
    if (entry == nullptr || entry->size < exif_format_get_size(entry->format)) {
        return otherwise;
    }
    const ExifByteOrder order = exif_data_get_byte_order(&data);
    switch (entry->format) {
        case EXIF_FORMAT_SHORT:
        case EXIF_FORMAT_SSHORT:
            return exif_get_short(entry->data, order);
        case EXIF_FORMAT_LONG:
        case EXIF_FORMAT_SLONG:
            return exif_get_slong(entry->data, order);
        case EXIF_FORMAT_RATIONAL:
        case EXIF_FORMAT_SRATIONAL: {
            const auto [numerator, denominator] = exif_get_rational(entry->data, order);
            return denominator > 0 ? static_cast<double>(numerator) / denominator : otherwise;
        }
        default:
            return otherwise;
    }
}

}  // namespace

Exif read_exif(std::span<const std::byte> bytes) {
    if (bytes.empty()) {
        return {};
    }
    std::string named(reinterpret_cast<const char*>(bytes.data()), bytes.size());
    if (!named.starts_with("Exif")) {
        named.insert(0, "Exif\0\0", 6);
    }
    const std::unique_ptr<ExifData, decltype(&exif_data_unref)> data(exif_data_new(),
                                                                     exif_data_unref);
    if (!data) {
        throw std::bad_alloc();
    }
    // Otherwise libexif makes up a resolution where there is none.
    exif_data_unset_option(data.get(), EXIF_DATA_OPTION_FOLLOW_SPECIFICATION);
    exif_data_load_data(data.get(), reinterpret_cast<const unsigned char*>(named.data()),
                        named.size());

    Exif exif;
    if (const double turn = number_or(*data, EXIF_TAG_ORIENTATION, 1); turn >= 1 && turn <= 8) {
        exif.orientation = static_cast<int>(turn);
    }
    constexpr double inch = 2;
    constexpr double centimetre = 3;
    if (const double unit = number_or(*data, EXIF_TAG_RESOLUTION_UNIT, inch);
        unit == inch || unit == centimetre) {
        exif.resolution = resolution_of(number_or(*data, EXIF_TAG_X_RESOLUTION, 0),
                                        number_or(*data, EXIF_TAG_Y_RESOLUTION, 0),
                                        unit == inch ? 1 : centimetres_per_inch);
    }
    exif.tells_more = std::ranges::any_of(telling_tags, [&data](const auto& tag) {
        return exif_content_get_entry(data->ifd[tag.first], static_cast<ExifTag>(tag.second));
    });
    return exif;
}

}  // namespace windrow::detail
