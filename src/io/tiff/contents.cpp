#include "io/tiff/contents.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "io/formats.hpp"
#include "io/notes.hpp"
#include "io/tiff/side_files.hpp"

namespace windrow::detail {
namespace {

/// What only the first directory is asked.
struct Header {
    TiffTags tags;
    std::string text;
    std::array<double, 2> per_unit{};
    int orientation = ORIENTATION_TOPLEFT;
    bool is_preview = false;
    std::optional<int> alpha;
    bool is_premultiplied = false;
};

Header read_header(const TiffHandle& tiff, TiffDescription& description) {
    Header header{
        .tags = read_map_tags(tiff),
        .text = tiff.text(TIFFTAG_IMAGEDESCRIPTION),
        .per_unit = {tiff.field<float>(TIFFTAG_XRESOLUTION),
                     tiff.field<float>(TIFFTAG_YRESOLUTION)},
        .orientation = tiff.field<std::uint16_t>(TIFFTAG_ORIENTATION),
        .is_preview = (tiff.field<std::uint32_t>(TIFFTAG_SUBFILETYPE) & FILETYPE_REDUCEDIMAGE) != 0,
        .alpha = {}};
    std::uint16_t extras = 0;
    const std::uint16_t* kinds = nullptr;
    TIFFGetFieldDefaulted(tiff.get(), TIFFTAG_EXTRASAMPLES, &extras, &kinds);
    const int samples = tiff.field<std::uint16_t>(TIFFTAG_SAMPLESPERPIXEL);
    for (int i = extras - 1; i >= 0 && samples > extras; --i) {
        if (kinds[i] != EXTRASAMPLE_UNSPECIFIED) {
            header.alpha = samples - extras + i;
            header.is_premultiplied = kinds[i] == EXTRASAMPLE_ASSOCALPHA;
        }
    }

    description.resolution = read_resolution(tiff);
    description.profile = tiff.bytes(TIFFTAG_ICCPROFILE);
    for (const auto& [name, tag] : {std::pair{"EXIF", TIFFTAG_EXIFIFD},
                                    {"XMP", TIFFTAG_XMLPACKET},
                                    {"IPTC", TIFFTAG_RICHTIFFIPTC}}) {
        if (tiff.has(tag)) {
            description.metadata.emplace_back(name);
        }
    }
    return header;
}

/// Whether the stack's planes follow each other in the file, after a single directory.
bool is_one_run(const InputFile& file, const TiffPages& pages, std::int64_t planes) {
    const TiffPage& page = pages.pictures.front();
    return pages.pictures.size() == 1 && page.is_raw && !page.tiled &&
           file.size() / planes / std::max<std::int64_t>(page.samples.height, 1) >=
               page.samples.width * page.samples.count * page.samples.bits / 8;
}

Stack find_stack(const InputFile& file, const TiffPages& pages, const Header& header,
                 const ReadOptions& options, std::vector<std::string>& notes) {
    const TiffPage& first = pages.pictures.front();
    const std::int64_t count =
        first.depth > 1 ? std::min(first.depth, max_tiff_pages + 1) : std::ssize(pages.pictures);
    Stack stack = first.depth > 1
                      ? Stack::of_pages(count)
                      : described_stack(header.text, count, first.samples.count, header.per_unit);
    const std::int64_t planes = std::ssize(stack.pages);
    const auto is_absent = [&, end = is_one_run(file, pages, planes) ? planes : count](
                               std::int64_t page) { return page < 0 || page >= end; };
    const bool takes_all = options.volume && stack.slices == 1;
    const std::int64_t needed = stack.channels * (options.volume ? stack.slices : 1);
    if (std::ranges::any_of(std::span(stack.pages).first(takes_all ? planes : needed), is_absent)) {
        stack = Stack::of_pages(count);
        stack.doubt = concat("its description tells of ", counted(planes, "page"),
                             ", of which some are not in this file");
        notes.push_back(stack.doubt);
    } else if (pages.is_cut_short) {
        stack.doubt = concat("it is damaged after ", counted(count, "page"));
        notes.push_back(stack.doubt);
    }
    if (stack.series > 1) {
        notes.push_back(concat("only the first of its ", stack.series, " images was used"));
    }
    return stack;
}

/// Many programs call the pages of a plain stack channels or frames, for want of being told.
void choose_depth(const InputFile& file, Stack& stack, std::vector<std::string>& notes) {
    if (!stack.doubt.empty()) {
        file.fail(ErrorCode::unsupported, "cannot be read as a volume: ", stack.doubt);
    }
    if (stack.slices == 1 && stack.times > 1) {
        notes.push_back(concat("its ", stack.times, " points in time were taken for slices"));
        std::swap(stack.slices, stack.times);
    } else if (stack.slices == 1 && stack.channels > 1) {
        notes.push_back(concat("its ", stack.channels, " channels were taken for slices"));
        std::swap(stack.slices, stack.channels);
        stack.channel_names.clear();
    } else if (stack.slices == 1) {
        notes.emplace_back("it has one page, so the volume is one slice deep");
    } else if (stack.times > 1) {
        notes.push_back(concat("only the first of its ", stack.times, " points in time was used"));
    }
}

int colors_of(const TiffPage& page) {
    const bool rgb = page.photometric == PHOTOMETRIC_RGB || page.is_ycbcr_jpeg();
    return rgb && page.samples.count >= 3 ? 3 : 1;
}

/// What libvips has to undo in a lone picture.
std::string conversion_for(const TiffPage& page, const Header& header) {
    if (page.photometric == PHOTOMETRIC_PALETTE) {
        return "a palette";
    }
    if (page.photometric == PHOTOMETRIC_MINISWHITE) {
        return "0 for white";
    }
    if (header.is_premultiplied) {
        return "premultiplied alpha";
    }
    // Maps have no other way up than their transform's.
    if (header.orientation != ORIENTATION_TOPLEFT && !header.tags.place) {
        return "an orientation";
    }
    return {};
}

/// What only libvips can read, if anything can.
std::string foreign_colors(const TiffPage& page, const Header& header) {
    if (header.is_preview) {
        return "a preview in place of its picture";
    }
    if (page.compression == COMPRESSION_OJPEG) {
        return "old-style JPEG";
    }
    const bool known = page.photometric <= PHOTOMETRIC_PALETTE || page.is_ycbcr_jpeg();
    return known ? "" : "colours that are neither grey nor RGB";
}

void decide_conversion(const InputFile& file, const Header& header, bool is_volume,
                       TiffContents& contents) {
    const TiffPage& page = contents.first();
    TiffDescription& description = contents.description;
    const bool is_lone = !is_volume && contents.stack.channels == 1;
    if (const std::string foreign = foreign_colors(page, header); !foreign.empty()) {
        if (!is_lone) {
            file.fail(ErrorCode::unsupported, "a stack with ", foreign, " is not supported");
        }
        description.needs_conversion = foreign;
        description.can_give_mask = page.photometric != PHOTOMETRIC_YCBCR;
        return;
    }
    const int bits = page.samples.bits;
    const std::string conversion = conversion_for(page, header);
    const bool is_picture = is_lone &&
                            page.samples.count <= colors_of(page) + (header.alpha ? 1 : 0) &&
                            bits <= 32 && (bits & (bits - 1)) == 0;
    if (is_picture && (bits < 8 || !conversion.empty())) {
        description.needs_conversion = conversion.empty() ? "fewer than 8 bits" : conversion;
        description.can_give_mask = header.orientation == ORIENTATION_TOPLEFT;
    } else if (!conversion.empty()) {
        description.notes.push_back(
            concat("its samples were taken as they are stored, though it has ", conversion));
    }
}

using ColorBands = std::array<int, 3>;
constexpr ColorBands in_rgb_order{0, 1, 2};

/// Which samples of a pixel are red, green and blue. GDAL's tags may put them in another order.
std::optional<ColorBands> color_bands(const TiffPage& page, const Header& header) {
    ColorBands tagged = in_rgb_order;
    constexpr std::array<std::string_view, 3> names{"Red", "Green", "Blue"};
    for (const BandItem& item : header.tags.band_items) {
        const auto color = std::ranges::find(names, item.value) - names.begin();
        if (item.role == "colorinterp" && color < 3) {
            tagged[color] = item.band;
        }
    }
    if (tagged != in_rgb_order && page.samples.count >= 3 &&
        std::ranges::is_permutation(tagged, in_rgb_order)) {
        return tagged;
    }
    return colors_of(page) == 3 ? std::optional(in_rgb_order) : std::nullopt;
}

bool starts_with_colors(const std::vector<int>& bands, const std::optional<ColorBands>& colors) {
    return colors && bands.size() >= 3 && std::ranges::equal(std::span(bands).first(3), *colors);
}

/// `bands` count through the samples of each channel's pages.
Channels channels_for(const std::vector<int>& bands, const TiffPage& page, const Header& header,
                      bool is_lone) {
    const int count = static_cast<int>(bands.size());
    const std::optional rgb = color_bands(page, header);
    const int colors = rgb ? 3 : 1;
    const StoredType type = page.samples.type();
    const bool is_plain = !page.samples.is_packed() && !type.is_wide();
    const bool in_order = rgb ? starts_with_colors(bands, rgb) : bands[0] == 0;
    if (is_lone && is_plain && in_order && count == colors + 1 && header.alpha == colors &&
        bands.back() == colors) {
        return {count, Meaning::color_and_alpha};
    }
    const bool is_rgb = is_lone && in_order && count == 3 && colors == 3;
    const bool is_grey = count == 1 && suits_picture(type.held());
    return {count, is_plain && (is_rgb || is_grey) ? Meaning::color : Meaning::bands};
}

/// Data keeps its order, and so is no picture if its colours are in another. A picture is put
/// right.
void heed_color_order(const ReadOptions& options, const Header& header, TiffContents& contents,
                      std::vector<int>& bands) {
    const ColorBands colors = color_bands(contents.first(), header).value_or(in_rgb_order);
    if (colors == in_rgb_order) {
        return;
    }
    const std::string said = concat("its red, green and blue are bands ", colors[0] + 1, ", ",
                                    colors[1] + 1, " and ", colors[2] + 1);
    if (options.as_data || !contents.description.needs_conversion.empty()) {
        contents.description.notes.push_back(said + ", and were left in the file's order");
    } else {
        std::ranges::copy(colors, bands.begin());
        contents.description.notes.push_back(said + ", and were put in that order");
    }
}

std::vector<int> choose_bands(const InputFile& file, const ReadOptions& options,
                              const Header& header, TiffContents& contents) {
    const int samples = contents.first().samples.count;
    const bool is_lone = contents.stack.channels == 1;
    std::vector<int> bands =
        chosen_bands(file, options.band_numbers, contents.stack.channels * samples);
    if (options.band_numbers.empty()) {
        heed_color_order(options, header, contents, bands);
    }
    const auto channels = [&] {
        const Channels found = channels_for(bands, contents.first(), header, is_lone);
        return options.volume ? Channels{found.count, Meaning::bands} : found;
    };
    if (options.band_numbers.empty() && !channels().has_alpha() && header.alpha) {
        std::erase_if(bands, [&](int band) { return band % samples == header.alpha; });
        contents.description.notes.emplace_back("its alpha was taken for a mask");
    }
    contents.description.format.channels = channels();
    if (!channels().has_alpha() || header.tags.place) {
        contents.masking_alpha = header.alpha;
    }
    for (int band = 0; band < std::ssize(bands); ++band) {
        const std::int64_t channel = bands[band] / samples;
        if (contents.channels.empty() || contents.channels.back().channel != channel) {
            contents.channels.push_back({channel, {}});
        }
        contents.channels.back().routes.push_back({bands[band] % samples, band});
    }
    return bands;
}

TiffTags tags_for(const Header& header, const std::vector<int>& bands,
                  const TiffContents& contents) {
    const TiffPage& page = contents.first();
    const Stack& stack = contents.stack;
    TiffTags tags = header.tags;
    tags.width = page.samples.width;
    tags.height = page.samples.height;
    tags.stack = stack.kind;
    tags.spacing = stack.spacing;
    tags.unit = stack.unit;
    tags.bands = static_cast<int>(bands.size());
    tags.starts_with_rgb = starts_with_colors(bands, color_bands(page, header));
    tags.is_wide = page.samples.type().is_wide();
    tags.band_items.clear();
    for (int band = 0; band < tags.bands; ++band) {
        for (BandItem item : header.tags.band_items) {
            if (std::exchange(item.band, band) == bands[band]) {
                tags.band_items.push_back(std::move(item));
            }
        }
        if (const auto channel = static_cast<std::size_t>(bands[band] / page.samples.count);
            channel < stack.channel_names.size() && !stack.channel_names[channel].empty()) {
            tags.band_items.push_back(
                {band, "DESCRIPTION", "description", stack.channel_names[channel]});
        }
    }
    return tags;
}

void check_profile(TiffDescription& description) {
    const bool is_grey = description.format.channels.is_grey();
    if (!description.profile.empty() &&
        !((is_grey || description.tags->starts_with_rgb) &&
          profile_is_for(description.profile, is_grey ? "GRAY" : "RGB "))) {
        description.profile.clear();
        description.notes.emplace_back(
            "its colour profile is cut short or for other channels, and was left out");
    }
}

void check_pages(const InputFile& file, const TiffContents& contents) {
    const TiffDecoder decoder(file);
    const PageSamples& first = contents.first().samples;
    const auto text = [](const PageSamples& samples) {
        return concat(samples.width, "x", samples.height, "x", samples.count, " of ",
                      samples.type().kind, samples.bits);
    };
    for (std::int64_t slice = 0; slice < contents.description.format.extent.depth; ++slice) {
        for (const ChannelRoutes& channel : contents.channels) {
            const TiffPage& page = *contents.plane(slice, channel.channel).page;
            if (page.samples != first) {
                file.fail(ErrorCode::unsupported, "its pages differ: one is ", text(first),
                          ", and another ", text(page.samples));
            }
            decoder.check(page);
        }
    }
}

}  // namespace

TiffPlane TiffContents::plane(std::int64_t slice, std::int64_t channel) const {
    const std::int64_t index = stack.pages[(slice * stack.channels) + channel];
    const TiffPage& front = pages.pictures.front();
    if (front.depth > 1) {
        return {.page = &front, .slice = index};
    }
    return index < std::ssize(pages.pictures) ? TiffPlane{&pages.pictures[index]}
                                              : TiffPlane{.page = &front, .pages_after = index};
}

const TiffPage* TiffContents::mask(std::int64_t slice) const {
    const std::optional<TiffPage>& mask = pages.masks[plane(slice, 0).page - pages.pictures.data()];
    return mask ? &*mask : nullptr;
}

TiffContents read_contents(const InputFile& file, const ReadOptions& options) {
    TiffHandle tiff(file);
    TiffContents contents;
    TiffDescription& description = contents.description;
    Header header = read_header(tiff, description);
    read_side_files(file, header.tags, description.notes);
    contents.pages = list_pages(tiff);
    Stack& stack = contents.stack;
    stack = find_stack(file, contents.pages, header, options, description.notes);
    if (options.volume) {
        choose_depth(file, stack, description.notes);
    } else if (options.band_numbers.empty() &&
               (!options.as_data || stack.channels > max_file_bands)) {
        stack.slices *= std::exchange(stack.channels, 1);
    } else if (options.band_numbers.empty() && stack.channels > 1 &&
               stack.slices * stack.times == 1) {
        description.notes.push_back(concat(
            "its ", stack.channels, " pages were taken for bands, since it calls them channels"));
    }

    const TiffPage& page = contents.first();
    if (page.samples.count != contents.pages.pictures.front().samples.count) {
        // OME may start at a later directory, whose pixels lack the first one's alpha.
        header.alpha.reset();
        header.is_premultiplied = false;
    }
    description.format.extent = {page.samples.width, page.samples.height,
                                 options.volume ? stack.slices : 1, options.volume ? 3 : 2};
    description.stored = page.samples.type();
    description.format.dtype = description.stored.held();
    description.frames = options.volume ? 1 : stack.slices * stack.times;
    description.block_width = page.block_width;
    description.block_height = page.is_raw && !page.tiled ? 1 : page.block_height;
    description.has_compressed_strips = !page.is_raw && !page.tiled;
    if (options.volume && options.spacing.size() == 3) {
        stack.spacing = {options.spacing[0], options.spacing[1], options.spacing[2]};
    } else if (options.volume && stack.lacks_slice_spacing) {
        description.notes.emplace_back(
            "it states only a part of its spacing, so voxels were taken for cubes");
    }
    if (options.volume && stack.spacing) {
        description.format.spacing = *stack.spacing;
    }

    decide_conversion(file, header, options.volume, contents);
    const bool converts = !description.needs_conversion.empty();
    const std::vector<int> bands =
        choose_bands(file, converts ? ReadOptions{} : options, header, contents);
    description.tags = std::make_shared<const TiffTags>(tags_for(header, bands, contents));
    if (!converts) {
        check_pages(file, contents);
        check_profile(description);
    }
    const StoredType type = page.samples.type();
    if (description.format.channels.meaning != Meaning::bands && !suits_picture(type.held())) {
        description.format.dtype = DType::f32;
    }
    if (type.is_wide() && type.kind != 'f') {
        description.notes.emplace_back("its 64-bit integers were taken as floats");
    }
    contents.has_missing_samples = header.tags.nodata || (header.tags.place && type.kind == 'f');
    description.has_mask = contents.has_missing_samples || contents.masking_alpha;
    for (std::int64_t slice = 0; slice < description.format.extent.depth; ++slice) {
        description.has_mask = description.has_mask || contents.mask(slice) != nullptr;
    }
    return contents;
}

}  // namespace windrow::detail
