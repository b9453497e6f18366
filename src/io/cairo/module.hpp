#pragma once

#include <string>

#include "trace/pages.hpp"

namespace windrow::detail {

struct CairoModule {
    static constexpr const char* name = "cairo";

    /// The bytes of a PDF or EPS file.
    std::string (*to_document)(const tracing::Page& page, tracing::PageFormat format);
};

extern "C" const CairoModule windrow_cairo;

}  // namespace windrow::detail
