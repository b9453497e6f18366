#include "segment/survey.hpp"

#include <windrow/elementwise.hpp>

#include "core/arrays.hpp"
#include "core/images.hpp"
#include "segment/colors.hpp"
#include "segment/methods.hpp"

namespace windrow::detail::segment {
namespace {

template <class T>
std::int64_t visible_area(const Image& image, const std::uint8_t* mask) {
    const ImageView view = host_view(image);
    const bool has_alpha = image.has_alpha();
    std::int64_t area = 0;
    for (std::int64_t y = 0; y < view.height; ++y) {
        const T* const alpha = row<const T>(view, y) + view.channels - 1;
        for (std::int64_t x = 0; x < view.width; ++x) {
            const bool shown = mask == nullptr || mask[(y * view.width) + x] != 0;
            area += shown && (!has_alpha || alpha[x * view.channels] > 0) ? 1 : 0;
        }
    }
    return area;
}

}  // namespace

Survey survey_part(const Image& image, const Array& mask) {
    const Range keys =
        survey_cpu(image.device(), checked_source("superpixels", image, {.mask = mask}));
    Survey survey{.area = image.width() * image.height()};
    if (mask || image.has_alpha()) {
        const Array flags = !mask || mask.dtype() == DType::u8 ? mask : not_equal(mask, 0);
        survey.area = with_sample_type(image.dtype(), [&]<class T>(T) {
            return visible_area<T>(image, flags ? host_data<const std::uint8_t>(flags) : nullptr);
        });
    }
    if (survey.area > 0 && keys.not_finite == 0) {
        const auto sample = [&](std::uint32_t key) -> double {
            return image.dtype() == DType::f32 ? double{float_of_key(key)} : key;
        };
        survey.range = {sample(~keys.inverted_low), sample(keys.high)};
    }
    return survey;
}

}  // namespace windrow::detail::segment
