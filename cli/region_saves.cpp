#include "region_saves.hpp"

#include <optional>

#include "polygon_saves.hpp"

namespace windrow::cli {

std::vector<Save> save_regions(Item& item, const ImageFile& file, const Regions& regions,
                               const Image& source, const RegionOutputs& outputs) {
    std::optional<RegionTable> table;
    const auto measured = [&]() -> const RegionTable& {
        return table ? *table
                     : table.emplace(regions, source, file.image.device(), outputs.measures);
    };
    std::vector<Save> saves;
    for (const Output& output : item.outputs) {
        if (output.content == Content::labels) {
            saves.push_back(save_labels(output.path, regions, file));
        } else if (output.content == Content::table) {
            saves.emplace_back([path = output.path, table = measured()] { table.write(path); });
        } else if (output.content == Content::polygons) {
            saves.push_back(save_polygons(item, output.path,
                                          region_polygons(regions, {outputs.polygon_tolerance}),
                                          measured().columns(), file.tags, outputs.kind));
        } else {
            saves.push_back(outputs.save_picture(output));
        }
    }
    return saves;
}

}  // namespace windrow::cli
