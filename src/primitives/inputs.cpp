#include "primitives/inputs.hpp"

#include <algorithm>
#include <limits>
#include <string>
#include <windrow/elementwise.hpp>

#include "core/arrays.hpp"
#include "core/fail.hpp"

namespace windrow::detail {
namespace {

/// As "u8, u16 or u32".
std::string list_of(std::initializer_list<DType> types) {
    std::string list;
    for (const DType& type : types) {
        if (!list.empty()) {
            list += &type + 1 == types.end() ? " or " : ", ";
        }
        list += name_of(type);
    }
    return list;
}

}  // namespace

void require_input(std::string_view operation, std::string_view name, const Array& array,
                   std::initializer_list<DType> types) {
    require(static_cast<bool>(array), operation, ": ", name, " must be an array, got none");
    if (std::ranges::find(types, array.dtype()) == types.end()) {
        fail(ErrorCode::invalid_argument, operation, ": ", name, " must be ", list_of(types),
             ", got ", array.dtype());
    }
    constexpr std::int64_t most = std::numeric_limits<std::uint32_t>::max();
    if (capacity_elements(array) > most) {
        fail(ErrorCode::limit_exceeded, operation, ": ", name, " must have at most ", most,
             " elements, got ", capacity_elements(array));
    }
}

void share_count(std::string_view operation, const std::vector<Array*>& arrays) {
    Array& first = *arrays.front();
    for (const Array* array : arrays) {
        require_same_device(operation, first.device(), array->device());
    }
    const auto counted =
        std::ranges::find_if(arrays, [](const Array* array) { return has_device_count(*array); });
    if (counted == arrays.end()) {
        return;
    }
    const std::int64_t capacity = (*counted)->capacity();
    if (std::ranges::all_of(arrays, [&](const Array* array) {
            return array->rank() > 0 && array->capacity() == capacity;
        })) {
        // If the counts do differ, the least keeps every read within what was written.
        Array least = (*counted)->count();
        for (const Array* array : arrays) {
            if (has_device_count(*array) && !same_memory(array->count(), least)) {
                least = minimum(least, array->count());
            }
        }
        first = with_count(first, least);
        return;
    }
    for (Array* array : arrays) {
        if (has_device_count(*array)) {
            *array = array->slice(0, array->shape().front());
        }
    }
}

Array empty_like(const Array& model, DType dtype) {
    const Array array = Array::empty(model.device(), dtype, capacity_shape(model));
    return has_device_count(model) ? with_count(array, model.count()) : array;
}

Array summands(std::string_view operation, const Array& values) {
    require_input(operation, "values", values,
                  {DType::u8, DType::u16, DType::u32, DType::i32, DType::f32});
    return size_of(values.dtype()) == 4 ? values : cast(values, DType::u32);
}

}  // namespace windrow::detail
