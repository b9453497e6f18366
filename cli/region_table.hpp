#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>
#include <windrow/regions.hpp>

namespace windrow::cli {

/// Each region's statistics and neighbours, on the host.
class RegionTable {
public:
    /// Waits for the device.
    RegionTable(const Regions& regions, const Image& image);

    /// As CSV or JSON, by the extension.
    void write(const std::filesystem::path& path) const;

private:
    void append_csv_header(std::string& text) const;
    void append_csv_row(std::string& text, std::size_t row) const;
    void append_json_row(std::string& text, std::size_t row) const;

    std::size_t channels_;
    std::vector<std::uint32_t> area_;
    std::vector<float> centroid_;
    std::vector<std::uint32_t> bounds_;
    std::vector<float> mean_;
    std::vector<float> variance_;
    std::vector<std::vector<std::uint32_t>> neighbors_;
    std::vector<std::vector<std::uint32_t>> border_lengths_;
};

}  // namespace windrow::cli
