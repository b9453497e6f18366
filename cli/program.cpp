#include "program.hpp"

#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstdio>
#include <cstdlib>

#include "core/fail.hpp"
#include "core/system.hpp"
#include "data_flags.hpp"
#include "devices_command.hpp"
#include "gpu/adapters.hpp"
#include "io/pending_file.hpp"
#include "io/vips/module.hpp"
#include "io/write_image.hpp"
#include "json_report.hpp"
#include "objects_command.hpp"
#include "pipeline.hpp"
#include "summary.hpp"

namespace windrow::cli {
namespace {

namespace fs = std::filesystem;
using detail::require;

enum ExitStatus { exit_done = 0, exit_failed = 1, exit_usage = 2 };

constexpr const char* media_program = "windrow-media";

struct Command {
    std::string name;
    const char* summary;
    std::unique_ptr<Job> (*make_job)();
};

std::vector<Command> commands(const Media& media) {
    return {
        {"denoise", "Remove noise with a median and a bilateral filter", denoise_job},
        {"segment", "Divide pictures into superpixels, or into larger regions", segment_job},
        {"objects", "Count, outline and measure nuclei, grains or other objects", objects_job},
        {"trace", "Turn pictures into vector drawings", trace_job},
        {"tiles", "Cut a picture into a tensor of overlapping tiles", tiles_job},
        {"upscale", "Run an ONNX image-to-image model, tile by tile", media.upscale_job},
        {"devices", "List the CPU and the GPU adapters, with their limits", nullptr},
    };
}

void print_commands(const std::vector<Command>& all, std::FILE* stream) {
    std::fputs(
        "Windrow: fast image compute on any GPU.\n\n"
        "Usage: windrow COMMAND IN... -o OUT [OPTIONS]\n\n",
        stream);
    for (const Command& command : all) {
        std::fprintf(stream, "  %-9s %s\n", command.name.c_str(), command.summary);
    }
    std::fputs(
        "\nwindrow COMMAND --help lists a command's options, and windrow --version the release.\n",
        stream);
}

void add_common_flags(Flags& flags, Settings& settings) {
    flags.heading("Device");
    flags.add_choice("--mode", settings.run.mode,
                     {{"auto", Mode::automatic},
                      {"cpu", Mode::cpu},
                      {"gpu", Mode::gpu},
                      {"hybrid", Mode::hybrid}},
                     "Where to work; auto takes whichever finishes sooner");
    flags.add("--adapter", "NAME", settings.run.gpu.adapter, "The GPU whose name contains this");
    flags.add_choice("--power", settings.run.gpu.power,
                     {{"high-performance", PowerPreference::high_performance},
                      {"low-power", PowerPreference::low_power}},
                     "Which GPU to prefer");
    flags.add("--threads", "N", settings.run.cpu.threads, "At most this many threads [all cores]");
    flags.heading("Messages");
    flags.add_switch("--quiet", settings.quiet, "Show only errors");
    flags.add_switch("--json", settings.json, "Write a report to standard output");
}

void add_run_flags(Flags& flags, const JobTraits& traits, Settings& settings) {
    flags.heading("Files");
    add_data_flags(flags, traits, settings);
    if (std::ranges::count(traits.outputs, Content::picture, &OutputFlag::content) > 0) {
        flags.add("--quality", "Q", settings.quality,
                  "Of JPEG and WebP, 1 to 100; WebP is lossless at 100");
    }
    if (traits.takes_video) {
        VideoWriteOptions& video = settings.video;
        flags.add("--codec", "NAME", video.codec, "An FFmpeg encoder for video [H.264 or VP9]");
        flags.add("--codec-options", "KEY=VALUE,...", video.codec_options, "Passed on to --codec");
        flags.add("--pixel-format", "NAME", video.pixel_format, "Of video, such as yuv444p");
        flags.add_choice("--deinterlace", settings.deinterlace,
                         {{"frames", Deinterlace::frames},
                          {"fields", Deinterlace::fields},
                          {"off", Deinterlace::off}},
                         "Interlaced video gives a frame for each of these");
        flags.add_switch("--no-audio", video.drop_audio, "Leave out a video's sound");
    }
    flags.add_switch("--skip-existing", settings.skip_existing,
                     "Leave out inputs whose outputs all exist");
    flags.add("--max-pixels", "N", settings.read.max_pixels,
              traits.streams
                  ? "Refuse larger pictures; unless given, streamed ones may be 100 times that"
                  : "Refuse larger pictures");
}

void check_settings(const Settings& settings) {
    require(settings.run.cpu.threads >= 0, "--threads must be at least 1, or 0 for all cores, got ",
            settings.run.cpu.threads);
    require(settings.quality >= 1 && settings.quality <= 100,
            "--quality must be from 1 to 100, got ", settings.quality);
    require(settings.read.max_pixels >= 1, "--max-pixels must be at least 1, got ",
            settings.read.max_pixels);
}

/// Other modes open the adapter anyway, and so fail if there is none of that name.
void check_adapter(const RunOptions& options, Console& console) {
    if (options.gpu.adapter.empty()) {
        return;
    }
    if (options.mode == Mode::cpu) {
        console.say("--adapter is not used with --mode cpu");
    } else if (options.mode == Mode::automatic) {
        detail::gpu::require_adapter(options.gpu);
    }
}

/// These flags apply to some outputs only, and a user may take them for all.
void mention_unused_flags(const Flags& flags, const Plan& plan, Console& console) {
    const auto takes_quality = [](const Task& task) {
        return std::ranges::any_of(task.item.outputs, [](const Output& output) {
            return detail::has_quality(output.path);
        });
    };
    if (flags.given("--quality") && std::ranges::none_of(plan.tasks, takes_quality)) {
        console.say("--quality is not used: it is for JPEG and WebP");
    }
    for (const std::string flag :
         {"--codec", "--codec-options", "--pixel-format", "--deinterlace", "--no-audio"}) {
        if (flags.given(flag) && std::ranges::none_of(plan.tasks, &Task::is_video)) {
            console.say(flag + " is not used: it is for video");
        }
    }
}

class Program {
public:
    Program(int argc, char** argv, const Media& media)
        : argv_(argv), arguments_(argv + 1, argv + argc), media_(media) {}

    ExitStatus run() {
        try {
            return dispatch();
        } catch (const Error& error) {
            const bool usage = !started_ && error.code() == ErrorCode::invalid_argument;
            return stop(error.what(), usage ? exit_usage : exit_failed);
        } catch (const std::bad_alloc&) {
            return stop("out of memory", exit_failed);
        } catch (const std::exception& error) {
            return stop(error.what(), exit_failed);
        }
    }

private:
    ExitStatus dispatch() {
        const std::vector<Command> all = commands(media_);
        if (arguments_.empty()) {
            print_commands(all, stderr);
            return exit_usage;
        }
        if (arguments_.front() == "help") {
            arguments_.erase(arguments_.begin());
            arguments_.emplace_back("--help");
        }
        const std::string name = arguments_.front();
        arguments_.erase(arguments_.begin());
        if (name == "--help" || name == "-h") {
            print_commands(all, stdout);
            return exit_done;
        }
        if (name == "--version") {
            std::puts("windrow " WINDROW_VERSION);
            return exit_done;
        }
        const auto command = std::ranges::find(all, name, &Command::name);
        require(command != all.end(), "the first argument must be a command, got '", name,
                "' (see windrow --help)");

        Flags flags("windrow " + name, command->summary);
        if (name == "devices") {
            if (parse(flags)) {
                show_devices(settings_);
            }
            return exit_done;
        }
        if (command->make_job == nullptr) {
            hand_over();
            detail::fail(ErrorCode::unsupported,
                         "models need the program windrow-media, built with WINDROW_ONNX");
        }
        return run_job(name, *command->make_job(), flags);
    }

    bool parse(Flags& flags) {
        add_common_flags(flags, settings_);
        const bool parsed = flags.parse(arguments_);
        check_settings(settings_);
        return parsed;
    }

    ExitStatus run_job(const std::string& name, Job& job, Flags& flags) {
        FileArguments files;
        add_file_flags(flags, job.traits(), files);
        flags.heading("Options");
        job.add_flags(flags);
        add_run_flags(flags, job.traits(), settings_);
        if (!parse(flags)) {
            return exit_done;
        }
        check_data_flags(flags, settings_);
        if (flags.given("--max-pixels")) {
            settings_.max_streamed_pixels = settings_.read.max_pixels;
        }
        Plan plan = make_plan(job, files, settings_);
        if (std::ranges::any_of(plan.tasks, &Task::is_video)) {
            hand_over();
        }
        job.prepare(flags, settings_);

        started_ = true;
        Console console(settings_.quiet);
        check_adapter(settings_.run, console);
        mention_unused_flags(flags, plan, console);
        run_tasks(job, plan, settings_, media_, console);
        print_summary(plan, clock_.seconds(), console);
        if (settings_.json) {
            print_json(name, plan, clock_.seconds());
        }
        return plan.count(Status::failed) > 0 ? exit_failed : exit_done;
    }

    /// Becomes the program beside this one. Returns if it is not there, or if this is it.
    void hand_over() const {
        if (media_.upscale_job != nullptr || media_.process_video != nullptr) {
            return;
        }
        if (fs::path self = detail::program_path(); !self.empty()) {
            ::execv(self.replace_filename(media_program).c_str(), argv_);
        }
    }

    [[nodiscard]] ExitStatus stop(const std::string& message, ExitStatus status) const {
        Console(true).error(message);
        if (settings_.json) {
            print_json_error(message);
        }
        return status;
    }

    char** argv_;
    std::vector<std::string> arguments_;
    Media media_;
    Settings settings_;
    Stopwatch clock_;
    bool started_ = false;  ///< From here on, a bad argument is the fault of a file.
};

}  // namespace

int run_program(int argc, char** argv, const Media& media) {
    detail::set_program_name(argv[0]);
    std::signal(SIGXFSZ, SIG_IGN);  // Then a limit on file size is an error, as a full disk is.
    detail::remove_pending_files_on_signals();
    ::setenv(detail::vips_home_variable, "/dev/null", 0);  // It is not safe once there are threads.
    ExitStatus status = Program(argc, argv, media).run();
    if (std::fflush(stdout) != 0 || std::ferror(stdout) != 0) {
        std::perror("windrow: cannot write to standard output");
        status = exit_failed;
    }
    // Every file is closed. Closing a GPU in good order takes long, and one may still be starting.
    std::_Exit(status);
}

}  // namespace windrow::cli
