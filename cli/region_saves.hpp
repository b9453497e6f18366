#pragma once

#include <functional>
#include <vector>

#include "job.hpp"
#include "pixel_polygons.hpp"
#include "region_table.hpp"

namespace windrow::cli {

/// What differs between the commands that write regions.
struct RegionOutputs {
    Measures measures;
    FeatureKind kind;
    double polygon_tolerance;
    std::function<Save(const Output&)> save_picture;
};

/// A save for each of the item's outputs. `source` is the file's image on the regions' device, and
/// is measured at most once.
std::vector<Save> save_regions(Item& item, const ImageFile& file, const Regions& regions,
                               const Image& source, const RegionOutputs& outputs);

}  // namespace windrow::cli
