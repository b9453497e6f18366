#include "io/tiff/side_files.hpp"

#include <algorithm>
#include <cmath>
#include <filesystem>

#include "core/fail.hpp"
#include "io/tiff/xml.hpp"

namespace windrow::detail {
namespace {

namespace fs = std::filesystem;

/// Histograms and attribute tables can make one long.
constexpr std::int64_t max_side_file_bytes = 64 << 20;

bool is_there(const fs::path& path) {
    std::error_code ignored;
    return fs::is_regular_file(path, ignored);
}

std::string text_of(const fs::path& path) {
    const InputFile file(path);
    return file.read(0, std::min(file.size(), max_side_file_bytes));
}

std::array<double, 6> six_numbers(const InputFile& file, const fs::path& source,
                                  std::string_view text) {
    constexpr const char* separators = ", \t\r\n";
    std::array<double, 6> numbers{};
    for (double& number : numbers) {
        text.remove_prefix(std::min(text.size(), text.find_first_not_of(separators)));
        number = number_in(text).value_or(HUGE_VAL);
        if (!std::isfinite(number)) {
            file.fail(ErrorCode::io, "its transform in ", source.string(), " is not six numbers");
        }
        text.remove_prefix(std::min(text.size(), text.find_first_of(separators)));
    }
    return numbers;
}

std::string system_passed_over(const fs::path& path) {
    return concat("the coordinate system in ", path.string(), " was passed over");
}

void read_world_file(const InputFile& file, Georeference& place) {
    for (const char* const extension : {".tfw", ".tifw", ".tiffw", ".wld", ".TFW"}) {
        if (const fs::path path = fs::path(file.name()).replace_extension(extension);
            is_there(path)) {
            // It goes by columns, and gives the first pixel's centre.
            const auto [a, d, b, e, x, y] = six_numbers(file, path, text_of(path));
            place.set_transform({x - ((a + b) / 2), a, b, y - ((d + e) / 2), d, e});
            return;
        }
    }
}

}  // namespace

void read_side_files(const InputFile& file, TiffTags& tags, std::vector<std::string>& notes) {
    Georeference& place = tags.place;
    if (place.tie_points.empty() && place.matrix.empty()) {
        read_world_file(file, place);
    }
    if (const fs::path path = fs::path(file.name()).replace_extension(".prj");
        place && place.keys.empty() && is_there(path)) {
        notes.push_back(system_passed_over(path));
    }
    const fs::path path = file.name() + ".aux.xml";
    if (!is_there(path)) {
        return;
    }
    const std::vector<XmlElement> all = xml_elements(text_of(path));
    const auto text = [&all](std::string_view name) {
        const auto found = std::ranges::find(all, name, &XmlElement::name);
        return found == all.end() ? "" : found->text;
    };
    if (all.empty()) {
        notes.push_back(path.string() + " is damaged, and was passed over");
    }
    if (const std::string numbers = text("GeoTransform"); !numbers.empty()) {
        place.set_transform(six_numbers(file, path, numbers));
    }
    if (const std::optional<double> nodata = number_in(text("NoDataValue"))) {
        tags.nodata = nodata;
    }
    if (!text("SRS").empty()) {
        notes.push_back(system_passed_over(path));
    }
}

}  // namespace windrow::detail
