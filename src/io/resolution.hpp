#pragma once

#include <cstdint>
#include <windrow/io.hpp>

#include "io/input_file.hpp"

// Pixels per inch, to and from the units of files.
namespace windrow::detail {

/// What the format's own field states, for the pixels as they are stored.
Resolution stated_resolution(const InputFile& file, FileKind kind);

/// Nothing, unless both are finite and above 0.
Resolution resolution_of(double x, double y, double units_per_inch = 1);

/// As PNG and BMP hold it. 0 if they cannot.
std::uint32_t pixels_per_metre(double per_inch);

inline constexpr double millimetres_per_inch = 25.4;
inline constexpr double centimetres_per_inch = millimetres_per_inch / 10;

}  // namespace windrow::detail
