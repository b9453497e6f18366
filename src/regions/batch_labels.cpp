#include "regions/batch_labels.hpp"

#include <algorithm>

#include "core/arithmetic.hpp"
#include "core/fail.hpp"
#include "cpu/parallel.hpp"
#include "gpu/blocks.hpp"
#include "primitives/rows.hpp"
#include "regions/labels.hpp"

namespace windrow::detail {
namespace {

constexpr std::int64_t batch_threads = 256;

struct BatchLabelsParams {
    std::uint32_t first_pixel;
    std::uint32_t pixels;
    std::uint32_t image_pixels;
};

void number_gpu(const Array& labels, const Extent& extent, const Array& offsets,
                const Array& numbered) {
    gpu::Recorder recorder(labels.device(), "regions");
    const Kernel kernel = gpu::builtin(labels.device(), "regions/batch_labels.wgsl", "main",
                                       {{"THREADS", batch_threads}});
    for (const Block& block :
         gpu::blocks(recorder, extent.rows(), {.item_bytes = 4 * extent.width})) {
        const std::int64_t pixels = block.size() * extent.width;
        recorder.dispatch(
            kernel,
            {block.of(in_rows(labels, extent)), offsets, block.of(in_rows(numbered, extent))},
            ceil_div(pixels, batch_threads),
            BatchLabelsParams{as_u32(block.begin * extent.width), as_u32(pixels),
                              as_u32(extent.height * extent.width)});
    }
}

}  // namespace

void require_no_batch(std::string_view operation, const Regions& regions) {
    require(!regions.is_batch(), operation, ": labels must be of one image, got a batch of shape ",
            regions.labels().shape());
}

Array number_across_images(const Array& labels, const std::vector<std::uint32_t>& offsets) {
    const Device device = labels.device();
    const Shape shape = labels.shape();
    const Extent extent{shape[2], shape[1], shape[0], 3};
    Array numbered = Array::empty(device, DType::u32, shape);
    if (device.is_gpu()) {
        number_gpu(labels, extent, upload(device, offsets), numbered);
        return numbered;
    }
    const auto* const from = host_data<const std::uint32_t>(labels);
    auto* const to = host_data<std::uint32_t>(numbered);
    const std::int64_t width = extent.width;
    cpu::parallel_for(device, extent.rows(), rows_per_task(width), [&](auto first, auto last) {
        for (std::int64_t y = first; y < last; ++y) {
            const std::uint32_t offset = offsets[y / extent.height];
            const std::uint32_t count = offsets[(y / extent.height) + 1] - offset;
            std::transform(from + (y * width), from + ((y + 1) * width), to + (y * width),
                           [=](auto label) { return label - 1 < count ? label + offset : 0; });
        }
    });
    return numbered;
}

}  // namespace windrow::detail
