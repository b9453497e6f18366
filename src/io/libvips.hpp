#pragma once

#include <cstddef>
#include <functional>
#include <shared_mutex>
#include <span>
#include <string>
#include <vector>
#include <vips/vips8>
#include <windrow/image.hpp>

// What reading and writing share in their use of libvips.
namespace windrow::detail {

void start_vips();

/// BMP goes through libvips' ImageMagick module. Returns whether that is there.
bool load_magick_module();

// libvips has one error buffer for the whole process, so the text of a vips::VError may be about an
// earlier file, or another thread's. To learn a cause, the work is done again while no other is.

/// Held while libvips works on a file. Any number of threads hold one at once.
class VipsTurn {
public:
    VipsTurn();

    /// Gives up the turn during `wait`, which may then wait for threads that want one.
    void stand_aside(const std::function<void()>& wait);

private:
    void take();

    std::shared_lock<std::shared_mutex> lock_;
};

/// Repeats work that threw a vips::VError, and returns the cause as ": cause", or nothing if there
/// is none. The caller must hold no turn, and the work must not wait for other threads.
std::string cause_of(const std::function<void()>& failed_work);

/// Keeps the warnings that libvips gives on this thread, which would go to standard error.
class VipsWarnings {
public:
    VipsWarnings();
    VipsWarnings(const VipsWarnings&) = delete;
    VipsWarnings& operator=(const VipsWarnings&) = delete;
    ~VipsWarnings();

    /// Those since the last call, each on one line.
    std::vector<std::string> take();

private:
    std::vector<std::string> lines_;
    std::vector<std::string>* outer_;
};

/// Borrows an image on a CPU device.
vips::VImage borrow(const Image& image);

/// A file's rows must be decoded in order, but those of a picture in memory can be shared out.
enum class RowOrder { sequential, any };

/// Computes `source`, whose samples are u8, u16 or f32, into a new image on a CPU device.
Image materialise(const Device& cpu, const vips::VImage& source, RowOrder order);

/// The value of white: 255, 65,535 or 1.
double white_of(const vips::VImage& image);
/// `image` with another sample type, white staying white.
vips::VImage with_depth(const vips::VImage& image, VipsBandFormat format);

/// Whether an ICC profile is for the colour space "RGB ", "GRAY" or "CMYK".
bool profile_is_for(std::span<const std::byte> profile, std::string_view space);
vips::VImage with_profile(const vips::VImage& image, std::span<const std::byte> profile);
/// Converts from `profile`. Grey stays grey, alpha and depth are kept, and floats are clipped.
vips::VImage to_srgb(const vips::VImage& image, std::span<const std::byte> profile);

}  // namespace windrow::detail
