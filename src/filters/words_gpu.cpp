#include "core/arithmetic.hpp"
#include "core/arrays.hpp"
#include "filters/words.hpp"
#include "gpu/blocks.hpp"

namespace windrow::detail {
namespace {

struct WordsParams {
    std::uint32_t pixels;
    std::uint32_t first_pixel;
    std::uint32_t low_key;
    std::uint32_t high_key;
    std::uint32_t fraction_bits;
};

std::string_view name_of(Coding coding) {
    constexpr std::array names{"fixed", "real", "rising_keys", "falling_keys"};
    return names.at(static_cast<std::size_t>(coding));
}

}  // namespace

gpu::Defines coding_defines(const CodedRaster& source, gpu::Defines defines) {
    defines.insert(defines.end(), {{"CODING", name_of(source.coding)},
                                   {"KEYS", source.has_keys()},
                                   {"TYPE", name_of(source.raster.dtype)},
                                   {"SAMPLE_BYTES", size_of(source.raster.dtype)},
                                   {"THREADS", word_threads}});
    return defines;
}

Raster filter_words_gpu(gpu::Recorder& recorder, const CodedRaster& source,
                        const WordFilter& filter) {
    const Raster& raster = source.raster;
    const bool in_slices = raster.extent.axes == 3;
    const std::int64_t items = in_slices ? raster.extent.depth : raster.extent.height;
    const std::int64_t item_pixels = raster.extent.pixels() / items;
    const std::int64_t item_words = item_pixels * source.words_per_pixel();
    const std::vector<Block> blocks =
        gpu::blocks(recorder, items,
                    {.item_bytes = 4 * item_words,
                     .reach = {filter.reach, filter.reach},
                     .item_seconds = filter.word_seconds * static_cast<double>(item_words)});
    if (filter.takes_samples && blocks.size() == 1) {
        const Array samples = filter.apply(raster.samples, raster.extent);
        return raster_over(recorder.operation(), samples.reinterpret(raster.dtype), raster);
    }

    const auto run = [&](std::string_view entry_point, const Block& block,
                         std::vector<Array> arrays, std::int64_t words, WordsParams params) {
        params.low_key = source.span.low;
        params.high_key = source.span.high;
        params.fraction_bits = source.span.fraction_bits();
        if (raster.mask) {
            arrays.push_back(block.with_halo(raster.mask));
        }
        const gpu::Defines defines{{"MASKED", static_cast<bool>(raster.mask)},
                                   {"WORDS_PER_PIXEL", source.words_per_pixel()},
                                   {"CHANNELS", raster.channels.count},
                                   {"HAS_ALPHA", raster.channels.has_alpha()},
                                   {"COLORS", raster.channels.colors()}};
        recorder.dispatch(gpu::builtin(recorder.device(), "filters/words.wgsl", entry_point,
                                       coding_defines(source, defines)),
                          std::move(arrays), ceil_div(words, word_threads), params);
    };
    Raster result = empty_like(raster);
    for (const Block& block : blocks) {
        Extent extent = raster.extent;
        (in_slices ? extent.depth : extent.height) = block.size_with_halo();
        const Array samples = block.with_halo(raster.samples);
        const Array target = block.of(result.samples);
        if (filter.takes_samples) {
            recorder.copy(byte_range(filter.apply(samples, extent), 4 * block.lead() * item_words,
                                     capacity_bytes(target)),
                          target);
            continue;
        }
        const Array words =
            Array::empty(recorder.device(), DType::u32, {block.size_with_halo() * item_words});
        run("widen", block, {samples, words}, words.size(), {.pixels = as_u32(extent.pixels())});
        run("narrow", block, {samples, filter.apply(words, extent), target},
            ceil_div(capacity_bytes(target), 4),
            {.pixels = as_u32(block.size() * item_pixels),
             .first_pixel = as_u32(block.lead() * item_pixels)});
    }
    return result;
}

}  // namespace windrow::detail
