#include "primitives/compact.hpp"

#include <algorithm>
#include <windrow/primitives.hpp>

#include "core/arrays.hpp"
#include "core/fail.hpp"
#include "primitives/inputs.hpp"

namespace windrow {
namespace detail {
namespace {

/// Checks the inputs, and returns the shape of the largest result.
Shape check_inputs(std::string_view operation, Compaction& job) {
    require_input(operation, "flags", job.flags, {DType::u8, DType::u32});
    std::vector<Array*> inputs{&job.flags};
    for (Array* input : {&job.values, &job.offsets}) {
        if (*input) {
            inputs.push_back(input);
        }
    }
    share_count(operation, inputs);

    const Shape& flags = capacity_shape(job.flags);
    if (job.offsets) {
        require(capacity_shape(job.offsets) == flags, operation,
                ": offsets must have the flags' shape ", flags, ", got ",
                capacity_shape(job.offsets));
    }
    Shape result{capacity_elements(job.flags)};
    if (job.values) {
        const Shape& values = capacity_shape(job.values);
        const auto [flags_end, entry_begin] = std::ranges::mismatch(flags, values);
        require(flags_end == flags.end(), operation,
                ": the shape of values must start with that of flags, ", flags, ", got ", values);
        const Shape entry(entry_begin, values.end());
        const std::int64_t elements = checked_elements(operation, entry);
        job.entry_bytes = std::min<std::int64_t>(elements, 17) * size_of(job.values.dtype());
        require(job.entry_bytes > 0 && job.entry_bytes <= 16 && job.entry_bytes % 4 == 0, operation,
                ": an entry must have 4, 8, 12 or 16 bytes, got ", elements, " of ",
                job.values.dtype());
        result.insert(result.end(), entry.begin(), entry.end());
    }
    return result;
}

DType output_type(const Compaction& job) { return job.values ? job.values.dtype() : DType::u32; }

Array run(std::string_view operation, const Compaction& job) {
    const Device device = job.flags.device();
    if (capacity_elements(job.flags) == 0 || job.output.capacity() == 0) {
        return job.output.slice(0, 0);
    }
    gpu::Recorder recorder(device, operation);
    return with_count(job.output, device.is_gpu() ? compact_gpu(recorder, job) : compact_cpu(job));
}

Array pack(std::string_view operation, Compaction job) {
    const Shape shape = check_inputs(operation, job);
    job.output = Array::empty(job.flags.device(), output_type(job), shape);
    return run(operation, job);
}

Array place(std::string_view operation, Compaction job) {
    require_input(operation, "offsets", job.offsets, {DType::u32});
    Shape shape = check_inputs(operation, job);
    require_input(operation, "output", job.output, {output_type(job)});
    require_same_device(operation, job.flags.device(), job.output.device());
    require_writable(operation, job.output);
    require(job.output.rank() > 0, operation, ": output must have a first dimension, got ()");
    shape.front() = job.output.capacity();
    require(capacity_shape(job.output) == shape, operation, ": output must have the shape ", shape,
            ", got ", capacity_shape(job.output));
    for (const Array* input : {&job.flags, &job.values, &job.offsets}) {
        require(!*input || !overlap(*input, job.output), operation,
                ": output must not share memory with an input");
    }
    return run(operation, job);
}

}  // namespace
}  // namespace detail

Array compact(const Array& values, const Array& flags) {
    detail::require_input("compact", "values", values);
    return detail::pack("compact", {.flags = flags, .values = values});
}

Array compact_indices(const Array& flags) {
    return detail::pack("compact_indices", {.flags = flags});
}

Array compact_into(const Array& values, const Array& flags, const Array& offsets,
                   const Array& output) {
    detail::require_input("compact_into", "values", values);
    return detail::place("compact_into",
                         {.flags = flags, .values = values, .offsets = offsets, .output = output});
}

Array compact_indices_into(const Array& flags, const Array& offsets, const Array& output) {
    return detail::place("compact_indices_into",
                         {.flags = flags, .offsets = offsets, .output = output});
}

}  // namespace windrow
