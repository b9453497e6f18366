#pragma once

#include "large/in_order.hpp"
#include "morphology/objects.hpp"

// The job of morphology/objects.hpp, block by block. The range, diameter and threshold are those of
// the whole image, from passes of their own. Each window is then split on its own, and pieces that
// meet across a border are joined.
namespace windrow::detail::large {

/// As Objects.
struct CountedObjects {
    std::int64_t count = 0;
    double diameter = 0;
    double threshold = 0;
    double background = 0;
};

/// Of an image of two axes. Labels run from 1 in the order of their first pixels, and each is one
/// piece. Throws NeedsWhole, before the sink gets anything, if a step reaches too far for a window.
CountedObjects objects_in_order(const Walk& walk, const Source& source,
                                const ObjectOptions& options, const LabelSink& sink);

}  // namespace windrow::detail::large
