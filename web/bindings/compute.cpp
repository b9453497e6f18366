// Arrays, primitives and users' kernels.

#include <wasm_simd128.h>

#include <windrow/batch.hpp>
#include <windrow/elementwise.hpp>
#include <windrow/primitives.hpp>

#include "bindings/call.hpp"
#include "core/arrays.hpp"
#include "core/fail.hpp"

namespace windrow::web {
namespace {

/// The first argument of a call that has no options.
Array only_array(const Call& call, const char* name) {
    call.options().finish();
    return call.argument(0, name).array();
}

val upload(Call& call) {
    const Array array = only_array(call, "data");
    return call.argument(0, "data").is_picture() ? call.result(to_image(array))
                                                 : call.result(array);
}

/// Memory for the worker to copy a frame to.
val new_frame(Call& call) {
    const Array pixels = Array::empty(Device::cpu(), DType::u8, call.argument(0, "shape").shape());
    return call.keep(pixels, view_of(detail::host_bytes(pixels), pixels.size()));
}

/// Turns a new_frame() from the browser's own order of channels, in place.
val make_rgba(Call& call) {
    const Array pixels = call.argument(0, "frame").kept_array();
    const std::string order = call.argument(1, "order").text();
    const v128_t alpha = wasm_u32x4_splat(order.ends_with('X') ? 0xff000000 : 0);
    const bool swaps = order.starts_with('B');
    std::byte* const first = detail::host_bytes(pixels);
    const std::byte* const end = first + pixels.size();
    // The last vector may end in the allocation's padding.
    for (std::byte* at = first; at < end; at += sizeof(v128_t)) {
        const v128_t four = wasm_v128_or(wasm_v128_load(at), alpha);
        const v128_t swapped =
            wasm_i8x16_shuffle(four, four, 2, 1, 0, 3, 6, 5, 4, 7, 10, 9, 8, 11, 14, 13, 12, 15);
        wasm_v128_store(at, swaps ? swapped : four);
    }
    return {};
}

void add_arrays(Operations& table) {
    // The page keeps the results of the first two, and reads that of the third.
    table["upload"] = table["adopt_buffer"] = table["read"] = upload;
    table["new_frame"] = new_frame;
    table["make_rgba"] = make_rgba;
    table["zeros"] = [](Call& call) {
        call.options().finish();
        return call.result(Array::zeros(call.device(), call.argument(0, "dtype").dtype(),
                                        call.argument(1, "shape").shape()));
    };
    table["slice"] = [](Call& call) {
        return call.result(
            call.argument(0, "array")
                .kept_array()
                .slice(call.argument(1, "begin").integer(), call.argument(2, "end").integer()));
    };
    table["reshape"] = [](Call& call) {
        return call.result(
            call.argument(0, "array").kept_array().reshape(call.argument(1, "shape").shape()));
    };
    table["free"] = [](Call& call) {
        Call::free(static_cast<int>(call.argument(0, "id").integer()));
        return val();
    };
    table["wait"] = [](Call& call) {
        call.options().finish();
        call.device().wait();
        return val();
    };
    table["counters"] = [](Call& call) {
        call.options().finish();
        const DeviceCounters counters = call.device().counters();
        return object({{"live_bytes", counters.live_bytes},
                       {"pooled_bytes", counters.pooled_bytes},
                       {"allocations", counters.allocations},
                       {"submits", counters.submits},
                       {"compiles", counters.compiles}});
    };
}

SortOptions sort_options(const Call& call) {
    SortOptions options;
    call.options()("key_bits", options.key_bits).finish();
    return options;
}

Operand operand_of(const Value& value) {
    if (!value.is_number()) {
        return value.array();
    }
    // JavaScript cannot tell 1 from 1.0, and an integer suits arrays of every type.
    const double number = value.number();
    const bool is_whole = std::abs(number) <= 0x1p32 && number == std::trunc(number);
    return is_whole ? Operand(value.integer()) : Operand(number);
}

void add_primitives(Operations& table) {
    table["scan"] = [](Call& call) {
        ScanOptions options;
        call.options()("inclusive", options.inclusive).finish();
        const Scan scanned = scan(call.argument(0, "values").array(), options);
        return object({{"sums", call.result(scanned.sums)}, {"total", call.result(scanned.total)}});
    };
    table["exclusive_scan"] = [](Call& call) {
        return call.result(exclusive_scan(only_array(call, "values")));
    };
    table["inclusive_scan"] = [](Call& call) {
        return call.result(inclusive_scan(only_array(call, "values")));
    };
    table["reduce"] = [](Call& call) {
        Reduction reduction = Reduction::sum;
        call.options()("reduction", reduction, "sum min max").finish();
        return call.result(reduce(call.argument(0, "values").array(), reduction));
    };
    table["compact"] = [](Call& call) {
        return call.result(compact(only_array(call, "values"), call.argument(1, "flags").array()));
    };
    table["compact_indices"] = [](Call& call) {
        return call.result(compact_indices(only_array(call, "flags")));
    };
    table["sort"] = [](Call& call) {
        return call.result(sort(call.argument(0, "keys").array(), sort_options(call)));
    };
    table["sort_by_key"] = [](Call& call) {
        const Sorted sorted = sort_by_key(call.argument(0, "keys").array(),
                                          call.argument(1, "values").array(), sort_options(call));
        return object({{"keys", call.result(sorted.keys)}, {"values", call.result(sorted.values)}});
    };
    table["histogram"] = [](Call& call) {
        HistogramOptions options;
        call.options()("bins", options.bins)("range", options.range).finish();
        return call.result(histogram(call.argument(0, "values").array(), options));
    };
    table["cast"] = [](Call& call) {
        return call.result(cast(only_array(call, "values"), call.argument(1, "dtype").dtype()));
    };
    table["elementwise"] = [](Call& call) {
        call.options().finish();
        std::vector<Operand> operands;
        for (const Value& operand : call.argument(1, "operands").items()) {
            operands.push_back(operand_of(operand));
        }
        return call.result(elementwise(call.argument(0, "name").text(), operands));
    };
}

val compile(Call& call) {
    KernelOptions options;
    Options given = call.options();
    if (const Value constants = given.take("constants"); constants.is_given()) {
        for (const std::string& name : constants.keys()) {
            options.constants[name] = constants.member(name).number();
        }
    }
    given("entry_point", options.entry_point).finish();
    const Kernel kernel(call.device(), call.argument(0, "wgsl").text(), options);
    return call.keep(kernel, object({{"workgroup_size", list(kernel.workgroup_size())}}));
}

Shape extent_of(const Value& value) {
    Shape extent = value.is_number() ? Shape{value.integer()} : value.shape();
    if (extent.empty() || extent.size() > 3) {
        value.refuse("a number, or a list of 1 to 3");
    }
    extent.resize(3, 1);
    return extent;
}

DispatchSize size_of_dispatch(Options& given) {
    const Value in_threads = given.take("threads");
    const Value in_workgroups = given.take("workgroups");
    const Value on_device = given.take("indirect");
    detail::require(in_threads.is_given() + in_workgroups.is_given() + on_device.is_given() == 1,
                    "dispatch: give one of threads, workgroups and indirect");
    if (on_device.is_given()) {
        return indirect(on_device.array());
    }
    const Shape extent = extent_of(in_threads.is_given() ? in_threads : in_workgroups);
    return (in_threads.is_given() ? threads : workgroups)(extent[0], extent[1], extent[2]);
}

val run_kernel(Call& call) {
    Options given = call.options();
    const DispatchSize size = size_of_dispatch(given);
    std::vector<std::byte> params;
    if (const Value value = given.take("params"); value.is_given()) {
        params.resize(byte_length(value.bytes()));
        copy_array_buffer(value.bytes(), params.data());
    }
    given.finish();

    // Arrays are on the CPU beside a software adapter, or after a call that fell back.
    std::vector<Array> kept;
    std::vector<Array> bound;
    for (const Value& array : call.argument(1, "arrays").items()) {
        kept.push_back(array.kept_array());
        bound.push_back(array.array());
    }
    dispatch(call.argument(0, "kernel").kept<Kernel>("a Kernel"), bound, size,
             Params(std::span<const std::byte>(params)));
    for (std::size_t index = 0; index < kept.size(); ++index) {
        if (!kept[index].device().is_gpu()) {
            std::vector<std::byte> bytes(kept[index].size() * size_of(kept[index].dtype()));
            bound[index].read_bytes(bytes);
            kept[index].write_bytes(bytes);
        }
    }
    return {};
}

}  // namespace

void add_compute_operations(Operations& operations) {
    add_arrays(operations);
    add_primitives(operations);
    operations["kernel"] = compile;
    operations["dispatch"] = run_kernel;
}

}  // namespace windrow::web
