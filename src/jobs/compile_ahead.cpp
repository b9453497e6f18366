#include <windrow/windrow.hpp>

namespace windrow {
namespace {

// Enough for several superpixels, each large enough to be refined through every level.
constexpr std::int64_t rehearsal_side = 128;
// The primitives have kernels of their own for inputs of one tile, and of several.
constexpr std::array<std::int64_t, 2> rehearsal_lengths{1, 1 << 17};

/// A kernel that did not compile throws its error when the result is used.
void use_result(const Array& result) { const Readback unread(result); }

void rehearse_on_array(Builtin operation, const Array& values) {
    if (operation == Builtin::scan) {
        use_result(exclusive_scan(values));
    } else if (operation == Builtin::reduce) {
        use_result(reduce(values));
    } else if (operation == Builtin::sort) {
        use_result(sort(values));
    } else {
        for (const DType flags : {DType::u8, DType::u32}) {
            use_result(compact(values, Array::zeros(values.device(), flags, values.shape())));
        }
    }
}

void rehearse(const Device& device, Builtin operation, const CompileAheadOptions& options) {
    const Image image = to_image(Array::zeros(device, options.sample_dtype,
                                              {rehearsal_side, rehearsal_side, options.channels}));
    switch (operation) {
        case Builtin::denoise:
            use_result(to_array(denoise(image)));
            break;
        case Builtin::superpixels:
            use_result(superpixels(image, {.size = 32}).labels);
            break;
        case Builtin::slic:
            use_result(slic(image, {.size = 32}).labels);
            break;
        case Builtin::regions: {
            std::vector<std::uint32_t> two(rehearsal_side * rehearsal_side, 1);
            two.back() = 2;
            const Array labels = upload(device, two, {rehearsal_side, rehearsal_side});
            use_result(
                to_array(mean_colors(merge_regions(labels, image, {.tolerance = 1}), image)));
            use_result(merge_regions(labels, image, {.count = 1}).labels());
            use_result(to_array(draw_boundaries(labels, image)));
            break;
        }
        case Builtin::tiles:
            use_result(to_array(map_tiles(image, [](const Array& tiles) { return tiles; })));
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
