#pragma once

#include <string>
#include <string_view>

namespace windrow::detail {

/// Text that may hold a file's name, which is any bytes, as UTF-8. A byte that is not UTF-8 becomes
/// U+FFFD and its two hexadecimal digits. Different texts stay different.
std::string as_utf8(std::string_view text);

}  // namespace windrow::detail
