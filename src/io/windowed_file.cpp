#include "io/windowed_file.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "core/images.hpp"
#include "io/extensions.hpp"
#include "io/modules.hpp"
#include "io/read_file.hpp"
#include "io/slide/module.hpp"
#include "io/tiff/reader.hpp"
#include "io/vips/module.hpp"

namespace windrow::detail {
namespace {

class WindowedTiff final : public WindowedFile {
public:
    WindowedTiff(const InputFile& file, const ReadOptions& options) : reader_(file, options) {
        const TiffDescription& about = reader_.description();
        format = about.format;
        header = header_of(about);
        obstacle = about.needs_conversion.empty() ? "" : "it has " + about.needs_conversion;
        is_sequential = about.has_compressed_strips;
    }

    [[nodiscard]] Raster read(const Device& cpu, const large::Box& part) const override {
        return reader_.read(cpu, {part.begin[2], part.begin[1], part.width(), part.rows()});
    }

private:
    TiffReader reader_;
};

class ChosenBands final : public WindowedFile {
public:
    ChosenBands(std::unique_ptr<WindowedFile> all, std::vector<int> bands)
        : all_(std::move(all)), bands_(std::move(bands)) {
        format = all_->format;
        format.channels = channels_of_bands(format.channels, bands_);
        header = all_->header;
        if (!format.channels.is_rgb()) {
            header.profile.clear();
        }
    }

    [[nodiscard]] Raster read(const Device& cpu, const large::Box& part) const override {
        return with_bands(all_->read(cpu, part), bands_);
    }

private:
    std::unique_ptr<WindowedFile> all_;
    std::vector<int> bands_;
};

std::unique_ptr<WindowedFile> open_slide(const InputFile& file, const ReadOptions& options) {
    if (options.volume || !is_named_as_slide(file.name())) {
        return nullptr;
    }
    std::unique_ptr<WindowedFile> slide = load_module<SlideModule>().open(file);
    if (!slide || options.band_numbers.empty()) {
        return slide;
    }
    std::vector<int> bands = chosen_bands(file, options.band_numbers, slide->format.channels.count);
    return std::make_unique<ChosenBands>(std::move(slide), std::move(bands));
}

}  // namespace

bool is_named_as_slide(const std::filesystem::path& path) {
    constexpr std::array extensions{".svs", ".ndpi", ".scn",     ".bif", ".mrxs",
                                    ".vms", ".vmu",  ".svslide", ".dcm"};
    return std::ranges::count(extensions, extension_of(path)) > 0;
}

std::unique_ptr<WindowedFile> open_windowed(const InputFile& file, const ReadOptions& options) {
    std::unique_ptr<WindowedFile> slide = open_slide(file, options);
    if (slide || options.volume || file.type().kind != FileKind::tiff) {
        return slide;
    }
    return std::make_unique<WindowedTiff>(file, options);
}

std::optional<DecodedFile> decode_slide(const Device& cpu, const InputFile& file,
                                        const ReadOptions& options, const SizeHook& on_size) {
    const std::unique_ptr<WindowedFile> slide = open_slide(file, options);
    if (!slide) {
        return std::nullopt;
    }
    const Extent& extent = slide->format.extent;
    check_size(file, slide->format, options.max_pixels);
    on_size(extent.width, extent.height, 1);
    DecodedFile decoded = slide->header;
    decoded.image = image_of(slide->read(cpu, large::whole_of(extent)));
    if (options.to_srgb && !decoded.profile.empty()) {
        load_module<VipsModule>().convert_to_srgb(file, decoded);
    }
    return decoded;
}

}  // namespace windrow::detail
