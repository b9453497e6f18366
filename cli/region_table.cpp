// A table holds only numbers and may have millions of rows, so both formats are streamed.
#include "region_table.hpp"

#include <array>
#include <charconv>
#include <cmath>
#include <span>

#include "io/pending_file.hpp"
#include "io/write_image.hpp"

namespace windrow::cli {
namespace {

constexpr std::size_t flush_bytes = 1 << 16;

/// Each in the fewest digits that read back exactly. JSON has no infinity, which a variance can be.
template <class T>
void append(std::string& text, std::span<const T> values, std::string_view separator) {
    for (const T& value : values) {
        text += &value == values.data() ? "" : separator;
        if (std::isfinite(value)) {
            std::array<char, 32> digits{};
            text.append(digits.data(),
                        std::to_chars(digits.data(), digits.data() + digits.size(), value).ptr);
        } else {
            text += "1e999";
        }
    }
}

template <class T>
std::span<const T> row_of(const std::vector<T>& column, std::size_t row, std::size_t width) {
    return std::span(column).subspan(row * width, width);
}

}  // namespace

RegionTable::RegionTable(const Regions& regions, const Image& image)
    : channels_(image.channels()), neighbors_(regions.count()), border_lengths_(regions.count()) {
    const RegionStats stats = region_stats(regions, image);
    const Adjacency adjacency = region_adjacency(regions);
    area_ = stats.area.read<std::uint32_t>();
    centroid_ = stats.centroid.read<float>();
    bounds_ = stats.bounds.read<std::uint32_t>();
    mean_ = stats.mean.read<float>();
    variance_ = stats.variance.read<float>();

    // The edges are in ascending order, so each region's neighbours are too.
    const auto edges = adjacency.edges.read<std::uint32_t>();
    const auto lengths = adjacency.lengths.read<std::uint32_t>();
    for (std::size_t end = 0; end < edges.size(); ++end) {
        neighbors_[edges[end] - 1].push_back(edges[end ^ 1]);
        border_lengths_[edges[end] - 1].push_back(lengths[end / 2]);
    }
}

void RegionTable::write(const std::filesystem::path& path) const {
    const bool json = detail::extension_of(path) == ".json";
    detail::PendingFile file(path);
    std::string text;
    if (json) {
        text = "[";
    } else {
        append_csv_header(text);
    }
    for (std::size_t row = 0; row < area_.size(); ++row) {
        if (json) {
            append_json_row(text, row);
        } else {
            append_csv_row(text, row);
        }
        if (text.size() >= flush_bytes) {
            file.write(text);
            text.clear();
        }
    }
    file.write(text + (json ? "\n]\n" : ""));
    file.commit();
}

void RegionTable::append_csv_header(std::string& text) const {
    static constexpr std::array grey{"gray", "alpha"};
    static constexpr std::array colour{"red", "green", "blue", "alpha"};
    text += "label,area,centroid_x,centroid_y,left,top,right,bottom";
    for (const char* const statistic : {",mean_", ",variance_"}) {
        for (std::size_t channel = 0; channel < channels_; ++channel) {
            text += statistic;
            text += channels_ < 3 ? grey[channel] : colour[channel];
        }
    }
    text += ",neighbors,border_lengths\n";
}

void RegionTable::append_csv_row(std::string& text, std::size_t row) const {
    const auto cells = [&text](auto values, std::string_view separator) {
        text += ',';
        append(text, values, separator);
    };
    text += std::to_string(row + 1);
    cells(row_of(area_, row, 1), ",");
    cells(row_of(centroid_, row, 2), ",");
    cells(row_of(bounds_, row, 4), ",");
    cells(row_of(mean_, row, channels_), ",");
    cells(row_of(variance_, row, channels_), ",");
    cells(std::span(neighbors_[row]), " ");
    cells(std::span(border_lengths_[row]), " ");
    text += '\n';
}

void RegionTable::append_json_row(std::string& text, std::size_t row) const {
    const auto member = [&text](const std::string& name, auto values) {
        text += ", \"" + name + "\": [";
        append(text, values, ", ");
        text += ']';
    };
    text += row == 0 ? "\n" : ",\n";
    text += "{\"label\": " + std::to_string(row + 1) + ", \"area\": " + std::to_string(area_[row]);
    member("centroid", row_of(centroid_, row, 2));
    member("bounds", row_of(bounds_, row, 4));
    member("mean", row_of(mean_, row, channels_));
    member("variance", row_of(variance_, row, channels_));
    member("neighbors", std::span(neighbors_[row]));
    member("border_lengths", std::span(border_lengths_[row]));
    text += '}';
}

}  // namespace windrow::cli
