#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>
#include <windrow/compile_ahead.hpp>
#include <windrow/error.hpp>
#include <windrow/io.hpp>
#include <windrow/regions.hpp>
#include <windrow/run.hpp>
#include <windrow/video.hpp>

#include "flags.hpp"
#include "io/animation.hpp"

// A subcommand that turns input files into output files is a Job. It says what is particular to it,
// and gets the common flags, folders, safe outputs, modes, progress, --json and the exit status.
namespace windrow::cli {

/// What the common flags say.
struct Settings {
    RunOptions run;
    ReadOptions read;
    int quality = WriteOptions{}.quality;
    VideoWriteOptions video;  ///< Its codec, codec options, pixel format and sound.
    Deinterlace deinterlace = VideoReadOptions{}.deinterlace;
    bool skip_existing = false;
    bool quiet = false;
    bool json = false;
    double polygon_tolerance = 0;
    std::int64_t max_streamed_pixels = 50'000'000'000;
};

/// What an output holds, which decides the extensions that it may have.
enum class Content {
    picture,   ///< For write_image(), or a video if the input is one.
    labels,    ///< For write_labels(), or a video if the input is one.
    array,     ///< .npy
    drawing,   ///< For write_drawing().
    table,     ///< .csv or .json
    polygons,  ///< .geojson or .gpkg
};

struct OutputFlag {
    std::string name;  ///< "--output", which is also -o, or another such as "--overlay".
    Content content;
    std::string help;
};

struct Output {
    std::string flag;
    std::filesystem::path path;
    Content content = Content::picture;
};

/// One input file, and what becomes of it.
struct Item {
    std::filesystem::path input;
    std::vector<Output> outputs;  ///< Those asked for, in the order of the job's flags.

    /// For the user's eyes, and --json.
    std::vector<std::string> notes;
    /// Figures for --json, such as {"regions", 512}. Those with a plural name are amounts: they add
    /// up over frames, and the summary line shows the whole numbers among them.
    std::vector<std::pair<std::string, std::variant<std::int64_t, double, std::string>>> facts;

    /// If set, a job that takes long over one picture tells it how many tiles are done, of how
    /// many.
    std::function<void(std::int64_t done, std::int64_t total)> progress;

    /// Empty if the flag was not given.
    [[nodiscard]] std::filesystem::path output(std::string_view flag = "--output") const;
};

/// Writes one output, from results that are on the host.
using Save = std::function<void()>;

/// The Save of save_image(). The pipeline looks into it, to say what its format loses.
struct PictureSave {
    std::filesystem::path path;
    Image image;
    WriteOptions options;
    detail::Animation animation{};  ///< Written in place of `image`, if it has frames.

    void operator()() const;
};

/// Turns each frame of one video, in order, into one picture for each of the item's outputs, on the
/// frame's device. After a GPU failure it gets the same frame again, on the CPU.
using FrameFilter = std::function<std::vector<Image>(const Image& frame)>;

struct JobTraits {
    std::vector<OutputFlag> outputs;  ///< The first is "--output".
    bool takes_video = false;
    /// The outputs cannot carry a colour profile, so inputs are converted.
    bool needs_srgb = false;
    /// compute() is called for one file at a time, while others are read and written.
    bool serial = false;
    /// An animation stays one: compute() gets each frame, and returns only from save_image().
    bool animates = false;
    /// compute() takes plain bands and masks: see ReadOptions::as_data.
    bool takes_data = false;
    /// It has --volume and --spacing.
    bool takes_volumes = false;
    /// It takes only pictures, and would be misled by a band that stood in for alpha.
    bool heeds_alpha = false;
    /// It has stream().
    bool streams = false;
};

struct Stream;

class Job {
public:
    virtual ~Job() = default;

    [[nodiscard]] virtual JobTraits traits() const = 0;
    virtual void add_flags(Flags& flags) = 0;

    /// Called once, before any input is opened: checks the options, and loads what all files share.
    /// ErrorCode::invalid_argument from here is wrong usage. Trying the options on probe_image()
    /// leaves their limits to the library.
    virtual void prepare(const Flags& flags, const Settings& settings) = 0;

    /// Files that the job reads besides its inputs, such as a mask, which no output may replace.
    [[nodiscard]] virtual std::vector<std::filesystem::path> other_inputs(const Item&) const {
        return {};
    }

    /// Called with the picture's size before it is decoded. Throws if an output cannot hold the
    /// result. By default, the outputs that hold pictures must be able to hold one of this size.
    virtual void check(const Item& item, std::int64_t width, std::int64_t height) const;

    /// For one picture of this many pixels: the part of the work that a GPU would take over.
    [[nodiscard]] virtual Workload workload(std::int64_t pixels) const = 0;

    /// About how many bytes compute() takes on the CPU for a pixel of 8-bit RGB, and rather less.
    [[nodiscard]] virtual int memory_per_pixel() const { return 3; }

    /// What a GPU may compile while the first file decodes.
    [[nodiscard]] virtual std::vector<Builtin> builtins() const { return {}; }

    /// Works on `device`, starting from `file`, which is on the CPU. Brings the results back with
    /// to(file.image.device()), and returns what writes them. It runs again on the CPU after a GPU
    /// failure, and on several threads at once for different files.
    [[nodiscard]] virtual std::vector<Save> compute(Item& item, const ImageFile& file,
                                                    const Device& device) const = 0;

    /// In place of compute() for a large file: writes the outputs block by block. It may throw
    /// large::NeedsWhole until it has committed one.
    virtual void stream(const Stream& /*stream*/) const {}
    /// How many times as wide as its input is the largest image that it makes.
    [[nodiscard]] virtual double enlargement() const { return 1; }

    /// Only for a job that takes video.
    [[nodiscard]] virtual FrameFilter frame_filter(Item&) const { return {}; }
};

/// False, too, if that cannot be told.
bool is_folder(const std::filesystem::path& path);

/// Returns read(), and adds the flag to its error if a picture has too many pixels.
template <class Read>
auto naming_max_pixels(const Read& read) {
    try {
        return read();
    } catch (const Error& error) {
        const bool is_limit = error.code() == ErrorCode::limit_exceeded;
        throw Error(error.code(),
                    error.what() + std::string(is_limit ? ", which --max-pixels moves" : ""));
    }
}

/// One grey pixel on the CPU.
Image probe_image();

/// Writes `image`, which is on the host, with the input's profile and tags, and --quality.
Save save_image(const std::filesystem::path& path, const Image& image, const ImageFile& source,
                const Settings& settings);

/// The same for a picture that only shows the input, in other units than its samples.
Save save_view(const std::filesystem::path& path, const Image& image, const ImageFile& source,
               const Settings& settings);

/// Brings the labels to the host, and writes them with the input's resolution, place and spacing.
/// Throws at once if the format cannot hold so many.
Save save_labels(const std::filesystem::path& path, const Regions& regions,
                 const ImageFile& source);

/// Writes `text` whole or not at all.
Save save_text(const std::filesystem::path& path, std::string text);

std::unique_ptr<Job> denoise_job();
std::unique_ptr<Job> segment_job();
std::unique_ptr<Job> tiles_job();
std::unique_ptr<Job> trace_job();

}  // namespace windrow::cli
