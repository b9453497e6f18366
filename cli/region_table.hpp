#pragma once

#include <filesystem>
#include <windrow/regions.hpp>

namespace windrow::cli {

/// Each region's statistics and neighbours, on the host.
class RegionTable {
public:
    /// Waits for the device.
    RegionTable(const Regions& regions, const Image& image, const Device& host);

    /// As CSV or JSON, by the extension.
    void write(const std::filesystem::path& path) const;

private:
    Adjacency adjacency_;
    RegionStats stats_;
    detail::Channels channels_;
};

}  // namespace windrow::cli
