#include "gpu/expand.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "core/fail.hpp"
#include "gpu/embedded.hpp"
#include "gpu/integer_expression.hpp"

namespace windrow::detail::gpu {
namespace {

using Lines = std::span<const std::string_view>;

std::string_view trimmed(std::string_view text) {
    text.remove_prefix(std::min(text.size(), text.find_first_not_of(" \t")));
    return text.substr(0, text.find_last_not_of(" \t\r") + 1);
}

/// Takes the first word off `text`.
std::string_view take_word(std::string_view& text) {
    text = trimmed(text);
    const std::string_view word = text.substr(0, text.find(' '));
    text = trimmed(text.substr(word.size()));
    return word;
}

std::string_view first_word(std::string_view line) { return take_word(line); }

/// The next #elif, #else, #endif or #endfor of the block that line `from` opens or continues.
std::size_t block_end(Lines lines, std::size_t from) {
    int depth = 0;
    for (std::size_t at = from + 1; at < lines.size(); ++at) {
        const std::string_view word = first_word(lines[at]);
        if (depth == 0 && (word.starts_with("#el") || word.starts_with("#end"))) {
            return at;
        }
        depth += word == "#if" || word == "#for" ? 1 : word.starts_with("#end") ? -1 : 0;
    }
    fail(ErrorCode::shader, "shader: nothing closes `", lines[from], "`");
}

class Expander {
public:
    Expander(const Defines& defines, Origins origins) : origins_(origins) {
        for (const Define& define : defines) {
            names_[define.name] = define.value;
        }
    }

    void add_source(std::string_view source, std::string_view file = {}) {
        std::vector<std::string_view> lines;
        while (!source.empty()) {
            lines.push_back(source.substr(0, source.find('\n')));
            source.remove_prefix(std::min(source.size(), lines.back().size() + 1));
        }
        const File outer = std::exchange(file_, {file, lines});
        add_lines(lines);
        file_ = outer;
    }

    void add_import(std::string_view file) {
        if (embedded_shader(file).empty()) {
            fail(ErrorCode::shader, "shader: there is no file ", file);
        }
        if (imported_.emplace(file).second) {
            add_source(embedded_shader(file), file);
        }
    }

    std::string output;

private:
    struct File {
        std::string_view name;
        Lines lines;
    };

    void add_lines(Lines lines) {
        for (std::size_t at = 0; at < lines.size(); ++at) {
            std::string_view rest = lines[at];
            const std::string_view word = take_word(rest);
            if (word == "#if") {
                at = add_branch(lines, at);
            } else if (word == "#for") {
                const std::size_t end = block_end(lines, at);
                add_loop(rest, lines.subspan(at + 1, end - at - 1));
                at = end;
            } else if (word == "#define") {
                const std::string name(take_word(rest));
                names_[name] = std::to_string(value_of(rest));
            } else if (word == "#import") {
                add_import(rest.substr(1, rest.rfind('"') - 1));
            } else {
                add_text(lines[at]);
                if (origins_ == Origins::noted) {
                    output += concat(" // ", file_.name, ':', &lines[at] - file_.lines.data() + 1);
                }
                output += '\n';
            }
        }
    }

    /// Returns the position of the #endif.
    std::size_t add_branch(Lines lines, std::size_t at) {
        bool taken = false;
        while (!first_word(lines[at]).starts_with("#end")) {
            const std::size_t end = block_end(lines, at);
            std::string_view condition = lines[at];
            if (!taken && (take_word(condition) == "#else" || value_of(condition) != 0)) {
                add_lines(lines.subspan(at + 1, end - at - 1));
                taken = true;
            }
            at = end;
        }
        return at;
    }

    void add_loop(std::string_view header, Lines body) {
        const std::string name(take_word(header));
        const std::string_view keyword = take_word(header);
        const std::size_t dots = header.find("..");
        if (keyword != "in" || dots == std::string_view::npos) {
            fail(ErrorCode::shader, "shader: expected `#for ", name, " in FIRST..END`");
        }
        const std::int64_t end = value_of(header.substr(dots + 2));
        for (std::int64_t index = value_of(header.substr(0, dots)); index < end; ++index) {
            names_[name] = std::to_string(index);
            add_lines(body);
        }
        names_.erase(name);
    }

    void add_text(std::string_view source_line) {
        std::string line(source_line.substr(0, source_line.find("//")));
        // From the right, so that one ${...} can make part of the name in another.
        for (std::size_t open = line.size(); open-- > 0;) {
            if (line[open] != '$' || line[open + 1] != '{') {
                continue;
            }
            const std::size_t close = line.find('}', open);
            if (close == std::string::npos) {
                fail(ErrorCode::shader, "shader: nothing closes `", line.substr(open), "`");
            }
            const auto inner = trimmed(std::string_view(line).substr(open + 2, close - open - 2));
            const auto named = names_.find(inner);
            line.replace(open, close + 1 - open,
                         named != names_.end() ? named->second : std::to_string(value_of(inner)));
        }
        output += line;
    }

    [[nodiscard]] std::int64_t value_of(std::string_view expression) const {
        const auto value = evaluate(with_text_compared(tokenize(expression)), [&](Token name) {
            const auto named = names_.find(name);
            return named == names_.end() ? std::nullopt : number_in(named->second);
        });
        if (!value) {
            fail(ErrorCode::shader, "shader: cannot evaluate `", expression, "`");
        }
        return *value;
    }

    static std::optional<std::int64_t> number_in(std::string_view text) {
        return evaluate(tokenize(text), [](Token) { return std::nullopt; });
    }

    /// Replaces each `NAME == word` and `NAME != word`, where NAME holds text, with 0 or 1.
    [[nodiscard]] std::vector<Token> with_text_compared(std::vector<Token> tokens) const {
        for (std::size_t at = 0; at + 3 < tokens.size(); ++at) {
            const auto named = names_.find(tokens[at]);
            const bool compares =
                (tokens[at + 1] == "=" || tokens[at + 1] == "!") && tokens[at + 2] == "=";
            if (named != names_.end() && compares && !number_in(named->second)) {
                const auto other = names_.find(tokens[at + 3]);
                const Token word = other != names_.end() ? Token(other->second) : tokens[at + 3];
                tokens[at] = (named->second == word) == (tokens[at + 1] == "=") ? "1" : "0";
                tokens.erase(tokens.begin() + at + 1, tokens.begin() + at + 4);
            }
        }
        return tokens;
    }

    Origins origins_;
    File file_;
    std::map<std::string, std::string, std::less<>> names_;
    std::set<std::string> imported_;
};

}  // namespace

std::string expand(std::string_view source, const Defines& defines) {
    Expander expander(defines, Origins::left_out);
    expander.add_source(source);
    return std::move(expander.output);
}

std::string expand_file(std::string_view file, const Defines& defines, Origins origins) {
    Expander expander(defines, origins);
    expander.add_import(file);
    return std::move(expander.output);
}

}  // namespace windrow::detail::gpu
