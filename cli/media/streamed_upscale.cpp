#include "streamed_upscale.hpp"

#include <algorithm>
#include <cmath>

#include "core/arithmetic.hpp"
#include "core/images.hpp"
#include "infer/transparency.hpp"
#include "infer/upscale.hpp"
#include "large/windows.hpp"
#include "resample/resize.hpp"
#include "saves.hpp"
#include "stream.hpp"
#include "upscale_bands.hpp"

namespace windrow::cli {
namespace {

namespace large = detail::large;
using detail::Extent;
using detail::Taps;
using large::Box;

/// With less of the model's result kept, what lies under one tile of the file would not fit a
/// block.
constexpr double least_kept_share = 1.0 / 16;

/// From the model's result to the one asked for.
class Resizing {
public:
    Resizing(const Extent& from, const Extent& to)
        : is_needed_(from != to),
          across_(from.width, to.width, ResizeMethod::lanczos),
          down_(from.height, to.height, ResizeMethod::lanczos),
          down_first_(to.height < from.height) {}

    /// What makes these pixels.
    [[nodiscard]] Box under(const Box& part) const {
        const auto end_of = [](const Taps& taps, std::int64_t end) {
            return taps.first(end - 1) + taps.count(end - 1);
        };
        return {{0, down_.first(part.begin[1]), across_.first(part.begin[2])},
                {1, end_of(down_, part.end[1]), end_of(across_, part.end[2])}};
    }

    /// `picture` is under(part), on the host.
    [[nodiscard]] Image apply(const Image& picture, const Box& part) const {
        if (!is_needed_) {
            return picture;
        }
        const detail::Raster& source = detail::raster_of(picture);
        const detail::Raster result =
            detail::empty_raster(source.device(), large::format_of(source, part));
        detail::resize_cpu(source,
                           {across_.part(part.begin[2], part.end[2]),
                            down_.part(part.begin[1], part.end[1]), down_first_},
                           result);
        return detail::image_of(result);
    }

private:
    bool is_needed_;
    Taps across_;
    Taps down_;
    bool down_first_;
};

/// For each picture that upscale_bands() makes in turn, the range of its samples in the whole
/// image.
std::vector<ValueRange> sample_ranges(const Stream& stream, bool starts_with_rgb) {
    const detail::RasterFormat& format = stream.source.format;
    std::vector<ValueRange> ranges(format.channels.colors());
    if (format.dtype == DType::u8 || format.dtype == DType::u16) {
        return ranges;
    }
    const large::Survey survey = large::survey_in_order(stream.walk, stream.source);
    const bool leads_with_colors = starts_with_rgb || format.channels.is_rgb();
    for (int band = 0; band < std::ssize(ranges); ++band) {
        const double origin = format.origins.empty() ? 0 : format.origins[band];
        ValueRange& range = ranges[leads_with_colors ? std::max(band - 2, 0) : band];
        range = {std::min(range.low, survey.extremes[band].low - origin),
                 std::max(range.high, survey.extremes[band].high - origin)};
    }
    return ranges;
}

}  // namespace

void stream_upscaled(const Stream& stream, const Model& model, UpscaleOptions options,
                     const EnlargePart& enlarge) {
    const detail::RasterFormat& format = stream.source.format;
    const Extent& before = format.extent;
    options.max_pixels = stream.settings.max_streamed_pixels;
    const Extent after = naming_max_pixels(
        [&] { return detail::upscaled_extent(before.width, before.height, model, options); });
    const std::int64_t scale = model.info().scale;
    const double kept = options.scale.value_or(scale) / static_cast<double>(scale);
    if (options.padding == Padding::wrap) {
        throw large::NeedsWhole("--padding wrap takes the whole image");
    }
    if (kept < least_kept_share) {
        throw large::NeedsWhole("--scale is less than a sixteenth of the model's");
    }
    if (kept > 1) {
        add_note(stream.item, detail::concat("the model enlarges ", scale,
                                             " times, and the rest is interpolated"));
    }

    const bool starts_with_rgb = stream.header.tags && stream.header.tags->starts_with_rgb;
    const std::vector<ValueRange> ranges = sample_ranges(stream, starts_with_rgb);
    const Resizing resizing({before.width * scale, before.height * scale}, after);
    const std::int64_t context = std::max(options.overlap.value_or(0), GridOptions().overlap) +
                                 detail::ceil_div(model.info().crop, scale) +
                                 detail::colour_extension;
    const double pixels =
        std::min(kept * kept, 1.0) * static_cast<double>(large::window_pixels(format));
    const large::Lattice lattice = stream.walk.lattice(after, {}, std::llround(pixels));
    TiledOutput output(stream, stream.item.output(), after, TiledOutput::Kind::samples);
    stream.walk.each("upscaling", lattice, [&](std::int64_t block) {
        const Box core = lattice.core(block);
        const Box needed = resizing.under(core);
        const large::Coarsening input{.factors = {1, scale, scale}};
        const Box window =
            input.within(needed).grown({0, context, context}, large::whole_of(before));
        const Box enlarged{{0, window.begin[1] * scale, window.begin[2] * scale},
                           {1, window.end[1] * scale, window.end[2] * scale}};
        auto range = ranges.begin();
        const auto enlarge_group = [&](const Image& picture) {
            const Image all = stream.walk.compute(picture, [&](const Image& there) {
                return enlarge(there, *range).to(picture.device());
            });
            ++range;
            return resizing.apply(large::crop(all, enlarged, needed), core);
        };
        output.write(core, upscale_bands(stream.source.read(window), starts_with_rgb, enlarge_group,
                                         PartOfResult{before, window, after, core}));
    });
    output.commit();
}

}  // namespace windrow::cli
