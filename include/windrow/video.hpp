#pragma once

#include <array>
#include <cstdint>
#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>
#include <windrow/image.hpp>

// Video files, through FFmpeg's libraries. Link windrow::video.
//
// A path is only the name of a local file: playlists and addresses are refused. Readers decode, and
// writers encode, a few frames apart from the caller on a thread of their own. Use each from one
// thread at a time. Faults are exceptions, so FFmpeg's log is silenced unless its level was
// changed.
namespace windrow {

namespace detail {
struct DecodedFrame;
}

struct Fraction {
    int numerator = 0;
    int denominator = 1;

    friend bool operator==(const Fraction&, const Fraction&) = default;
};

/// The display that an HDR video was graded on, as in SMPTE ST 2086. What is not stated is 0.
struct MasteringDisplay {
    /// The x and y of CIE 1931 for its red, green, blue and white.
    std::array<std::array<double, 2>, 4> chromaticities{};
    double min_luminance = 0;  ///< In candelas a square metre.
    double max_luminance = 0;

    friend bool operator==(const MasteringDisplay&, const MasteringDisplay&) = default;
};

/// What a video's frames share. A writer takes this from a reader to keep timing and colours.
struct VideoFormat {
    Fraction time_base{1, 25};   ///< The seconds in one unit of a timestamp.
    Fraction frame_rate{25, 1};  ///< Nominal: the timestamps decide.
    Fraction pixel_aspect{1, 1};
    bool full_range = false;
    /// Code points of ITU-T H.273, in which 1 is BT.709 and 2 is unspecified.
    int matrix = 1;
    int primaries = 2;
    int transfer = 2;
    MasteringDisplay mastering_display{};
    /// MaxCLL and MaxFALL of an HDR video, in candelas a square metre. 0 if they are not stated.
    int max_content_light = 0;
    int max_average_light = 0;
};

struct VideoInfo {
    std::int64_t width = 0;  ///< Once turned upright.
    std::int64_t height = 0;
    std::int64_t expected_frames = 0;  ///< A guess, for showing progress. 0 if there is none.
    VideoFormat format;
    std::string pixel_format{};  ///< FFmpeg's name for how frames are stored, such as "yuv422p".
};

/// A cheap shared handle to a decoded frame in host memory.
class VideoFrame {
public:
    /// The upright picture as RGB, or RGBA if the video has alpha: u8, or u16 from more than 8
    /// bits. Plain YUV 4:2:0 is converted on the device.
    [[nodiscard]] Image image(const Device& device) const;
    /// In units of the time base. Each frame's is above the one before. A file's clock is moved to
    /// start at 0, unless it does so within a second, and a broadcast's jumps are taken out.
    [[nodiscard]] std::int64_t timestamp() const;
    [[nodiscard]] std::int64_t duration() const;

private:
    friend class VideoReader;
    explicit VideoFrame(std::shared_ptr<const detail::DecodedFrame> frame)
        : frame_(std::move(frame)) {}

    std::shared_ptr<const detail::DecodedFrame> frame_;
};

/// What becomes of interlaced frames.
enum class Deinterlace {
    frames,  ///< Each gives one progressive frame.
    fields,  ///< Each gives two, so the rate doubles and all motion is kept.
    off,     ///< They pass as if they were progressive.
};

struct VideoReadOptions {
    std::int64_t max_pixels = 500'000'000;  ///< Of a frame. More is ErrorCode::limit_exceeded.
    int threads = 0;                        ///< 0 suits the machine.
    Deinterlace deinterlace = Deinterlace::frames;
};

/// Reads the main video stream of a file.
class VideoReader {
public:
    explicit VideoReader(const std::filesystem::path& path, const VideoReadOptions& options = {});
    VideoReader(VideoReader&&) noexcept;
    VideoReader& operator=(VideoReader&&) noexcept;
    ~VideoReader();

    [[nodiscard]] VideoInfo info() const;

    /// The next frame, or none at the end of the stream. A damaged or truncated file is
    /// ErrorCode::io, here if not on opening.
    std::optional<VideoFrame> read();

    /// What has been dropped or reinterpreted so far, as "its interlaced frames were deinterlaced".
    /// Later releases may reword them.
    [[nodiscard]] std::vector<std::string> notes() const;

private:
    class State;
    std::unique_ptr<State> state_;
};

struct VideoWriteOptions {
    VideoFormat format;
    /// A file whose sound, subtitles, fonts, chapters and tags are carried over, on the clock that
    /// a reader gives its frames. They are copied, or converted if the container cannot hold them.
    std::filesystem::path audio_from;
    /// An FFmpeg encoder, such as "ffv1". By default, the first of H.264, VP9 and a few others that
    /// the container takes and that holds the frames' size, depth and alpha.
    std::string codec;
    std::map<std::string, std::string> codec_options;
    std::string pixel_format;  ///< Such as "yuv444p". By default 4:2:0, where the encoder has it.
    int threads = 0;           ///< 0 suits the machine.
    bool drop_audio = false;   ///< Carries over all of `audio_from` but its sound.
    /// VideoInfo::pixel_format of where the frames came from, so that the notes can say if they are
    /// stored with fewer bits or less colour than before.
    std::string source_pixel_format{};
};

/// Writes .mp4, .m4v, .mov, .mkv, .webm or .avi. The file appears on finish(), whole. Until then,
/// and without it, an older file of that name stays as it was.
class VideoWriter {
public:
    explicit VideoWriter(const std::filesystem::path& path, const VideoWriteOptions& options = {});
    VideoWriter(VideoWriter&&) noexcept;
    VideoWriter& operator=(VideoWriter&&) noexcept;
    ~VideoWriter();

    /// Adds a u8 or u16 frame, which must be like the first in size, channels and type, and later
    /// than the last. A duration of 0 follows the frame rate. Waits for the image's device. An
    /// encoder's fault comes out of a later call.
    void write(const Image& image, std::int64_t timestamp, std::int64_t duration = 0);

    void finish();

    /// What has been left out or converted so far, as in VideoReader.
    [[nodiscard]] std::vector<std::string> notes() const;

private:
    class State;
    std::unique_ptr<State> state_;
};

}  // namespace windrow
