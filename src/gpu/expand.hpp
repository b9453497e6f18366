#pragma once

#include <string>

#include "gpu/shaders.hpp"

namespace windrow::detail::gpu {

/// Plain WGSL from a source with the directives that shaders.hpp lists.
std::string expand(std::string_view source, const Defines& defines);

/// Whether each line ends in a comment that tells the file and line that it came from.
enum class Origins { left_out, noted };

/// The same from an embedded shader.
std::string expand_file(std::string_view file, const Defines& defines,
                        Origins origins = Origins::left_out);

}  // namespace windrow::detail::gpu
