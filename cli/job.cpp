#include "job.hpp"

#include <algorithm>

#include "io/pending_file.hpp"
#include "io/write_image.hpp"

namespace windrow::cli {

std::filesystem::path Item::output(std::string_view flag) const {
    const auto found = std::ranges::find(outputs, flag, &Output::flag);
    return found == outputs.end() ? std::filesystem::path() : found->path;
}

void Job::check(const Item& item, std::int64_t width, std::int64_t height) const {
    for (const Output& output : item.outputs) {
        if (output.content == Content::picture) {
            detail::check_image_size(output.path, width, height);
        }
    }
}

bool is_folder(const std::filesystem::path& path) {
    std::error_code ignored;
    return std::filesystem::is_directory(path, ignored);
}

Image probe_image() {
    static constexpr std::uint8_t grey = 128;
    return wrap(Device::cpu({.threads = 1}),
                {.data = &grey, .width = 1, .height = 1, .channels = 1});
}

Save save_image(const std::filesystem::path& path, const Image& image, const ImageFile& source,
                const Settings& settings) {
    const auto ratio = [](std::int64_t now, std::int64_t before) {
        return static_cast<double>(now) / static_cast<double>(before);
    };
    const Resolution resolution{source.resolution.x * ratio(image.width(), source.image.width()),
                                source.resolution.y * ratio(image.height(), source.image.height())};
    return PictureSave{path, image, {source.profile, settings.quality, resolution}};
}

void PictureSave::operator()() const {
    if (animation.frames.empty()) {
        write_image(path, image, options);
    } else {
        detail::write_animation(path, animation, options);
    }
}

Save save_text(const std::filesystem::path& path, std::string text) {
    return [path, text = std::move(text)] {
        detail::PendingFile file(path);
        file.write(text);
        file.commit();
    };
}

}  // namespace windrow::cli
