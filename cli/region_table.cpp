// A table may have millions of rows, so both formats are written a row at a time.
#include "region_table.hpp"

#include <array>
#include <charconv>
#include <nlohmann/json.hpp>
#include <numeric>
#include <span>

#include "core/arrays.hpp"
#include "core/images.hpp"
#include "io/extensions.hpp"
#include "io/pending_file.hpp"

namespace windrow::cli {
namespace {

/// With floats for numbers, so that they are written in no more digits than they have.
using Json = nlohmann::basic_json<nlohmann::ordered_map, std::vector, std::string, bool,
                                  std::int64_t, std::uint64_t, float>;

constexpr std::size_t flush_bytes = 1 << 16;

template <class T>
std::span<const T> elements(const Array& array) {
    return {detail::host_data<const T>(array), static_cast<std::size_t>(array.size())};
}

struct Row {
    std::uint32_t label = 0;
    std::uint32_t area = 0;
    std::span<const float> centroid;
    std::span<const std::uint32_t> bounds;
    std::span<const float> mean;
    std::span<const float> variance;
    std::vector<std::uint32_t> neighbors;
    std::vector<std::uint32_t> border_lengths;
};

template <class Visit>
void for_each_row(const RegionStats& stats, const Adjacency& adjacency, const Visit& visit) {
    const auto area = elements<std::uint32_t>(stats.area);
    const auto centroid = elements<float>(stats.centroid);
    const auto bounds = elements<std::uint32_t>(stats.bounds);
    const auto mean = elements<float>(stats.mean);
    const auto variance = elements<float>(stats.variance);
    const std::size_t channels = stats.mean.shape().back();
    const auto labels = elements<std::uint32_t>(adjacency.edges);
    const auto lengths = elements<std::uint32_t>(adjacency.lengths);

    // Both ends of every edge, by label. The edges ascend, so each region's neighbours do too.
    std::vector<std::uint32_t> ends(labels.size());
    std::iota(ends.begin(), ends.end(), 0);
    std::ranges::stable_sort(ends, {}, [labels](std::uint32_t end) { return labels[end]; });

    Row row;
    auto end = ends.begin();
    for (std::size_t i = 0; i < area.size(); ++i) {
        row.label = i + 1;
        row.area = area[i];
        row.centroid = centroid.subspan(2 * i, 2);
        row.bounds = bounds.subspan(4 * i, 4);
        row.mean = mean.subspan(channels * i, channels);
        row.variance = variance.subspan(channels * i, channels);
        row.neighbors.clear();
        row.border_lengths.clear();
        for (; end != ends.end() && labels[*end] == row.label; ++end) {
            row.neighbors.push_back(labels[*end ^ 1]);
            row.border_lengths.push_back(lengths[*end / 2]);
        }
        visit(row);
    }
}

std::string json_row(const Row& row) {
    Json json;
    json["label"] = row.label;
    json["area"] = row.area;
    json["centroid"] = row.centroid;
    json["bounds"] = row.bounds;
    json["mean"] = row.mean;
    json["variance"] = row.variance;
    json["neighbors"] = row.neighbors;
    json["border_lengths"] = row.border_lengths;
    return (row.label == 1 ? "\n" : ",\n") + json.dump();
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

std::string csv_header(detail::Channels channels) {
    std::string text = "label,area,centroid_x,centroid_y,left,top,right,bottom";
    for (const char* const statistic : {",mean_", ",variance_"}) {
        for (int channel = 0; channel < channels.count; ++channel) {
            text += statistic + channel_name(channels, channel);
        }
    }
    return text + ",neighbors,border_lengths\n";
}

std::string csv_row(const Row& row) {
    std::string text = std::to_string(row.label) + ',' + std::to_string(row.area);
    const auto append = [&text](const auto& values, char separator) {
        text += ',';
        for (const auto& value : values) {
            if (&value != values.data()) {
                text += separator;
            }
            std::array<char, 32> digits{};
            text.append(digits.data(),
                        std::to_chars(digits.data(), digits.data() + digits.size(), value).ptr);
        }
    };
    append(row.centroid, ',');
    append(row.bounds, ',');
    append(row.mean, ',');
    append(row.variance, ',');
    append(row.neighbors, ' ');
    append(row.border_lengths, ' ');
    return text + '\n';
}

}  // namespace

RegionTable::RegionTable(const Regions& regions, const Image& image, const Device& host)
    : adjacency_(region_adjacency(regions)),
      stats_(region_stats(regions, image)),
      channels_(detail::channels_of(image)) {
    for (Array* const array : {&adjacency_.edges, &adjacency_.lengths, &stats_.area,
                               &stats_.centroid, &stats_.bounds, &stats_.mean, &stats_.variance}) {
        *array = array->to(host);
    }
}

void RegionTable::write(const std::filesystem::path& path) const {
    const bool json = detail::extension_of(path) == ".json";
    detail::PendingFile file(path);
    std::string text = json ? "[" : csv_header(channels_);
    for_each_row(stats_, adjacency_, [&](const Row& row) {
        text += json ? json_row(row) : csv_row(row);
        if (text.size() >= flush_bytes) {
            file.write(text);
            text.clear();
        }
    });
    file.write(text + (json ? "\n]\n" : ""));
    file.commit();
}

}  // namespace windrow::cli
