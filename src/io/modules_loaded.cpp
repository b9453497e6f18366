#include <dlfcn.h>

#include <filesystem>

#include "core/fail.hpp"
#include "core/system.hpp"
#include "io/modules.hpp"

namespace windrow::detail {

const void* module_table(std::string_view name) {
    namespace fs = std::filesystem;
    const std::string file = concat("windrow-", name, ".so");
    std::error_code ignored;
    const fs::path beside = program_path().parent_path();
    const fs::path installed = (beside / WINDROW_MODULES_FROM_PROGRAMS).lexically_normal();
    for (const fs::path& folder : {beside, installed}) {
        // Never the working folder, which may hold anybody's files.
        if (folder.is_absolute() && fs::exists(folder / file, ignored)) {
            void* const module = ::dlopen((folder / file).c_str(), RTLD_NOW);
            if (const void* const table = module != nullptr
                                              ? ::dlsym(module, concat("windrow_", name).c_str())
                                              : nullptr) {
                return table;
            }
            fail(ErrorCode::unsupported, "cannot load ", file, ": ", ::dlerror());
        }
    }
    fail(ErrorCode::unsupported, "this needs ", file, ", which is in neither ", beside.string(),
         " nor ", installed.string());
}

}  // namespace windrow::detail
