#pragma once

#include <string_view>
#include <windrow/image.hpp>

namespace windrow::detail {

/// For an operation that cannot honour bands, volumes or masks: refuses them under its own name.
void require_picture(std::string_view operation, const Image& image);

}  // namespace windrow::detail
