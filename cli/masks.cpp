#include "masks.hpp"

#include <utility>

#include "core/fail.hpp"
#include "io/write_image.hpp"
#include "job.hpp"
#include "stream.hpp"

namespace windrow::cli {

namespace fs = std::filesystem;

Masks::Masks(fs::path path, const CpuOptions& cpu, const ReadOptions& options)
    : path_(std::move(path)), cpu_(cpu), options_(options) {
    if (!path_.empty() && !is_folder(path_) && (options.volume || !is_streamable_mask(path_))) {
        shared_ = read_mask(Device::cpu(cpu_), path_, options_);
    }
}

Array Masks::read(const fs::path& input) const {
    if (shared_ || path_.empty()) {
        return shared_;
    }
    return read_mask(Device::cpu(cpu_), file_for(input), options_);
}

fs::path Masks::file_for(const fs::path& input) const {
    fs::path path = find(path_, input);
    if (path.empty() && !path_.empty()) {
        detail::fail(ErrorCode::io, path_.string(), " holds no mask named ", input.stem().string());
    }
    return path;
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
