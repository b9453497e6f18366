#pragma once

#include <cstdint>
#include <string_view>
#include <windrow/superpixels.hpp>

#include "segment/clusters.hpp"
#include "segment/colors.hpp"
#include "segment/components.hpp"

// SLIC and the adaptive method, put together from the stages.
namespace windrow::detail {

namespace segment {

enum class Method { slic, adaptive };

/// The options of both methods.
struct MethodOptions : SlicOptions {
    int oversample = 1;
};

}  // namespace segment

/// What one frame of a video leaves for the next.
struct WarmStart {
    segment::Method method;
    ImageView format;  ///< Without its data.
    ColorSpace color_space;
    segment::Grid grid;
    Array ranges;
    Array colors;
    Array seeds;
    Array centers;
    int oversample = 1;
    std::int64_t merged_count = 0;  ///< What the superpixels are merged down to, if oversampled.

    /// Null for a result that cannot be `previous`.
    static const std::shared_ptr<const WarmStart>& of(const Superpixels& result) {
        return result.warm_start_;
    }
    static Superpixels result(Array labels, Array count, std::shared_ptr<const WarmStart> next) {
        Superpixels result;
        result.labels = std::move(labels);
        result.count = std::move(count);
        result.warm_start_ = std::move(next);
        return result;
    }
    static Superpixels of_bands(Array labels, Array count, const Extent& extent) {
        Superpixels made = result(std::move(labels), std::move(count), nullptr);
        made.is_volume_ = extent.axes == 3;
        return made;
    }
};

namespace segment {

const LabTables& lab_tables(Method method);

void require_no_previous(std::string_view operation, const SlicOptions& options);

/// Checks an image and its options.
Source checked_source(std::string_view operation, const Image& image, const SlicOptions& options);

/// Images as packed colours, with their grid.
struct Picture {
    PixelMap colors;
    Array ranges;
    Grid grid;
    bool masked;  ///< Whether a pixel was found to be hidden.
};

/// A grid is fitted to what is visible, and the adaptive method takes other steps if anything is
/// not. An alpha that hides nothing, such as a browser gives every picture, must change no label.
bool looks_for_hidden_pixels(Method method, const Source& source, const SlicOptions& options);

/// If it looks for hidden pixels, the source must be one frame, and this waits.
Picture prepare(gpu::Recorder& recorder, Method method, const Source& source,
                const SlicOptions& options);

ClusterParams slic_params(const PixelMap& colors, const Grid& grid, const SlicOptions& options);

/// Which components of an assignment to a grid's centres become labels of their own.
ConnectOptions connect_options(const PixelMap& map, const Grid& grid);

/// The labels have shape (frames, height, width). To be oversampled, the source must be one frame.
Superpixels run_method(std::string_view operation, const Device& device, Method method,
                       const Source& source, const MethodOptions& options);

}  // namespace segment
}  // namespace windrow::detail
