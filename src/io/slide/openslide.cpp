#include <openslide.h>

#include <algorithm>
#include <charconv>
#include <string_view>
#include <vector>

#include "core/arithmetic.hpp"
#include "core/rasters.hpp"
#include "cpu/parallel.hpp"
#include "io/formats.hpp"
#include "io/resolution.hpp"
#include "io/slide/module.hpp"

namespace windrow::detail {
namespace {

/// Of what one thread reads at a time. Tiles at its border are decoded twice, unless still cached.
constexpr std::int64_t piece_side = 1024;
constexpr double micrometres_per_inch = 25'400;

using Handle = std::unique_ptr<openslide_t, decltype(&openslide_close)>;

class Slide final : public WindowedFile {
public:
    Slide(const InputFile& file, Handle handle) : file_(file), handle_(std::move(handle)) {
        format.channels = {3, Meaning::color};
        openslide_get_level0_dimensions(handle_.get(), &format.extent.width, &format.extent.height);
        check();
        header.resolution =
            resolution_of(1 / property(OPENSLIDE_PROPERTY_NAME_MPP_X, 0.0),
                          1 / property(OPENSLIDE_PROPERTY_NAME_MPP_Y, 0.0), micrometres_per_inch);
        background_ = property(OPENSLIDE_PROPERTY_NAME_BACKGROUND_COLOR, background_, 16);
        if (const std::int64_t size = openslide_get_icc_profile_size(handle_.get()); size > 0) {
            header.profile.resize(size);
            openslide_read_icc_profile(handle_.get(), header.profile.data());
            check();
            if (!profile_is_for(header.profile, "RGB ")) {
                header.profile.clear();
                header.notes.emplace_back("its colour profile is not for RGB, and was left out");
            }
        }
    }

    [[nodiscard]] Raster read(const Device& cpu, const large::Box& part) const override {
        Raster raster = empty_raster(cpu, large::format_of(format, part));
        const std::int64_t across = ceil_div(part.width(), piece_side);
        cpu::parallel_for(cpu, across * ceil_div(part.rows(), piece_side), 1,
                          [&](std::int64_t begin, std::int64_t end) {
                              for (std::int64_t i = begin; i < end; ++i) {
                                  read_piece(part, i % across * piece_side, i / across * piece_side,
                                             host_view(raster));
                              }
                          });
        return raster;
    }

private:
    /// After an error, OpenSlide gives zeros and goes on reporting it.
    void check() const {
        if (const char* const error = openslide_get_error(handle_.get())) {
            file_.fail(ErrorCode::io, "the slide cannot be read: ", error);
        }
    }

    template <class Number, class... Base>
    Number property(const char* name, Number number, Base... base) const {
        if (const char* const value = openslide_get_property_value(handle_.get(), name)) {
            const std::string_view text(value);
            std::from_chars(text.data(), text.data() + text.size(), number, base...);
        }
        return number;
    }

    /// OpenSlide gives premultiplied ARGB, which is transparent where nothing was scanned.
    void read_piece(const large::Box& part, std::int64_t left, std::int64_t top,
                    const ImageView& view) const {
        const std::int64_t width = std::min(piece_side, view.width - left);
        const std::int64_t height = std::min(piece_side, view.height - top);
        std::vector<std::uint32_t> pixels(width * height);
        openslide_read_region(handle_.get(), pixels.data(), part.begin[2] + left,
                              part.begin[1] + top, 0, width, height);
        check();
        const std::uint32_t* from = pixels.data();
        for (std::int64_t y = 0; y < height; ++y) {
            std::uint8_t* to = row<std::uint8_t>(view, top + y) + (3 * left);
            for (std::int64_t x = 0; x < width; ++x) {
                const std::uint32_t pixel = *from++;
                const std::uint32_t clear = 255 - (pixel >> 24);
                for (const int shift : {16, 8, 0}) {
                    const std::uint32_t behind = (background_ >> shift) & 255;
                    *to++ = (pixel >> shift) + (clear == 0 ? 0 : ((behind * clear) + 127) / 255);
                }
            }
        }
    }

    const InputFile& file_;
    Handle handle_;
    std::uint32_t background_ = 0xffffff;
};

std::unique_ptr<WindowedFile> open_slide(const InputFile& file) {
    Handle handle(openslide_open(file.name().c_str()), openslide_close);
    return handle ? std::make_unique<Slide>(file, std::move(handle)) : nullptr;
}

}  // namespace

const SlideModule windrow_slide{open_slide};

}  // namespace windrow::detail
