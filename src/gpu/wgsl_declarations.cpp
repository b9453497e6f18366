#include "gpu/wgsl_declarations.hpp"

#include <algorithm>
#include <array>
#include <utility>

namespace windrow::detail::gpu {
namespace {

void take_declaration(Tokens& tokens, Declarations& declarations) {
    Declaration declaration{take_attributes(tokens)};
    if (tokens.empty()) {
        return;
    }
    declaration.keyword = tokens[0];
    const bool braced = tokens[0] == "fn" || tokens[0] == "struct";
    const std::size_t end = braced ? closing_bracket(tokens, find_outside_brackets(tokens, "{"))
                                   : find_outside_brackets(tokens, ";");
    Tokens rest = between(tokens, 1, end);
    tokens = between(tokens, end + 1);
    if (!rest.empty() && rest[0] == "<") {
        declaration.qualifiers = between(rest, 1, find_outside_brackets(rest, ">"));
        rest = between(rest, declaration.qualifiers.size() + 2);
    }
    constexpr std::array<Token, 6> naming{"fn", "struct", "var", "const", "override", "alias"};
    if (rest.empty() || std::ranges::count(naming, declaration.keyword) == 0) {
        return;
    }
    if (braced) {
        declaration.body = between(rest, declaration.keyword == "struct" ? 2 : 1);
    } else {
        const std::size_t equals = find_outside_brackets(rest, "=");
        declaration.type = between(rest, 2, equals);
        declaration.body = between(rest, equals + 1);
    }
    declarations[rest[0]] = std::move(declaration);
}

/// Finds the names in a function that none of its parameters or locals hides.
class FreeNames {
public:
    explicit FreeNames(Tokens function) {
        const std::size_t body = find_outside_brackets(function, "{");
        for (std::size_t at = 1; at < body; ++at) {
            if (function[at] == ":") {
                declare(function[at - 1]);
            }
        }
        for (Tokens rest = between(function, body); !rest.empty();) {
            rest = between(rest, read(rest));
        }
    }

    std::set<Token> names;

private:
    struct Scope {
        bool of_for = false;  ///< Holds a loop's own variable, and ends with the loop's body.
        std::vector<Token> locals;
    };

    /// Returns how many tokens it dealt with.
    std::size_t read(Tokens tokens) {
        const Token token = tokens[0];
        if (token == "@") {
            Tokens after = tokens;
            take_attributes(after);
            return std::max<std::size_t>(1, tokens.size() - after.size());
        }
        if (token == "let" || token == "var" || token == "const") {
            return read_local(tokens);
        }
        if (token == "{" || token == "for") {
            scopes_.push_back({.of_for = token == "for"});
        } else if (token == "}") {
            end_scope();
            if (scopes_.back().of_for) {
                end_scope();
            }
        } else if (token == ";" && !being_declared_.empty()) {
            declare(std::exchange(being_declared_, {}));
        } else if (is_identifier(token) && !hidden_.contains(token)) {
            names.insert(token);
        }
        return token == "." ? 2 : 1;
    }

    /// Up to the initialiser, which still sees the name that the local will hide.
    std::size_t read_local(Tokens tokens) {
        const Tokens statement = between(tokens, 0, find_outside_brackets(tokens, ";"));
        const bool qualified = statement.size() > 1 && statement[1] == "<";
        const std::size_t name = qualified ? find_outside_brackets(statement, ">") + 1 : 1;
        being_declared_ = name < statement.size() ? statement[name] : Token();
        return find_outside_brackets(statement, "=");
    }

    void declare(Token name) {
        scopes_.back().locals.push_back(name);
        hidden_.insert(name);
    }

    void end_scope() {
        if (scopes_.size() > 1) {
            for (const Token name : scopes_.back().locals) {
                hidden_.erase(hidden_.find(name));
            }
            scopes_.pop_back();
        }
    }

    std::vector<Scope> scopes_{1};
    std::multiset<Token> hidden_;
    Token being_declared_;
};

}  // namespace

Attributes take_attributes(Tokens& tokens) {
    Attributes attributes;
    while (tokens.size() > 2 && tokens[0] == "@") {
        const std::size_t end = tokens[2] == "(" ? closing_bracket(tokens, 2) : 1;
        attributes[tokens[1]] = between(tokens, 3, end);
        tokens = between(tokens, end + 1);
    }
    return attributes;
}

Declarations declarations_in(Tokens tokens) {
    Declarations declarations;
    while (!tokens.empty()) {
        take_declaration(tokens, declarations);
    }
    return declarations;
}

std::set<Token> names_used_by(Token function, const Declarations& declarations) {
    std::set<Token> used;
    std::vector<Token> unread{function};
    while (!unread.empty()) {
        const FreeNames free(declarations.at(unread.back()).body);
        unread.pop_back();
        for (const Token name : free.names) {
            const auto found = declarations.find(name);
            if (found != declarations.end() && used.insert(name).second &&
                found->second.keyword == "fn") {
                unread.push_back(name);
            }
        }
    }
    return used;
}

}  // namespace windrow::detail::gpu
