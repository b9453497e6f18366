#pragma once

#include <filesystem>
#include <string>
#include <vector>
#include <windrow/regions.hpp>

#include "io/columns.hpp"

namespace windrow::cli {

enum class Measures {
    basic,  ///< Size, place, mean, variance and neighbours.
    all,    ///< After those, the least and greatest samples, and the shape.
};

/// Each region's statistics and neighbours, on the host.
class RegionTable {
public:
    /// Takes any image. Waits for the device.
    RegionTable(const Regions& regions, const Image& image, const Device& host,
                Measures measures = Measures::basic);

    /// From what has been measured in an image of this format. Null members are left out.
    RegionTable(const RegionStats& stats, const RegionShapes& shapes, const Adjacency& adjacency,
                const detail::RasterFormat& format, const Device& host);

    /// As CSV or JSON, by the extension.
    void write(const std::filesystem::path& path) const;

    /// Those of the CSV.
    [[nodiscard]] std::vector<detail::Column> columns() const;

    /// A member of a row in JSON, and one or more columns in CSV.
    struct Field {
        std::string key;
        std::vector<std::string> names;
        Array values;                   ///< u32 or f32. A list has a second axis.
        std::vector<double> origins{};  ///< To add to each column.
    };

private:
    /// Those before the neighbours, and those after.
    std::vector<Field> first_;
    std::vector<Field> last_;
    Adjacency adjacency_;
};

/// Appends a number in no more digits than it needs. JSON has null for what is not finite, and a
/// point in every float.
template <class Number>
void append_number(std::string& text, Number number, bool json);

}  // namespace windrow::cli
