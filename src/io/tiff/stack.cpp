#include "io/tiff/stack.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "core/fail.hpp"
#include "io/resolution.hpp"
#include "io/tiff/xml.hpp"

namespace windrow::detail {
namespace {

/// A whole number from 0 to just past the most pages, so that three can be multiplied.
std::int64_t count_in(std::string_view text, std::int64_t otherwise) {
    const double value = number_in(text).value_or(-1);
    return value >= 0 ? static_cast<std::int64_t>(std::min<double>(value, max_tiff_pages + 1))
                      : otherwise;
}

std::optional<double> length_in(std::string_view text) {
    const double value = std::abs(number_in(text).value_or(0));
    return std::isfinite(value) && value > 0 ? std::optional(value) : std::nullopt;
}

/// 0 for an unknown unit.
double picometres_in(std::string_view unit) {
    static constexpr std::pair<std::string_view, double> picometres[] = {
        {"m", 1e12}, {"cm", 1e10},    {"mm", 1e9},      {"µm", 1e6},       {"μm", 1e6},
        {"um", 1e6}, {"micron", 1e6}, {"microns", 1e6}, {"\\u00B5m", 1e6}, {"nm", 1e3},
        {"Å", 100},  {"pm", 1},       {"in", 2.54e10},  {"inch", 2.54e10}};
    const auto* const found =
        std::ranges::find(picometres, unit, [](const auto& entry) { return entry.first; });
    return found == std::end(picometres) ? 0 : found->second;
}

/// How many of `other` make one `unit`, or 1 if either is unknown.
double in_units_of(std::string_view unit, std::string_view other) {
    const bool known = picometres_in(unit) > 0 && picometres_in(other) > 0;
    return known ? picometres_in(unit) / picometres_in(other) : 1;
}

/// libtiff holds a resolution as a float, which leaves a size such as 0.3 slightly off.
double size_at(double per_unit) {
    const double size = per_unit > 0 && std::isfinite(per_unit) ? 1 / per_unit : 1;
    const double rounded = number_in(concat(size)).value_or(size);
    return std::abs(rounded - size) < size * 2e-7 ? rounded : size;
}

/// The size along an axis, by its letter in OME.
std::int64_t size_along(const Stack& stack, char axis) {
    if (axis == 'C') {
        return stack.channels;
    }
    return axis == 'Z' ? stack.slices : stack.times;
}

/// Where Stack::pages has the plane that is stored as number `index`. `order` has C, Z and T, the
/// fastest first.
std::int64_t place_of(const Stack& stack, std::string_view order, std::int64_t index) {
    std::int64_t place = 0;
    for (const char axis : order) {
        const std::int64_t step =
            (axis == 'C' ? 1 : stack.channels) * (axis == 'T' ? stack.slices : 1);
        place += index % size_along(stack, axis) * step;
        index /= size_along(stack, axis);
    }
    return place;
}

/// Gives the planes the pages from 0 on. False if they are none or too many.
bool lay_out(Stack& stack, std::string_view order) {
    const std::int64_t planes = stack.channels * stack.slices * stack.times;
    if (planes < 1 || planes > max_tiff_pages) {
        return false;
    }
    stack.pages.resize(planes);
    for (std::int64_t i = 0; i < planes; ++i) {
        stack.pages[place_of(stack, order, i)] = i;
    }
    return true;
}

/// The text between `before` and the next of `ends`.
std::string_view text_after(std::string_view text, std::string_view before, const char* ends) {
    const std::size_t at = text.find(before);
    text = at == std::string_view::npos ? "" : text.substr(at + before.size());
    return text.substr(0, text.find_first_of(ends));
}

std::optional<Stack> imagej_stack(std::string_view description, std::int64_t pages, int samples,
                                  std::array<double, 2> per_unit) {
    const auto value = [description](const char* key) {
        return text_after(description, concat("\n", key, "="), "\r\n");
    };
    Stack stack{.kind = StackKind::imagej,
                .channels = count_in(value("channels"), 1),
                .slices = count_in(value("slices"), 1),
                .times = count_in(value("frames"), 1),
                .unit = std::string(value("unit"))};
    // As ImageJ does, take all for slices if the axes do not add up. It counts the samples of deep
    // RGB as channels.
    const std::int64_t planes = stack.channels * stack.slices * stack.times;
    const std::int64_t images = count_in(value("images"), planes > 1 ? planes : pages);
    if (samples > 1 && stack.channels == samples && stack.slices * stack.times == pages) {
        stack.channels = 1;
    } else if (planes != images) {
        stack.channels = stack.times = 1;
        stack.slices = images;
    }
    if (!stack.unit.empty() || length_in(value("spacing")) || size_at(per_unit[0]) != 1 ||
        size_at(per_unit[1]) != 1) {
        stack.spacing = {
            length_in(value("spacing")).value_or(1) * in_units_of(value("zunit"), stack.unit),
            size_at(per_unit[1]) * in_units_of(value("yunit"), stack.unit), size_at(per_unit[0])};
    }
    return lay_out(stack, "CZT") ? std::optional(stack) : std::nullopt;
}

void read_ome_spacing(const XmlElement& pixels, Stack& stack) {
    const auto unit_of = [&pixels](char axis) {
        const std::string unit = pixels[concat("PhysicalSize", axis, "Unit")];
        return unit.empty() ? "µm" : unit;
    };
    const auto size = [&](char axis, double otherwise) {
        const std::optional<double> stated = length_in(pixels[concat("PhysicalSize", axis)]);
        return stated ? *stated * in_units_of(unit_of(axis), unit_of('X')) : otherwise;
    };
    const double across = size('X', 0);
    const double apart = size('Z', 0);
    if (across > 0) {
        stack.spacing = {size('Z', across), size('Y', across), across};
        stack.unit = unit_of('X');
    }
    stack.lacks_slice_spacing = (across > 0) != (apart > 0);
}

/// `elements` start with a TiffData, which gives a run of planes a run of pages.
void read_tiff_data(std::span<const XmlElement> elements, bool is_here, std::string_view order,
                    std::int64_t pages, Stack& stack) {
    const XmlElement& data = elements.front();
    std::int64_t first = 0;
    std::int64_t step = 1;
    for (const char axis : order) {
        first += step * count_in(data[concat("First", axis)], 0);
        step *= size_along(stack, axis);
    }
    const std::int64_t count = count_in(data["PlaneCount"], data["IFD"].empty() ? pages : 1);
    const std::int64_t page = count_in(data["IFD"], 0);
    for (std::int64_t i = 0; is_here && i < std::min(count, step - first); ++i) {
        std::int64_t& place = stack.pages[place_of(stack, order, first + i)];
        if (place >= 0) {
            break;
        }
        place = page + i;
    }
}

std::optional<Stack> ome_stack(std::string_view description, std::int64_t pages, int samples) {
    const std::vector<XmlElement> all = xml_elements(std::string(description));
    const auto pixels = std::ranges::find(all, "Pixels", &XmlElement::name);
    if (pixels == all.end() || all.front().name != "OME") {
        return std::nullopt;
    }
    Stack stack{.kind = StackKind::ome,
                .channels = std::max<std::int64_t>(count_in((*pixels)["SizeC"], 1) / samples, 1),
                .slices = count_in((*pixels)["SizeZ"], 1),
                .times = count_in((*pixels)["SizeT"], 1),
                .series = std::ranges::count(all, "Pixels", &XmlElement::name)};
    const std::string order = (*pixels)["DimensionOrder"].erase(0, 2);
    if (!std::ranges::is_permutation(order, std::string_view("CZT")) || !lay_out(stack, order)) {
        return std::nullopt;
    }
    read_ome_spacing(*pixels, stack);
    const std::span within(pixels + 1,
                           std::ranges::find(pixels + 1, all.end(), "Pixels", &XmlElement::name));
    if (std::ranges::count(within, "TiffData", &XmlElement::name) > 0) {
        std::ranges::fill(stack.pages, -1);
    }
    const std::string own = all.front()["UUID"];
    for (std::size_t i = 0; i < within.size(); ++i) {
        if (within[i].name == "Channel") {
            stack.channel_names.push_back(within[i]["Name"]);
        } else if (within[i].name == "TiffData") {
            const bool names_file = i + 1 < within.size() && within[i + 1].name == "UUID";
            const bool is_here = !names_file || within[i + 1].text.find(own) != std::string::npos;
            read_tiff_data(within.subspan(i), is_here, order, pages, stack);
        }
    }
    return stack;
}

/// tifffile writes an array's shape in JSON, and the letters of its axes if it was given them.
std::optional<Stack> shaped_stack(std::string_view description, std::int64_t pages, int samples) {
    std::vector<std::int64_t> shape;
    std::string_view rest = text_after(description, "\"shape\": [", "]");
    for (; !rest.empty(); rest.remove_prefix(std::min(rest.find(','), rest.size() - 1) + 1)) {
        shape.push_back(count_in(rest, 0));
    }
    const std::string_view axes = text_after(description, "\"axes\": \"", "\"");
    const std::ptrdiff_t outer = std::ssize(shape) - (samples > 1 ? 3 : 2);
    if (description.find("\"truncated\": true") != std::string_view::npos) {
        pages = 1;
        for (std::ptrdiff_t i = 0; i < outer; ++i) {
            pages = std::min(pages * shape[i], max_tiff_pages + 1);
        }
    }
    Stack stack;
    std::string order;
    std::int64_t planes = 1;
    for (std::ptrdiff_t i = 0; i < outer && planes < pages; planes *= shape[i++]) {
        const char axis = axes.size() == shape.size() ? axes[i] : 'Z';
        const char known = axis == 'C' || axis == 'T' ? axis : 'Z';
        if (shape[i] <= 1) {
            continue;
        }
        if (order.find(known) != std::string::npos) {
            stack = Stack::of_pages(std::min(pages, max_tiff_pages));
            stack.doubt = concat("its pages run along several axes of the shape ", shape,
                                 ", and it does not say which is the depth");
            return stack;
        }
        order.insert(0, 1, known);
        (known == 'C' ? stack.channels : known == 'T' ? stack.times : stack.slices) = shape[i];
    }
    return planes == pages && lay_out(stack, order) ? std::optional(stack) : std::nullopt;
}

std::string imagej_description(const RasterFormat& format, int samples, const TiffTags& tags) {
    const int channels = format.channels.count / samples;
    // ImageJ reads nothing from a description that does not start with a version of its own.
    std::string text = concat("ImageJ=1.11a\nimages=", channels * format.extent.depth, "\n");
    if (channels > 1) {
        text += concat("channels=", channels, "\nhyperstack=true\nmode=grayscale\n");
    }
    if (format.extent.axes == 3) {
        text += concat("slices=", format.extent.depth, "\n");
    }
    if (tags.spacing) {
        text += concat("unit=", tags.unit.empty() ? "pixel" : tags.unit, "\n");
        text +=
            format.extent.axes == 3 ? concat("spacing=", exact_text((*tags.spacing)[0]), "\n") : "";
    }
    return text;
}

std::string ome_description(const RasterFormat& format, StoredType type, int samples,
                            const TiffTags& tags) {
    const Extent& extent = format.extent;
    const int channels = format.channels.count / samples;
    const std::string floats = type.is_wide() ? "double" : "float";
    std::string text = concat(
        R"(<?xml version="1.0" encoding="UTF-8"?>)",
        R"(<OME xmlns="http://www.openmicroscopy.org/Schemas/OME/2016-06" Creator="Windrow">)",
        R"(<Image ID="Image:0"><Pixels ID="Pixels:0" DimensionOrder="XYCZT" Type=")",
        type.kind == 'f' ? floats : concat(type.kind == 'u' ? "uint" : "int", 8 * type.bytes),
        "\" SizeX=\"", extent.width, "\" SizeY=\"", extent.height, "\" SizeC=\"",
        format.channels.count, "\" SizeZ=\"", extent.depth, R"(" SizeT="1" Interleaved=")",
        samples > 1 ? "true" : "false", "\"");
    for (int axis = 3 - extent.axes; tags.spacing && axis < 3; ++axis) {
        const std::string name = concat(" PhysicalSize", "ZYX"[axis]);
        text += concat(name, "=\"", exact_text((*tags.spacing)[axis]), "\"", name, "Unit=\"",
                       xml_escaped(tags.unit.empty() ? "pixel" : tags.unit), "\"");
    }
    text += ">";
    for (int channel = 0; channel < channels; ++channel) {
        text += concat("<Channel ID=\"Channel:0:", channel, "\" SamplesPerPixel=\"", samples, "\"");
        const auto name = std::ranges::find_if(tags.band_items, [&](const BandItem& item) {
            return item.band == channel * samples && item.role == "description";
        });
        text +=
            name == tags.band_items.end() ? "/>" : " Name=\"" + xml_escaped(name->value) + "\"/>";
    }
    return concat(text, R"(<TiffData IFD="0" PlaneCount=")", channels * extent.depth,
                  "\"/></Pixels></Image></OME>");
}

}  // namespace

Stack Stack::of_pages(std::int64_t count) {
    Stack stack{.slices = count, .pages = std::vector<std::int64_t>(count)};
    std::iota(stack.pages.begin(), stack.pages.end(), 0);
    return stack;
}

Stack described_stack(std::string_view description, std::int64_t pages, int samples,
                      std::array<double, 2> per_unit) {
    std::optional<Stack> stack;
    if (description.starts_with("ImageJ=") || description.starts_with("SCIFIO=")) {
        stack = imagej_stack(description, pages, samples, per_unit);
    } else if (description.starts_with('{')) {
        stack = shaped_stack(description, pages, samples);
    } else if (description.find("OME") != std::string_view::npos) {
        stack = ome_stack(description, pages, samples);
    }
    return stack ? std::move(*stack) : Stack::of_pages(pages);
}

Resolution resolution_of_spacing(const TiffTags& tags) {
    if (!tags.spacing || picometres_in(tags.unit) == 0) {
        return {};
    }
    return resolution_of(1 / (*tags.spacing)[2], 1 / (*tags.spacing)[1],
                         in_units_of("in", tags.unit));
}

std::string stack_description(const RasterFormat& format, StoredType type, int samples,
                              const TiffTags& tags) {
    if (tags.stack == StackKind::plain) {
        return "";
    }
    return tags.stack == StackKind::imagej ? imagej_description(format, samples, tags)
                                           : ome_description(format, type, samples, tags);
}

}  // namespace windrow::detail
