#include "regions/stats.hpp"

#include "core/arrays.hpp"
#include "core/extents.hpp"
#include "core/fail.hpp"
#include "core/images.hpp"
#include "regions/gather.hpp"
#include "regions/labels.hpp"

namespace windrow {

using namespace detail;

namespace {

RegionStats measure(gpu::Recorder& recorder, StatsJob job) {
    const Device& device = recorder.device();
    const std::int64_t count = job.regions.count();
    const std::int64_t axes = job.extent.axes;
    job.stats = {.area = Array::empty(device, DType::u32, {count}),
                 .centroid = Array::empty(device, DType::f32, {count, axes}),
                 .bounds = Array::empty(device, DType::u32, {count, 2 * axes})};
    if (job.samples) {
        job.stats.mean = Array::empty(device, DType::f32, {count, job.channels});
        job.stats.variance = Array::empty(device, DType::f32, {count, job.channels});
    }
    if (job.extremes) {
        job.stats.minimum = Array::empty(device, DType::f32, {count, job.channels});
        job.stats.maximum = Array::empty(device, DType::f32, {count, job.channels});
    }
    if (count > 0 && device.is_gpu()) {
        stats_gpu(recorder, job);
    } else if (count > 0) {
        stats_cpu(job);
    }
    return job.stats;
}

RegionStats measure(std::string_view name, const StatsJob& job) {
    gpu::Recorder recorder(job.regions.labels().device(), name);
    return measure(recorder, job);
}

RegionStats measure_image(const Regions& regions, const Image& image, bool extremes) {
    constexpr std::string_view name = "region_stats";
    const Array labels = regions.labels();
    const Extent extent = any_label_extent(name, labels);
    if (!image) {
        return measure(name, {regions, extent});
    }
    const Array kept = labels_in_mask(name, labels, image);
    const Raster& raster = any_raster_of(image);
    return measure(name, {.regions = {kept, regions.count()},
                          .extent = raster.extent,
                          .samples = dense_samples(raster),
                          .channels = raster.channels.count,
                          .extremes = extremes});
}

/// Those of a batch, from those of the volume whose slices are its images.
RegionStats within_images(RegionStats stats) {
    const Device device = stats.area.device();
    const std::int64_t count = stats.area.size();
    // The 32-bit words at `places` in each row.
    const auto columns = [&](const Array& table, std::initializer_list<std::uint32_t> places) {
        Array taken = Array::empty(device, table.dtype(), {count, std::ssize(places)});
        std::vector<std::uint32_t> indices;
        for (std::int64_t row = 0; row < table.size(); row += table.size() / count) {
            for (const std::uint32_t place : places) {
                indices.push_back(static_cast<std::uint32_t>(row) + place);
            }
        }
        return count == 0 ? taken
                          : gather({.indices = upload(device, indices),
                                    .table = table.reshape({table.size()}),
                                    .bytes = 4,
                                    .output = taken});
    };
    stats.batch = columns(stats.bounds, {2}).reshape({count});
    stats.bounds = columns(stats.bounds, {0, 1, 3, 4});
    stats.centroid = columns(stats.centroid, {0, 1});
    return stats;
}

}  // namespace

RegionStats detail::measure_moments(const Regions& regions, const Image& image) {
    return measure_image(regions, image, false);
}

RegionStats detail::measure_bit_fields(gpu::Recorder& recorder, const Regions& regions,
                                       const Array& words, const BitFields& fields) {
    return measure(recorder, {regions, any_label_extent(recorder.operation(), regions.labels()),
                              words, std::ssize(fields.masks), fields});
}

RegionStats region_stats(const Regions& regions, const Image& image) {
    const RegionStats stats = measure_image(regions, image, true);
    return regions.is_batch() ? within_images(stats) : stats;
}

Array region_mean(const Regions& regions, const Array& features) {
    constexpr std::string_view name = "region_mean";
    const Shape shape = features.shape();
    require_over_labels(name, regions.labels(), "feature array", features.device(), shape);
    require(features.dtype() != DType::f16, name, ": features must be integers or f32, got f16");
    const Extent extent = any_label_extent(name, regions.labels());
    Shape rows(shape.begin() + extent.axes - 1, shape.end());
    rows[0] = regions.count();
    return measure(name,
                   {regions, extent, features.reshape(shape), features.size() / extent.pixels()})
        .mean.reshape(rows);
}

}  // namespace windrow
