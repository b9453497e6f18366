#include "gpu/reflect.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>
#include <utility>

#include "core/arithmetic.hpp"
#include "core/fail.hpp"
#include "gpu/tokens.hpp"

namespace windrow::detail::gpu {
namespace {

using Attributes = std::map<Token, Tokens>;

/// One declaration at module scope, or one member of a struct.
struct Declaration {
    Attributes attributes;
    Token keyword;
    Tokens qualifiers;  ///< Between the angle brackets after `var`.
    Tokens type;
    Tokens body;  ///< An initialiser, an alias's type, a struct's members, or a whole function.
};

/// As the WGSL specification's "Alignment and Size" has it. All zero if it is not known.
struct Layout {
    std::int64_t size = 0;
    std::int64_t alignment = 1;
    std::int64_t data_bytes = 0;
};

// Keeps the products of nested array lengths from overflowing.
constexpr std::int64_t max_type_bytes = std::int64_t{1} << 31;

std::size_t position_of(Tokens tokens, Token token, std::size_t from = 0) {
    return std::find(tokens.begin() + std::min(from, tokens.size()), tokens.end(), token) -
           tokens.begin();
}

/// Tokens [begin, end), clipped.
Tokens between(Tokens tokens, std::size_t begin, std::size_t end = SIZE_MAX) {
    end = std::min(end, tokens.size());
    return begin < end ? tokens.subspan(begin, end - begin) : Tokens();
}

Attributes take_attributes(Tokens& tokens) {
    Attributes attributes;
    while (tokens.size() > 2 && tokens[0] == "@") {
        const std::size_t end = tokens[2] == "(" ? closing_bracket(tokens, 2) : 1;
        attributes[tokens[1]] = between(tokens, 3, end);
        tokens = between(tokens, end + 1);
    }
    return attributes;
}

/// The first comma outside all brackets, angle ones included.
std::size_t type_end(Tokens tokens) {
    int depth = 0;
    for (std::size_t at = 0; at < tokens.size(); ++at) {
        const bool shift = tokens[at] == "<" && at + 1 < tokens.size() && tokens[at + 1] == "<";
        if (tokens[at] == "(") {
            at = closing_bracket(tokens, at);
        } else if (shift) {
            ++at;
        } else if (tokens[at] == "," && depth == 0) {
            return at;
        } else {
            depth += tokens[at] == "<" ? 1 : tokens[at] == ">" ? -1 : 0;
        }
    }
    return tokens.size();
}

class Module {
public:
    Module(Tokens tokens, const KernelOptions& options) : options_(options) {
        while (!tokens.empty()) {
            take_declaration(tokens);
        }
    }

    std::map<Token, Declaration> declarations;

    [[nodiscard]] std::optional<std::int64_t> value_of(Tokens expression) const {
        const std::vector<Tokens> arguments = split_arguments(expression);  // Drops a last comma.
        return arguments.size() != 1 ? std::nullopt
                                     : evaluate(arguments[0], [&](Token name, Token component) {
                                           return constant(name, component);
                                       });
    }

    [[nodiscard]] std::int64_t attribute(const Attributes& attributes, Token name,
                                         std::int64_t otherwise) const {
        const auto found = attributes.find(name);
        return found == attributes.end() ? otherwise : value_of(found->second).value_or(otherwise);
    }

    [[nodiscard]] Layout layout_of(Tokens type) const {
        if (type.empty()) {
            return {};
        }
        const Token name = type[0];
        if (const auto found = declarations.find(name); found != declarations.end()) {
            const Declaration& declared = found->second;
            return declared.keyword == "struct" ? struct_layout(declared.body)
                                                : layout_of(declared.body);
        }
        const Tokens arguments = between(type, 2, type.size() - 1);
        if (name == "array") {
            return array_layout(arguments);
        }
        const bool vector = name.starts_with("vec") && name.size() >= 4;
        const bool matrix = name.starts_with("mat") && name.size() >= 6;
        const std::int64_t scalar = !arguments.empty() ? layout_of(arguments).size
                                    : name == "f16" || name.ends_with('h') ? 2
                                                                           : 4;
        const std::int64_t rows = vector ? name[3] - '0' : matrix ? name[5] - '0' : 1;
        const std::int64_t alignment = std::max<std::int64_t>(1, scalar * (rows == 3 ? 4 : rows));
        const std::int64_t size = matrix ? alignment * (name[3] - '0') : scalar * rows;
        return {size, alignment, size};
    }

    /// The names at module scope that a function reaches, itself included.
    void collect_uses(Token function, std::set<Token>& used) const {
        const auto found = declarations.find(function);
        if (found == declarations.end() || !used.insert(function).second ||
            found->second.keyword != "fn") {
            return;
        }
        const Tokens body = found->second.body;
        std::vector<std::set<Token>> scopes(1);
        Token being_declared;  // A local's own initialiser still sees the name that it hides.
        for (std::size_t at = 1; at + 1 < body.size(); ++at) {
            const Token token = body[at];
            const Token before = body[at - 1];
            if (token == "{") {
                scopes.emplace_back();
            } else if (token == "}" && scopes.size() > 1) {
                scopes.pop_back();
            } else if (token == ";") {
                scopes.back().insert(std::exchange(being_declared, {}));
            } else if (before == "let" || before == "var" || before == "const") {
                being_declared = token;
            } else if (scopes.size() == 1 && body[at + 1] == ":") {
                scopes.back().insert(token);
            } else if (before != "." && before != "@" &&
                       std::ranges::none_of(scopes, [&](auto& s) { return s.contains(token); })) {
                collect_uses(token, used);
            }
        }
    }

private:
    void take_declaration(Tokens& tokens) {
        Declaration declaration{take_attributes(tokens)};
        if (tokens.empty()) {
            return;
        }
        declaration.keyword = tokens[0];
        const bool braced = tokens[0] == "fn" || tokens[0] == "struct";
        const std::size_t end =
            braced ? closing_bracket(tokens, position_of(tokens, "{")) : position_of(tokens, ";");
        Tokens rest = between(tokens, 1, end);
        tokens = between(tokens, end + 1);
        if (!rest.empty() && rest[0] == "<") {
            declaration.qualifiers = between(rest, 1, position_of(rest, ">"));
            rest = between(rest, declaration.qualifiers.size() + 2);
        }
        constexpr std::array<Token, 6> naming{"fn", "struct", "var", "const", "override", "alias"};
        if (rest.empty() || std::ranges::count(naming, declaration.keyword) == 0) {
            return;
        }
        if (braced) {
            declaration.body = between(rest, declaration.keyword == "struct" ? 2 : 1);
        } else {
            declaration.type = between(rest, 2, position_of(rest, "="));
            declaration.body = between(rest, position_of(rest, "=") + 1);
        }
        declarations[rest[0]] = std::move(declaration);
    }

    [[nodiscard]] std::optional<std::int64_t> constant(Token name, Token component) const {
        const auto found = declarations.find(name);
        if (found == declarations.end()) {
            return std::nullopt;
        }
        if (const auto set = options_.constants.find(std::string(name));
            set != options_.constants.end()) {
            return std::abs(set->second) < 0x1p32 ? std::optional<std::int64_t>(set->second)
                                                  : std::nullopt;
        }
        const Tokens body = found->second.body;
        if (component.empty()) {
            return value_of(body);
        }
        const auto parts =
            split_arguments(between(body, position_of(body, "(") + 1, body.size() - 1));
        const std::size_t index = parts.size() == 1 ? 0 : std::string_view("xyzw").find(component);
        return index < parts.size() && body[0].starts_with("vec") ? value_of(parts[index])
                                                                  : std::nullopt;
    }

    [[nodiscard]] Layout array_layout(Tokens arguments) const {
        const std::size_t comma = type_end(arguments);
        const Layout element = layout_of(between(arguments, 0, comma));
        const Tokens length = between(arguments, comma + 1);
        const std::int64_t count = length.empty() ? 1 : value_of(length).value_or(0);
        const std::int64_t size = std::clamp<std::int64_t>(
            count * round_up(element.size, element.alignment), 0, max_type_bytes);
        return {size, element.alignment, size};
    }

    [[nodiscard]] Layout struct_layout(Tokens members) const {
        Layout whole;
        while (!members.empty()) {
            const Attributes attributes = take_attributes(members);
            const std::size_t end = type_end(members);
            const Layout member = layout_of(between(members, 2, end));
            if (member.size == 0) {
                return {};
            }
            const std::int64_t alignment = attribute(attributes, "align", member.alignment);
            const std::int64_t offset = round_up(whole.size, alignment);
            whole = {offset + attribute(attributes, "size", member.size),
                     std::max(whole.alignment, alignment), offset + member.data_bytes};
            members = between(members, end + 1);
        }
        whole.size = std::min(max_type_bytes, round_up(whole.size, whole.alignment));
        return whole;
    }

    const KernelOptions& options_;
};

Token find_entry_point(const Module& module, const std::string& wanted) {
    std::vector<Token> matches;
    std::string names;
    for (const auto& [name, declaration] : module.declarations) {
        if (declaration.attributes.contains("compute")) {
            names += concat(names.empty() ? "" : ", ", name);
            if (wanted.empty() || name == wanted) {
                matches.push_back(name);
            }
        }
    }
    if (matches.size() != 1) {
        fail(ErrorCode::shader, "kernel: ",
             wanted.empty() ? "name one entry_point" : "there is no entry point " + wanted,
             "; the source's @compute functions are: ", names.empty() ? "none" : names);
    }
    return matches[0];
}

std::array<std::int64_t, 3> workgroup_size(const Module& module, Token entry_point) {
    std::array<std::int64_t, 3> size{1, 1, 1};
    const auto arguments =
        split_arguments(module.declarations.at(entry_point).attributes.at("workgroup_size"));
    for (std::size_t axis = 0; axis < std::min(size.size(), arguments.size()); ++axis) {
        const auto value = module.value_of(arguments[axis]);
        if (!value) {
            fail(ErrorCode::shader, "kernel: cannot work out the @workgroup_size of ", entry_point,
                 ": use integer arithmetic on literals, constants and overrides that have a value");
        }
        size[axis] = *value;
    }
    return size;
}

std::vector<std::pair<std::string, double>> keyed_constants(const Module& module,
                                                            const KernelOptions& options) {
    std::vector<std::pair<std::string, double>> constants;
    for (const auto& [name, value] : options.constants) {
        const auto found = module.declarations.find(name);
        require(found != module.declarations.end() && found->second.keyword == "override",
                "kernel: the source has no override named ", name);
        const std::int64_t id = module.attribute(found->second.attributes, "id", -1);
        constants.emplace_back(id < 0 ? name : std::to_string(id), value);
    }
    return constants;
}

void add_variable(Interface& interface, const Module& module, Token name, bool used) {
    const Declaration& variable = module.declarations.at(name);
    const Token space = variable.qualifiers.empty() ? "" : variable.qualifiers[0];
    if (space == "private") {
        return;
    }
    if (space != "workgroup" && space != "storage" && space != "uniform") {
        if (used) {
            fail(ErrorCode::unsupported, "kernel: ", name,
                 " is neither var<storage> nor var<uniform>; kernels bind arrays only");
        }
        return;
    }
    const Layout layout = module.layout_of(variable.type);
    const Resource resource{
        .name = std::string(name),
        .group = static_cast<std::uint32_t>(module.attribute(variable.attributes, "group", 0)),
        .binding = static_cast<std::uint32_t>(module.attribute(variable.attributes, "binding", 0)),
        .writable = std::ranges::count(variable.qualifiers, "read_write") > 0,
        .used = used,
        .min_bytes = layout.size,
        .data_bytes = layout.data_bytes,
    };
    if (space == "workgroup") {
        interface.workgroup_memory_bytes += used ? round_up(layout.size, 16) : 0;
    } else if (space == "storage") {
        interface.arrays.push_back(resource);
    } else {
        interface.declares_params = true;
        if (used && interface.params) {
            fail(ErrorCode::unsupported, "kernel: there can be one var<uniform>, got ",
                 interface.params->name, " and ", name, "; put them in one struct");
        }
        if (used) {
            interface.params = resource;
        }
    }
}

}  // namespace

Interface reflect(std::string_view source, const KernelOptions& options) {
    const std::vector<Token> tokens = tokenize(source);
    const Module module(tokens, options);
    const Token entry_point = find_entry_point(module, options.entry_point);
    Interface interface{.entry_point = std::string(entry_point),
                        .constants = keyed_constants(module, options)};
    interface.workgroup_size = workgroup_size(module, entry_point);

    std::set<Token> used;
    module.collect_uses(entry_point, used);
    for (const auto& [name, declaration] : module.declarations) {
        if (declaration.keyword == "var") {
            add_variable(interface, module, name, used.contains(name));
        }
    }
    std::ranges::stable_sort(interface.arrays, {}, [](const Resource& resource) {
        return std::pair(resource.group, resource.binding);
    });
    return interface;
}

}  // namespace windrow::detail::gpu
