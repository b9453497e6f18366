#include "primitives/scan.hpp"

#include "core/arrays.hpp"
#include "gpu/shaders.hpp"
#include "primitives/inputs.hpp"

namespace windrow {

Scan scan(const Array& values, const ScanOptions& options) {
    const Array input = detail::summands("scan", values);
    const Device device = input.device();
    if (detail::capacity_elements(input) == 0) {
        return {.sums = detail::empty_like(input, input.dtype()),
                .total = Array::zeros(device, input.dtype(), {1})};
    }
    if (!device.is_gpu()) {
        return detail::scan_cpu(input, options);
    }
    Batch batch(device, "scan");
    Scan result = detail::scan_gpu(batch, input, options);
    detail::gpu::submit_soon(batch);
    return result;
}

Array exclusive_scan(const Array& values) { return scan(values).sums; }

Array inclusive_scan(const Array& values) { return scan(values, {.inclusive = true}).sums; }

}  // namespace windrow
