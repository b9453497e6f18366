#include "stream.hpp"

#include <algorithm>
#include <utility>
#include <windrow/bands.hpp>

#include "core/arithmetic.hpp"
#include "core/images.hpp"
#include "io/extensions.hpp"
#include "io/formats.hpp"
#include "io/pending_file.hpp"
#include "io/read_file.hpp"
#include "io/read_mask.hpp"
#include "io/scratch_file.hpp"
#include "large/windows.hpp"
#include "saves.hpp"

namespace windrow::cli {
namespace {

namespace fs = std::filesystem;
namespace large = detail::large;
using detail::concat;
using detail::InputFile;
using detail::RasterFormat;
using detail::WindowedFile;

/// The labels of more would not fit WebGPU's default binding.
constexpr double most_whole_pixels = 1 << 25;
constexpr double most_whole_bytes = 1 << 29;
constexpr std::int64_t max_streamed_side = 1 << 24;

bool is_past_whole(const RasterFormat& format, double enlargement = 1) {
    const double pixels = static_cast<double>(format.extent.width) *
                          static_cast<double>(format.extent.height) * enlargement * enlargement;
    return pixels > most_whole_pixels ||
           pixels * static_cast<double>(format.pixel_bytes()) > most_whole_bytes;
}

/// Why this has to be read whole, or nothing.
std::string obstacle_for(const WindowedFile& file, const Item& item, const Settings& settings) {
    for (const auto& [flag, path, content] : item.outputs) {
        const bool is_image = content == Content::picture || content == Content::labels;
        if (is_image && detail::format_of(path).codec != detail::Codec::tiff) {
            return concat(flag, " is ", detail::extension_of(path), " and not .tif");
        }
    }
    if (settings.polygon_tolerance > 0) {
        return "--simplify takes the whole image";
    }
    if (std::max(file.format.extent.width, file.format.extent.height) > max_streamed_side) {
        return concat("a side is longer than ", max_streamed_side, " pixels");
    }
    return file.obstacle;
}

/// Why the limit on pixels forbids reading it whole, or nothing.
std::string refusal_of_whole(const Job& job, const Item& item, const InputFile& input,
                             const RasterFormat& format, const Settings& settings) {
    try {
        naming_max_pixels([&] {
            detail::check_size(input, format, settings.read.max_pixels);
            job.check(item, format.extent.width, format.extent.height);
        });
    } catch (const Error& error) {
        if (error.code() == ErrorCode::limit_exceeded) {
            return error.what();
        }
    }
    return {};
}

large::Source source_of(const large::Walk& walk, const std::shared_ptr<const WindowedFile>& file) {
    large::Source source{file->format, [cpu = walk.cpu, file](const large::Box& part) {
                             return detail::image_of(file->read(cpu, part));
                         }};
    source.format.origins = file->read(walk.cpu, {.end = {1, 1, 1}}).origins;
    return file->is_sequential ? large::buffered(walk, source) : source;
}

/// Keeps the file open for as long as it is read.
std::shared_ptr<const WindowedFile> open_mask(const fs::path& path) {
    struct Opened {
        explicit Opened(const fs::path& path)
            : input(path), file(detail::open_windowed(input, {.as_data = true})) {}

        InputFile input;
        std::unique_ptr<WindowedFile> file;
    };
    const auto opened = std::make_shared<const Opened>(path);
    if (!opened->file || !opened->file->obstacle.empty()) {
        return nullptr;
    }
    return {opened, opened->file.get()};
}

/// Its pixels are u8, and 0 where the mask is.
large::Source flags_of(const Stream& stream, const fs::path& path) {
    if (const auto file = open_mask(path)) {
        return {file->format, [source = source_of(stream.walk, file)](const large::Box& part) {
                    return bands(detail::mask_of_image(source.read(part)));
                }};
    }
    const Image whole = bands(
        naming_max_pixels([&] { return read_mask(stream.walk.cpu, path, stream.settings.read); }));
    const RasterFormat& format = detail::any_raster_of(whole);
    return {format, [whole, all = large::whole_of(format.extent)](const large::Box& part) {
                return large::crop(whole, all, part);
            }};
}

void run_blocks(const Job& job, Task& task, const std::shared_ptr<const WindowedFile>& file,
                const Settings& settings, DeviceChooser& devices, Console& console) {
    // The task keeps its own, in case it is read whole after all.
    Item item{task.item.input, task.item.outputs, task.item.notes};
    for (const Output& output : item.outputs) {
        const detail::PendingFile rehearsal(output.path);  // Fails now rather than later.
    }
    const std::int64_t block_pixels = large::window_pixels(file->format);
    const Workload workload = job.workload(block_pixels);
    devices.expect(workload, {.count = static_cast<double>(
                                  detail::ceil_div(file->format.extent.pixels(), block_pixels))});
    std::int64_t blocks = 0;
    const large::Walk walk{
        .cpu = Device::cpu(settings.run.cpu),
        .run =
            [&](const auto& work) {
                if (!task.run) {
                    task.run = devices.choose(workload);
                }
                task.run = detail::run_from(*task.run, settings.run, work);
            },
        .multiple = detail::tiff_tile_side,
        .scratch = [&] { return detail::scratch_beside(item.outputs.front().path); },
        .progress =
            [&](std::string_view pass, std::int64_t done, std::int64_t total) {
                blocks = std::max(blocks, total);
                if (done == 0) {
                    console.start_progress("blocks", std::string(pass));
                }
                console.progress(done, total);
            }};
    std::ranges::copy(file->header.notes, std::back_inserter(item.notes));
    if (file->header.frames > 1) {
        item.notes.push_back(concat("only the first frame of ", file->header.frames, " was used"));
    }
    job.stream({item, settings, file->header, walk, source_of(walk, file)});
    note_losses(item, file->header, {});
    item.facts.emplace_back("blocks", blocks);
    task.item = std::move(item);
}

}  // namespace

large::Source Stream::masked_by(const fs::path& mask) const {
    if (mask.empty()) {
        return source;
    }
    const large::Source flags = flags_of(*this, mask);
    const detail::Extent& own = flags.format.extent;
    const detail::Extent& needed = source.format.extent;
    detail::require(own == needed, mask.string(), ": the mask is ", own.width, "x", own.height,
                    ", but the image is ", needed.width, "x", needed.height);
    return {source.format, [image = source, flags](const large::Box& part) {
                return masked(image.read(part), to_array(flags.read(part)));
            }};
}

TiledOutput::TiledOutput(const Stream& stream, fs::path path, const detail::Extent& extent,
                         Kind kind)
    : stream_(stream), path_(std::move(path)), extent_(extent), kind_(kind) {}

void TiledOutput::write(const large::Box& core, const Image& image) {
    const detail::Raster& piece = detail::any_raster_of(image);
    if (!writer_) {
        const detail::DecodedFile& header = stream_.header;
        detail::TiffWriteOptions options{header.profile, header.resolution,
                                         header.tags ? *header.tags : detail::TiffTags{}};
        if (kind_ == Kind::labels) {
            options = {{}, header.resolution, options.tags.of_labels()};
        } else if (kind_ == Kind::view) {
            options.tags = options.tags.of_view();
        }
        if (!piece.channels.is_grey() && detail::profile_is_for(options.profile, "GRAY")) {
            options.profile.clear();
            add_note(stream_.item,
                     path_.string() + " is in colour, so the grey profile was left out");
        }
        RasterFormat format = piece;
        format.extent = extent_;
        writer_ = std::make_unique<detail::TiffWriter>(stream_.walk.cpu, path_, format, options);
    }
    writer_->write_tiles(core.begin[2], core.begin[1], piece);
}

bool is_streamable_mask(const fs::path& path) {
    const auto file = open_mask(path);
    return file && is_past_whole(file->format);
}

bool is_large(const Job& job, const Item& item, const Settings& settings) {
    try {
        const InputFile input(item.input);
        const auto file = job.traits().streams ? open_windowed(input, settings.read) : nullptr;
        return file && is_past_whole(file->format, job.enlargement()) &&
               (obstacle_for(*file, item, settings).empty() ||
                !refusal_of_whole(job, item, input, file->format, settings).empty());
    } catch (const std::exception&) {
        return false;
    }
}

bool stream_task(const Job& job, Task& task, const Settings& settings, DeviceChooser& devices,
                 Console& console) {
    const InputFile input(task.item.input);
    const std::shared_ptr<const WindowedFile> file = open_windowed(input, settings.read);
    if (!file) {
        return false;  // It has been replaced.
    }
    task.width = file->format.extent.width;
    task.height = file->format.extent.height;
    naming_max_pixels(
        [&] { detail::check_size(input, file->format, settings.max_streamed_pixels); });
    std::string obstacle = obstacle_for(*file, task.item, settings);
    if (obstacle.empty()) {
        try {
            run_blocks(job, task, file, settings, devices, console);
            return true;
        } catch (const large::NeedsWhole& reason) {
            obstacle = reason.what();
        }
    }
    if (const std::string refusal = refusal_of_whole(job, task.item, input, file->format, settings);
        !refusal.empty()) {
        const bool is_own_limit = settings.max_streamed_pixels == settings.read.max_pixels;
        detail::fail(ErrorCode::limit_exceeded, refusal,
                     is_own_limit ? "" : ". It could be streamed, but " + obstacle);
    }
    task.item.notes.push_back("it was read whole, since " + obstacle);
    return false;
}

}  // namespace windrow::cli
