#include "primitives/scan.hpp"

#include "core/arrays.hpp"
#include "primitives/inputs.hpp"

namespace windrow {

Scan scan(const Array& values, const ScanOptions& options) {
    const Array input = detail::summands("scan", values);
    const Device device = input.device();
    if (detail::capacity_elements(input) == 0) {
        return {.sums = detail::empty_like(input, input.dtype()),
                .total = Array::zeros(device, input.dtype(), {1})};
    }
    detail::gpu::Recorder recorder(device, "scan");
    return device.is_gpu() ? detail::scan_gpu(recorder, input, options)
                           : detail::scan_cpu(input, options);
}

Array exclusive_scan(const Array& values) { return scan(values).sums; }

Array inclusive_scan(const Array& values) { return scan(values, {.inclusive = true}).sums; }

}  // namespace windrow
