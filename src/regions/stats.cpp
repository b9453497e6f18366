#include "regions/stats.hpp"

#include "core/arrays.hpp"
#include "core/fail.hpp"
#include "regions/labels.hpp"

namespace windrow {

using namespace detail;

namespace {

RegionStats measure(gpu::Recorder& recorder, StatsJob job) {
    const Device& device = recorder.device();
    const std::int64_t count = job.regions.count();
    job.stats = {.area = Array::empty(device, DType::u32, {count}),
                 .centroid = Array::empty(device, DType::f32, {count, 2}),
                 .bounds = Array::empty(device, DType::u32, {count, 4})};
    if (job.samples) {
        job.stats.mean = Array::empty(device, DType::f32, {count, job.channels});
        job.stats.variance = Array::empty(device, DType::f32, {count, job.channels});
    }
    if (count > 0 && device.is_gpu()) {
        stats_gpu(recorder, job);
    } else if (count > 0) {
        stats_cpu(job);
    }
    return job.stats;
}

RegionStats measure(const Regions& regions, const Array& samples) {
    gpu::Recorder recorder(regions.labels().device(), "region_stats");
    return measure(recorder, {regions, samples, samples ? samples.shape()[2] : 0});
}

}  // namespace

RegionStats detail::measure_bit_fields(gpu::Recorder& recorder, const Regions& regions,
                                       const Array& words, const BitFields& fields) {
    return measure(recorder, {regions, words, std::ssize(fields.masks), fields});
}

RegionStats region_stats(const Regions& regions, const Image& image) {
    if (!image) {
        return measure(regions, {});
    }
    require_over_labels("region_stats", regions.labels(), image);
    return measure(regions, to_array(image));
}

Array region_mean(const Regions& regions, const Array& features) {
    const Shape shape = features.shape();
    require_over_labels("region_mean", regions.labels(), "feature array", features.device(), shape);
    const DType dtype = features.dtype();
    require(dtype == DType::u8 || dtype == DType::u16 || dtype == DType::f32,
            "region_mean: features must be u8, u16 or f32, got ", dtype);
    Shape rows(shape.begin() + 1, shape.end());
    rows[0] = regions.count();
    const std::int64_t channels = features.size() / (shape[0] * shape[1]);
    return measure(regions, features.reshape({shape[0], shape[1], channels})).mean.reshape(rows);
}

}  // namespace windrow
