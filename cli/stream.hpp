#pragma once

#include <filesystem>
#include <memory>
#include <optional>

#include "console.hpp"
#include "device_chooser.hpp"
#include "io/tiff/writer.hpp"
#include "io/windowed_file.hpp"
#include "job.hpp"
#include "large/in_order.hpp"
#include "plan.hpp"

// An image that is too large to hold goes from its file to tiled TIFFs block by block.
namespace windrow::cli {

/// What Job::stream() works with.
struct Stream {
    Item& item;
    const Settings& settings;
    const detail::DecodedFile& header;  ///< It has no image.
    detail::large::Walk walk;
    detail::large::Source source;

    /// The source, with what is 0 in a mask's file left out too. The path may be empty.
    [[nodiscard]] detail::large::Source masked_by(const std::filesystem::path& mask) const;
};

/// One output, which appears on commit().
class TiledOutput {
public:
    enum class Kind {
        samples,  ///< In the input's units.
        view,     ///< A picture that only shows them.
        labels,
    };

    TiledOutput(const Stream& stream, std::filesystem::path path, const detail::Extent& extent,
                Kind kind);

    /// The core of a block, on the host.
    void write(const detail::large::Box& core, const Image& image);
    void commit() { writer_->commit(); }

private:
    const Stream& stream_;
    std::filesystem::path path_;
    detail::Extent extent_;
    Kind kind_;
    std::unique_ptr<detail::TiffWriter> writer_;  ///< The first piece says what it holds.
};

/// Whether it is large, and can be read in blocks.
bool is_streamable_mask(const std::filesystem::path& path);

/// Whether stream_task() is for this input. That follows from its header and the options alone. If
/// the header cannot be read it is not, and reading the file whole will say why.
bool is_large(const Job& job, const Item& item, const Settings& settings);

/// Returns false, with nothing written, if it has to be read whole and is small enough for that.
bool stream_task(const Job& job, Task& task, const Settings& settings, DeviceChooser& devices,
                 Console& console);

}  // namespace windrow::cli
