#include "job.hpp"

#include <algorithm>
#include <tuple>
#include <windrow/elementwise.hpp>

#include "core/arrays.hpp"
#include "core/extents.hpp"
#include "core/images.hpp"
#include "io/extensions.hpp"
#include "io/pending_file.hpp"
#include "io/tiff/tags.hpp"
#include "io/write_image.hpp"
#include "io/write_png.hpp"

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
    return PictureSave{path, image, {source.profile, settings.quality, resolution, source.tags}};
}

Save save_view(const std::filesystem::path& path, const Image& image, const ImageFile& source,
               const Settings& settings) {
    ImageFile shown = source;
    shown.tags = std::make_shared<const detail::TiffTags>(
        (source.tags ? *source.tags : detail::TiffTags{}).of_view());
    if (!shown.tags->nodata || image.mask()) {
        return save_image(path, image, shown, settings);
    }
    // A mask that leaves nothing out keeps the writer from letting black pass for nodata.
    detail::Raster raster = detail::any_raster_of(image);
    raster.mask = Array::empty(image.device(), DType::u8, detail::pixel_shape(raster.extent));
    std::fill_n(detail::host_data<std::uint8_t>(raster.mask), raster.extent.pixels(), 1);
    return save_image(path, detail::image_of(std::move(raster)), shown, settings);
}

Save save_labels(const std::filesystem::path& path, const Regions& regions,
                 const ImageFile& source) {
    detail::check_largest_label(path, regions.count());
    const Array labels = regions.labels();
    const Device host = source.image.device();
    if (labels.device().is_gpu() && labels.rank() == 2 && detail::extension_of(path) == ".png") {
        detail::check_image_size(path, labels.shape()[1], labels.shape()[0]);
        // Half the bytes have to cross the bus, and be copied and read on the host.
        return [path, narrow = cast(labels, DType::u16).to(host), resolution = source.resolution] {
            std::ignore = detail::write_png_labels(path, narrow, resolution);
        };
    }
    return [path, source, wide = labels.to(host)] { write_labels_of(source, path, wide); };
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
