#pragma once

#include "glue.hpp"

namespace windrow::python {

/// Python's one keyword `range` is two numbers, or two for each band.
template <class Options>
Options with_ranges(Options options, const Argument& range) {
    if (range.is_none()) {
        return options;
    }
    const std::vector<Argument> items = range.items();
    // A NumPy scalar is no sequence, but an array of no axes is.
    if (items.empty() || PySequence_Check(items[0].object().ptr()) == 0 ||
        nb::isinstance<nb::str>(items[0].object()) || nb::len_hint(items[0].object()) == 0) {
        options.range = range.range();
        return options;
    }
    for (const Argument& item : items) {
        const std::vector<Argument> ends = item.items(2);
        options.band_ranges.push_back({ends[0].as<double>(), ends[1].as<double>()});
    }
    return options;
}

}  // namespace windrow::python
