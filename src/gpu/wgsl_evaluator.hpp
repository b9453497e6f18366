#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>

#include "gpu/wgsl_declarations.hpp"
#include "gpu/wgsl_values.hpp"

namespace windrow::detail::gpu {

/// As the WGSL specification's "Alignment and Size" has it. An array of open length counts as one
/// element.
struct Layout {
    std::int64_t size = 0;
    std::int64_t alignment = 1;
    std::int64_t data_bytes = 0;  ///< The size without padding at the end.
};

/// Works out the constant and override expressions of a source, and its types, which depend on each
/// other. Throws Unevaluated for what it cannot be sure of.
class Evaluator {
public:
    Evaluator(const Declarations& declarations, const std::map<std::string, double>& overrides)
        : declarations_(declarations), overrides_(overrides) {}

    /// The values of an attribute's arguments.
    std::vector<std::int64_t> integers(Tokens arguments);
    Layout layout_of(Tokens type);

private:
    struct Type;
    using SharedType = std::shared_ptr<const Type>;
    class Parser;

    const Declarations& declarations_;
    const std::map<std::string, double>& overrides_;
    // Each name is worked out once, however often it is used.
    std::map<Token, Value> values_;
    std::map<Token, SharedType> types_;
    int depth_ = 0;
    int overrides_read_ = 0;
};

}  // namespace windrow::detail::gpu
