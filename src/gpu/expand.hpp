#pragma once

#include <string>

#include "gpu/shaders.hpp"

namespace windrow::detail::gpu {

/// Plain WGSL from a source with the directives that shaders.hpp lists.
std::string expand(std::string_view source, const Defines& defines);

}  // namespace windrow::detail::gpu
