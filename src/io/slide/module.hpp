#pragma once

#include <memory>

#include "io/windowed_file.hpp"

namespace windrow::detail {

struct SlideModule {
    static constexpr const char* name = "slide";

    /// The finest level of a whole-slide image, as RGB. Null if OpenSlide does not take it for one.
    std::unique_ptr<WindowedFile> (*open)(const InputFile& file);
};

extern "C" const SlideModule windrow_slide;

}  // namespace windrow::detail
