#include "flags.hpp"

#include <unistd.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <cstdio>

#include "core/fail.hpp"
#include "flag_values.hpp"

namespace windrow::cli {

struct Flags::Parser {
    Parser(const std::string& command, const std::string& summary) : app(summary, command) {}

    CLI::Option* add(const std::string& name, const std::string& value_name,
                     std::function<void(const std::string&)> read, const std::string& help,
                     const std::string& shown_default) {
        const auto callback = [read = std::move(read)](const CLI::results_t& values) {
            read(values.back());
            return true;
        };
        const std::string text = shown_default.empty() ? help : help + " [" + shown_default + "]";
        return app.add_option(name == "--output" ? "-o,--output" : name, callback, text)
            ->option_text(value_name)
            ->group(heading);
    }

    template <class T>
    void add_number(const std::string& name, const std::string& value_name, T& value,
                    const std::string& help) {
        add(
            name, value_name,
            [&value, name](const std::string& text) { value = parse_number<T>(name, text); }, help,
            value > 0 ? detail::concat(value) : "");
    }

    /// CLI11 would take the file "-a.png" for flags, and "[a,b]" for a list.
    [[nodiscard]] std::string protect_file_name(const std::string& argument) const {
        const bool awkward = argument.starts_with('-') || argument.starts_with('[');
        const bool is_file = awkward && argument != "--" &&
                             app.get_option_no_throw(argument) == nullptr &&
                             ::access(argument.c_str(), F_OK) == 0;
        return is_file ? "./" + argument : argument;
    }

    CLI::App app;
    std::string heading = "Options";
};

Flags::Flags(const std::string& command, const std::string& summary)
    : parser_(std::make_unique<Parser>(command, summary)) {
    parser_->app.set_help_flag("-h,--help")->group("");
    parser_->app.usage("Usage: " + command + " [OPTIONS]");
    const auto formatter = parser_->app.get_formatter();
    formatter->column_width(34);
    formatter->right_column_width(66);
    formatter->long_option_alignment_ratio(0.18F);
    formatter->label("POSITIONALS", "Inputs");
}

Flags::~Flags() = default;

void Flags::heading(const std::string& text) { parser_->heading = text; }

void Flags::add(const std::string& name, const std::string& value_name, int& value,
                const std::string& help) {
    parser_->add_number(name, value_name, value, help);
}

void Flags::add(const std::string& name, const std::string& value_name, std::int64_t& value,
                const std::string& help) {
    parser_->add_number(name, value_name, value, help);
}

void Flags::add(const std::string& name, const std::string& value_name, double& value,
                const std::string& help) {
    parser_->add_number(name, value_name, value, help);
}

void Flags::add(const std::string& name, const std::string& value_name, std::vector<double>& values,
                const std::string& help) {
    add_custom(
        name, value_name,
        [&values, name](const std::string& text) { values = parse_numbers(name, text); }, help);
}

void Flags::add(const std::string& name, const std::string& value_name, std::string& value,
                const std::string& help) {
    const auto read = [&value, name](const std::string& text) {
        detail::require(!text.empty(), name, " must not be empty");
        value = text;
    };
    parser_->add(name, value_name, read, help, value);
}

void Flags::add(const std::string& name, const std::string& value_name,
                std::map<std::string, std::string>& values, const std::string& help) {
    const auto read = [&values, name](const std::string& text) {
        for (const std::string_view pair : split_list(text)) {
            const std::size_t sign = pair.find('=');
            detail::require(sign != std::string::npos && sign > 0, name,
                            " must be KEY=VALUE pairs, got '", text, "'");
            values[std::string(pair.substr(0, sign))] = pair.substr(sign + 1);
        }
    };
    add_custom(name, value_name, read, help);
}

void Flags::add_custom(const std::string& name, const std::string& value_name,
                       std::function<void(const std::string&)> read, const std::string& help) {
    parser_->add(name, value_name, std::move(read), help, "");
}

void Flags::add_switch(const std::string& name, bool& value, const std::string& help) {
    parser_->app.add_flag_callback(name, [&value] { value = true; }, help)->group(parser_->heading);
}

void Flags::add_inputs(std::vector<std::string>& paths, const std::string& help) {
    const auto callback = [&paths](const CLI::results_t& values) {
        paths = values;
        return true;
    };
    parser_->app.add_option("IN", callback, help)
        ->expected(1, -1)
        ->allow_extra_args()
        ->option_text("...")
        ->required();
    parser_->app.usage("Usage: " + parser_->app.get_name() + " IN... -o OUT [OPTIONS]");
}

void Flags::add_words(const std::string& name, const std::vector<std::string>& words,
                      const std::string& current, std::function<void(std::size_t)> pick,
                      const std::string& help) {
    const std::string all = CLI::detail::join(words, "|");
    const auto read = [name, words, all, pick = std::move(pick)](const std::string& text) {
        const auto found = std::ranges::find(words, text);
        detail::require(found != words.end(), name, " must be one of ", all, ", got '", text, "'");
        pick(found - words.begin());
    };
    parser_->add(name, all, read, help, current);
}

void Flags::require(const std::string& name) { parser_->app.get_option(name)->required(); }

void Flags::exclude(const std::string& name, const std::string& other) {
    parser_->app.get_option(name)->excludes(parser_->app.get_option(other));
}

bool Flags::parse(const std::vector<std::string>& arguments) {
    // CLI11 takes them from the back.
    std::vector<std::string> reversed(arguments.rbegin(), arguments.rend());
    for (std::string& argument : reversed) {
        argument = parser_->protect_file_name(argument);
    }
    try {
        parser_->app.parse(reversed);
    } catch (const CLI::CallForHelp&) {
        std::fputs(parser_->app.help().c_str(), stdout);
        return false;
    } catch (const CLI::ParseError& error) {
        const std::string command = parser_->app.get_name();
        const std::string message = error.what();
        detail::fail(ErrorCode::invalid_argument,
                     message.starts_with(command) ? message.substr(command.size() + 2) : message,
                     " (see ", command, " --help)");
    }
    return true;
}

bool Flags::given(const std::string& name) const {
    const CLI::Option* const option = parser_->app.get_option_no_throw(name);
    return option != nullptr && option->count() > 0;
}

}  // namespace windrow::cli
