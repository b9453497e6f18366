#include <unistd.h>

#include <fstream>
#include <windrow/video.hpp>

#include "support/devices.hpp"
#include "tiles/frames.hpp"

namespace windrow::test {
namespace {

class Video : public testing::Test {
protected:
    Video() { std::filesystem::create_directory(folder_); }
    ~Video() override { std::filesystem::remove_all(folder_); }

    static Image frame(unsigned seed, DType dtype = DType::u8) {
        return upload(Device::cpu(), NoiseFrame(33, 18, 3, dtype, seed).view());
    }

    const std::filesystem::path folder_ =
        std::filesystem::temp_directory_path() / ("windrow-video-" + std::to_string(::getpid()));
    const std::filesystem::path path_ = folder_ / "clip.mkv";
};

TEST_F(Video, ReadsBackWhatALosslessCodecWrote) {
    const std::array<std::int64_t, 4> timestamps{0, 40, 50, 1234};
    for (const auto& [dtype, pixels] : {std::pair(DType::u8, "bgr0"), {DType::u16, "gbrp16le"}}) {
        VideoWriter writer(
            path_, {.format = {.time_base = {1, 1000}}, .codec = "ffv1", .pixel_format = pixels});
        for (const std::int64_t timestamp : timestamps) {
            writer.write(frame(timestamp, dtype).to(gpu()), timestamp);
        }
        writer.finish();

        VideoReader reader(path_);
        EXPECT_EQ(reader.info().width, 33);
        EXPECT_EQ(reader.info().format.time_base, (Fraction{1, 1000}));
        std::vector<VideoFrame> kept;
        while (const std::optional<VideoFrame> next = reader.read()) {
            kept.push_back(*next);
        }
        ASSERT_EQ(kept.size(), timestamps.size());
        for (std::size_t i = 0; i < kept.size(); ++i) {
            EXPECT_EQ(kept[i].timestamp(), timestamps[i]);
            EXPECT_EQ(largest_difference(kept[i].image(gpu()), frame(timestamps[i], dtype)), 0);
        }
        EXPECT_FALSE(reader.read());
    }
}

TEST_F(Video, CanBeAbandonedMidway) {
    {
        VideoWriter writer(path_);
        writer.write(frame(0), 0);
    }
    EXPECT_TRUE(std::filesystem::is_empty(folder_));

    VideoWriter writer(path_);
    for (int i = 0; i < 12; ++i) {
        writer.write(frame(i), i);
    }
    writer.finish();
    EXPECT_TRUE(VideoReader(path_).read());
}

TEST_F(Video, WriterRefusesFramesThatDoNotFollow) {
    constexpr ErrorCode invalid = ErrorCode::invalid_argument;
    VideoWriter writer(path_);
    EXPECT_TRUE(throws(invalid, "at least one frame", [&] { writer.finish(); }));
    EXPECT_TRUE(throws(invalid, "u8 or u16", [&] { writer.write(frame(0, DType::f32), 0); }));
    writer.write(frame(0), 5);
    EXPECT_TRUE(throws(invalid, "above the last", [&] { writer.write(frame(1), 5); }));
    EXPECT_TRUE(throws(invalid, "like the first", [&] { writer.write(frame(1, DType::u16), 6); }));
    writer.finish();
    EXPECT_TRUE(throws(invalid, "finished", [&] { writer.write(frame(1), 6); }));
}

TEST_F(Video, ReaderFollowsNoPlaylistAndNoProtocol) {
    VideoWriter writer(path_);
    writer.write(frame(0), 0);
    writer.finish();
    std::ofstream(folder_ / "list.mp4") << "ffconcat version 1.0\nfile clip.mkv\n";
    EXPECT_TRUE(throws(ErrorCode::unsupported, "playlists",
                       [&] { return VideoReader(folder_ / "list.mp4"); }));
    EXPECT_TRUE(throws(ErrorCode::io, "No such file",
                       [&] { return VideoReader("concat:" + path_.string()); }));
}

}  // namespace
}  // namespace windrow::test
