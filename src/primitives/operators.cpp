#include "primitives/operators.hpp"

#include <map>
#include <mutex>
#include <windrow/elementwise.hpp>

#include "core/fail.hpp"

namespace windrow {
namespace detail {
namespace {

using Takes = Operator::Takes;
using Gives = Operator::Gives;
using Table = std::map<std::string, std::shared_ptr<const Operator>, std::less<>>;

struct Row {
    const char* name;
    int operands;
    Takes takes;
    Gives gives;
    const char* wgsl;  ///< May call the functions of elementwise.wgsl.
};

constexpr Row built_in_rows[] = {
    {"add", 2, Takes::any, Gives::same, "a + b"},
    {"subtract", 2, Takes::any, Gives::same, "a - b"},
    {"multiply", 2, Takes::any, Gives::same, "a * b"},
    {"divide", 2, Takes::floats, Gives::same, "a / b"},
    {"floor_divide", 2, Takes::integers, Gives::same, "floor_quotient(a, b)"},
    // Vulkan leaves % undefined for negative numbers.
    {"remainder", 2, Takes::integers, Gives::same,
     "select(a - floor_quotient(a, b) * b, T(), b == T())"},
    {"minimum", 2, Takes::any, Gives::same, "min(a, b)"},
    {"maximum", 2, Takes::any, Gives::same, "max(a, b)"},
    {"power", 2, Takes::floats, Gives::same, "signed_power(a, b)"},
    {"bitwise_and", 2, Takes::integers, Gives::same, "a & b"},
    {"bitwise_or", 2, Takes::integers, Gives::same, "a | b"},
    {"bitwise_xor", 2, Takes::integers, Gives::same, "a ^ b"},
    {"equal", 2, Takes::any, Gives::flags, "a == b"},
    {"not_equal", 2, Takes::any, Gives::flags, "!(a == b)"},
    {"less", 2, Takes::any, Gives::flags, "a < b"},
    {"less_equal", 2, Takes::any, Gives::flags, "a <= b"},
    {"greater", 2, Takes::any, Gives::flags, "a > b"},
    {"greater_equal", 2, Takes::any, Gives::flags, "a >= b"},
    {"select", 3, Takes::bits, Gives::same, "select(c, b, a != 0u)"},
    {"negative", 1, Takes::any, Gives::same, "negated(a)"},
    {"abs", 1, Takes::any, Gives::same, "abs(a)"},
    {"floor", 1, Takes::floats, Gives::same, "floor(a)"},
    {"ceil", 1, Takes::floats, Gives::same, "ceil(a)"},
    {"round", 1, Takes::floats, Gives::same, "round(a)"},
    {"sqrt", 1, Takes::floats, Gives::same, "sqrt(a)"},
    {"exp", 1, Takes::floats, Gives::same, "exp(a)"},
    {"log", 1, Takes::floats, Gives::same, "log(a)"},
    {"sin", 1, Takes::floats, Gives::same, "sin(a)"},
    {"cos", 1, Takes::floats, Gives::same, "cos(a)"},
    // Some GPUs divide two exponentials, which overflow long after the result has reached 1.
    {"tanh", 1, Takes::floats, Gives::same, "tanh(clamp(a, -15.0, 15.0))"},
};

Table built_in_table() {
    Table table;
    for (const Row& row : built_in_rows) {
        table[row.name] = std::make_shared<Operator>(
            Operator{row.name, row.operands, row.takes, row.gives, row.wgsl});
    }
    return table;
}

struct Registry {
    std::mutex mutex;
    Table table = built_in_table();
};

Registry& registry() {
    // Never destroyed: a registered function may belong to an interpreter that has shut down.
    static auto* const instance = new Registry;
    return *instance;
}

}  // namespace

std::shared_ptr<const Operator> find_operator(std::string_view name) {
    auto& [mutex, table] = registry();
    const std::scoped_lock lock(mutex);
    const auto found = table.find(name);
    require(found != table.end(), "elementwise: there is no operator named \"", name, '"');
    return found->second;
}

const Operator& copy_operator() {
    static const Operator row{"copy", 1, Takes::bits, Gives::same, "a"};
    return row;
}

const Operator& to_float_operator() {
    static const Operator row{"to_float", 1, Takes::integers, Gives::bits, "bitcast<u32>(f32(a))"};
    return row;
}

const Operator& to_signed_operator() {
    static const Operator row{"to_signed", 1, Takes::floats, Gives::bits, "to_signed(a)"};
    return row;
}

const Operator& to_unsigned_operator() {
    static const Operator row{"to_unsigned", 2, Takes::floats, Gives::bits, "to_unsigned(a, b)"};
    return row;
}

}  // namespace detail

void register_operator(const std::string& name, const std::string& wgsl,
                       const OperatorOptions& options) {
    using namespace detail;
    require(!name.empty(), "register_operator: the name must not be empty");
    require(!wgsl.empty(), "register_operator: the expression of \"", name, "\" must not be empty");
    require(options.operands >= 1 && options.operands <= 3,
            "register_operator: operands must be 1 to 3, got ", options.operands);
    // Declared before the lock, so that a function that this replaces is destroyed outside it.
    std::shared_ptr<const Operator> row = std::make_shared<Operator>(
        Operator{.name = name,
                 .operands = options.operands,
                 .gives = options.gives_flags ? Gives::flags : Gives::same,
                 .wgsl = wgsl,
                 .registered = true,
                 .cpu = options.cpu});

    auto& [mutex, table] = registry();
    const std::scoped_lock lock(mutex);
    std::shared_ptr<const Operator>& slot = table[name];
    require(!slot || slot->registered, "register_operator: \"", name, "\" is built in");
    slot.swap(row);
}

}  // namespace windrow
