#include <atomic>

#include "core/arithmetic.hpp"
#include "core/arrays.hpp"
#include "core/images.hpp"
#include "cpu/parallel.hpp"
#include "filters/levels.hpp"

namespace windrow::detail {
namespace {

constexpr std::int64_t pixels_per_task = 1 << 16;

template <class Body>
void for_each_row(const Raster& raster, const Body& body) {
    cpu::parallel_for(raster.device(), raster.extent.rows(),
                      ceil_div(pixels_per_task, raster.extent.width),
                      [&](std::int64_t begin, std::int64_t end) {
                          for (std::int64_t y = begin; y < end; ++y) {
                              body(y);
                          }
                      });
}

template <class T>
void quantise_row(const T* samples, std::int64_t width, Channels channels, Stretch<T> stretch,
                  std::uint8_t* levels) {
    const std::int64_t count = width * channels.count;
    std::transform(samples, samples + count, levels, stretch);
    for (std::int64_t i = channels.colors(); channels.has_alpha() && i < count;
         i += channels.count) {
        // What can be seen at all must not become masked.
        levels[i] = std::max<std::uint8_t>(alpha_level(samples[i]), samples[i] != 0);
    }
}

template <class T>
bool is_on_a_level(T sample) {
    const double level = unrounded_level(sample);
    return level == nearest_level(level);
}

template <class T>
bool row_fits(const T* pixel, std::int64_t width, Channels channels, const std::uint8_t* mask) {
    for (std::int64_t x = 0; x < width; ++x, pixel += channels.count) {
        const bool hidden = (mask != nullptr && mask[x] == 0) ||
                            (channels.has_alpha() && pixel[channels.colors()] == 0);
        if (!hidden && !std::all_of(pixel, pixel + channels.colors(), is_on_a_level<T>)) {
            return false;
        }
    }
    return true;
}

}  // namespace

void quantise_cpu(const Raster& source, const ValueRange& range, const Raster& levels) {
    const RasterView from = host_view(source);
    const RasterView to = host_view(levels);
    with_sample_type(source.dtype, [&]<class T>(T) {
        for_each_row(source, [&](std::int64_t y) {
            quantise_row(row<const T>(from, y), from.width, source.channels, Stretch<T>(range),
                         row<std::uint8_t>(to, y));
        });
    });
}

bool fits_8_bits_cpu(const Raster& source, const Array& mask) {
    const RasterView view = host_view(source);
    const auto* const flags = mask ? host_data<const std::uint8_t>(mask) : nullptr;
    std::atomic<bool> fits = true;
    with_sample_type(source.dtype, [&]<class T>(T) {
        for_each_row(source, [&](std::int64_t y) {
            const std::uint8_t* const shown = mask ? flags + (y * view.width) : nullptr;
            if (fits && !row_fits(row<const T>(view, y), view.width, source.channels, shown)) {
                fits = false;
            }
        });
    });
    return fits;
}

}  // namespace windrow::detail
