#include "gpu/reflect.hpp"

#include <algorithm>
#include <utility>

#include "core/arithmetic.hpp"
#include "core/fail.hpp"
#include "gpu/wgsl_evaluator.hpp"

namespace windrow::detail::gpu {
namespace {

class Module {
public:
    Module(Tokens tokens, const KernelOptions& options)
        : declarations(declarations_in(tokens)), evaluator_(declarations, options.constants) {}

    const Declarations declarations;

    /// The arguments of one of a declaration's attributes. None if it has no such attribute.
    std::vector<std::int64_t> attribute(Token owner, Token name) {
        const Attributes& attributes = declarations.at(owner).attributes;
        try {
            return attributes.contains(name) ? evaluator_.integers(attributes.at(name))
                                             : std::vector<std::int64_t>();
        } catch (const Unevaluated& cause) {
            refuse(concat('@', name), owner, cause);
        }
    }

    Layout layout_of(Token variable) {
        try {
            return evaluator_.layout_of(declarations.at(variable).type);
        } catch (const Unevaluated& cause) {
            refuse("size", variable, cause);
        }
    }

private:
    [[noreturn]] static void refuse(std::string_view what, Token owner, const Unevaluated& cause) {
        fail(ErrorCode::shader, "kernel: cannot work out the ", what, " of ", owner, ", because ",
             cause.what());
    }

    Evaluator evaluator_;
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

std::vector<std::pair<std::string, double>> keyed_constants(Module& module,
                                                            const KernelOptions& options) {
    std::vector<std::pair<std::string, double>> constants;
    for (const auto& [name, value] : options.constants) {
        const auto found = module.declarations.find(name);
        require(found != module.declarations.end() && found->second.keyword == "override",
                "kernel: the source has no override named ", name);
        const auto id = module.attribute(name, "id");
        constants.emplace_back(id.empty() ? name : std::to_string(id[0]), value);
    }
    return constants;
}

void add_variable(Interface& interface, Module& module, Token name, bool used) {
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
    const Layout layout = used ? module.layout_of(name) : Layout();
    if (space == "workgroup") {
        interface.workgroup_memory_bytes += round_up(layout.size, 16);
        return;
    }
    const Resource resource{
        .name = std::string(name),
        .group = static_cast<std::uint32_t>(module.attribute(name, "group").at(0)),
        .binding = static_cast<std::uint32_t>(module.attribute(name, "binding").at(0)),
        .writable = std::ranges::count(variable.qualifiers, "read_write") > 0,
        .used = used,
        .min_bytes = layout.size,
        .data_bytes = layout.data_bytes,
    };
    if (space == "storage") {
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
    Module module(tokens, options);
    const Token entry_point = find_entry_point(module, options.entry_point);
    Interface interface{.entry_point = std::string(entry_point),
                        .constants = keyed_constants(module, options)};
    std::vector<std::int64_t> size = module.attribute(entry_point, "workgroup_size");
    size.resize(interface.workgroup_size.size(), 1);
    std::ranges::copy(size, interface.workgroup_size.begin());

    const std::set<Token> used = names_used_by(entry_point, module.declarations);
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
