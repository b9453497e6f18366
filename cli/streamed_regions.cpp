#include "streamed_regions.hpp"

#include <algorithm>
#include <windrow/bands.hpp>
#include <windrow/levels.hpp>

#include "core/images.hpp"
#include "large/outlines.hpp"
#include "large/tables.hpp"
#include "large/windows.hpp"
#include "overlay_lines.hpp"
#include "polygon_saves.hpp"
#include "range_flag.hpp"
#include "region_table.hpp"

namespace windrow::cli {

namespace large = detail::large;
using Kind = TiledOutput::Kind;

namespace {

bool is_picture(const detail::RasterFormat& format) {
    return format.channels.meaning != detail::Meaning::bands;
}

/// Given no range, to_levels() and to_rgb() would look for one in each part.
std::vector<ValueRange> or_whole(std::vector<ValueRange> ranges,
                                 const detail::RasterFormat& format) {
    ranges.resize(format.channels.colors(), whole_range(format.dtype));
    return ranges;
}

}  // namespace

/// Labels go to their file as they come. For all else they wait, until every block is done.
class StreamedRegions::Outputs {
public:
    Outputs(StreamedRegions& image, RegionKind kind)
        : image_(image),
          stream_(image.stream_),
          format_(stream_.source.format),
          are_objects_(kind == RegionKind::objects),
          table_(stream_.item.output("--table")),
          polygons_(stream_.item.output("--polygons")) {
        open(labels_, "--output", Kind::labels);
        open(mean_, "--mean", Kind::samples);
        if (const std::filesystem::path path = stream_.item.output("--overlay"); !path.empty()) {
            lines_ = visible_lines(image.flags_.lines, path, stream_.header);
            stretches_ = image.stretches();
            open(overlay_, "--overlay", keeps_units() ? Kind::samples : Kind::view);
        }
        if (overlay_ || mean_ || has_table()) {
            store_ = std::make_unique<large::LabelStore>(stream_.walk.cpu, stream_.walk.scratch());
        }
    }

    void add(const large::Box& core, const Array& labels) {
        if (labels_) {
            labels_->write(core, bands(labels));
        }
        if (store_) {
            store_->add(core, labels);
        }
    }

    void finish(std::int64_t count) {
        if (mean_ || has_table()) {
            stats_ =
                std::make_unique<large::StatsSum>(stream_.walk.cpu, count, format_.channels.count);
        }
        if (has_table() && are_objects_) {
            shapes_ = std::make_unique<large::ShapesSum>(stream_.walk.cpu, count);
        }
        if (store_) {
            each(has_table() ? "describing" : "drawing", &Outputs::describe);
        }
        if (mean_) {
            each("painting", &Outputs::paint);
        }
        if (has_table()) {
            write_tables();
        }
        for (TiledOutput* const output : {labels_.get(), overlay_.get(), mean_.get()}) {
            if (output != nullptr) {
                output->commit();
            }
        }
    }

private:
    void open(std::unique_ptr<TiledOutput>& output, std::string_view flag, Kind kind) {
        if (const std::filesystem::path path = stream_.item.output(flag); !path.empty()) {
            output = std::make_unique<TiledOutput>(stream_, path, format_.extent, kind);
        }
    }

    [[nodiscard]] bool has_table() const { return !table_.empty() || !polygons_.empty(); }
    [[nodiscard]] bool keeps_units() const {
        return is_picture(format_) && stretches_.empty() && !are_objects_;
    }

    void each(std::string_view pass,
              void (Outputs::*visit)(const large::LocalRegions&, const large::Box& core)) {
        const large::Lattice lattice = stream_.walk.lattice(format_);
        stream_.walk.each(pass, lattice, [&](std::int64_t block) {
            const large::Box core = lattice.core(block);
            (this->*visit)(store_->read(large::measured_window(core, lattice.whole())), core);
        });
    }

    void describe(const large::LocalRegions& regions, const large::Box& core) {
        Image window = stream_.source.read(regions.box);
        if (stats_) {
            stats_->add(regions, core, large::crop(window, regions.box, core));
        }
        if (has_table()) {
            borders_.add(regions, core);
        }
        if (shapes_) {
            shapes_->add(regions, core);
        }
        if (overlay_) {
            if (!keeps_units()) {
                window = view_of(regions.box, window);
            }
            window = draw_boundaries(regions.labels, window, lines_);
            overlay_->write(core, large::crop(window, regions.box, core));
        }
    }

    /// What --mask leaves out may hold NaN.
    [[nodiscard]] Image view_of(const large::Box& box, const Image& window) const {
        const std::vector<ValueRange> ranges = or_whole(stretches_, format_);
        const Image shown = image_.flags_.mask.empty() ? window : image_.shown_.read(box);
        if (!is_picture(format_)) {
            return to_rgb(shown, with_ranges(RgbOptions{}, format_, ranges));
        }
        return windrow::to_levels(window,
                                  with_ranges(LevelsOptions{shown.mask()}, format_, ranges));
    }

    void paint(const large::LocalRegions& regions, const large::Box& core) {
        mean_->write(core, stats_->mean_colors(regions, core, stream_.source.read(core)));
    }

    void write_tables() {
        const Device& cpu = stream_.walk.cpu;
        RegionStats stats = stats_->stats();
        if (!are_objects_) {
            stats.minimum = stats.maximum = {};
        }
        const RegionTable table(stats, shapes_ ? shapes_->finish() : RegionShapes{},
                                borders_.finish(cpu), format_, cpu);
        shapes_.reset();
        if (!polygons_.empty()) {
            const Polygons outlines = large::outlines_in_order(
                stream_.walk, stream_.walk.lattice(format_), *store_, stats.bounds);
            save_polygons(stream_.item, polygons_, outlines, table.columns(), stream_.header.tags,
                          are_objects_ ? FeatureKind::detection : FeatureKind::annotation)();
        }
        if (!table_.empty()) {
            table.write(table_);
        }
    }

    StreamedRegions& image_;
    const Stream& stream_;
    const detail::RasterFormat& format_;
    bool are_objects_;
    BoundaryOptions lines_;
    std::filesystem::path table_;
    std::filesystem::path polygons_;
    std::vector<ValueRange> stretches_;
    std::unique_ptr<TiledOutput> labels_;
    std::unique_ptr<TiledOutput> overlay_;
    std::unique_ptr<TiledOutput> mean_;
    std::unique_ptr<large::LabelStore> store_;
    std::unique_ptr<large::StatsSum> stats_;
    std::unique_ptr<large::ShapesSum> shapes_;
    large::AdjacencySum borders_;
};

StreamedRegions::StreamedRegions(const Stream& stream, RegionFlags flags)
    : stream_(stream), flags_(std::move(flags)), shown_(stream.masked_by(flags_.mask)) {}

const large::Survey& StreamedRegions::survey() {
    if (!survey_) {
        survey_ = large::survey_in_order(stream_.walk, shown_);
    }
    return *survey_;
}

std::vector<ValueRange> StreamedRegions::ranges() {
    return flags_.range ? stretches() : survey().ranges(shown_.format);
}

std::vector<ValueRange> StreamedRegions::stretches() {
    const detail::RasterFormat& format = shown_.format;
    if (flags_.range) {
        return std::vector(format.channels.colors(), *flags_.range);
    }
    return format.dtype == DType::u8 ? std::vector<ValueRange>() : survey().unusual_ranges(format);
}

std::function<Image(const Image&)> StreamedRegions::to_levels() {
    const std::vector<ValueRange> ranges = stretches();
    if (ranges.empty() && shown_.format.dtype == DType::u8) {
        return std::identity();
    }
    const LevelsOptions options =
        with_ranges(LevelsOptions{}, shown_.format, or_whole(ranges, shown_.format));
    return [options](const Image& part) { return windrow::to_levels(part, options); };
}

void StreamedRegions::write(const std::function<std::int64_t(const large::LabelSink&)>& find,
                            RegionKind kind) {
    Outputs outputs(*this, kind);
    outputs.finish(find(std::bind_front(&Outputs::add, &outputs)));
}

}  // namespace windrow::cli
