#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

// WGSL's tokens, for the shader expander and for reflection.
namespace windrow::detail::gpu {

/// A word, a number, or one punctuation character.
using Token = std::string_view;
using Tokens = std::span<const Token>;

/// Leaves out comments. The tokens point into `source`.
std::vector<Token> tokenize(std::string_view source);

bool is_identifier(Token token);

/// Decimal or hexadecimal, with or without a suffix of i or u.
std::optional<std::int64_t> parse_integer(Token token);

/// Tokens [begin, end), clipped.
Tokens between(Tokens tokens, std::size_t begin, std::size_t end = SIZE_MAX);

/// The position of the bracket that closes the `(`, `[` or `{` at `open`, or the size if none does.
std::size_t closing_bracket(Tokens tokens, std::size_t open);

/// The first position of `wanted` that is in no round or square brackets, or else the size.
std::size_t find_outside_brackets(Tokens tokens, Token wanted);

struct BinaryOperator {
    std::string_view text;  ///< A token for each character.
    int precedence;         ///< As in C. WGSL asks for brackets wherever it would differ.
};

/// The one that `tokens` begin with.
std::optional<BinaryOperator> binary_operator_at(Tokens tokens);

}  // namespace windrow::detail::gpu
