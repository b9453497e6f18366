#include "gpu/tokens.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <memory>

namespace windrow::detail::gpu {
namespace {

// Besides ASCII's: next line, the line and paragraph separators, and the two marks of direction.
constexpr std::array<std::string_view, 7> line_breaks{
    "\n", "\v", "\f", "\r", "\xC2\x85", "\xE2\x80\xA8", "\xE2\x80\xA9"};
constexpr std::array<std::string_view, 4> spaces{" ", "\t", "\xE2\x80\x8E", "\xE2\x80\x8F"};

/// The length of the choice that `text` begins with, or 0.
std::size_t match(std::string_view text, std::span<const std::string_view> choices) {
    const auto found = std::ranges::find_if(choices, [&](auto choice) {
        return text.front() == choice.front() && text.starts_with(choice);
    });
    return found == choices.end() ? 0 : found->size();
}

std::size_t blank_length(std::string_view text) {
    return match(text, spaces) + match(text, line_breaks);
}

bool is_digit(char character) { return character >= '0' && character <= '9'; }

bool is_word_character(unsigned char character) {
    const int lower = character | 0x20;
    return (lower >= 'a' && lower <= 'z') || is_digit(static_cast<char>(character)) ||
           character == '_' || character >= 0x80;
}

std::size_t line_comment_length(std::string_view text) {
    std::size_t length = 0;
    while (length < text.size() && match(text.substr(length), line_breaks) == 0) {
        ++length;
    }
    return length;
}

/// WGSL's block comments nest.
std::size_t block_comment_length(std::string_view text) {
    std::size_t length = 0;
    int depth = 0;
    do {
        const std::string_view pair = text.substr(length, 2);
        const int change = pair == "/*" ? 1 : pair == "*/" ? -1 : 0;
        depth += change;
        length += change == 0 ? 1 : 2;
    } while (depth > 0 && length < text.size());
    return length;
}

std::size_t token_length(std::string_view text) {
    const bool number =
        is_digit(text[0]) || (text[0] == '.' && text.size() > 1 && is_digit(text[1]));
    const std::string_view exponents =
        text.starts_with("0x") || text.starts_with("0X") ? "pP" : "eE";
    std::size_t length = 0;
    for (; length < text.size(); ++length) {
        const char next = text[length];
        const bool in_number =
            number && (next == '.' || ((next == '+' || next == '-') &&
                                       exponents.find(text[length - 1]) != std::string_view::npos));
        const bool in_word = is_word_character(next) && blank_length(text.substr(length)) == 0;
        if (!in_number && !in_word) {
            break;
        }
    }
    return std::max<std::size_t>(length, 1);
}

}  // namespace

std::vector<Token> tokenize(std::string_view source) {
    std::vector<Token> tokens;
    while (!source.empty()) {
        std::size_t length = source.starts_with("//")   ? line_comment_length(source)
                             : source.starts_with("/*") ? block_comment_length(source)
                                                        : blank_length(source);
        if (length == 0) {
            length = tokens.emplace_back(source.substr(0, token_length(source))).size();
        }
        source.remove_prefix(length);
    }
    return tokens;
}

bool is_identifier(Token token) {
    return !token.empty() && is_word_character(token.front()) && !is_digit(token.front());
}

std::optional<std::int64_t> parse_integer(Token token) {
    const bool hex = token.starts_with("0x") || token.starts_with("0X");
    token.remove_prefix(hex ? 2 : 0);
    token.remove_suffix(token.ends_with('u') || token.ends_with('i') ? 1 : 0);
    std::int64_t value = 0;
    const char* const end = token.data() + token.size();
    const auto [stop, error] =
        std::from_chars(std::to_address(token.begin()), end, value, hex ? 16 : 10);
    return error == std::errc() && stop == end ? std::optional(value) : std::nullopt;
}

Tokens between(Tokens tokens, std::size_t begin, std::size_t end) {
    end = std::min(end, tokens.size());
    return begin < end ? tokens.subspan(begin, end - begin) : Tokens();
}

std::size_t closing_bracket(Tokens tokens, std::size_t open) {
    int depth = 0;
    for (std::size_t at = open; at < tokens.size(); ++at) {
        depth += tokens[at] == "(" || tokens[at] == "[" || tokens[at] == "{" ? 1 : 0;
        depth -= tokens[at] == ")" || tokens[at] == "]" || tokens[at] == "}" ? 1 : 0;
        if (depth == 0) {
            return at;
        }
    }
    return tokens.size();
}

std::size_t find_outside_brackets(Tokens tokens, Token wanted) {
    for (std::size_t at = 0; at < tokens.size(); ++at) {
        if (tokens[at] == wanted) {
            return at;
        }
        if (tokens[at] == "(" || tokens[at] == "[") {
            at = closing_bracket(tokens, at);
        }
    }
    return tokens.size();
}

std::optional<BinaryOperator> binary_operator_at(Tokens tokens) {
    // Longer operators come first, so that `<<` is not read as `<`.
    // clang-format off
    static constexpr std::array<BinaryOperator, 18> operators{{
        {"||", 1}, {"&&", 2}, {"==", 6}, {"!=", 6}, {"<=", 7}, {">=", 7}, {"<<", 8}, {">>", 8},
        {"|", 3}, {"^", 4}, {"&", 5}, {"<", 7}, {">", 7}, {"+", 9}, {"-", 9},
        {"*", 10}, {"/", 10}, {"%", 10},
    }};
    // clang-format on
    for (const BinaryOperator& op : operators) {
        if (std::ranges::equal(op.text, between(tokens, 0, op.text.size()), {}, {},
                               [](Token token) { return token.front(); })) {
            return op;
        }
    }
    return std::nullopt;
}

}  // namespace windrow::detail::gpu
