#include "regions/gather.hpp"

#include <algorithm>
#include <cstring>

#include "core/arithmetic.hpp"
#include "core/arrays.hpp"
#include "core/extents.hpp"
#include "core/fail.hpp"
#include "cpu/parallel.hpp"
#include "gpu/blocks.hpp"
#include "regions/labels.hpp"

namespace windrow {
namespace detail {
namespace {

constexpr std::int64_t gather_threads = 256;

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
    gpu::Recorder recorder(device, "paint_regions");
    const std::int64_t unit = job.bytes % 4 == 0 ? 4 : 1;
    const Kernel kernel =
        gpu::builtin(device, "regions/gather.wgsl", "main",
                     {{"SAMPLE_BYTES", unit}, {"CHANNELS", 1}, {"THREADS", gather_threads}});
    const GatherParams params{job.first_index, static_cast<std::uint32_t>(job.table.capacity()),
                              static_cast<std::uint32_t>(table_row_bytes(job) / unit),
                              static_cast<std::uint32_t>(job.offset / unit),
                              static_cast<std::uint32_t>(job.bytes / unit)};
    recorder.require_fits_binding(capacity_bytes(job.table));
    // Blocks start where a binding can, unless the rows are too wide for so many.
    const DeviceLimits& limits = gpu::limits(device);
    const std::int64_t item_bytes = std::max<std::int64_t>(job.bytes, 4);
    const bool aligns = item_bytes * limits.slice_alignment_bytes <= limits.max_binding_bytes;
    for (const Block& block : gpu::blocks(
             recorder, capacity_elements(job.indices),
             {.item_bytes = item_bytes, .multiple = aligns ? limits.slice_alignment_bytes : 1})) {
        const std::int64_t bytes = block.size() * job.bytes;
        recorder.dispatch(kernel,
                          {byte_range(job.indices, 4 * block.begin, 4 * block.size()), job.table,
                           byte_range(job.output, block.begin * job.bytes, bytes)},
                          ceil_div(bytes, 4 * gather_threads), params);
    }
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
    const Shape pixels = pixel_shape(any_label_extent("paint_regions", labels));
    require_same_device("paint_regions", labels.device(), values.device());
    require(values.rank() >= 1, "paint_regions: values must have a row for each region");
    const Array table = values.reshape(values.shape());
    Shape shape = table.shape();
    shape.erase(shape.begin());
    shape.insert(shape.begin(), pixels.begin(), pixels.end());
    if (table.size() == 0) {
        return Array::zeros(labels.device(), values.dtype(), shape);
    }
    return gather({.indices = labels.reshape(pixels),
                   .first_index = 1,
                   .table = table,
                   .bytes = capacity_bytes(table) / table.capacity(),
                   .output = Array::empty(labels.device(), values.dtype(), shape)});
}

}  // namespace windrow
