#pragma once

#include <string_view>
#include <utility>
#include <vector>

#include "gpu/recorder.hpp"
#include "primitives/clear.hpp"
#include "segment/pixel_map.hpp"

// What the stages of segmentation share on their way to a device. Their arrays are u32.
namespace windrow::detail::segment {

inline bool on_gpu(const gpu::Recorder& recorder) { return recorder.device().is_gpu(); }

/// Throws if a GPU could not bind so many words.
inline void require_room(const gpu::Recorder& recorder, std::int64_t words) {
    recorder.require_fits_binding(4 * words);
}

/// Their contents are unspecified.
inline Array new_words(const gpu::Recorder& recorder, std::int64_t count) {
    require_room(recorder, count);
    return Array::empty(recorder.device(), DType::u32, {count});
}

inline Array zero_words(gpu::Recorder& recorder, std::int64_t count) {
    if (!on_gpu(recorder)) {
        return Array::zeros(recorder.device(), DType::u32, {count});
    }
    Array words = new_words(recorder, count);
    clear_words_gpu(recorder, words);
    return words;
}

inline void dispatch_shader(gpu::Recorder& recorder, std::string_view file,
                            std::string_view entry_point, std::vector<Array> arrays,
                            std::int64_t workgroups, const Params& params,
                            const gpu::Defines& defines) {
    recorder.dispatch(gpu::builtin(recorder.device(), file, entry_point, defines),
                      std::move(arrays), workgroups, params);
}

/// A shader's own defines, and those of pixel_map.wgsl, which all the shaders here import.
inline gpu::Defines with_layout(gpu::Defines defines) {
    defines.insert(defines.end(), {{"SECOND_SHIFT", second_shift},
                                   {"THIRD_SHIFT", third_shift},
                                   {"FIRST_BITS", first_bits},
                                   {"CHROMA_BITS", chroma_bits},
                                   {"MASKED_PIXEL", masked_pixel},
                                   {"FROZEN_CENTER", frozen_center},
                                   {"WEIGHT_BITS", weight_bits},
                                   {"GAIN_SHIFT", gain_shift}});
    return defines;
}

}  // namespace windrow::detail::segment
