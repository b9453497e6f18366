#include "regions/gather.hpp"

#include <algorithm>
#include <cstring>

#include "core/arithmetic.hpp"
#include "core/arrays.hpp"
#include "core/fail.hpp"
#include "cpu/parallel.hpp"
#include "gpu/shaders.hpp"
#include "regions/labels.hpp"

namespace windrow {
namespace detail {
namespace {

constexpr std::int64_t workgroup_bytes = 256 * 4;

struct GatherParams {
    std::uint32_t first_index;
    std::uint32_t rows;
    std::uint32_t row_size;
    std::uint32_t offset;
    std::uint32_t size;
};

std::int64_t table_row_bytes(const Gather& job) {
    return capacity_bytes(job.table) / job.table.capacity();
}

void gather_gpu(const Gather& job) {
    const Device device = job.table.device();
    const std::int64_t unit = job.bytes % 4 == 0 ? 4 : 1;
    const Kernel kernel = gpu::builtin(device, "regions/gather.wgsl", "main",
                                       {{"SAMPLE_BYTES", unit}, {"CHANNELS", 1}});
    const GatherParams params{job.first_index, static_cast<std::uint32_t>(job.table.capacity()),
                              static_cast<std::uint32_t>(table_row_bytes(job) / unit),
                              static_cast<std::uint32_t>(job.offset / unit),
                              static_cast<std::uint32_t>(job.bytes / unit)};
    gpu::require_fits_binding("paint_regions", device, capacity_bytes(job.table));
    const std::int64_t count = capacity_elements(job.indices);
    const std::int64_t fitting =
        gpu::limits(device).max_binding_bytes / std::max<std::int64_t>(job.bytes, 4);
    const std::int64_t alignment = gpu::limits(device).slice_alignment_bytes;
    const std::int64_t band = fitting < alignment ? fitting : fitting / alignment * alignment;

    Batch batch(device, "paint_regions");
    for (std::int64_t first = 0; first < count; first += band) {
        const std::int64_t size = std::min(band, count - first);
        batch.dispatch(kernel,
                       {byte_range(job.indices, 4 * first, 4 * size), job.table,
                        byte_range(job.output, first * job.bytes, size * job.bytes)},
                       gpu::spread(device, ceil_div(size * job.bytes, workgroup_bytes)), params);
    }
    gpu::submit_soon(batch);
}

/// With a size that is known when compiling, a row is one move. 0 stands for any size.
template <std::int64_t KnownBytes>
void gather_range(const Gather& job, std::int64_t first, std::int64_t last) {
    const std::int64_t bytes = KnownBytes != 0 ? KnownBytes : job.bytes;
    const std::int64_t stride = table_row_bytes(job);
    const std::int64_t rows = job.table.capacity();
    const std::uint32_t first_index = job.first_index;
    const auto* const indices = host_data<const std::uint32_t>(job.indices);
    const std::byte* const table = host_bytes(job.table) + job.offset;
    std::byte* const output = host_bytes(job.output);
    for (std::int64_t i = first; i < last; ++i) {
        const std::uint32_t row = indices[i] - first_index;
        if (row < rows) {
            std::memcpy(output + (i * bytes), table + (row * stride), bytes);
        } else {
            std::memset(output + (i * bytes), 0, bytes);
        }
    }
}

void gather_cpu(const Gather& job) {
    const auto range = job.bytes == 1    ? gather_range<1>
                       : job.bytes == 3  ? gather_range<3>
                       : job.bytes == 4  ? gather_range<4>
                       : job.bytes == 12 ? gather_range<12>
                                         : gather_range<0>;
    cpu::parallel_for(job.table.device(), capacity_elements(job.indices),
                      ceil_div(cpu::copy_grain, job.bytes),
                      [&](std::int64_t first, std::int64_t last) { range(job, first, last); });
}

}  // namespace

Array gather(const Gather& job) {
    (job.table.device().is_gpu() ? gather_gpu : gather_cpu)(job);
    return job.output;
}

}  // namespace detail

Array paint_regions(const Array& labels, const Array& values) {
    using namespace detail;
    const auto [height, width] = label_extent("paint_regions", labels);
    require_same_device("paint_regions", labels.device(), values.device());
    require(values.rank() >= 1, "paint_regions: values must have a row for each region");
    const Array table = values.reshape(values.shape());
    Shape shape = table.shape();
    shape[0] = width;
    shape.insert(shape.begin(), height);
    if (table.size() == 0) {
        return Array::zeros(labels.device(), values.dtype(), shape);
    }
    return gather({.indices = labels.reshape({height, width}),
                   .first_index = 1,
                   .table = table,
                   .bytes = capacity_bytes(table) / table.capacity(),
                   .output = Array::empty(labels.device(), values.dtype(), shape)});
}

}  // namespace windrow
