#include "large/coarse.hpp"

#include <algorithm>
#include <cmath>
#include <type_traits>
#include <vector>

#include "core/arithmetic.hpp"
#include "core/arrays.hpp"
#include "core/extents.hpp"
#include "core/images.hpp"
#include "cpu/parallel.hpp"
#include "large/windows.hpp"

namespace windrow::detail::large {
namespace {

/// A pixel must resemble one neighbour more by this share of the range. Noise alone would fray the
/// boundaries in plain areas.
constexpr double clear_difference = 10. / 255;

const std::uint8_t* flags_of(const Array& flags) {
    return flags ? host_data<const std::uint8_t>(flags) : nullptr;
}

template <class T>
T rounded(double mean) {
    return static_cast<T>(std::is_integral_v<T> ? std::floor(mean + 0.5) : mean);
}

template <class T>
class Refinement {
public:
    Refinement(const Raster& raster, std::span<const ValueRange> ranges, const Array& labels)
        : device_(raster.device()),
          sides_(sides_of(raster.extent)),
          dense_(dense_samples(raster)),
          flags_(visible_flags(raster)),
          samples_(host_data<const T>(dense_)),
          visible_(flags_of(flags_)),
          labels_(host_data<std::uint32_t>(labels)),
          channels_(raster.channels.count) {
        for (const ValueRange& range : ranges) {
            weights_.push_back(1 / (range.high - range.low) / static_cast<double>(ranges.size()));
        }
    }

    void run(const Point& factors) const {
        Point steps = factors;
        for (std::int64_t gap = std::ranges::max(factors); gap > 1; gap /= 2) {
            for (int axis = 2; axis >= 0; --axis) {
                if (steps[axis] == gap) {
                    // Where nothing tells, boundaries end up midway, and so never on a seam.
                    halve(axis, steps, gap == factors[axis] && gap > 2);
                    steps[axis] /= 2;
                }
            }
        }
        if (visible_ != nullptr) {
            for (std::int64_t i = 0; i < sides_[0] * sides_[1] * sides_[2]; ++i) {
                labels_[i] = visible_[i] != 0 ? labels_[i] : 0;
            }
        }
    }

private:
    [[nodiscard]] double distance(std::int64_t a, std::int64_t b) const {
        double sum = 0;
        for (std::size_t c = 0; c < weights_.size(); ++c) {
            sum += weights_[c] * std::abs(static_cast<double>(samples_[(a * channels_) + c]) -
                                          static_cast<double>(samples_[(b * channels_) + c]));
        }
        return sum;
    }

    [[nodiscard]] std::uint32_t choose(std::int64_t pixel, std::int64_t usual,
                                       std::int64_t other) const {
        if (labels_[usual] == labels_[other] || labels_[usual] == 0 || labels_[other] == 0) {
            return std::max(labels_[usual], labels_[other]);
        }
        if (visible_ != nullptr && (visible_[usual] == 0 || visible_[other] == 0)) {
            return labels_[visible_[other] != 0 ? other : usual];
        }
        const bool is_like_other =
            (visible_ == nullptr || visible_[pixel] != 0) &&
            distance(pixel, other) + clear_difference < distance(pixel, usual);
        return labels_[is_like_other ? other : usual];
    }

    /// Labels the pixels midway between those that are `steps` apart along one axis.
    void halve(int axis, const Point& steps, bool prefers_earlier) const {
        Point first{};
        first[axis] = steps[axis] / 2;
        const std::int64_t reach = Box{.end = sides_}.index(first[0], first[1], first[2]);
        const auto along = [&](int i) {
            return ceil_div(std::max<std::int64_t>(sides_[i] - first[i], 0), steps[i]);
        };
        const std::int64_t side = prefers_earlier ? -reach : reach;
        const auto label_rows = [&](std::int64_t begin, std::int64_t end) {
            for (std::int64_t row = begin; row < end; ++row) {
                const std::int64_t z = first[0] + (row / along(1) * steps[0]);
                const std::int64_t y = first[1] + (row % along(1) * steps[1]);
                const std::int64_t start = ((z * sides_[1]) + y) * sides_[2];
                // From here on, no labelled pixel follows along the axis.
                const bool is_last_row = z + first[0] >= sides_[0] || y + first[1] >= sides_[1];
                const std::int64_t last = is_last_row ? 0 : sides_[2] - first[2];
                for (std::int64_t x = first[2]; x < sides_[2]; x += steps[2]) {
                    const std::int64_t pixel = start + x;
                    labels_[pixel] = x < last ? choose(pixel, pixel + side, pixel - side)
                                              : labels_[pixel - reach];
                }
            }
        };
        cpu::parallel_for(device_, along(0) * along(1), ceil_div(cpu::copy_grain, sides_[2]),
                          label_rows);
    }

    Device device_;
    Point sides_;
    Array dense_;
    Array flags_;
    const T* samples_;
    const std::uint8_t* visible_;
    std::uint32_t* labels_;
    std::int64_t channels_;
    std::vector<double> weights_;
};

}  // namespace

Box Coarsening::within(const Box& part) const {
    Box box;
    for (int axis = 0; axis < 3; ++axis) {
        box.begin[axis] = ceil_div(part.begin[axis], factors[axis]);
        box.end[axis] = ceil_div(part.end[axis], factors[axis]);
    }
    return box;
}

Box Coarsening::under(const Box& coarse) const {
    Box box;
    for (int axis = 0; axis < 3; ++axis) {
        const std::int64_t factor = factors[axis];
        const std::int64_t end = coarse.end[axis] * factor;
        box.begin[axis] = std::max<std::int64_t>(0, (coarse.begin[axis] * factor) - (factor / 2));
        box.end[axis] = end >= whole.end[axis] ? whole.end[axis] : end - (factor / 2);
    }
    return box;
}

Box Coarsening::around(const Box& part) const { return within(between(part)); }

Box Coarsening::between(const Box& part) const {
    Box box;
    for (int axis = 0; axis < 3; ++axis) {
        box.begin[axis] = part.begin[axis] / factors[axis] * factors[axis];
        box.end[axis] = std::min(whole.end[axis], round_up(part.end[axis] - 1, factors[axis]) + 1);
    }
    return box;
}

RasterFormat Coarsening::coarse_format(RasterFormat format) const {
    format = format_of(format, within(whole));
    if (format.channels.has_alpha()) {
        format.channels = {format.channels.colors(), Meaning::color};
    }
    for (int axis = 0; axis < 3 && format.extent.axes == 3; ++axis) {
        format.spacing[axis] *= static_cast<double>(factors[axis]);
    }
    return format;
}

Image Coarsening::shrink(const Image& image, const Box& coarse) const {
    const Raster& source = any_raster_of(image);
    const Array samples = dense_samples(source);
    const Array flags = visible_flags(source);
    const std::uint8_t* const visible = flags_of(flags);
    const Box window = under(coarse);
    Raster result = empty_raster(image.device(), format_of(coarse_format(source), coarse));
    result.mask = Array::empty(image.device(), DType::u8, pixel_shape(result.extent));
    const int colors = result.channels.count;
    const std::int64_t height = result.extent.height;

    const auto shrink_pixel = [&]<class T>(const Point& at, const T* from, T* to,
                                           std::vector<double>& sums) {
        const Box cell = under({at, {at[0] + 1, at[1] + 1, at[2] + 1}});
        std::ranges::fill(sums, 0);
        double area = 0;
        cell.for_each_row([&](std::int64_t z, std::int64_t y) {
            const std::int64_t start = window.index(z, y, cell.begin[2]);
            for (std::int64_t i = start; i < start + cell.width(); ++i) {
                if (visible == nullptr || visible[i] != 0) {
                    ++area;
                    for (int c = 0; c < colors; ++c) {
                        sums[c] += from[(i * source.channels.count) + c];
                    }
                }
            }
        });
        for (int c = 0; c < colors; ++c) {
            to[c] = rounded<T>(sums[c] / std::max(area, 1.0));
        }
        return area > 0;
    };
    cpu::parallel_for(image.device(), coarse.rows(), 1, [&](std::int64_t begin, std::int64_t end) {
        std::vector<double> sums(colors);
        auto* const mask = host_data<std::uint8_t>(result.mask);
        with_value_type(source.dtype, [&]<class T>(T) {
            const T* const from = host_data<const T>(samples);
            T* const to = host_data<T>(result.samples);
            for (std::int64_t row = begin; row < end; ++row) {
                Point at{coarse.begin[0] + (row / height), coarse.begin[1] + (row % height),
                         coarse.begin[2]};
                for (std::int64_t i = row * coarse.width(); at[2] < coarse.end[2]; ++at[2], ++i) {
                    mask[i] = shrink_pixel(at, from, to + (i * colors), sums) ? 1 : 0;
                }
            }
        });
    });
    if (!flags) {
        result.mask = {};
    }
    return image_of(result);
}

Array Coarsening::refine(const Array& labels, const Image& image,
                         std::span<const ValueRange> ranges, const Box& part) const {
    const Raster& raster = any_raster_of(image);
    const Box window = between(part);
    const Box coarse = around(part);
    const Array fine = Array::empty(image.device(), DType::u32, pixel_shape(raster.extent));
    const std::uint32_t* from = host_data<const std::uint32_t>(labels);
    auto* const to = host_data<std::uint32_t>(fine);
    coarse.for_each_row([&](std::int64_t z, std::int64_t y) {
        for (std::int64_t x = coarse.begin[2]; x < coarse.end[2]; ++x) {
            to[window.index(z * factors[0], y * factors[1], x * factors[2])] = *from++;
        }
    });
    with_value_type(raster.dtype,
                    [&]<class T>(T) { Refinement<T>(raster, ranges, fine).run(factors); });
    return crop(fine, window, part);
}

}  // namespace windrow::detail::large
