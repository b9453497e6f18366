// Each worker takes an image from its file to its outputs. With several at once, decoding,
// computing and encoding overlap, and the sequential codecs, which take most of the time, fill all
// the cores.
#include "pipeline.hpp"

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <future>
#include <thread>

#include "core/fail.hpp"
#include "core/run.hpp"
#include "cpu/parallel.hpp"
#include "io/pending_file.hpp"
#include "io/read_image.hpp"

namespace windrow::cli {
namespace {

/// Bounds memory to that of one image of this size, or of the largest, however many cores there
/// are.
constexpr std::int64_t max_pixels_in_flight = 100'000'000;

class PixelBudget {
public:
    /// Waits until the pixels fit or nothing else is in flight. They count while the result lives.
    [[nodiscard]] std::shared_ptr<void> reserve(std::int64_t pixels) {
        std::unique_lock lock(mutex_);
        freed_.wait(lock, [&] { return used_ == 0 || used_ + pixels <= max_pixels_in_flight; });
        used_ += pixels;
        return {nullptr, [this, pixels](void* /*unused*/) {
                    const std::scoped_lock relock(mutex_);
                    used_ -= pixels;
                    freed_.notify_all();
                }};
    }

private:
    std::mutex mutex_;
    std::condition_variable freed_;
    std::int64_t used_ = 0;
};

/// Opens the GPU and compiles for it on another thread, while files decode.
class GpuStart {
public:
    /// Only the first call counts.
    void begin(const RunOptions& options, const std::vector<Builtin>& builtins) {
        std::call_once(once_, [&] {
            std::packaged_task<void()> start([options, builtins] {
                const Device device = detail::choose_device(options).device;
                // A software adapter has no idle cores to compile on. Errors wait for the real
                // work.
                if (device.info().kind != DeviceKind::software_gpu) {
                    compile_ahead(device, builtins).wait();
                }
            });
            started_ = start.get_future().share();
            std::thread(std::move(start)).detach();  // A folder may be done before the GPU is up.
        });
    }

    // These two are for a thread that has called begin(), or comes after one that has.

    [[nodiscard]] bool under_way() const {
        return started_.wait_for(std::chrono::seconds(0)) != std::future_status::ready;
    }
    /// Waits, and throws if the mode needs a GPU and there is none.
    void check() const { started_.get(); }

private:
    std::once_flag once_;
    std::shared_future<void> started_;
};

class Pipeline {
public:
    Pipeline(const Job& job, const Settings& settings, Console& console)
        : job_(job),
          traits_(job.traits()),
          settings_(settings),
          console_(console),
          cpu_(Device::cpu(settings.run.cpu)) {
        if (needs_gpu()) {
            gpu_.begin(settings.run, job.builtins());
        }
    }

    void run_images(const std::vector<Task*>& tasks) {
        const std::int64_t count = std::ssize(tasks);
        std::atomic<std::int64_t> next = 0;
        std::atomic<std::int64_t> finished = 0;
        const auto work = [&] {
            for (std::int64_t i = next++; i < count; i = next++) {
                attempt(*tasks[i], [&] { run_image(*tasks[i], count - i, count > 1); });
                if (count > 1) {
                    console_.progress(++finished, count);
                }
            }
        };
        if (count > 1) {
            console_.start_progress("files");
            console_.progress(0, count);
        } else if (count == 1) {
            console_.start_progress("tiles");
            tasks[0]->item.progress = std::bind_front(&Console::progress, &console_);
        }
        std::vector<std::future<void>> helpers;
        for (int i = 1; i < std::min<std::int64_t>(count, detail::cpu::thread_count(cpu_)); ++i) {
            helpers.push_back(std::async(std::launch::async, work));
        }
        work();
        for (std::future<void>& helper : helpers) {
            helper.get();
        }
        console_.end_progress();
    }

    void run_video(Task& task, const Media& media) {
        console_.start_progress("frames");
        attempt(task, [&] {
            if (media.process_video == nullptr) {
                detail::fail(ErrorCode::unsupported,
                             "video needs the program windrow-media, built with WINDROW_VIDEO");
            }
            task.run = media.process_video(
                job_, task.item, settings_,
                [this](std::int64_t done, std::int64_t all) { console_.progress(done, all); });
        });
        console_.end_progress();
    }

private:
    [[nodiscard]] bool needs_gpu() const {
        return settings_.run.mode == Mode::gpu || settings_.run.mode == Mode::hybrid;
    }

    /// Records how `work` went.
    void attempt(Task& task, const std::function<void()>& work) {
        const Stopwatch clock;
        try {
            work();
            task.status = Status::done;
        } catch (const std::bad_alloc&) {
            task.fail("out of memory");
        } catch (const std::exception& error) {
            task.fail(error.what());
        }
        task.seconds = clock.seconds();
        if (task.status == Status::failed) {
            if (needs_gpu()) {
                gpu_.check();  // Having no GPU is one error, not one for each file.
            }
            console_.error(task.error);
            return;
        }
        if (task.run && task.run->fell_back) {
            task.item.notes.push_back("done on the CPU: " + task.run->reason);
        }
        for (const std::string& note : task.item.notes) {
            console_.say(task.item.input.string() + ": " + note);
        }
    }

    ImageFile decode(const detail::InputFile& input, const detail::SizeHook& on_size) const {
        try {
            return detail::decode_image(cpu_, input,
                                        {settings_.read.max_pixels, traits_.needs_srgb}, on_size);
        } catch (const Error& error) {
            if (error.code() == ErrorCode::limit_exceeded) {
                detail::fail(error.code(), error.what(), ", which --max-pixels moves");
            }
            throw;
        }
    }

    /// `remaining` counts this image and those after it.
    void run_image(Task& task, std::int64_t remaining, bool one_of_many) {
        RunOptions options = settings_.run;
        bool wants_gpu = false;
        std::shared_ptr<void> reservation;
        const detail::InputFile input(task.item.input);
        const ImageFile file = decode(input, [&](std::int64_t width, std::int64_t height) {
            task.width = width;
            task.height = height;
            job_.check(task.item, width, height);
            for (const Output& output : task.item.outputs) {
                const detail::PendingFile rehearsal(output.path);  // Fails now rather than later.
            }
            // Starting a GPU is repaid by all the images to come, so guess that they are alike.
            const Workload one = job_.workload(width * height);
            options.workload = {one.cpu_seconds * static_cast<double>(remaining),
                                one.transfer_bytes * remaining};
            wants_gpu = options.mode == Mode::automatic && detail::gpu_would_finish_sooner(options);
            if (wants_gpu) {
                gpu_.begin(options, job_.builtins());
            }
            reservation = budget_.reserve(width * height);
        });
        if (file.frames > 1) {
            task.item.notes.push_back(
                detail::concat("only the first frame of ", file.frames, " was used"));
        }

        // Results are the same everywhere, so the CPU need not stand idle while a GPU starts.
        const bool meanwhile = wants_gpu && one_of_many && gpu_.under_way();
        options.mode = meanwhile ? Mode::cpu : options.mode;
        const std::vector<Save> saves = compute(task, file, options);
        if (meanwhile) {
            task.run->reason = "no GPU was ready yet";
        }
        detail::cpu::parallel_for(cpu_, std::ssize(saves), 1, [&](auto begin, auto end) {
            std::for_each(saves.begin() + begin, saves.begin() + end, [](auto& save) { save(); });
        });
    }

    std::vector<Save> compute(Task& task, const ImageFile& file, const RunOptions& options) {
        const std::unique_lock turn =
            traits_.serial ? std::unique_lock(compute_mutex_) : std::unique_lock<std::mutex>();
        std::vector<Save> saves;
        Item attempt;  // So that a second run does not repeat the notes of the first.
        task.run = run(options, [&](const Device& device) {
            attempt = task.item;
            saves = job_.compute(attempt, file, device);
        });
        task.item = std::move(attempt);
        return saves;
    }

    const Job& job_;
    const JobTraits traits_;
    const Settings& settings_;
    Console& console_;
    const Device cpu_;
    GpuStart gpu_;
    PixelBudget budget_;
    std::mutex compute_mutex_;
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
    pipeline.run_images(images);
    for (Task* video : videos) {
        pipeline.run_video(*video, media);
    }
}

}  // namespace windrow::cli
