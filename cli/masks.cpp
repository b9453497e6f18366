#include "masks.hpp"

#include <utility>

#include "core/fail.hpp"
#include "io/write_image.hpp"
#include "job.hpp"

namespace windrow::cli {

namespace fs = std::filesystem;

Masks::Masks(fs::path path, const CpuOptions& cpu, const ReadOptions& options)
    : cpu_(cpu), options_(options) {
    if (is_folder(path)) {
        folder_ = std::move(path);
    } else if (!path.empty()) {
        shared_ = read_mask(Device::cpu(cpu_), path, options_);
    }
}

Array Masks::read(const fs::path& input) const {
    if (folder_.empty()) {
        return shared_;
    }
    const fs::path path = find(folder_, input);
    if (path.empty()) {
        detail::fail(ErrorCode::io, folder_.string(), " holds no mask named ",
                     input.stem().string());
    }
    return read_mask(Device::cpu(cpu_), path, options_);
}

fs::path Masks::find(const fs::path& path, const fs::path& input) {
    if (!is_folder(path)) {
        return path;
    }
    for (const std::string& extension : detail::image_extensions()) {
        fs::path mask = path / input.stem();
        mask += extension;
        if (std::error_code ignored; fs::exists(mask, ignored)) {
            return mask;
        }
    }
    return {};
}

}  // namespace windrow::cli
