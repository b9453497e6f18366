// Strips of rows are compressed side by side and joined into one zlib stream, as pigz joins the
// parts of a file. Animation is as the third edition of the PNG standard defines it.
#include "io/write_png.hpp"

#include <algorithm>
#include <atomic>
#include <bit>
#include <condition_variable>
#include <functional>
#include <map>
#include <mutex>
#include <utility>

#include "core/arithmetic.hpp"
#include "core/arrays.hpp"
#include "core/images.hpp"
#include "core/interrupt.hpp"
#include "cpu/parallel.hpp"
#include "io/deflate.hpp"
#include "io/pending_file.hpp"
#include "io/png_chunks.hpp"
#include "io/png_rows.hpp"
#include "io/resolution.hpp"

namespace windrow::detail {
namespace {

/// A strip and its compressed form stay in a core's cache.
constexpr std::int64_t strip_bytes = 256 << 10;

/// Methods are tried on this many runs of rows, each about this share of the picture.
constexpr std::int64_t trial_runs = 4;
constexpr std::int64_t rows_per_trial_row = 256;

struct Method {
    PngFilter filter;
    int window_bits;
};

/// The pixels of one picture, to be filtered.
struct Rows {
    Device cpu;
    std::int64_t width;
    std::int64_t height;
    Channels channels;
    int sample_bytes;
    std::function<void(PngFilter filter, std::int64_t y, std::byte* to)> filter;

    [[nodiscard]] int pixel_bytes() const { return channels.count * sample_bytes; }
    /// With the number of its filter.
    [[nodiscard]] std::int64_t line_bytes() const { return 1 + (width * pixel_bytes()); }
    [[nodiscard]] std::int64_t strip_rows() const {
        return std::min(height, ceil_div(strip_bytes, line_bytes()));
    }
    /// ISA-L takes the first match that it finds, and a far one often costs more than it saves.
    /// This window holds little more than a pixel, and so finds only runs.
    [[nodiscard]] int run_window_bits() const { return pixel_bytes() > 4 ? 3 : 2; }
};

/// One thread's memory for strips.
class StripCoder {
public:
    explicit StripCoder(const Rows& rows)
        : rows_(rows),
          lines_(Array::empty(rows.cpu, DType::u8, {rows.strip_rows() * rows.line_bytes()})),
          deflater_(rows.cpu, capacity_bytes(lines_)) {}

    std::span<const std::byte> filter(PngFilter filter, std::int64_t top, std::int64_t count) {
        std::byte* line = host_bytes(lines_);
        for (std::int64_t y = top; y < top + count; ++y, line += rows_.line_bytes()) {
            *line = static_cast<std::byte>(filter);
            rows_.filter(filter, y, line + 1);
        }
        return {host_bytes(lines_), line};
    }

    Deflater& deflater() { return deflater_; }

private:
    const Rows& rows_;
    Array lines_;
    Deflater deflater_;
};

/// Photos do best with Paeth's filter and runs, flat colours with the row above, and text and
/// patterns with a wide window.
Method smallest_method(const Rows& rows) {
    const std::array<Method, 4> methods{{{PngFilter::paeth, rows.run_window_bits()},
                                         {PngFilter::up, rows.run_window_bits()},
                                         {PngFilter::paeth, widest_window_bits},
                                         {PngFilter::up, widest_window_bits}}};
    const std::int64_t count =
        std::min(rows.strip_rows(), std::max<std::int64_t>(8, rows.height / rows_per_trial_row));
    std::array<std::atomic<std::size_t>, methods.size()> sizes{};
    const std::int64_t grain = ceil_div(strip_bytes / 4, count * rows.line_bytes());
    cpu::parallel_for(rows.cpu, trial_runs * std::ssize(methods), grain, [&](auto begin, auto end) {
        StripCoder coder(rows);
        for (std::int64_t i = begin; i < end; ++i) {
            const auto [filter, window_bits] = methods[i / trial_runs];
            const std::int64_t top =
                (rows.height - count) * ((2 * (i % trial_runs)) + 1) / (2 * trial_runs);
            sizes[i / trial_runs] +=
                coder.deflater()
                    .compress(coder.filter(filter, top, count), window_bits, true)
                    .size();
        }
    });
    return methods[std::min_element(sizes.begin(), sizes.end()) - sizes.begin()];
}

/// Writes strips in their order. The thread that brings the one that is due writes it, and all that
/// follow on. Others leave theirs and go on, since waking each for its turn would take longer.
class StripQueue {
public:
    struct Strip {
        std::string bytes;
        Adler32 checksum;
    };

    StripQueue(std::int64_t room, std::function<void(const Strip&)> write)
        : room_(room), write_(std::move(write)) {}

    /// False if a thread has given up.
    bool put(std::int64_t index, Strip strip) {
        std::unique_lock lock(mutex_);
        changed_.wait(lock, [&] { return index < due_ + room_ || given_up_; });
        waiting_.emplace(index, std::move(strip));
        if (index == due_) {
            while (const auto node = waiting_.extract(due_)) {
                lock.unlock();
                write_(node.mapped());
                lock.lock();
                ++due_;
                changed_.notify_all();
            }
        }
        return !given_up_;
    }

    void give_up() {
        const std::scoped_lock lock(mutex_);
        given_up_ = true;
        changed_.notify_all();
    }

private:
    const std::int64_t room_;
    const std::function<void(const Strip&)> write_;
    std::mutex mutex_;
    std::condition_variable changed_;
    std::map<std::int64_t, Strip> waiting_;
    std::int64_t due_ = 0;
    bool given_up_ = false;
};

class PngFile {
public:
    PngFile(const std::filesystem::path& path, const Rows& rows, const WriteOptions& options)
        : file_(path), pending_(png_signature) {
        const int colour_type =
            (rows.channels.is_grey() ? 0 : 2) | (rows.channels.has_alpha() ? 4 : 0);
        add("IHDR", big_endian_bytes(rows.width) + big_endian_bytes(rows.height) +
                        big_endian_bytes(8 * rows.sample_bytes, 1) +
                        big_endian_bytes(colour_type, 1) + big_endian_bytes(0, 3));
        if (!options.profile.empty()) {
            add_profile(rows.cpu, options.profile);
        }
        if (options.resolution) {
            add("pHYs", big_endian_bytes(pixels_per_metre(options.resolution.x)) +
                            big_endian_bytes(pixels_per_metre(options.resolution.y)) + '\1');
        }
    }

    void start_animation(std::size_t frames, int plays) {
        add("acTL", big_endian_bytes(frames) + big_endian_bytes(plays));
    }

    /// It replaces the whole picture.
    void start_frame(const Rows& rows, int milliseconds) {
        const int unit = milliseconds > UINT16_MAX ? 1000 : 1;  // A fraction of 16-bit numbers.
        add("fcTL", big_endian_bytes(sequence_++) + big_endian_bytes(rows.width) +
                        big_endian_bytes(rows.height) + big_endian_bytes(0, 8) +
                        big_endian_bytes(milliseconds / unit, 2) +
                        big_endian_bytes(1000 / unit, 2) + big_endian_bytes(0, 2));
    }

    void add_pixels(const Rows& rows, Method method) {
        const std::int64_t strips = ceil_div(rows.height, rows.strip_rows());
        const auto threads = std::min<std::int64_t>(strips, cpu::thread_count(rows.cpu));
        Adler32 checksum;
        StripQueue queue(2 * threads, [&](const StripQueue::Strip& strip) {
            checksum.append(strip.checksum);
            put(strip.bytes);
        });
        std::string last;  // Its chunk ends with the checksum of them all.
        std::atomic<std::int64_t> next = 0;
        const auto work = [&] {
            StripCoder coder(rows);
            std::string data;
            for (std::int64_t strip = next++; strip < strips; strip = next++) {
                poll_interrupt();
                const std::int64_t top = strip * rows.strip_rows();
                const bool is_last = strip == strips - 1;
                const std::span lines = coder.filter(
                    method.filter, top, std::min(rows.strip_rows(), rows.height - top));
                data = has_pixels_ ? big_endian_bytes(sequence_ + strip) : "";
                data.append(strip == 0 ? zlib_header : "")
                    .append(coder.deflater().compress(lines, method.window_bits, is_last));
                std::string chunk;
                if (is_last) {
                    last = data;
                } else {
                    append_chunk(chunk, data_type(), data);
                }
                if (!queue.put(strip, {std::move(chunk), Adler32(lines)})) {
                    return;
                }
            }
        };
        cpu::parallel_for(rows.cpu, threads, 1, [&](auto, auto) {
            try {
                work();
            } catch (...) {
                queue.give_up();
                throw;
            }
        });
        add(data_type(), last + big_endian_bytes(checksum.value()));
        sequence_ += has_pixels_ ? strips : 0;
        has_pixels_ = true;
    }

    void commit() {
        add("IEND", "");
        file_.write(pending_);
        file_.commit();
    }

private:
    [[nodiscard]] std::string_view data_type() const { return has_pixels_ ? "fdAT" : "IDAT"; }

    void add(std::string_view type, std::string_view data) {
        std::string chunk;
        append_chunk(chunk, type, data);
        put(chunk);
    }

    /// Small chunks wait for others, so that they share a write.
    void put(std::string_view chunk) {
        if (std::ssize(pending_) + std::ssize(chunk) < strip_bytes / 4) {
            pending_ += chunk;
            return;
        }
        file_.write(std::exchange(pending_, {}));
        file_.write(chunk);
    }

    /// libpng reads a profile only if it is as long as it says, in whole words.
    void add_profile(const Device& cpu, std::vector<std::byte> profile) {
        using namespace std::string_literals;
        profile.resize(round_up(std::ssize(profile), 4));
        const std::string size = big_endian_bytes(profile.size());
        std::ranges::copy(std::as_bytes(std::span(size)), profile.begin());
        add("iCCP", "icc\0\0"s + zlib_compress(cpu, profile));
    }

    PendingFile file_;
    std::string pending_;
    std::uint32_t sequence_ = 0;
    bool has_pixels_ = false;
};

template <class T>
Rows rows_of(const Image& image) {
    const RasterView view = host_view(image);
    const std::int64_t count = view.width * view.channels;
    return {image.device(),
            view.width,
            view.height,
            channels_of(view),
            sizeof(T),
            [=, zeros = std::vector<T>(count)](PngFilter filter, std::int64_t y, std::byte* to) {
                filter_row(filter, row<const T>(view, y),
                           y > 0 ? row<const T>(view, y - 1) : zeros.data(), count, view.channels,
                           to);
            }};
}

Rows rows_of(const Image& image) {
    return image.dtype() == DType::u8 ? rows_of<std::uint8_t>(image)
                                      : rows_of<std::uint16_t>(image);
}

/// They clear `fits` as they meet a label that does not.
template <class T>
Rows rows_of_labels(const Array& labels, std::atomic<bool>& fits) {
    const std::int64_t width = labels.shape()[1];
    const auto filter = [&fits, width, first = host_data<const T>(labels),
                         zeros = std::vector<T>(width)](PngFilter, std::int64_t y, std::byte* to) {
        const T* const row = first + (y * width);
        if (filter_labels(row, y > 0 ? row - width : zeros.data(), width, to) > UINT16_MAX) {
            fits = false;
        }
    };
    return {labels.device(), width, labels.shape()[0], {1, Meaning::color}, 2, filter};
}

}  // namespace

void write_png(const std::filesystem::path& path, const Pictures& pictures) {
    PngFile file(path, rows_of(pictures.frames.front()), pictures.options);
    if (pictures.animates()) {
        file.start_animation(pictures.frames.size(), pictures.plays);
    }
    for (std::size_t i = 0; i < pictures.frames.size(); ++i) {
        const Rows rows = rows_of(pictures.frames[i]);
        if (pictures.animates()) {
            file.start_frame(rows, pictures.milliseconds[i]);
        }
        file.add_pixels(rows, smallest_method(rows));
    }
    file.commit();
}

bool write_png_labels(const std::filesystem::path& path, const Array& labels,
                      Resolution resolution) {
    std::atomic<bool> fits = true;
    const Rows rows = labels.dtype() == DType::u16 ? rows_of_labels<std::uint16_t>(labels, fits)
                                                   : rows_of_labels<std::uint32_t>(labels, fits);
    PngFile file(path, rows, {.resolution = resolution});
    file.add_pixels(rows, {PngFilter::up, rows.run_window_bits()});
    if (fits) {
        file.commit();
    }
    return fits;
}

}  // namespace windrow::detail
