// Each worker takes an image from its file to its outputs. With several at once, decoding,
// computing and encoding overlap, and the sequential codecs, which take most of the time, fill all
// the cores. A worker whose image would wait for a GPU leaves it in a backlog, and decodes the
// next.
#include "pipeline.hpp"

#include <algorithm>
#include <atomic>
#include <future>

#include "backlog.hpp"
#include "core/fail.hpp"
#include "cpu/parallel.hpp"
#include "cpu/prefault.hpp"
#include "cpu/serial.hpp"
#include "device_chooser.hpp"
#include "io/pending_file.hpp"
#include "io/read_file.hpp"
#include "jobs/run.hpp"
#include "pixel_budget.hpp"
#include "saves.hpp"
#include "stream.hpp"

namespace windrow::cli {
namespace {

/// Computing takes several times the memory of a picture, perhaps on a GPU, and fills all the cores
/// with one. A codec takes less memory and one core, so each thread may hold a large photo.
constexpr std::int64_t max_pixels_computing = 100'000'000;
constexpr std::int64_t pixels_held_per_thread = 25'000'000;
/// Six 4K photos keep a GPU busy. More would only have it allocate memory, which is slow.
constexpr std::int64_t max_pixels_on_gpu = 50'000'000;

/// A larger picture's memory is left to the threads that work on it.
constexpr std::int64_t max_prefaulted_bytes = 512 << 20;

/// For a video that states no length. If that is too many, the loss is one start of a GPU.
constexpr std::int64_t assumed_frames = 1000;

class Pipeline {
public:
    Pipeline(const Job& job, const Settings& settings, Console& console)
        : job_(job),
          traits_(job.traits()),
          settings_(settings),
          console_(console),
          cpu_(Device::cpu(settings.run.cpu)),
          threads_(detail::cpu::thread_count(cpu_)),
          devices_(settings.run, job.builtins()),
          held_(std::max(max_pixels_computing, pixels_held_per_thread * threads_), idle_threads_),
          computing_(traits_.serial ? 0 : max_pixels_computing, idle_threads_),
          on_gpu_(max_pixels_on_gpu, idle_threads_),
          backlog_(threads_) {}

    void run_images(const std::vector<Task*>& tasks) {
        images_ = tasks;
        const std::int64_t count = std::ssize(tasks);
        if (count > 1) {
            console_.start_progress("files");
            console_.progress(0, count);
        } else if (count == 1) {
            console_.start_progress("tiles");
            tasks[0]->item.progress = std::bind_front(&Console::progress, &console_);
        }
        const int workers = static_cast<int>(std::clamp<std::int64_t>(count, 1, threads_));
        idle_threads_ = threads_ - workers;
        std::vector<std::future<void>> helpers;
        for (int i = 1; i < workers; ++i) {
            helpers.push_back(std::async(std::launch::async, &Pipeline::work, this));
        }
        work();
        for (std::future<void>& helper : helpers) {
            helper.get();
        }
        console_.end_progress();
    }

    /// One at a time, since each takes all the cores, and as much memory as the command should.
    void run_large(Task& task) {
        bool is_done = false;
        attempt(task, [&] { is_done = stream_task(job_, task, settings_, devices_, console_); });
        console_.end_progress();
        if (is_done || task.status == Status::failed) {
            report(task);
        }
    }

    /// `remaining` counts this video and those after it.
    void run_video(Task& task, std::int64_t remaining, const Media& media) {
        const auto choose_device = [&](const VideoInfo& info) {
            task.width = info.width;
            task.height = info.height;
            const Workload frame = job_.workload(info.width * info.height);
            const std::int64_t frames =
                info.expected_frames > 0 ? info.expected_frames : assumed_frames;
            devices_.expect(
                frame, {.count = static_cast<double>(frames) * static_cast<double>(remaining)});
            return devices_.choose(frame);
        };
        console_.start_progress("frames");
        attempt(task, [&] {
            if (media.process_video == nullptr) {
                detail::fail(ErrorCode::unsupported,
                             "video needs the program windrow-media, built with WINDROW_VIDEO");
            }
            task.run = media.process_video(
                job_, task.item, settings_,
                {choose_device, std::bind_front(&Console::progress, &console_)});
        });
        report(task);
        console_.end_progress();
    }

private:
    [[nodiscard]] bool has_many() const { return images_.size() > 1; }

    void work() {
        const detail::cpu::SerialWhileBusy serial(idle_threads_);
        while (const std::optional decoded = next_decoded()) {
            finish(*decoded);
        }
        ++idle_threads_;
        if (has_many() && devices_.was_started()) {
            cpu_.release_memory();  // The backlog's, which the end of the process would wait for.
        }
    }

    /// The image that this worker is to compute next. Nothing once all are taken.
    std::optional<DecodedTask> next_decoded() {
        const std::int64_t count = std::ssize(images_);
        const auto can_start = [this](const DecodedTask& decoded) {
            return !devices_.is_starting() && on_gpu_.has_room(decoded.pixels());
        };
        while (true) {
            if (std::optional waiting = backlog_.take_if(can_start)) {
                return waiting;
            }
            const std::int64_t index = next_++;
            if (index >= count) {
                return backlog_.take_if([](const DecodedTask&) { return true; });
            }
            DecodedTask decoded{images_[index]};
            if (!attempt(*decoded.task, [&] { read(decoded, count - index); })) {
                report_image(*decoded.task);
            } else if (can_start(decoded) || !backlog_.try_add(decoded)) {
                return decoded;
            }
        }
    }

    /// Adds the time of `work` to the task's, and fails the task if that throws.
    static bool attempt(Task& task, const std::function<void()>& work) {
        const Stopwatch clock;
        try {
            work();
        } catch (const std::bad_alloc&) {
            task.fail("out of memory");
        } catch (const std::exception& error) {
            task.fail(error.what());
        }
        task.seconds += clock.seconds();
        return task.status != Status::failed;
    }

    /// Ends the task.
    void report(Task& task) {
        if (task.status == Status::failed) {
            devices_.check();  // Having no GPU is one error, not one for each file.
            console_.error(task.error);
            return;
        }
        task.status = Status::done;
        if (task.run && task.run->fell_back) {
            task.item.notes.push_back("done on the CPU: " + task.run->reason);
        }
        for (const std::string& note : task.item.notes) {
            console_.say(task.item.input.string() + ": " + note);
        }
    }

    void report_image(Task& task) {
        report(task);
        if (has_many()) {
            console_.progress(++finished_, std::ssize(images_));
        }
    }

    detail::DecodedFile decode(const Item& item, const detail::SizeHook& on_size) const {
        const bool animates = traits_.animates && detail::holds_animation(item.output());
        ReadOptions options = settings_.read;
        options.to_srgb = traits_.needs_srgb;
        const detail::InputFile input(item.input);
        if (traits_.takes_volumes && !options.volume &&
            input.type().kind == detail::FileKind::npy) {
            input.fail(ErrorCode::unsupported, "NumPy files are read only with --volume");
        }
        detail::DecodedFile file = naming_max_pixels([&] {
            if (std::optional slide = detail::decode_slide(cpu_, input, options, on_size)) {
                return *std::move(slide);
            }
            return detail::decode_file(
                cpu_, input, options, on_size,
                animates ? detail::Frames::whole_animation : detail::Frames::first,
                traits_.heeds_alpha ? detail::FurtherBands::dropped
                                    : detail::FurtherBands::kept_as_alpha);
        });
        if (!traits_.takes_data && !file.image.is_picture()) {
            input.fail(ErrorCode::unsupported, "this command takes a picture, and it has ",
                       file.image.channels(), " bands: choose one or three with --bands");
        }
        return file;
    }

    /// `remaining` counts this image and those after it.
    void read(DecodedTask& decoded, std::int64_t remaining) {
        Task& task = *decoded.task;
        Workload& workload = decoded.workload;
        detail::DecodedFile& file = decoded.file;
        file = decode(task.item, [&](auto width, auto height, auto frames) {
            task.width = width;
            task.height = height;
            job_.check(task.item, width, height);
            for (const Output& output : task.item.outputs) {
                const detail::PendingFile rehearsal(output.path);  // Fails now rather than later.
            }
            workload = job_.workload(width * height);
            devices_.expect(workload, {.count = static_cast<double>(frames)});
            // The CPU could do a first round of files while a GPU starts. Guess that the rest are
            // alike.
            if (remaining > threads_) {
                devices_.expect(workload, {.count = static_cast<double>(remaining - threads_),
                                           .side_by_side = true});
            }
            decoded.reservation = held_.reserve(width * height * frames);
            if (!has_many() && threads_ > 1 && !prefault_) {
                const int per_pixel = 3 + (devices_.was_started() ? 0 : job_.memory_per_pixel());
                prefault_.emplace(std::min(width * height * per_pixel, max_prefaulted_bytes));
            }
        });
        std::ranges::copy(file.notes, std::back_inserter(task.item.notes));
        if (file.frames > 1 && file.animation.frames.empty()) {
            const bool is_stack = traits_.takes_volumes && file.tags;
            task.item.notes.push_back(detail::concat("only the first frame of ", file.frames,
                                                     " was used",
                                                     is_stack ? "; --volume takes a stack" : ""));
        }
    }

    void finish(const DecodedTask& decoded) {
        Task& task = *decoded.task;
        attempt(task, [&] {
            const std::vector<Save> saves = compute(decoded);
            note_losses(task.item, decoded.file, saves);
            detail::cpu::parallel_for(cpu_, std::ssize(saves), 1, [&](auto begin, auto end) {
                std::for_each(saves.begin() + begin, saves.begin() + end,
                              [](auto& save) { save(); });
            });
        });
        report_image(task);
    }

    std::vector<Save> compute(const DecodedTask& decoded) {
        Task& task = *decoded.task;
        const detail::DecodedFile& file = decoded.file;
        RunReport run =
            has_many() ? devices_.choose_soon(decoded.workload) : devices_.choose(decoded.workload);
        const std::shared_ptr<void> on_gpu =
            run.device.is_gpu() ? on_gpu_.reserve(decoded.pixels()) : nullptr;
        const std::shared_ptr<void> reservation = computing_.reserve(decoded.pixels());
        std::vector<Save> saves;
        if (file.animation.frames.empty()) {
            saves = compute_picture(task.item, file, run);
        } else {
            AnimationSaves animations(file.animation, settings_.read.max_pixels);
            const Item fresh = task.item;
            for (const Image& image : file.animation.frames) {
                Item frame = fresh;
                const std::vector<Save> pictures = compute_picture(
                    frame, {.image = image, .profile = file.profile, .resolution = file.resolution},
                    run);
                animations.add(task.item, frame, pictures);
            }
            saves = animations.finish(task.item);
        }
        task.run = run;
        return saves;
    }

    /// After a GPU failure, `run` names the CPU.
    std::vector<Save> compute_picture(Item& item, const ImageFile& file, RunReport& run) const {
        std::vector<Save> saves;
        Item attempt;  // So that a second run does not repeat the notes of the first.
        run = detail::run_from(run, settings_.run, [&](const Device& device) {
            attempt = item;
            saves = job_.compute(attempt, file, device);
        });
        item = std::move(attempt);
        return saves;
    }

    const Job& job_;
    const JobTraits traits_;
    const Settings& settings_;
    Console& console_;
    const Device cpu_;
    const int threads_;
    DeviceChooser devices_;
    std::vector<Task*> images_;
    std::atomic<std::int64_t> next_ = 0;  ///< The first image that no worker has taken.
    std::atomic<std::int64_t> finished_ = 0;
    std::atomic<int> idle_threads_ = 0;
    PixelBudget held_;
    PixelBudget computing_;
    PixelBudget on_gpu_;
    Backlog backlog_;
    std::optional<detail::cpu::Prefault> prefault_;  ///< For a lone image, while it decodes.
};

}  // namespace

void run_tasks(const Job& job, Plan& plan, const Settings& settings, const Media& media,
               Console& console) {
    for (const std::filesystem::path& folder : plan.folders) {
        std::error_code error;
        std::filesystem::create_directories(folder, error);
        if (error) {
            detail::fail(ErrorCode::io, folder.string(),
                         ": cannot make this folder: ", error.message());
        }
    }
    std::vector<Task*> images;
    std::vector<Task*> videos;
    for (Task& task : plan.tasks) {
        if (task.status == Status::failed) {
            console.error(task.error);
        } else if (task.status == Status::waiting) {
            (task.is_video ? videos : images).push_back(&task);
        }
    }
    Pipeline pipeline(job, settings, console);
    for (Task* const task : images) {
        if (is_large(job, task->item, settings)) {
            pipeline.run_large(*task);
        }
    }
    std::erase_if(images, [](const Task* task) { return task->status != Status::waiting; });
    pipeline.run_images(images);
    for (std::int64_t i = 0; i < std::ssize(videos); ++i) {
        pipeline.run_video(*videos[i], std::ssize(videos) - i, media);
    }
}

}  // namespace windrow::cli
