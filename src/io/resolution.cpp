#include "io/resolution.hpp"

#include <cmath>

#include "io/image_headers.hpp"

namespace windrow::detail {
namespace {

constexpr double metres_per_inch = millimetres_per_inch / 1000;

/// 300 an inch is stored as 11,811 a metre, and must come back as 300.
Resolution from_metres(std::uint32_t x, std::uint32_t y) {
    const auto per_inch = [](std::uint32_t stored) {
        const double exact = stored * metres_per_inch;
        return pixels_per_metre(std::round(exact)) == stored ? std::round(exact) : exact;
    };
    return resolution_of(per_inch(x), per_inch(y));
}

Resolution png_resolution(const InputFile& file) {
    const std::string data = png_chunk(file, "pHYs", 9);
    const bool in_metres = big_endian(data, 8, 1) == 1;
    return in_metres ? from_metres(big_endian(data, 0, 4), big_endian(data, 4, 4)) : Resolution{};
}

Resolution bmp_resolution(const InputFile& file) {
    constexpr std::uint32_t least_header_bytes = 40;
    const std::string header = file.read(0, 46);
    return little_endian(header, 14, 4) >= least_header_bytes
               ? from_metres(little_endian(header, 38, 4), little_endian(header, 42, 4))
               : Resolution{};
}

/// JFIF's segment is the first in a file that has one.
Resolution jfif_resolution(const InputFile& file) {
    const std::string segment = file.read(6, 12);
    const std::uint32_t unit = big_endian(segment, 7, 1);
    if (!segment.starts_with("JFIF") || (unit != 1 && unit != 2)) {
        return {};
    }
    return resolution_of(big_endian(segment, 8, 2), big_endian(segment, 10, 2),
                         unit == 1 ? 1 : centimetres_per_inch);
}

/// For display, or failing that as captured. Each is a fraction and a power of ten, in metres.
Resolution jpeg2000_resolution(const InputFile& file) {
    for (const char* const kind : {"resd", "resc"}) {
        if (const std::string box = nested_box(file, {"jp2h", "res ", kind}, 10); !box.empty()) {
            const auto per_metre = [&box](std::size_t fraction, std::size_t exponent) {
                return std::pow(10, static_cast<std::int8_t>(big_endian(box, exponent, 1))) *
                       big_endian(box, fraction, 2) / big_endian(box, fraction + 2, 2);
            };
            return resolution_of(per_metre(4, 9), per_metre(0, 8), metres_per_inch);
        }
    }
    return {};
}

}  // namespace

Resolution stated_resolution(const InputFile& file, FileKind kind) {
    switch (kind) {
        case FileKind::png:
            return png_resolution(file);
        case FileKind::jpeg:
            return jfif_resolution(file);
        case FileKind::bmp:
            return bmp_resolution(file);
        case FileKind::jpeg2000:
            return jpeg2000_resolution(file);
        default:
            return {};
    }
}

Resolution resolution_of(double x, double y, double units_per_inch) {
    // Changes of unit, and TIFF's floats, leave a whole number slightly off.
    const auto per_inch = [units_per_inch](double value) {
        const double exact = value * units_per_inch;
        return std::abs(exact - std::round(exact)) < exact * 1e-6 ? std::round(exact) : exact;
    };
    return x > 0 && y > 0 && std::isfinite(x * y) ? Resolution{per_inch(x), per_inch(y)}
                                                  : Resolution{};
}

std::uint32_t pixels_per_metre(double per_inch) {
    const double whole = std::round(per_inch / metres_per_inch);
    return whole <= INT32_MAX ? static_cast<std::uint32_t>(whole) : 0;
}

}  // namespace windrow::detail
