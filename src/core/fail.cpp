#include "core/fail.hpp"

#include <array>

namespace windrow {

std::string_view name_of(DType dtype) {
    constexpr std::array<std::string_view, 8> names{"u8",  "u16", "u32", "i32",
                                                    "f16", "f32", "i8",  "i16"};
    const auto index = static_cast<std::size_t>(dtype);
    return index < names.size() ? names[index] : "unknown";
}

namespace detail {

void check_host_type(DType held, DType given) {
    require(held == given, "the array holds ", held, ", but the host memory holds ", given);
}

std::ostream& operator<<(std::ostream& out, DType dtype) { return out << name_of(dtype); }

std::ostream& operator<<(std::ostream& out, const Shape& shape) {
    out << '(';
    for (std::size_t i = 0; i < shape.size(); ++i) {
        out << (i == 0 ? "" : ", ") << shape[i];
    }
    return out << ')';
}

}  // namespace detail
}  // namespace windrow
