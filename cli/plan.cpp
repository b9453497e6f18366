#include "plan.hpp"

#include <algorithm>

#include "collisions.hpp"
#include "core/fail.hpp"
#include "io/extensions.hpp"
#include "io/input_file.hpp"
#include "io/notes.hpp"
#include "io/windowed_file.hpp"
#include "io/write_image.hpp"

namespace windrow::cli {
namespace {

namespace fs = std::filesystem;
using detail::extension_of;
using detail::FileKind;
using detail::require;
using Extensions = std::vector<std::string>;

Extensions video_extensions() {
    Extensions extensions;
    for (const detail::VideoContainer& container : detail::video_containers) {
        extensions.emplace_back(container.extension);
    }
    return extensions;
}

/// The first is the default.
Extensions extensions_for(Content content) {
    switch (content) {
        case Content::picture:
            return detail::image_extensions();
        case Content::labels:
            return detail::label_extensions();
        case Content::array:
            return {".npy"};
        case Content::drawing:
            return {".svg", ".pdf", ".eps", ".dxf"};
        case Content::polygons:
            return {".geojson", ".gpkg"};
        default:
            return {".csv", ".json"};
    }
}

bool can_be_video(Content content) {
    return content == Content::picture || content == Content::labels;
}

bool has(const Extensions& extensions, const std::string& extension) {
    return std::ranges::find(extensions, extension) != extensions.end();
}

std::string list(const Extensions& extensions) { return detail::listed(extensions, "or"); }

/// "--format" for the main output, and as "--table-format" for the others.
std::string format_flag(const OutputFlag& output) {
    return output.name == "--output" ? "--format" : output.name + "-format";
}

/// A file that cannot be read counts as unknown. Its task says why.
FileKind kind_of(const fs::path& path) {
    try {
        return detail::InputFile(path).type().kind;
    } catch (const Error&) {
        return FileKind::unknown;
    }
}

/// Content decides. But a file named like an image, whose content is nothing known, is a damaged
/// image, and must not be passed over in silence.
bool is_for_job(const fs::path& path, FileKind kind, const JobTraits& traits, bool volumes) {
    if (volumes) {
        return kind == FileKind::tiff || kind == FileKind::npy ||
               (kind == FileKind::unknown && has({".tif", ".tiff", ".npy"}, extension_of(path)));
    }
    if (kind == FileKind::unknown) {
        const std::string extension = extension_of(path);
        return has({".png", ".jpg", ".jpeg", ".tif", ".tiff", ".webp", ".bmp", ".gif", ".heic",
                    ".heif", ".avif", ".jxl", ".jp2"},
                   extension) ||
               (traits.takes_video && has(video_extensions(), extension));
    }
    return kind <= FileKind::other_image || (kind == FileKind::video && traits.takes_video);
}

/// GDAL keeps the overviews and the mask of NAME beside it, as TIFFs named NAME.ovr and NAME.msk.
bool is_side_file(const fs::path& path) { return has({".ovr", ".msk"}, extension_of(path)); }

struct Input {
    fs::path path;
    FileKind kind;
    bool is_volume = false;
};

void add_folder(const fs::path& folder, const JobTraits& traits, bool volumes,
                std::vector<Input>& inputs, Plan& plan) {
    std::error_code error;
    std::vector<fs::path> paths(fs::directory_iterator(folder, error), fs::directory_iterator());
    if (error) {
        detail::fail(ErrorCode::io, folder.string(), ": cannot read: ", error.message());
    }
    std::ranges::sort(paths);
    for (const fs::path& path : paths) {
        if (path.filename().string().starts_with('.')) {
            continue;
        }
        const FileKind kind = kind_of(path);
        if (!is_folder(path) && !is_side_file(path) && is_for_job(path, kind, traits, volumes)) {
            inputs.push_back({path, kind, volumes});
        } else {
            plan.passed_over.push_back(path);
        }
    }
}

/// One output flag that was given.
struct Destination {
    OutputFlag flag;
    fs::path path;
    bool is_folder = false;
    std::string format;  ///< With its dot, or empty.
};

std::vector<Destination> find_destinations(const JobTraits& traits, const FileArguments& files,
                                           bool several) {
    std::vector<Destination> destinations;
    for (const OutputFlag& flag : traits.outputs) {
        const fs::path path = files.outputs.at(flag.name);
        if (path.empty()) {
            continue;
        }
        Extensions allowed = extensions_for(flag.content);
        if (traits.takes_video && can_be_video(flag.content)) {
            std::ranges::copy(video_extensions(), std::back_inserter(allowed));
        }
        const bool named_as_folder = is_folder(path) || !path.has_filename();
        require(!several || named_as_folder || !has(allowed, extension_of(path)), flag.name,
                " must name a folder when there are several inputs, got ", path.string());

        const std::string& given = files.formats.at(flag.name);
        const std::string format = given.empty() ? "" : extension_of("name." + given);
        require(format.empty() || has(allowed, format), format_flag(flag), " must be ",
                list(allowed), ", got ", given);
        const bool folder = several || named_as_folder;
        require(folder || format.empty() || format == extension_of(path), format_flag(flag), " ",
                given, " does not agree with ", path.string());
        destinations.push_back({flag, path, folder, format});
    }
    require(
        !destinations.empty(), "-o is required",
        traits.outputs.size() > 1 ? ", or another output such as " + traits.outputs[1].name : "");
    return destinations;
}

/// A default loses nothing: only TIFF holds every TIFF, and PNG holds the rest.
std::string default_extension(Content content, const Input& input, bool is_video) {
    if (is_video) {
        const std::string own = extension_of(input.path);
        return has(video_extensions(), own) ? own : ".mp4";
    }
    if (input.is_volume && can_be_video(content)) {
        return input.kind == FileKind::npy ? ".npy" : ".tif";
    }
    const bool is_slide = detail::is_named_as_slide(input.path);
    const bool as_tiff = content == Content::picture ? is_slide || input.kind == FileKind::tiff
                                                     : is_slide && content == Content::labels;
    return as_tiff ? ".tif" : extensions_for(content).front();
}

void add_output(Task& task, const Input& input, const Destination& destination) {
    const auto& [flag, path, folder, format] = destination;
    if (task.is_video && !can_be_video(flag.content)) {
        require(folder, flag.name, " is for images, and ", input.path.string(), " is a video");
        task.item.notes.push_back(flag.name + " is not written for a video");
        return;
    }
    const Extensions allowed = task.is_video ? video_extensions() : extensions_for(flag.content);
    fs::path output = path;
    if (input.is_volume && can_be_video(flag.content)) {
        const std::string asked = folder ? format : extension_of(path);
        require((folder && format.empty()) || has({".tif", ".tiff", ".npy"}, asked), flag.name,
                " of a volume must be .tif or .npy, got ", folder ? format : path.string());
    }
    if (folder) {
        output /= input.path.stem();
        output +=
            has(allowed, format) ? format : default_extension(flag.content, input, task.is_video);
    } else if (input.kind != FileKind::unknown && input.kind != FileKind::document) {
        // For those two, the news is that the input cannot be read.
        require(has(allowed, extension_of(path)), flag.name, task.is_video ? " of a video" : "",
                " must end in ", list(allowed), ", got ", path.string());
    }
    task.item.outputs.push_back({flag.name, output, flag.content});
}

bool outputs_exist(const Item& item) {
    return std::ranges::all_of(item.outputs, [](const Output& output) {
        std::error_code ignored;
        return fs::is_regular_file(output.path, ignored);
    });
}

}  // namespace

void Task::fail(const std::string& message) {
    const std::string name = item.input.string() + ": ";
    status = Status::failed;
    error = message.starts_with(name) ? message : name + message;
}

std::int64_t Plan::count(Status status) const {
    return std::ranges::count(tasks, status, &Task::status);
}

void add_file_flags(Flags& flags, const JobTraits& traits, FileArguments& files) {
    flags.add_inputs(files.inputs, traits.takes_video ? "Images, videos, or folders of them"
                                                      : "Images, or folders of them");
    flags.heading("Outputs, which name folders when there are several inputs");
    for (const OutputFlag& output : traits.outputs) {
        flags.add(output.name, "FILE", files.outputs[output.name], output.help);
    }
    for (const OutputFlag& output : traits.outputs) {
        flags.add(format_flag(output), "EXT", files.formats[output.name],
                  "The extension of " + output.name + " in a folder [" +
                      extensions_for(output.content).front().substr(1) +
                      (output.content == Content::picture ? ", or tif for a TIFF]" : "]"));
    }
}

Plan make_plan(const Job& job, const FileArguments& files, const Settings& settings) {
    const JobTraits traits = job.traits();
    Plan plan;
    plan.several = files.inputs.size() > 1 || is_folder(files.inputs.front());
    const std::vector<Destination> destinations = find_destinations(traits, files, plan.several);

    std::vector<Input> inputs;
    for (const std::string& name : files.inputs) {
        if (is_folder(name)) {
            add_folder(name, traits, settings.read.volume, inputs, plan);
        } else {
            inputs.push_back({name, kind_of(name), settings.read.volume});
        }
    }
    if (inputs.empty()) {
        detail::fail(ErrorCode::io, files.inputs.front(), ": there are no images in this folder");
    }

    for (const Input& input : inputs) {
        Task& task = plan.tasks.emplace_back();
        task.item.input = input.path;
        task.is_video = input.kind == FileKind::video && traits.takes_video && !input.is_volume;
        require(!task.is_video || settings.read.band_numbers.empty(), "--bands is for images, and ",
                input.path.string(), " is a video");
        for (const Destination& destination : destinations) {
            add_output(task, input, destination);
        }
        if (task.item.outputs.empty() || (settings.skip_existing && outputs_exist(task.item))) {
            task.status = Status::skipped;
        }
    }
    refuse_collisions(job, plan.tasks);

    for (const Destination& destination : destinations) {
        if (destination.is_folder) {
            plan.folders.push_back(destination.path);
        }
    }
    return plan;
}

}  // namespace windrow::cli
