#pragma once

#include <map>
#include <set>

#include "gpu/tokens.hpp"

// What a WGSL source declares. The source must be one that wgpu has accepted.
namespace windrow::detail::gpu {

/// The arguments of each attribute, by its name.
using Attributes = std::map<Token, Tokens>;

struct Declaration {
    Attributes attributes;
    Token keyword;
    Tokens qualifiers;  ///< Between the angle brackets after `var`.
    Tokens type;
    /// An initialiser, an alias's type, a struct's members, or a function from its parameters on.
    Tokens body;
};
using Declarations = std::map<Token, Declaration>;

/// Those at module scope, by name.
Declarations declarations_in(Tokens tokens);

/// Takes the attributes off the front of `tokens`.
Attributes take_attributes(Tokens& tokens);

/// The names at module scope that a function's statements use, or those of a function that it
/// calls.
std::set<Token> names_used_by(Token function, const Declarations& declarations);

}  // namespace windrow::detail::gpu
