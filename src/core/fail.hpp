#pragma once

#include <sstream>
#include <string>
#include <windrow/dtype.hpp>
#include <windrow/error.hpp>

namespace windrow::detail {

std::ostream& operator<<(std::ostream& out, DType dtype);
/// As "(2, 3)".
std::ostream& operator<<(std::ostream& out, const Shape& shape);

template <class... Parts>
std::string concat(const Parts&... parts) {
    std::ostringstream out;
    out.imbue(std::locale::classic());
    (out << ... << parts);
    return out.str();
}

/// A message starts with the operation and names the bad value:
/// "superpixels: count must be at least 1, got 0".
template <class... Parts>
[[noreturn, gnu::cold, gnu::noinline]] void fail(ErrorCode code, const Parts&... parts) {
    throw Error(code, concat(parts...));
}

/// Throws ErrorCode::invalid_argument unless the condition holds.
template <class... Parts>
void require(bool condition, const Parts&... parts) {
    if (!condition) {
        fail(ErrorCode::invalid_argument, parts...);
    }
}

}  // namespace windrow::detail
