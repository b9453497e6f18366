#pragma once

#include "gpu/shaders.hpp"

namespace windrow::detail::gpu {

/// If WINDROW_SAVE_SHADERS names a folder, leaves this variant of a built-in shader there as plain
/// WGSL, for other compilers to check. Its first line is a comment: "FILE:ENTRY_POINT DEFINES".
void save_shader_if_asked(std::string_view file, std::string_view entry_point,
                          const Defines& defines);

}  // namespace windrow::detail::gpu
