#include "gpu/tokens.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include <charconv>
#include <limits>
#include <memory>

namespace windrow::detail::gpu {
namespace {

using Value = std::optional<std::int64_t>;

bool is_word_character(unsigned char character) {
    return std::isalnum(character) != 0 || character == '_' || character >= 0x80;
}

/// WGSL's block comments nest.
std::size_t block_comment_end(std::string_view source, std::size_t at) {
    int depth = 0;
    do {
        const std::string_view pair = source.substr(at, 2);
        const int change = pair == "/*" ? 1 : pair == "*/" ? -1 : 0;
        depth += change;
        at += change == 0 ? 1 : 2;
    } while (depth > 0 && at < source.size());
    return at;
}

Value parse_number(Token token) {
    const bool hex = token.starts_with("0x") || token.starts_with("0X");
    token.remove_prefix(hex ? 2 : 0);
    token.remove_suffix(token.ends_with('u') || token.ends_with('i') ? 1 : 0);
    std::int64_t value = 0;
    const char* const end = token.data() + token.size();
    const auto [stop, error] =
        std::from_chars(std::to_address(token.begin()), end, value, hex ? 16 : 10);
    return error == std::errc() && stop == end ? Value(value) : std::nullopt;
}

struct Operator {
    std::string_view text;
    int precedence;
    Value (*apply)(std::int64_t, std::int64_t);
};

// Operands beyond this are refused, so that no operator can overflow.
constexpr std::int64_t max_operand = std::numeric_limits<std::uint32_t>::max();

// Longer operators come first, so that `<<` is not read as `<`.
constexpr std::array<Operator, 18> operators{{
    {"||", 1, [](auto a, auto b) -> Value { return a != 0 || b != 0; }},
    {"&&", 2, [](auto a, auto b) -> Value { return a != 0 && b != 0; }},
    {"==", 6, [](auto a, auto b) -> Value { return a == b; }},
    {"!=", 6, [](auto a, auto b) -> Value { return a != b; }},
    {"<=", 7, [](auto a, auto b) -> Value { return a <= b; }},
    {">=", 7, [](auto a, auto b) -> Value { return a >= b; }},
    {"<<", 8, [](auto a, auto b) { return b >= 0 && b < 32 ? Value(a << b) : std::nullopt; }},
    {">>", 8, [](auto a, auto b) { return b >= 0 && b < 32 ? Value(a >> b) : std::nullopt; }},
    {"|", 3, [](auto a, auto b) -> Value { return a | b; }},
    {"^", 4, [](auto a, auto b) -> Value { return a ^ b; }},
    {"&", 5, [](auto a, auto b) -> Value { return a & b; }},
    {"<", 7, [](auto a, auto b) -> Value { return a < b; }},
    {">", 7, [](auto a, auto b) -> Value { return a > b; }},
    {"+", 9, [](auto a, auto b) -> Value { return a + b; }},
    {"-", 9, [](auto a, auto b) -> Value { return a - b; }},
    {"*", 10,
     [](auto a, auto b) -> Value {
         return static_cast<std::int64_t>(static_cast<std::uint64_t>(a) * b);
     }},
    {"/", 10, [](auto a, auto b) { return b != 0 ? Value(a / b) : std::nullopt; }},
    {"%", 10, [](auto a, auto b) { return b != 0 ? Value(a % b) : std::nullopt; }},
}};

bool in_range(const Value& value) {
    return value && *value >= -max_operand && *value <= max_operand;
}

/// Precedence climbing.
class Evaluator {
public:
    Evaluator(Tokens tokens, const Lookup& lookup) : rest_(tokens), lookup_(lookup) {}

    Value whole() {
        const Value value = binary(0);
        return rest_.empty() ? value : std::nullopt;
    }

private:
    Token take() {
        if (rest_.empty()) {
            return {};
        }
        const Token token = rest_.front();
        rest_ = rest_.subspan(1);
        return token;
    }

    [[nodiscard]] bool comes_next(std::string_view punctuation) const {
        return rest_.size() >= punctuation.size() &&
               std::ranges::equal(punctuation, rest_.first(punctuation.size()), {}, {},
                                  [](Token token) { return token.front(); });
    }

    Value binary(int min_precedence) {
        Value left = operand();
        while (in_range(left)) {
            const auto* const op = std::ranges::find_if(
                operators, [&](const Operator& candidate) { return comes_next(candidate.text); });
            if (op == operators.end() || op->precedence < min_precedence) {
                return left;
            }
            rest_ = rest_.subspan(op->text.size());
            const Value right = binary(op->precedence + 1);
            left = left && right ? op->apply(*left, *right) : std::nullopt;
        }
        return std::nullopt;
    }

    Value operand() {
        if (comes_next("(")) {
            return call("");
        }
        const Token token = take();
        if (token == "-" || token == "!") {
            const Value value = operand();
            if (!value || !in_range(value)) {
                return std::nullopt;
            }
            return token == "-" ? -*value : static_cast<std::int64_t>(*value == 0);
        }
        if (!is_identifier(token)) {
            return parse_number(token);
        }
        if (comes_next("(")) {
            return call(token);
        }
        if (comes_next(".")) {
            take();
            return lookup_(token, take());
        }
        return token == "true" ? 1 : token == "false" ? 0 : lookup_(token, {});
    }

    Value call(Token function) {
        const std::size_t close = closing_bracket(rest_, 0);
        if (close == rest_.size()) {
            return std::nullopt;
        }
        std::vector<std::int64_t> values;
        for (const Tokens argument : split_arguments(rest_.subspan(1, close - 1))) {
            const Value value = evaluate(argument, lookup_);
            if (!value) {
                return std::nullopt;
            }
            values.push_back(*value);
        }
        rest_ = rest_.subspan(close + 1);
        if (values.size() == 1 && (function.empty() || function == "u32" || function == "i32")) {
            return values[0];
        }
        if (values.size() == 2 && (function == "min" || function == "max")) {
            return function == "min" ? std::ranges::min(values) : std::ranges::max(values);
        }
        if (values.size() == 3 && function == "select") {
            return values[values[2] != 0 ? 1 : 0];
        }
        return std::nullopt;
    }

    Tokens rest_;
    const Lookup& lookup_;
};

}  // namespace

std::vector<Token> tokenize(std::string_view source) {
    std::vector<Token> tokens;
    std::size_t at = 0;
    while (at < source.size()) {
        const std::string_view rest = source.substr(at);
        if (rest.starts_with("//")) {
            at = source.find_first_of("\r\n", at);
        } else if (rest.starts_with("/*")) {
            at = block_comment_end(source, at);
        } else if (std::isspace(static_cast<unsigned char>(rest.front())) != 0) {
            ++at;
        } else {
            const auto word = std::ranges::find_if_not(rest, is_word_character) - rest.begin();
            tokens.push_back(rest.substr(0, std::max<std::size_t>(word, 1)));
            at += tokens.back().size();
        }
    }
    return tokens;
}

bool is_identifier(Token token) {
    return !token.empty() && is_word_character(token.front()) &&
           std::isdigit(static_cast<unsigned char>(token.front())) == 0;
}

std::size_t closing_bracket(Tokens tokens, std::size_t open) {
    int depth = 0;
    for (std::size_t at = open; at < tokens.size(); ++at) {
        depth += tokens[at] == "(" || tokens[at] == "{" ? 1 : 0;
        depth -= tokens[at] == ")" || tokens[at] == "}" ? 1 : 0;
        if (depth == 0) {
            return at;
        }
    }
    return tokens.size();
}

std::vector<Tokens> split_arguments(Tokens tokens) {
    std::vector<Tokens> arguments;
    std::size_t begin = 0;
    for (std::size_t at = 0; at < tokens.size(); ++at) {
        if (tokens[at] == "(") {
            at = closing_bracket(tokens, at);
        } else if (tokens[at] == ",") {
            arguments.push_back(tokens.subspan(begin, at - begin));
            begin = at + 1;
        }
    }
    if (begin < tokens.size()) {
        arguments.push_back(tokens.subspan(begin));
    }
    return arguments;
}

std::optional<std::int64_t> evaluate(Tokens tokens, const Lookup& lookup) {
    return Evaluator(tokens, lookup).whole();
}

}  // namespace windrow::detail::gpu
