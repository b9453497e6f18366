#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <utility>
#include <vector>

namespace windrow::cli {

/// The flags of one subcommand. This is the one door to CLI11, whose header is slow to compile.
///
/// `name` is as in "--count", and `value_name` as in "N". A flag sets its variable, which must
/// outlive parse(). The help shows a variable's value as the default, unless it is 0 or empty.
class Flags {
public:
    Flags(const std::string& command, const std::string& summary);
    Flags(const Flags&) = delete;
    Flags& operator=(const Flags&) = delete;
    ~Flags();

    /// Later flags stand under this heading in the help.
    void heading(const std::string& text);

    void add(const std::string& name, const std::string& value_name, int& value,
             const std::string& help);
    void add(const std::string& name, const std::string& value_name, std::int64_t& value,
             const std::string& help);
    /// Takes finite numbers only.
    void add(const std::string& name, const std::string& value_name, double& value,
             const std::string& help);
    /// Takes numbers with commas between them.
    void add(const std::string& name, const std::string& value_name, std::vector<double>& values,
             const std::string& help);
    void add(const std::string& name, const std::string& value_name, std::string& value,
             const std::string& help);
    /// Takes KEY=VALUE pairs with commas between them.
    void add(const std::string& name, const std::string& value_name,
             std::map<std::string, std::string>& values, const std::string& help);
    /// Any other value. `read` throws ErrorCode::invalid_argument if the text is wrong.
    void add_custom(const std::string& name, const std::string& value_name,
                    std::function<void(const std::string&)> read, const std::string& help);
    void add_switch(const std::string& name, bool& value, const std::string& help);
    /// The arguments that belong to no flag: at least one.
    void add_inputs(std::vector<std::string>& paths, const std::string& help);

    template <class T>
    void add_choice(const std::string& name, T& value,
                    const std::vector<std::pair<std::string, T>>& choices,
                    const std::string& help) {
        std::vector<std::string> words;
        std::string current;
        for (const auto& [word, choice] : choices) {
            words.push_back(word);
            current = choice == value ? word : current;
        }
        const auto pick = [&value, choices](std::size_t index) { value = choices[index].second; };
        add_words(name, words, current, pick, help);
    }

    void require(const std::string& name);
    /// Refuses the two together.
    void exclude(const std::string& name, const std::string& other);

    /// Returns false if it printed the help instead. Wrong usage is ErrorCode::invalid_argument.
    bool parse(const std::vector<std::string>& arguments);
    /// False, too, for a flag that this subcommand lacks.
    [[nodiscard]] bool given(const std::string& name) const;

private:
    void add_words(const std::string& name, const std::vector<std::string>& words,
                   const std::string& current, std::function<void(std::size_t)> pick,
                   const std::string& help);

    struct Parser;
    std::unique_ptr<Parser> parser_;
};

}  // namespace windrow::cli
