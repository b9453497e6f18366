#include "gpu/integer_expression.hpp"

#include <algorithm>
#include <utility>

#include "gpu/wgsl_values.hpp"

namespace windrow::detail::gpu {
namespace {

std::int64_t applied(std::string_view op, std::int64_t left, std::int64_t right) {
    if (op == "&&" || op == "||") {
        return integer_binary(op, left != 0 ? 1 : 0, right != 0 ? 1 : 0);
    }
    return integer_binary(op, left, right);
}

/// Precedence climbing. Throws Unevaluated.
class IntegerParser {
public:
    IntegerParser(Tokens tokens, const Lookup& lookup) : rest_(tokens), lookup_(lookup) {}

    std::int64_t whole() {
        const std::int64_t value = expression(0);
        expect({});
        return value;
    }

private:
    /// Empty at the end.
    Token take() { return rest_.empty() ? Token() : std::exchange(rest_, rest_.subspan(1))[0]; }

    void expect(Token token) {
        if (take() != token) {
            throw Unevaluated("syntax");
        }
    }

    std::int64_t expression(int min_precedence) {
        std::int64_t left = operand();
        for (auto op = binary_operator_at(rest_); op && op->precedence >= min_precedence;
             op = binary_operator_at(rest_)) {
            rest_ = rest_.subspan(op->text.size());
            const std::int64_t right = expression(op->precedence + 1);
            left = applied(op->text, left, right);
        }
        return left;
    }

    std::int64_t operand() {
        const Token token = take();
        if (token == "-") {
            return applied("-", 0, operand());
        }
        if (token == "!") {
            return static_cast<std::int64_t>(operand() == 0);
        }
        if (token == "(") {
            return argument(")");
        }
        if (token == "min" || token == "max") {
            expect("(");
            const std::int64_t first = argument(",");
            const std::int64_t second = argument(")");
            return token == "min" ? std::min(first, second) : std::max(first, second);
        }
        if (const auto value = is_identifier(token) ? lookup_(token) : parse_integer(token)) {
            return *value;
        }
        throw Unevaluated("no value");
    }

    std::int64_t argument(Token end) {
        const std::int64_t value = expression(0);
        expect(end);
        return value;
    }

    Tokens rest_;
    const Lookup& lookup_;
};

}  // namespace

std::optional<std::int64_t> evaluate(Tokens tokens, const Lookup& lookup) {
    try {
        return IntegerParser(tokens, lookup).whole();
    } catch (const Unevaluated&) {
        return std::nullopt;
    }
}

}  // namespace windrow::detail::gpu
