#include "regions/adjacency.hpp"

#include <algorithm>
#include <bit>
#include <windrow/primitives.hpp>

#include "core/arrays.hpp"
#include "core/fail.hpp"
#include "regions/gather.hpp"
#include "regions/labels.hpp"

namespace windrow {

using namespace detail;

namespace {

// Connected regions have fewer than three borders each, being a planar graph. Only labels in
// several pieces make the table grow.
constexpr std::int64_t borders_per_region = 3;
// Compact cells in a volume have about 14 neighbours.
constexpr std::int64_t borders_per_solid = 7;
// Border lengths are 32-bit, and a voxel has three faces of its own.
constexpr std::int64_t max_voxels = 0xffffffff / 3;
constexpr std::int64_t growth = 4;

/// The rows that `indices` names, from `column` on, as an array of this shape.
Array take(const Array& table, const Array& indices, std::int64_t column, const Shape& shape) {
    return gather({.indices = indices,
                   .table = table,
                   .offset = 4 * column,
                   .bytes = shape.size() == 1 ? 4 : 4 * shape[1],
                   .output = Array::empty(table.device(), DType::u32, shape)});
}

/// Where a pair lies in the table depends on timing. Sorting takes that away.
Adjacency sorted_borders(const BorderTable& table, std::int64_t regions) {
    const std::int64_t edges = table.count;
    const SortOptions by_label{.key_bits =
                                   static_cast<int>(std::bit_width<std::uint64_t>(regions))};
    Array slots = byte_range(compact_indices(table.lengths), 0, 4 * edges, DType::u32);
    for (const int column : {1, 0}) {
        slots = sort_by_key(take(table.pairs, slots, column, {edges}), slots, by_label).values;
    }
    return {take(table.pairs, slots, 0, {edges, 2}), take(table.lengths, slots, 0, {edges})};
}

}  // namespace

BorderTable detail::count_borders(gpu::Recorder& recorder, const Regions& regions,
                                  const FaceWeights& weights) {
    const Device& device = recorder.device();
    const std::int64_t occupied = std::min(regions.count(), regions.labels().size());
    const Extent extent = any_label_extent(recorder.operation(), regions.labels());
    if (extent.axes == 3 && extent.pixels() > max_voxels) {
        fail(ErrorCode::limit_exceeded, recorder.operation(), ": at most ", max_voxels,
             " voxels, got ", regions.labels().shape());
    }
    const std::int64_t each = extent.axes == 3 ? borders_per_solid : borders_per_region;
    for (std::int64_t slots = slots_for_borders(each * occupied);; slots *= growth) {
        BorderTable table = empty_border_table(device, slots, regions.count());
        if (device.is_gpu()) {
            count_borders_gpu(recorder, regions, weights, table);
        } else {
            count_borders_cpu(regions, weights, table);
        }
        table.count = table.used.read<std::uint32_t>()[0];
        if (table.count <= slots / 2) {
            return table;
        }
    }
}

Adjacency region_adjacency(const Regions& regions) {
    const Device device = regions.labels().device();
    gpu::Recorder recorder(device, "region_adjacency");
    const BorderTable table =
        count_borders(recorder, regions, {1, 1, regions.is_batch() ? 0U : 1U});
    if (table.count == 0) {
        return {Array::empty(device, DType::u32, {0, 2}), Array::empty(device, DType::u32, {0})};
    }
    return sorted_borders(table, regions.count());
}

}  // namespace windrow
