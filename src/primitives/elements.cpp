#include "primitives/elements.hpp"

#include "core/arithmetic.hpp"
#include "core/arrays.hpp"

namespace windrow::detail {

Kernel element_kernel(const Device& device, std::string_view file, std::string_view entry_point,
                      gpu::Defines defines) {
    defines.emplace_back("THREADS", primitive_threads);
    return gpu::builtin(device, file, entry_point, defines);
}

Array ElementBlock::bytes_of(const Array& array, std::int64_t bytes) const {
    return byte_range(array, begin * bytes, size() * bytes);
}

Array ElementBlock::quads_of(const Array& array) const {
    return padded(bytes_of(array, size_of(array.dtype())));
}

std::vector<ElementBlock> element_blocks(const gpu::Recorder& recorder, const Array& array,
                                         const gpu::Demand& demand) {
    const std::int64_t elements = capacity_elements(array);
    if (elements == 0) {
        return {};
    }
    const bool counted = has_device_count(array);
    const Array count = counted ? array.count() : Array::empty(array.device(), DType::u32, {1});
    const std::uint32_t capacity = as_u32(counted ? array.capacity() : 0);
    const std::uint32_t per_entry = as_u32(counted ? elements / capacity : 0);

    std::vector<ElementBlock> result;
    for (const Block& block : gpu::blocks(recorder, elements, demand)) {
        result.push_back(
            {block, {as_u32(block.begin), as_u32(block.size()), capacity, per_entry}, count});
    }
    return result;
}

}  // namespace windrow::detail
