#include "data_flags.hpp"

#include <algorithm>

#include "flag_values.hpp"
#include "io/stored_samples.hpp"

namespace windrow::cli {
namespace {

using detail::require;

/// As in "4,3,2" and "1-6,8".
std::vector<int> parse_bands(std::string_view text) {
    std::vector<int> bands;
    for (const std::string_view part : split_list(text)) {
        const std::size_t dash = part.find('-', 1);
        const int first = parse_number<int>("--bands", part.substr(0, dash));
        const int last = dash == std::string_view::npos
                             ? first
                             : parse_number<int>("--bands", part.substr(dash + 1));
        require(first >= 1 && first <= last,
                "--bands counts upwards from 1, as in 4,3,2 or 1-6, got '", part, "'");
        require(last - first < detail::max_file_bands - std::ssize(bands), "--bands takes at most ",
                detail::max_file_bands, " bands");
        for (int i = 0; i <= last - first; ++i) {
            bands.push_back(first + i);
        }
    }
    return bands;
}

}  // namespace

void add_data_flags(Flags& flags, const JobTraits& traits, Settings& settings) {
    ReadOptions& read = settings.read;
    read.as_data = traits.takes_data;
    flags.add_custom(
        "--bands", "LIST",
        [&read](const std::string& text) { read.band_numbers = parse_bands(text); },
        "Use only these bands, counted from 1, as in 4,3,2 or 1-6");
    if (traits.takes_volumes) {
        flags.add_switch("--volume", read.volume, "Read a TIFF stack or a .npy array as a volume");
        flags.add("--spacing", "Z,Y,X", read.spacing, "Of its voxels [the file's, or 1,1,1]");
    }
    if (std::ranges::count(traits.outputs, Content::polygons, &OutputFlag::content) > 0) {
        flags.add("--simplify", "PX", settings.polygon_tolerance,
                  "How far polygons may stray from the pixels' edges [0]");
    }
}

void check_data_flags(const Flags& flags, const Settings& settings) {
    const ReadOptions& read = settings.read;
    if (flags.given("--spacing")) {
        require(read.volume, "--spacing needs --volume");
        require(read.spacing.size() == 3 && std::ranges::min(read.spacing) > 0,
                "--spacing must be three numbers above 0, as in 3,1,1");
    }
    require(!read.volume || !flags.given("--polygons"),
            "--polygons is for 2-D images, not for --volume");
    require(!flags.given("--simplify") || flags.given("--polygons"), "--simplify needs --polygons");
    require(settings.polygon_tolerance >= 0, "--simplify must be at least 0, got ",
            settings.polygon_tolerance);
}

}  // namespace windrow::cli
