#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

// Just enough of WGSL's syntax for the shader expander and for reflection.
namespace windrow::detail::gpu {

/// A word, a number, or one punctuation character.
using Token = std::string_view;
using Tokens = std::span<const Token>;

/// Leaves out comments. The tokens point into `source`.
std::vector<Token> tokenize(std::string_view source);

bool is_identifier(Token token);

/// Splits at the commas that are outside round brackets.
std::vector<Tokens> split_arguments(Tokens tokens);

/// The position of the bracket that closes the `(` or `{` at `open`, or the size if none does.
std::size_t closing_bracket(Tokens tokens, std::size_t open);

/// The value of a name, or of its component if that is not empty, as in `size.x`.
using Lookup = std::function<std::optional<std::int64_t>(Token name, Token component)>;

/// The value of an integer expression, or nothing if it is not one that this understands.
std::optional<std::int64_t> evaluate(Tokens tokens, const Lookup& lookup);

}  // namespace windrow::detail::gpu
