#include "gpu/wgsl_values.hpp"

#include <algorithm>
#include <bit>
#include <cctype>
#include <cmath>
#include <functional>
#include <limits>
#include <map>
#include <sstream>

#include "core/fail.hpp"

namespace windrow::detail::gpu {
namespace {

bool is_real(Scalar kind) { return kind == Scalar::abstract_float || kind == Scalar::f32; }

/// Wraps round as the kind does.
Value whole(Scalar kind, std::uint64_t bits) {
    switch (kind) {
        case Scalar::i32:
            return {kind, static_cast<std::int32_t>(bits)};
        case Scalar::u32:
            return {kind, static_cast<std::uint32_t>(bits)};
        default:
            return {kind, static_cast<std::int64_t>(bits)};
    }
}

Value truth(bool holds) { return {Scalar::boolean, holds ? 1 : 0}; }

/// Rounds as the kind does.
Value real(Scalar kind, double number) {
    const double most = kind == Scalar::f32 ? std::numeric_limits<float>::max()
                                            : std::numeric_limits<double>::max();
    if (std::isnan(number) || std::abs(number) > most) {
        throw Unevaluated("a float in it is not finite");
    }
    return {.kind = kind, .real = kind == Scalar::f32 ? static_cast<float>(number) : number};
}

/// Applies a function of scalars to matching parts. A scalar goes with every part.
Value each(const Values& operands, const std::function<Value(const Values&)>& function) {
    std::size_t count = 0;
    for (const Value& operand : operands) {
        count = std::max(count, operand.parts.size());
    }
    if (count == 0) {
        return function(operands);
    }
    Value result{.members = operands[0].members};
    for (std::size_t i = 0; i < count; ++i) {
        Values parts;
        for (const Value& operand : operands) {
            parts.push_back(operand.parts.empty() ? operand : operand.parts.at(i));
        }
        result.parts.push_back(each(parts, function));
    }
    return result;
}

Value converted_scalar(const Value& value, Scalar to) {
    const double number = is_real(value.kind) ? value.real : static_cast<double>(value.integer);
    if (to == Scalar::boolean) {
        return truth(number != 0);
    }
    if (is_real(to)) {
        return real(to, number);
    }
    if (!is_real(value.kind)) {
        return whole(to, value.integer);
    }
    // Compilers disagree about where they clamp.
    if (number >= (to == Scalar::u32 ? 0x1p32 : 0x1p31) || number < -0x1p31) {
        throw Unevaluated(concat(number, " does not fit an integer"));
    }
    return whole(to, static_cast<std::int64_t>(to == Scalar::u32 ? std::max(number, 0.0) : number));
}

Scalar kind_of(const Value& value) {
    return value.parts.empty() ? value.kind : kind_of(value.parts[0]);
}

bool holds_struct(const Value& value) {
    return !value.members.empty() || (!value.parts.empty() && holds_struct(value.parts[0]));
}

/// Both are of one kind.
bool is_less(const Value& a, const Value& b) { return a.integer < b.integer || a.real < b.real; }

Value real_arithmetic(char op, const Value& left, const Value& right) {
    const double a = left.real;
    const double b = right.real;
    return real(left.kind, op == '+'   ? a + b
                           : op == '-' ? a - b
                           : op == '*' ? a * b
                           : op == '/' ? a / b
                                       : std::fmod(a, b));
}

Value integer_arithmetic(char op, const Value& left, const Value& right) {
    const auto a = static_cast<std::uint64_t>(left.integer);
    const auto b = static_cast<std::uint64_t>(right.integer);
    if (op != '/' && op != '%') {
        return whole(left.kind, op == '+'   ? a + b
                                : op == '-' ? a - b
                                : op == '*' ? a * b
                                : op == '&' ? a & b
                                : op == '|' ? a | b
                                            : a ^ b);
    }
    if (b == 0) {
        throw Unevaluated("it divides by zero");
    }
    if (right.integer == -1) {  // Which could overflow.
        return whole(left.kind, op == '/' ? 0 - a : 0);
    }
    return whole(left.kind,
                 op == '/' ? left.integer / right.integer : left.integer % right.integer);
}

bool is_shift(std::string_view op) { return op == "<<" || op == ">>"; }

Value shifted(std::string_view op, const Value& value, std::int64_t places) {
    if (places < 0 || places >= (value.kind == Scalar::abstract_int ? 64 : 32)) {
        throw Unevaluated(concat("it shifts by ", places));
    }
    return whole(value.kind, op == "<<" ? value.integer << places : value.integer >> places);
}

Value scalar_binary(std::string_view op, const Value& a, const Value& b) {
    if (op == "<" || op == ">=") {
        return truth(is_less(a, b) == (op == "<"));
    }
    if (op == ">" || op == "<=") {
        return truth(is_less(b, a) == (op == ">"));
    }
    if (op == "==" || op == "!=") {
        return truth((is_less(a, b) || is_less(b, a)) == (op == "!="));
    }
    // On booleans, && and || are & and |.
    return is_real(a.kind) ? real_arithmetic(op[0], a, b) : integer_arithmetic(op[0], a, b);
}

Value folded(std::string_view op, const Value& vector) {
    Value result = vector.parts.empty() ? vector : vector.parts[0];
    for (std::size_t i = 1; i < vector.parts.size(); ++i) {
        result = binary(op, result, vector.parts[i]);
    }
    return result;
}

const std::map<Token, double (*)(double)> real_functions{
    {"ceil", [](double x) { return std::ceil(x); }},
    {"cos", [](double x) { return std::cos(x); }},
    {"exp", [](double x) { return std::exp(x); }},
    {"exp2", [](double x) { return std::exp2(x); }},
    {"floor", [](double x) { return std::floor(x); }},
    {"fract", [](double x) { return x - std::floor(x); }},
    {"inverseSqrt", [](double x) { return 1 / std::sqrt(x); }},
    {"log", [](double x) { return std::log(x); }},
    {"log2", [](double x) { return std::log2(x); }},
    {"round", [](double x) { return x - std::remainder(x, 1.0); }},
    {"saturate", [](double x) { return std::clamp(x, 0.0, 1.0); }},
    {"sin", [](double x) { return std::sin(x); }},
    {"sqrt", [](double x) { return std::sqrt(x); }},
    {"tan", [](double x) { return std::tan(x); }},
    {"trunc", [](double x) { return std::trunc(x); }},
};

/// Of the 32 bits, and of the same with a negative number's inverted.
const std::map<Token, int (*)(std::uint32_t, std::uint32_t)> bit_functions{
    {"countLeadingZeros", [](auto bits, auto) { return std::countl_zero(bits); }},
    {"countOneBits", [](auto bits, auto) { return std::popcount(bits); }},
    {"countTrailingZeros", [](auto bits, auto) { return std::countr_zero(bits); }},
    {"firstLeadingBit", [](auto, auto magnitude) { return 31 - std::countl_zero(magnitude); }},
    {"firstTrailingBit", [](auto bits, auto) { return bits != 0 ? std::countr_zero(bits) : -1; }},
};

/// The arguments are scalars of one kind.
Value scalar_builtin(Token name, const Values& arguments) {
    const Value& first = arguments[0];
    const Value zero{first.kind};
    if (name == "min") {
        return std::ranges::min(arguments, is_less);
    }
    if (name == "max") {
        return std::ranges::max(arguments, is_less);
    }
    if (name == "clamp" && arguments.size() == 3) {
        return std::min(std::max(first, arguments[1], is_less), arguments[2], is_less);
    }
    if (name == "abs") {
        return is_less(first, zero) ? unary("-", first) : first;
    }
    if (name == "sign") {
        const int sign = is_less(zero, first) ? 1 : is_less(first, zero) ? -1 : 0;
        return converted_scalar({.integer = sign}, first.kind);
    }
    if (const auto found = bit_functions.find(name); found != bit_functions.end()) {
        const Value word = concrete(first);
        const std::int64_t bits = word.integer;
        return whole(word.kind, found->second(static_cast<std::uint32_t>(bits),
                                              static_cast<std::uint32_t>(bits < 0 ? ~bits : bits)));
    }
    const Scalar kind = std::max(first.kind, Scalar::abstract_float);
    const double x = converted_scalar(first, kind).real;
    if (const auto found = real_functions.find(name); found != real_functions.end()) {
        return real(kind, found->second(x));
    }
    const double last = converted_scalar(arguments.back(), kind).real;
    if (name == "pow") {
        return real(kind, std::pow(x, last));
    }
    if (name == "step") {
        return real(kind, x <= last ? 1 : 0);
    }
    if (name == "fma" && arguments.size() == 3) {
        return real(kind, std::fma(x, converted_scalar(arguments[1], kind).real, last));
    }
    throw Unevaluated(concat("it calls ", name));
}

/// Takes the digits from the front of `text`, and adds them to the end of `number`.
int take_hex_digits(std::string_view& text, double& number) {
    int count = 0;
    for (; !text.empty() && std::isxdigit(static_cast<unsigned char>(text[0])) != 0; ++count) {
        number =
            (number * 16) + static_cast<double>(parse_integer(concat("0x", text[0])).value_or(0));
        text.remove_prefix(1);
    }
    return count;
}

/// Not with strtod, which follows the program's locale.
double parse_real(std::string_view text, bool hex) {
    double number = 0;
    int exponent = 0;
    if (hex) {
        text.remove_prefix(2);
        take_hex_digits(text, number);
        text.remove_prefix(text.starts_with('.') ? 1 : 0);
        const int places = take_hex_digits(text, number);
        text.remove_prefix(text.empty() ? 0 : 1);
        std::istringstream(std::string(text)) >> exponent;
        return std::ldexp(number, std::max(exponent, -100'000) - (4 * places));
    }
    std::istringstream stream{std::string(text)};
    stream.imbue(std::locale::classic());
    stream >> number;
    return number;
}

}  // namespace

Value literal(Token token) {
    if (token == "true" || token == "false") {
        return truth(token == "true");
    }
    if (const auto integer = parse_integer(token)) {
        return {token.ends_with('u')   ? Scalar::u32
                : token.ends_with('i') ? Scalar::i32
                                       : Scalar::abstract_int,
                *integer};
    }
    const bool hex = token.starts_with("0x") || token.starts_with("0X");
    const bool has_suffix =
        token.ends_with('f') && (!hex || token.find_first_of("pP") != Token::npos);
    const Token digits = token.substr(0, token.size() - (has_suffix ? 1 : 0));
    if (digits.find_first_of("hilu") != Token::npos) {
        throw Unevaluated(concat(token, " is not a 32-bit or abstract number"));
    }
    return real(has_suffix ? Scalar::f32 : Scalar::abstract_float, parse_real(digits, hex));
}

Value converted(const Value& value, Scalar to) {
    return each({value}, [&](const Values& one) { return converted_scalar(one[0], to); });
}

Value concrete(const Value& value) {
    return each({value}, [](const Values& one) {
        const Scalar kind = one[0].kind;
        return converted_scalar(one[0], kind == Scalar::abstract_int     ? Scalar::i32
                                        : kind == Scalar::abstract_float ? Scalar::f32
                                                                         : kind);
    });
}

Values unified(Values values) {
    Scalar kind = Scalar::abstract_int;
    for (const Value& value : values) {
        kind = std::max(kind, kind_of(value));
    }
    for (Value& value : values) {
        if (!holds_struct(value)) {
            value = converted(value, kind);
        }
    }
    return values;
}

Value bitcast(const Value& value, Scalar to) {
    return each({concrete(value)}, [&](const Values& one) {
        const auto bits = is_real(one[0].kind)
                              ? std::bit_cast<std::uint32_t>(static_cast<float>(one[0].real))
                              : static_cast<std::uint32_t>(one[0].integer);
        return is_real(to) ? real(to, std::bit_cast<float>(bits)) : whole(to, bits);
    });
}

Value unary(Token op, const Value& operand) {
    return each({operand}, [&](const Values& one) {
        const Value& value = one[0];
        return op == "!"   ? truth(value.integer == 0)
               : op == "~" ? whole(value.kind, ~value.integer)
                           : scalar_binary("-", {value.kind}, value);
    });
}

Value binary(std::string_view op, const Value& left, const Value& right) {
    if (is_shift(op)) {
        return each({left, right},
                    [&](const Values& pair) { return shifted(op, pair[0], pair[1].integer); });
    }
    return each(unified({left, right}),
                [&](const Values& pair) { return scalar_binary(op, pair[0], pair[1]); });
}

std::int64_t integer_binary(std::string_view op, std::int64_t left, std::int64_t right) {
    const Value a{.integer = left};
    return (is_shift(op) ? shifted(op, a, right) : scalar_binary(op, a, {.integer = right}))
        .integer;
}

Value call_builtin(Token name, Values arguments) {
    if (arguments.empty()) {
        throw Unevaluated(concat("it calls ", name));
    }
    if (name == "select" && arguments.size() == 3) {
        Values operands = unified({arguments[0], arguments[1]});
        operands.push_back(arguments[2]);
        return each(operands, [](const Values& three) { return three[three[2].integer & 1]; });
    }
    if (name == "all" || name == "any") {
        return folded(name == "all" ? "&" : "|", arguments[0]);
    }
    if (name == "dot") {
        return folded("+", binary("*", arguments[0], arguments.back()));
    }
    return each(unified(std::move(arguments)), std::bind_front(scalar_builtin, name));
}

}  // namespace windrow::detail::gpu
