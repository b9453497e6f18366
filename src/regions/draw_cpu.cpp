// The twin of draw.wgsl. It copies each row, and then draws over it where the labels change.

#include <algorithm>
#include <bit>
#include <cmath>

#include "core/arrays.hpp"
#include "core/extents.hpp"
#include "core/rasters.hpp"
#include "cpu/parallel.hpp"
#include "primitives/rows.hpp"
#include "regions/draw.hpp"
#include "regions/labels.hpp"

namespace windrow::detail {
namespace {

template <class T>
void copy_row(const T* from, int channels, std::int64_t width, T* to, int to_channels) {
    if (channels == to_channels) {
        std::copy_n(from, width * channels, to);
        return;
    }
    for (std::int64_t x = 0; x < width; ++x, from += channels, to += to_channels) {
        to[0] = to[1] = to[2] = from[0];
        to[to_channels - 1] = from[channels - 1];
    }
}

/// The nearest, though a mean of 32-bit integers may have been rounded up past the greatest.
template <class T>
T sample_near(float mean) {
    if constexpr (std::is_integral_v<T>) {
        return static_cast<T>(std::min<double>(std::rint(mean), std::numeric_limits<T>::max()));
    } else {
        return mean;
    }
}

template <class T>
void fill_run(T* pixels, std::int64_t count, Channels channels, const float* mean) {
    for (int c = 0; c < channels.colors(); ++c) {
        const T value = sample_near<T>(mean[c]);
        for (std::int64_t x = 0; x < count; ++x) {
            pixels[(x * channels.count) + c] = value;
        }
    }
}

template <class T>
void draw_rows(const DrawJob& job, std::int64_t first, std::int64_t last) {
    const ImageView from = host_view(job.image);
    const RasterView to = host_view(job.output);
    const std::int64_t width = to.width;
    const float* const means = job.means ? host_data<const float>(job.means) : nullptr;
    const std::int64_t regions = job.means ? job.means.capacity() : 0;
    std::array<T, 4> line{};
    for (std::size_t c = 0; c < line.size(); ++c) {
        line[c] = std::is_integral_v<T> ? static_cast<T>(job.line[c])
                                        : static_cast<T>(std::bit_cast<float>(job.line[c]));
    }
    std::vector<std::uint32_t> changes(width + position_slack);

    for (std::int64_t y = first; y < last; ++y) {
        const auto* const labels = host_data<const std::uint32_t>(job.labels) + (y * width);
        T* const out = row<T>(to, y);
        copy_row(row<const T>(from, y), from.channels, width, out, to.channels);
        if (means != nullptr) {
            for_each_run(labels, width, regions, changes.data(),
                         [&](std::int64_t label, std::int64_t begin, std::int64_t end) {
                             fill_run(out + (begin * to.channels), end - begin, channels_of(to),
                                      means + ((label - 1) * to.channels));
                         });
            continue;
        }
        const std::uint8_t* const mask = mask_row(job.image, y);
        const auto mark = [&](std::int64_t count) {
            for (const std::int64_t x : std::span(changes.data(), count)) {
                if (mask == nullptr || mask[x] != 0) {
                    std::copy_n(line.begin(), to.channels, out + (x * to.channels));
                }
            }
        };
        mark(find_differences(labels, labels + 1, width - 1, changes.data()));
        mark(find_differences(labels, labels + width, (y + 1) % to.height != 0 ? width : 0,
                              changes.data()));
    }
}

}  // namespace

void draw_cpu(const DrawJob& job) {
    const auto rows = with_value_type(job.image.dtype, []<class T>(T) { return &draw_rows<T>; });
    cpu::parallel_for(job.image.device(), job.image.extent.rows(),
                      rows_per_task(job.image.extent.width),
                      [&](std::int64_t first, std::int64_t last) { rows(job, first, last); });
}

}  // namespace windrow::detail
