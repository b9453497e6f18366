#include "core/fail.hpp"
#include "io/cairo/module.hpp"
#include "io/modules.hpp"
#include "io/vips/module.hpp"

namespace windrow::detail {

const void* module_table(std::string_view name) {
    if (name == VipsModule::name) {
        return &windrow_vips;
    }
    if (name == CairoModule::name) {
        return &windrow_cairo;
    }
    fail(ErrorCode::unsupported, "only the command has the module for ", name);
}

}  // namespace windrow::detail
