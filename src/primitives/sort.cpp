#include "primitives/sort.hpp"

#include "core/arrays.hpp"
#include "core/fail.hpp"
#include "primitives/inputs.hpp"

namespace windrow {
namespace detail {
namespace {

void require_column(std::string_view operation, std::string_view name, const Array& array) {
    require_input(operation, name, array, {DType::u32, DType::i32, DType::f32});
    require(array.rank() == 1, operation, ": ", name, " must have one dimension, got ",
            capacity_shape(array));
}

Sorted run(std::string_view operation, const Sorted& input, const SortOptions& options) {
    require(options.key_bits >= 1 && options.key_bits <= 32, operation,
            ": key_bits must be 1 to 32, got ", options.key_bits);
    require(options.key_bits == 32 || input.keys.dtype() == DType::u32, operation,
            ": key_bits below 32 needs u32 keys, got ", input.keys.dtype());
    if (input.keys.capacity() == 0) {
        return empty_like(input);
    }
    const Device device = input.keys.device();
    gpu::Recorder recorder(device, operation);
    return device.is_gpu() ? sort_gpu(recorder, input, options.key_bits)
                           : sort_cpu(input, options.key_bits);
}

}  // namespace

Sorted empty_like(const Sorted& input) {
    return {.keys = empty_like(input.keys, input.keys.dtype()),
            .values = input.values ? empty_like(input.keys, input.values.dtype()) : Array()};
}

}  // namespace detail

Array sort(const Array& keys, const SortOptions& options) {
    detail::require_column("sort", "keys", keys);
    return detail::run("sort", {.keys = keys}, options).keys;
}

Sorted sort_by_key(const Array& keys, const Array& values, const SortOptions& options) {
    detail::require_column("sort_by_key", "keys", keys);
    detail::require_column("sort_by_key", "values", values);
    Sorted input{.keys = keys, .values = values};
    detail::share_count("sort_by_key", {&input.keys, &input.values});
    detail::require(input.keys.capacity() == input.values.capacity(),
                    "sort_by_key: there must be as many values as keys, ", input.keys.capacity(),
                    ", got ", input.values.capacity());
    return detail::run("sort_by_key", input, options);
}

}  // namespace windrow
