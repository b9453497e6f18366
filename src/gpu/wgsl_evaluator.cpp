#include "gpu/wgsl_evaluator.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "core/arithmetic.hpp"
#include "core/fail.hpp"

namespace windrow::detail::gpu {
namespace {

// Keeps the products of nested array lengths from overflowing.
constexpr std::int64_t max_type_bytes = std::int64_t{1} << 31;
// These keep a hostile source from exhausting the stack or memory.
constexpr int max_depth = 256;
constexpr std::int64_t max_scalars = 1 << 16;

struct ScalarName {
    Token name;
    std::int64_t bytes;
    std::optional<Scalar> kind;  ///< None for those that have a layout here, but no values.
};
constexpr std::array<ScalarName, 8> scalar_names{{{"bool", 4, Scalar::boolean},
                                                  {"i32", 4, Scalar::i32},
                                                  {"u32", 4, Scalar::u32},
                                                  {"f32", 4, Scalar::f32},
                                                  {"f16", 2},
                                                  {"i64", 8},
                                                  {"u64", 8},
                                                  {"f64", 8}}};

/// The scalar that a type such as vec3u or mat2x2h ends in.
Token scalar_of_suffix(Token suffix) {
    return suffix == "i" ? "i32" : suffix == "u" ? "u32" : suffix == "f" ? "f32" : "f16";
}

std::int64_t count_scalars(const Value& value) {
    std::int64_t count = value.parts.empty() ? 1 : 0;
    for (const Value& part : value.parts) {
        count += count_scalars(part);
    }
    return count;
}

void require_small(std::int64_t scalars) {
    if (scalars > max_scalars) {
        throw Unevaluated(concat("a constant in it holds more than ", max_scalars, " numbers"));
    }
}

Value part_of(const Value& whole, std::int64_t index) {
    if (index < 0 || index >= std::ssize(whole.parts)) {
        throw Unevaluated(concat("the index ", index, " is out of range"));
    }
    return whole.parts[index];
}

/// A struct's member, or a swizzle.
Value member_of(const Value& whole, Token name) {
    if (!whole.members.empty()) {
        return part_of(whole, std::ranges::find(whole.members, name) - whole.members.begin());
    }
    Value result;
    for (const char letter : name) {
        result.parts.push_back(
            part_of(whole, static_cast<std::int64_t>(Token("xyzwrgba").find(letter) % 4)));
    }
    return name.size() == 1 ? result.parts[0] : result;
}

class Nesting {
public:
    explicit Nesting(int& depth) : depth_(depth) {
        if (depth_ == max_depth) {
            throw Unevaluated(concat("it is nested more than ", max_depth, " deep"));
        }
        ++depth_;
    }
    Nesting(const Nesting&) = delete;
    Nesting& operator=(const Nesting&) = delete;
    ~Nesting() { --depth_; }

private:
    int& depth_;
};

}  // namespace

struct Evaluator::Type {
    enum class Form { scalar, vector, matrix, array, structure };

    Form form = Form::scalar;
    Token name;
    Layout layout;
    std::optional<Scalar> kind;
    std::int64_t count = 0;
    /// The one element, or each member. Empty if a constructor's arguments are to tell.
    std::vector<SharedType> parts;
    std::vector<Token> members;

    [[nodiscard]] const Type& part(std::size_t index) const {
        return *parts.at(form == Form::structure ? index : 0);
    }

    [[nodiscard]] Scalar scalar() const {
        if (form == Form::vector) {
            return part(0).scalar();
        }
        if (!kind) {
            throw Unevaluated(concat("it holds a value of type ", name));
        }
        return *kind;
    }

    [[nodiscard]] Value zero() const {
        if (form == Form::scalar || form == Form::matrix) {
            return {scalar()};
        }
        require_small(layout.size / 4);
        Value value{.members = members};
        for (std::int64_t i = 0; i < count; ++i) {
            value.parts.push_back(parts.empty() ? Value() : part(i).zero());
        }
        return value;
    }

    [[nodiscard]] Value convert(Value value) const {
        if (form == Form::scalar || form == Form::matrix) {
            return converted(value, scalar());
        }
        for (std::size_t i = 0; i < value.parts.size() && !parts.empty(); ++i) {
            value.parts[i] = part(i).convert(std::move(value.parts[i]));
        }
        value.members = members;
        return value;
    }

    [[nodiscard]] Value construct(Values arguments) const {
        if (arguments.empty()) {
            return zero();
        }
        if (form == Form::scalar) {
            return convert(arguments[0]);
        }
        if (form == Form::vector) {
            Values scalars;
            for (const Value& argument : arguments) {
                const Values more = argument.parts.empty() ? Values{argument} : argument.parts;
                scalars.insert(scalars.end(), more.begin(), more.end());
            }
            scalars.resize(count, Value(scalars[0]));
            arguments = std::move(scalars);
        }
        const Value value{.parts = parts.empty() ? unified(std::move(arguments)) : arguments};
        require_small(count_scalars(value));
        return convert(value);
    }
};

/// Recursive descent over one run of tokens.
class Evaluator::Parser {
public:
    Parser(Evaluator& evaluator, Tokens tokens) : owner_(evaluator), rest_(tokens) {}

    /// Expressions with commas between them, up to the end.
    Values list() {
        Values values;
        while (!rest_.empty()) {
            values.push_back(expression());
            if (!rest_.empty()) {
                expect(",");
            }
        }
        return values;
    }

    SharedType type() {
        const Token name = take();
        if (SharedType found = type_named(name)) {
            return found;
        }
        throw Unevaluated(concat("it has the type ", name));
    }

private:
    using Form = Type::Form;

    Token take() {
        if (rest_.empty()) {
            throw Unevaluated("it ends too soon");
        }
        return std::exchange(rest_, rest_.subspan(1)).front();
    }

    bool accept(Token token) {
        const bool next = !rest_.empty() && rest_.front() == token;
        rest_ = rest_.subspan(next ? 1 : 0);
        return next;
    }

    void expect(Token token) {
        if (!accept(token)) {
            throw Unevaluated(concat("`", take(), "` stands where `", token, "` was expected"));
        }
    }

    /// The values between the bracket that comes next and its partner.
    Values bracketed() {
        const std::size_t close = closing_bracket(rest_, 0);
        const Tokens inside = between(rest_, 1, close);
        rest_ = between(rest_, close + 1);
        return Parser(owner_, inside).list();
    }

    static Value only(Values values) {
        if (values.size() != 1) {
            throw Unevaluated(concat("it has ", values.size(), " values where one was expected"));
        }
        return std::move(values[0]);
    }

    [[nodiscard]] bool comes_next(Token token) const { return !rest_.empty() && rest_[0] == token; }

    /// What depends on an override cannot stay abstract.
    [[nodiscard]] Value settled(const Value& value, int overrides_read_before) const {
        return owner_.overrides_read_ == overrides_read_before ? value : concrete(value);
    }

    Value expression(int min_precedence = 0, bool in_template = false) {
        const int before = owner_.overrides_read_;
        Value left = operand();
        while (const auto op = binary_operator_at(rest_)) {
            if (op->precedence < min_precedence || (in_template && op->text[0] == '>')) {
                break;
            }
            rest_ = rest_.subspan(op->text.size());
            left = settled(binary(op->text, left, expression(op->precedence + 1, in_template)),
                           before);
        }
        return left;
    }

    Value operand() {
        const Nesting nesting(owner_.depth_);
        if (comes_next("-") || comes_next("!") || comes_next("~")) {
            const Token op = take();
            return unary(op, operand());
        }
        const int before = owner_.overrides_read_;
        Value value = primary();
        while (comes_next(".") || comes_next("[")) {
            value =
                accept(".") ? member_of(value, take()) : part_of(value, only(bracketed()).integer);
        }
        return settled(value, before);
    }

    Value primary() {
        if (comes_next("(")) {
            return only(bracketed());
        }
        const Token name = take();
        if (!is_identifier(name) || name == "true" || name == "false") {
            return literal(name);
        }
        if (const SharedType constructed = type_named(name)) {
            return constructed->construct(bracketed());
        }
        if (const auto found = owner_.declarations_.find(name);
            found != owner_.declarations_.end()) {
            return constant(name, found->second);
        }
        if (name == "bitcast") {
            expect("<");
            const Scalar to = type()->scalar();
            end_template();
            return bitcast(only(bracketed()), to);
        }
        return call_builtin(name, bracketed());
    }

    Value constant(Token name, const Declaration& declaration) {
        const bool is_override = declaration.keyword == "override";
        owner_.overrides_read_ += is_override ? 1 : 0;
        if (!owner_.values_.contains(name)) {
            owner_.values_[name] =
                is_override ? override_value(name, declaration) : initial_value(declaration);
        }
        return owner_.values_[name];
    }

    Value initial_value(const Declaration& declaration) {
        const Value value = only(Parser(owner_, declaration.body).list());
        return declaration.type.empty() ? value
                                        : Parser(owner_, declaration.type).type()->convert(value);
    }

    Value override_value(Token name, const Declaration& declaration) {
        const auto given = owner_.overrides_.find(std::string(name));
        if (given == owner_.overrides_.end()) {
            if (declaration.body.empty()) {
                throw Unevaluated(concat("the override ", name, " was given no value"));
            }
            return concrete(initial_value(declaration));
        }
        const Scalar kind = declaration.type.empty()
                                ? concrete(initial_value(declaration)).kind
                                : Parser(owner_, declaration.type).type()->scalar();
        return converted({.kind = Scalar::abstract_float, .real = given->second}, kind);
    }

    void end_template() {
        accept(",");
        expect(">");
    }

    /// Also takes the name's template arguments. Null if it names no type.
    SharedType type_named(Token name) {
        const Nesting nesting(owner_.depth_);
        if (const auto found = owner_.declarations_.find(name);
            found != owner_.declarations_.end()) {
            const Declaration& declared = found->second;
            if (declared.keyword == "struct" && !owner_.types_.contains(name)) {
                owner_.types_[name] = Parser(owner_, declared.body).structure(name);
            } else if (declared.keyword == "alias" && !owner_.types_.contains(name)) {
                owner_.types_[name] = Parser(owner_, declared.body).type();
            }
            return owner_.types_.contains(name) ? owner_.types_[name] : nullptr;
        }
        if (name == "array") {
            return array();
        }
        if (name == "atomic") {
            return element();
        }
        if ((name.starts_with("vec") && name.size() >= 4) ||
            (name.starts_with("mat") && name.size() >= 6)) {
            return vector_or_matrix(name);
        }
        return scalar(name);
    }

    static SharedType scalar(Token name) {
        const auto found = std::ranges::find(scalar_names, name, &ScalarName::name);
        if (found == scalar_names.end()) {
            return nullptr;
        }
        const std::int64_t bytes = found->bytes;
        return std::make_shared<Type>(Type{Form::scalar, name, {bytes, bytes, bytes}, found->kind});
    }

    /// The T of a `<T>` that comes next, or null.
    SharedType element() {
        if (!accept("<")) {
            return nullptr;
        }
        SharedType inner = type();
        end_template();
        return inner;
    }

    SharedType vector_or_matrix(Token name) {
        const bool matrix = name[0] == 'm';
        const Token suffix = name.substr(matrix ? 6 : 4);
        Type result{
            .form = matrix ? Form::matrix : Form::vector, .name = name, .count = name[3] - '0'};
        if (SharedType inner = suffix.empty() ? element() : scalar(scalar_of_suffix(suffix))) {
            const std::int64_t rows = name[matrix ? 5 : 3] - '0';
            const std::int64_t alignment = inner->layout.size * (rows == 3 ? 4 : rows);
            const std::int64_t size = matrix ? alignment * result.count : inner->layout.size * rows;
            result.layout = {size, alignment, size};
            result.parts = {std::move(inner)};
        }
        return std::make_shared<Type>(std::move(result));
    }

    SharedType array() {
        Type result{.form = Form::array, .name = "array", .count = 1};
        if (accept("<")) {
            result.parts = {type()};
            if (accept(",") && !comes_next(">")) {
                result.count =
                    std::clamp<std::int64_t>(expression(0, true).integer, 0, max_type_bytes);
            }
            end_template();
            const Layout inner = result.part(0).layout;
            const std::int64_t size =
                std::min(result.count * round_up(inner.size, inner.alignment), max_type_bytes);
            result.layout = {size, inner.alignment, size};
        }
        return std::make_shared<Type>(std::move(result));
    }

    std::int64_t attribute(const Attributes& attributes, Token name, std::int64_t otherwise) {
        const auto found = attributes.find(name);
        return found == attributes.end()
                   ? otherwise
                   : std::clamp<std::int64_t>(only(Parser(owner_, found->second).list()).integer, 1,
                                              max_type_bytes);
    }

    SharedType structure(Token name) {
        Type result{.form = Form::structure, .name = name};
        Layout& whole = result.layout;
        for (; !rest_.empty(); accept(",")) {
            const Attributes attributes = take_attributes(rest_);
            result.members.push_back(take());
            expect(":");
            const Layout member = result.parts.emplace_back(type())->layout;
            const std::int64_t alignment = attribute(attributes, "align", member.alignment);
            const std::int64_t offset = round_up(whole.size, alignment);
            whole = {offset + attribute(attributes, "size", member.size),
                     std::max(whole.alignment, alignment), offset + member.data_bytes};
        }
        whole.size = std::min(max_type_bytes, round_up(whole.size, whole.alignment));
        result.count = std::ssize(result.parts);
        return std::make_shared<Type>(std::move(result));
    }

    Evaluator& owner_;
    Tokens rest_;
};

std::vector<std::int64_t> Evaluator::integers(Tokens arguments) {
    std::vector<std::int64_t> result;
    for (const Value& value : Parser(*this, arguments).list()) {
        result.push_back(value.integer);
    }
    return result;
}

Layout Evaluator::layout_of(Tokens type) { return Parser(*this, type).type()->layout; }

}  // namespace windrow::detail::gpu
