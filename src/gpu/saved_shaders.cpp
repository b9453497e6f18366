#include "gpu/saved_shaders.hpp"

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <random>

#include "core/fail.hpp"
#include "gpu/expand.hpp"

namespace windrow::detail::gpu {

void save_shader_if_asked(std::string_view file, std::string_view entry_point,
                          const Defines& defines) {
    const char* const folder = std::getenv("WINDROW_SAVE_SHADERS");
    if (folder == nullptr) {
        return;
    }
    std::string heading = concat("// ", file, ':', entry_point);
    for (const Define& define : defines) {
        heading += concat(' ', define.name, '=', define.value);
    }
    std::ranges::replace(heading, '\n', ' ');

    namespace fs = std::filesystem;
    const fs::path path = fs::path(folder) / concat(fs::path(file).stem().string(), '-',
                                                    std::hash<std::string>()(heading), ".wgsl");
    // Other processes save the same variant, and this one may exit at any moment.
    const fs::path partial = fs::path(path).replace_extension(concat(std::random_device()()));
    std::ofstream out(partial);
    out << heading << '\n' << expand_file(file, defines, Origins::noted);
    out.close();
    if (!out) {
        fail(ErrorCode::io, "WINDROW_SAVE_SHADERS: cannot write to the folder ", folder);
    }
    fs::rename(partial, path);
}

}  // namespace windrow::detail::gpu
