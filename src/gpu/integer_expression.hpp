#pragma once

#include <functional>

#include "gpu/tokens.hpp"

// The arithmetic of the shader expander's directives, which is C's on 64-bit integers.
namespace windrow::detail::gpu {

using Lookup = std::function<std::optional<std::int64_t>(Token name)>;

/// Nothing if the tokens are no such expression, or a name has no value.
std::optional<std::int64_t> evaluate(Tokens tokens, const Lookup& lookup);

}  // namespace windrow::detail::gpu
