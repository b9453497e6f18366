#include <algorithm>
#include <cmath>
#include <cstring>
#include <windrow/elementwise.hpp>
#include <windrow/superpixels.hpp>

#include "core/arrays.hpp"
#include "core/fail.hpp"
#include "core/images.hpp"
#include "cpu/parallel.hpp"
#include "cpu/workers.hpp"
#include "primitives/band_ranges.hpp"
#include "primitives/flags.hpp"
#include "segment/band_levels.hpp"
#include "segment/band_methods.hpp"
#include "segment/methods.hpp"

namespace windrow {
namespace detail::segment {
namespace {

/// Far more than any picture needs, and few enough that a GPU's commands for them fit in memory.
constexpr int max_iterations = 1000;
/// Accuracy stops growing long before.
constexpr int max_oversample = 100;
/// From so many on, each thread keeps to its own images, and little is lost as the first ones end.
constexpr std::int64_t images_per_thread = 2;

void check_extent(std::string_view name, const Extent& extent) {
    // The sides go first, so that their product cannot overflow.
    if (std::max({extent.width, extent.height, extent.depth}) > max_side ||
        extent.pixels() > max_pixels) {
        fail(ErrorCode::limit_exceeded, name, ": an image may have at most ", max_side,
             " pixels a side and ", max_pixels, " in all, got ", extent.width, "x", extent.height,
             extent.axes == 3 ? concat("x", extent.depth) : "");
    }
}

void check_options(std::string_view name, const RasterFormat& format, const SlicOptions& options) {
    require(options.count >= 1, name, ": count must be at least 1, got ", options.count);
    const double least_size = std::ranges::min(format.spacing);
    require(options.size == 0 || (options.size >= least_size && std::isfinite(options.size)), name,
            ": size must be at least ", least_size,
            format.extent.axes == 3 ? ", the least spacing" : "", ", got ", options.size);
    require(options.compactness >= 0 && std::isfinite(options.compactness), name,
            ": compactness must be finite and not negative, got ", options.compactness);
    require(options.iterations >= 1 && options.iterations <= max_iterations, name,
            ": iterations must be from 1 to ", max_iterations, ", got ", options.iterations);
    require(options.row_step >= 0, name, ": row_step must not be negative, got ", options.row_step);
    require(options.color_space == ColorSpace::lab || options.color_space == ColorSpace::rgb, name,
            ": color_space must be lab or rgb, got ", static_cast<int>(options.color_space));
    given_ranges(name, format, options.range, options.band_ranges);
    check_extent(name, format.extent);
}

/// The image's raster, whose mask also leaves out what that of the options does.
Raster checked_raster(std::string_view name, const Image& image, const SlicOptions& options) {
    require(static_cast<bool>(image), name, ": image must be an image, got none");
    Raster raster = any_raster_of(image);
    check_options(name, raster, options);
    if (const Array flags = checked_mask(name, options.mask, raster)) {
        raster.mask = raster.mask ? select(flags, raster.mask, 0) : flags;
    }
    return raster;
}

void check_previous(std::string_view name, Method method, const ImageView& view,
                    const MethodOptions& options) {
    const WarmStart* const earlier = WarmStart::of(options.previous).get();
    if (earlier == nullptr && !options.previous.labels) {
        return;
    }
    require(earlier != nullptr && earlier->method == method &&
                earlier->color_space == options.color_space,
            name, ": previous must be a result of ", name, "(), in the same colour space");
    const ImageView& then = earlier->format;
    require(then.width == view.width && then.height == view.height && then.dtype == view.dtype,
            name, ": previous must be of a frame like this one, ", view.width, "x", view.height,
            " ", view.dtype, ", got ", then.width, "x", then.height, " ", then.dtype);
    require(options.oversample == 1 || options.oversample == earlier->oversample, name,
            ": previous was oversampled ", earlier->oversample, " times, so oversample cannot be ",
            options.oversample);
}

MethodOptions adaptive_options(std::string_view name, const SuperpixelsOptions& options) {
    require(options.oversample >= 1 && options.oversample <= max_oversample, name,
            ": oversample must be from 1 to ", max_oversample, ", got ", options.oversample);
    return {{.count = options.count,
             .size = options.size,
             .compactness = options.compactness,
             .iterations = options.iterations,
             .mask = options.mask,
             .range = options.range,
             .previous = options.previous,
             .band_ranges = options.band_ranges},
            options.oversample};
}

Superpixels run_single(std::string_view name, Method method, const Image& image,
                       const MethodOptions& options) {
    if (has_bands(name, image)) {
        return run_on_bands(name, method, checked_bands(name, image, options), options);
    }
    const Source source = checked_source(name, image, options);
    check_previous(name, method, source.view, options);
    Superpixels result = run_method(name, image.device(), method, source, options);
    result.labels = result.labels.reshape({image.height(), image.width()});
    return result;
}

/// How many images of a batch go through the stages together.
std::int64_t frames_at_once(const Device& device, Method method, const Source& source,
                            const MethodOptions& options) {
    // A mask gives each image a grid of its own, and each is merged by itself.
    if (!device.is_gpu() || options.oversample > 1 ||
        looks_for_hidden_pixels(method, source, options)) {
        return 1;
    }
    const ImageView& view = source.view;
    const std::int64_t pixels = view.width * view.height;
    const Grid grid = options.size != 0 ? grid_of_size(view.width, view.height, options.size)
                                        : grid_of_count(view.width, view.height,
                                                        static_cast<double>(options.count));
    // The largest array is the samples, a map, or the sums of up to four labels a cell.
    const std::int64_t bytes =
        std::max(pixels * std::max<std::int64_t>(4, view.channels * size_of(view.dtype)),
                 (4 * grid.cells() + 1) * std::int64_t{sizeof(Sums)}) +
        4096;
    return std::max<std::int64_t>(
        1, std::min(gpu::limits(device).max_binding_bytes / bytes, max_pixels / 4 / pixels));
}

void copy_into(const Array& from, const Array& to) {
    if (to.device().is_gpu()) {
        gpu::Recorder(to.device(), "copy").copy(from, to);
    } else {
        std::memcpy(host_bytes(to), host_bytes(from), capacity_bytes(to));
    }
}

Superpixels run_batch(std::string_view name, Method method, const Array& images,
                      const MethodOptions& options) {
    require(static_cast<bool>(images), name, ": images must be an array, got none");
    require_no_previous(name, options);
    const Shape shape = images.shape();
    require((shape.size() == 3 || (shape.size() == 4 && shape[3] >= 1 && shape[3] <= 4)) &&
                shape[1] >= 1 && shape[2] >= 1,
            name, ": images must have shape (images, height, width) or (images, height, width, ",
            "channels), with at least one pixel and 1 to 4 channels, got ", shape);
    const DType dtype = images.dtype();
    require(dtype == DType::u8 || dtype == DType::u16 || dtype == DType::f32, name,
            ": samples must be u8, u16 or f32, got ", dtype);
    const Device device = images.device();
    const Shape label_shape{shape[0], shape[1], shape[2]};
    const Channels channels =
        Channels::of_picture(shape.size() == 4 ? static_cast<int>(shape[3]) : 1);
    Source all{.view = {{nullptr, shape[2], shape[1], channels.count, dtype}, channels.meaning}};
    all.view.row_stride = all.view.width * all.view.channels * size_of(dtype);
    check_options(name, {.extent = {shape[2], shape[1]}, .channels = channels}, options);
    // A batch's mask has the shape of a volume's.
    all.mask =
        checked_mask(name, options.mask, {{.extent = {shape[2], shape[1], shape[0], 3}}, images});

    const auto run_frames = [&](const Device& worker, std::int64_t begin, std::int64_t end) {
        Source source = all;
        source.frames = end - begin;
        source.samples = images.slice(begin, end);
        source.view.data = device.is_gpu() ? nullptr : host_bytes(source.samples);
        source.mask = all.mask ? all.mask.slice(begin, end) : Array();
        const Superpixels part = run_method(name, worker, method, source, options);
        return WarmStart::result(part.labels, part.count, nullptr);
    };
    const std::int64_t step = frames_at_once(device, method, all, options);
    if (shape[0] != 0 && shape[0] <= step) {
        return run_frames(device, 0, shape[0]);
    }
    Superpixels result;
    result.labels = Array::empty(device, DType::u32, label_shape);
    result.count = Array::empty(device, DType::u32, {shape[0]});
    const auto run_part = [&](const Device& worker, std::int64_t begin) {
        const std::int64_t end = std::min(begin + step, shape[0]);
        const Superpixels part = run_frames(worker, begin, end);
        copy_into(part.labels, result.labels.slice(begin, end));
        copy_into(part.count, result.count.slice(begin, end));
    };
    if (!device.is_gpu() && shape[0] >= images_per_thread * cpu::thread_count(device)) {
        cpu::run_on_workers(device, shape[0], run_part);
        return result;
    }
    // One task for a GPU. The CPU's threads take an image each, and share the rows of the last.
    cpu::parallel_for(device, shape[0], device.is_gpu() ? shape[0] : 1,
                      [&](std::int64_t first, std::int64_t last) {
                          for (std::int64_t begin = first; begin < last; begin += step) {
                              run_part(device, begin);
                          }
                      });
    return result;
}

ValueRange range_of_bands(const Raster& raster) {
    gpu::Recorder recorder(raster.device(), "value_range");
    const std::vector ranges = with_origins(raster, finite_ranges(recorder, raster));
    return {std::ranges::min(ranges, {}, &ValueRange::low).low,
            std::ranges::max(ranges, {}, &ValueRange::high).high};
}

}  // namespace

void require_no_previous(std::string_view operation, const SlicOptions& options) {
    if (options.previous.labels || WarmStart::of(options.previous)) {
        fail(ErrorCode::unsupported, operation, ": previous is not supported");
    }
}

Source checked_source(std::string_view operation, const Image& image, const SlicOptions& options) {
    const Raster raster = checked_raster(operation, image, options);
    if (has_bands(operation, image)) {
        fail(ErrorCode::unsupported, operation, ": image must be a picture, got ",
             image.is_volume() ? "a volume" : "bands");
    }
    return source_of(raster, raster.mask);
}

bool has_bands(std::string_view operation, const Image& image) {
    require(static_cast<bool>(image), operation, ": image must be an image, got none");
    const bool has_origins = !any_raster_of(image).origins.empty();
    require(!has_origins || !image.has_alpha(), operation,
            ": a picture with alpha cannot lie on a large offset; subtract that first");
    return has_origins || !image.is_picture();
}

Raster checked_bands(std::string_view operation, const Image& image, const SlicOptions& options) {
    if (options.previous.labels || WarmStart::of(options.previous)) {
        fail(ErrorCode::unsupported, operation, ": previous is only for pictures, got ",
             image.is_volume() ? "a volume" : "bands");
    }
    return checked_raster(operation, image, options);
}

}  // namespace detail::segment

using detail::segment::Method;

ValueRange value_range(const Image& image, const Array& mask) {
    using namespace detail::segment;
    if (has_bands("value_range", image)) {
        return range_of_bands(checked_bands("value_range", image, {.mask = mask}));
    }
    const Source source = checked_source("value_range", image, {.mask = mask});
    detail::gpu::Recorder recorder(image.device(), "value_range");
    const Array ranges = find_ranges(recorder, source, std::nullopt);
    Range range{};
    ranges.read_bytes(std::as_writable_bytes(std::span(&range, 1)));
    return values_of(range, image.dtype());
}

Superpixels superpixels(const Image& image, const SuperpixelsOptions& options) {
    return detail::segment::run_single("superpixels", Method::adaptive, image,
                                       detail::segment::adaptive_options("superpixels", options));
}

Superpixels slic(const Image& image, const SlicOptions& options) {
    return detail::segment::run_single("slic", Method::slic, image, {options});
}

Superpixels superpixels_batch(const Array& images, const SuperpixelsOptions& options) {
    return detail::segment::run_batch(
        "superpixels_batch", Method::adaptive, images,
        detail::segment::adaptive_options("superpixels_batch", options));
}

Superpixels slic_batch(const Array& images, const SlicOptions& options) {
    return detail::segment::run_batch("slic_batch", Method::slic, images, {options});
}

}  // namespace windrow
