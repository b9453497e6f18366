// A table may have millions of rows, so both formats are written a row at a time.
#include "region_table.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <numeric>
#include <span>

#include "core/arrays.hpp"
#include "core/images.hpp"
#include "io/extensions.hpp"
#include "io/pending_file.hpp"
#include "regions/bare_spacing.hpp"

namespace windrow::cli {
namespace {

using Field = RegionTable::Field;
using Names = std::vector<std::string>;

constexpr std::size_t flush_bytes = 1 << 16;

template <class T>
std::span<const T> elements(const Array& array) {
    return {detail::host_data<const T>(array), static_cast<std::size_t>(array.size())};
}

/// Calls visit(number), with an int64, a float or a double.
template <class Visit>
void with_cell(const Field& field, std::int64_t row, std::size_t column, const Visit& visit) {
    const std::size_t index = (row * field.names.size()) + column;
    if (field.values.dtype() == DType::u32) {
        visit(std::int64_t{detail::host_data<const std::uint32_t>(field.values)[index]});
    } else if (const float held = detail::host_data<const float>(field.values)[index];
               field.origins.empty()) {
        visit(held);
    } else {
        visit(field.origins[column] + held);
    }
}

/// Gives the neighbours of each region in turn.
class Neighbors {
public:
    explicit Neighbors(const Adjacency& adjacency)
        : labels_(elements<std::uint32_t>(adjacency.edges)),
          lengths_(elements<std::uint32_t>(adjacency.lengths)),
          ends_(labels_.size()) {
        // The edges ascend, so each region's neighbours do too.
        std::iota(ends_.begin(), ends_.end(), 0);
        std::ranges::stable_sort(ends_, {}, [this](std::uint32_t end) { return labels_[end]; });
    }

    /// Their labels, and the lengths of the borders.
    std::array<std::string, 2> of_next(char separator) {
        ++label_;
        std::array<std::string, 2> lists;
        for (; next_ < ends_.size() && labels_[ends_[next_]] == label_; ++next_) {
            if (!lists[0].empty()) {
                lists[0] += separator;
                lists[1] += separator;
            }
            lists[0] += std::to_string(labels_[ends_[next_] ^ 1]);
            lists[1] += std::to_string(lengths_[ends_[next_] / 2]);
        }
        return lists;
    }

private:
    std::span<const std::uint32_t> labels_;
    std::span<const std::uint32_t> lengths_;
    std::vector<std::uint32_t> ends_;  ///< Both ends of every edge, by label.
    std::size_t next_ = 0;
    std::uint32_t label_ = 0;
};

void append_fields(std::string& text, const std::vector<Field>& fields, std::int64_t row,
                   bool json) {
    for (const Field& field : fields) {
        const bool is_list = json && field.values.rank() == 2;
        text += ',';
        if (json) {
            text.append("\"").append(field.key).append(is_list ? "\":[" : "\":");
        }
        for (std::size_t column = 0; column < field.names.size(); ++column) {
            text += column == 0 ? "" : ",";
            with_cell(field, row, column, [&](auto number) { append_number(text, number, json); });
        }
        text += is_list ? "]" : "";
    }
}

std::string header_of(const std::vector<Field>& fields) {
    std::string text;
    for (const Field& field : fields) {
        for (const std::string& name : field.names) {
            text += ',' + name;
        }
    }
    return text;
}

void append_columns(std::vector<detail::Column>& columns, const std::vector<Field>& fields) {
    for (const Field& field : fields) {
        for (std::size_t column = 0; column < field.names.size(); ++column) {
            const auto gathered = [&]<class Number>(Number) {
                std::vector<Number> values(field.values.capacity());
                for (std::int64_t row = 0; row < std::ssize(values); ++row) {
                    with_cell(field, row, column,
                              [&](auto number) { values[row] = static_cast<Number>(number); });
                }
                return detail::Column{field.names[column], std::move(values)};
            };
            if (field.values.dtype() == DType::u32) {
                columns.push_back(gathered(std::int64_t{}));
            } else {
                columns.push_back(field.origins.empty() ? gathered(float{}) : gathered(double{}));
            }
        }
    }
}

std::string channel_name(detail::Channels channels, int index) {
    static constexpr std::array colors{"red", "green", "blue"};
    if (index == channels.colors()) {
        return "alpha";
    }
    if (channels.is_rgb()) {
        return colors.at(index);
    }
    return channels.is_grey() ? "gray" : std::to_string(index + 1);
}

RegionStats stats_of(const Regions& regions, const Image& image, Measures measures) {
    RegionStats stats = region_stats(regions, image);
    if (measures == Measures::basic) {
        stats.minimum = stats.maximum = {};
    }
    return stats;
}

RegionShapes shapes_of(const Regions& regions, const Image& image, Measures measures) {
    if (measures == Measures::basic) {
        return {};
    }
    return region_shapes(regions, {detail::bare_spacing(detail::any_raster_of(image))});
}

}  // namespace

template <class Number>
void append_number(std::string& text, Number number, bool json) {
    std::array<char, 32> room{};
    const std::string_view digits(
        room.data(), std::to_chars(room.data(), room.data() + room.size(), number).ptr);
    if (!json || std::is_integral_v<Number>) {
        text += digits;
    } else if (std::isfinite(number)) {
        text.append(digits).append(digits.find_first_of(".e") == std::string_view::npos ? ".0"
                                                                                        : "");
    } else {
        text += "null";
    }
}

template void append_number(std::string&, std::int64_t, bool);
template void append_number(std::string&, float, bool);
template void append_number(std::string&, double, bool);

RegionTable::RegionTable(const Regions& regions, const Image& image, const Device& host,
                         Measures measures)
    : RegionTable(stats_of(regions, image, measures), shapes_of(regions, image, measures),
                  region_adjacency(regions), detail::any_raster_of(image), host) {}

RegionTable::RegionTable(const RegionStats& stats, const RegionShapes& shapes,
                         const Adjacency& adjacency, const detail::RasterFormat& format,
                         const Device& host)
    : adjacency_{adjacency.edges.to(host), adjacency.lengths.to(host)} {
    const auto single = [](const std::string& key, const Array& values) {
        return Field{key, {key}, values};
    };
    const auto by_channel = [&](const std::string& key, const Array& values, bool has_origins) {
        Field field{key, {}, values, has_origins ? format.origins : std::vector<double>()};
        for (int channel = 0; channel < format.channels.count; ++channel) {
            field.names.push_back(key + '_' + channel_name(format.channels, channel));
        }
        return field;
    };
    const bool is_volume = format.extent.axes == 3;
    first_ = {single("area", stats.area),
              {"centroid",
               is_volume ? Names{"centroid_x", "centroid_y", "centroid_z"}
                         : Names{"centroid_x", "centroid_y"},
               stats.centroid},
              {"bounds",
               is_volume ? Names{"left", "top", "front", "right", "bottom", "back"}
                         : Names{"left", "top", "right", "bottom"},
               stats.bounds},
              by_channel("mean", stats.mean, true),
              by_channel("variance", stats.variance, false)};
    last_ = {by_channel("minimum", stats.minimum, true),
             by_channel("maximum", stats.maximum, true),
             single("axis_major_length", shapes.axis_major_length),
             single("axis_minor_length", shapes.axis_minor_length),
             single("eccentricity", shapes.eccentricity),
             single("orientation", shapes.orientation),
             single("perimeter", shapes.perimeter)};
    for (std::vector<Field>* const fields : {&first_, &last_}) {
        std::erase_if(*fields, [](const Field& field) { return !field.values; });
        for (Field& field : *fields) {
            field.values = field.values.to(host);
        }
    }
}

void RegionTable::write(const std::filesystem::path& path) const {
    const bool json = detail::extension_of(path) == ".json";
    detail::PendingFile file(path);
    std::string text =
        json ? "["
             : "label" + header_of(first_) + ",neighbors,border_lengths" + header_of(last_) + '\n';
    Neighbors neighbors(adjacency_);
    for (std::int64_t row = 0; row < first_[0].values.capacity(); ++row) {
        const auto [labels, lengths] = neighbors.of_next(json ? ',' : ' ');
        if (json) {
            text.append(row == 0 ? "\n" : ",\n").append(R"({"label":)");
        }
        text += std::to_string(row + 1);
        append_fields(text, first_, row, json);
        text.append(json ? R"(,"neighbors":[)" : ",").append(labels);
        text.append(json ? R"(],"border_lengths":[)" : ",").append(lengths).append(json ? "]" : "");
        append_fields(text, last_, row, json);
        text += json ? '}' : '\n';
        if (text.size() >= flush_bytes) {
            file.write(text);
            text.clear();
        }
    }
    file.write(text + (json ? "\n]\n" : ""));
    file.commit();
}

std::vector<detail::Column> RegionTable::columns() const {
    std::vector<std::int64_t> labels(first_[0].values.capacity());
    std::iota(labels.begin(), labels.end(), 1);
    std::array<Names, 2> lists;
    Neighbors neighbors(adjacency_);
    while (lists[0].size() < labels.size()) {
        auto [others, lengths] = neighbors.of_next(' ');
        lists[0].push_back(std::move(others));
        lists[1].push_back(std::move(lengths));
    }
    std::vector<detail::Column> columns{{"label", std::move(labels)}};
    append_columns(columns, first_);
    columns.push_back({"neighbors", std::move(lists[0])});
    columns.push_back({"border_lengths", std::move(lists[1])});
    append_columns(columns, last_);
    return columns;
}

}  // namespace windrow::cli
