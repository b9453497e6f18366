#include <windrow/windrow.hpp>

namespace windrow {
namespace {

// Enough for several superpixels, each large enough to be refined through every level.
constexpr std::int64_t rehearsal_side = 128;
// The primitives have kernels of their own for inputs of one tile, and of several.
constexpr std::array<std::int64_t, 2> rehearsal_lengths{1, 1 << 17};

void rehearse_on_array(Builtin operation, const Array& values) {
    if (operation == Builtin::scan) {
        exclusive_scan(values);
    } else if (operation == Builtin::reduce) {
        reduce(values);
    } else if (operation == Builtin::sort) {
        sort(values);
    } else {
        for (const DType flags : {DType::u8, DType::u32}) {
            compact(values, Array::zeros(values.device(), flags, values.shape()));
        }
    }
}

void rehearse(const Device& device, Builtin operation, const CompileAheadOptions& options) {
    const Image image = to_image(Array::zeros(device, options.sample_dtype,
                                              {rehearsal_side, rehearsal_side, options.channels}));
    switch (operation) {
        case Builtin::denoise:
            denoise(image);
            break;
        case Builtin::superpixels:
            superpixels(image, {.size = 32});
            break;
        case Builtin::slic:
            slic(image, {.size = 32});
            break;
        case Builtin::regions: {
            std::vector<std::uint32_t> two(rehearsal_side * rehearsal_side, 1);
            two.back() = 2;
            const Array labels = upload(device, two, {rehearsal_side, rehearsal_side});
            mean_colors(merge_regions(labels, image, {.tolerance = 1}), image);
            merge_regions(labels, image, {.count = 1});
            draw_boundaries(labels, image);
            break;
        }
        case Builtin::tiles:
            map_tiles(image, [](const Array& tiles) { return tiles; });
            break;
        default:
            for (const std::int64_t length : rehearsal_lengths) {
                rehearse_on_array(operation, Array::zeros(device, options.element_dtype, {length}));
            }
    }
}

}  // namespace

std::future<void> compile_ahead(const Device& device, std::vector<Builtin> operations,
                                const CompileAheadOptions& options) {
    if (!device.is_gpu()) {
        operations.clear();
    }
    return std::async(std::launch::async, [device, operations = std::move(operations), options] {
        std::vector<std::future<void>> rehearsals;
        rehearsals.reserve(operations.size());
        for (const Builtin operation : operations) {
            rehearsals.push_back(
                std::async(std::launch::async, rehearse, device, operation, options));
        }
        for (std::future<void>& rehearsal : rehearsals) {
            rehearsal.get();
        }
    });
}

}  // namespace windrow
