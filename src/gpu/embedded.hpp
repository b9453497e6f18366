#pragma once

#include <string_view>

namespace windrow::detail::gpu {

/// The text of a .wgsl file, by its path under src/. Empty if there is none.
std::string_view embedded_shader(std::string_view file);

}  // namespace windrow::detail::gpu
