#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <windrow/dtype.hpp>

// The header of NumPy's .npy format, as numpy.lib.format describes it.
namespace windrow::detail {

struct NpyHeader {
    bool big_endian = false;
    char kind = 'u';  ///< 'b' for booleans, 'u' and 'i' for integers, 'f' for floats.
    int element_bytes = 1;
    bool fortran_order = false;
    Shape shape;
    std::int64_t data_offset = 0;
};

/// More than NumPy itself will read.
inline constexpr std::int64_t max_npy_header_bytes = 16'384;

/// Everything that precedes the elements of a row-major array.
std::string npy_header(DType dtype, const Shape& shape);
std::string npy_header(char kind, std::int64_t element_bytes, const Shape& shape);

/// From the start of a file. Nothing unless it describes an array of plain booleans or numbers.
std::optional<NpyHeader> parse_npy_header(std::string_view start);

}  // namespace windrow::detail
