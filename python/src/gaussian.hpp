#pragma once

#include <windrow/image.hpp>

namespace windrow::python {

/// The smoothing that windrow.skimage.slic needs, as scipy.ndimage.gaussian_filter defines it: cut
/// off at four sigmas, and mirrored at the border. The image is on a CPU device. The result is f32,
/// in the image's own units.
Image gaussian(const Image& image, double sigma_y, double sigma_x);

}  // namespace windrow::python
