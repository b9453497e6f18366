#include "trace/wide_samples.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "core/fail.hpp"
#include "core/images.hpp"
#include "primitives/value_range.hpp"

namespace windrow::detail::tracing {
namespace {

/// Floats that went through a filter overshoot 0 and 1 a little, and are still an ordinary picture.
constexpr double overshoot = 0.1;
/// Rounding to 8 bits hides this much.
constexpr double unseen = 0.5 / 255;

/// Of the pixels that are not transparent.
struct SampleSurvey {
    ValueRange finite{std::numeric_limits<double>::max(), std::numeric_limits<double>::lowest()};
    bool all_finite = true;
    bool alpha_fits = true;
};

SampleSurvey survey_floats(const Image& host) {
    SampleSurvey survey;
    const RasterView view = host_view(host);
    const int colors = channels_of(host).colors();
    for (std::int64_t y = 0; y < view.height; ++y) {
        const auto* pixel = row<const float>(view, y);
        for (std::int64_t x = 0; x < view.width; ++x, pixel += view.channels) {
            const float alpha = host.has_alpha() ? pixel[colors] : 1;
            survey.alpha_fits = survey.alpha_fits && alpha >= -unseen && alpha <= 1 + unseen;
            for (int c = 0; c < colors && alpha > 0; ++c) {
                if (std::isfinite(pixel[c])) {
                    survey.finite = {std::min<double>(survey.finite.low, pixel[c]),
                                     std::max<double>(survey.finite.high, pixel[c])};
                } else {
                    survey.all_finite = false;
                }
            }
        }
    }
    return survey;
}

/// Floats that fill much of 0 to 255 are an 8-bit picture, whose colours a stretch would change.
ValueRange black_and_white_of(ValueRange used) {
    constexpr double least_span = 64;
    if (used.low >= 0 && used.high <= 255 && used.high - used.low >= least_span) {
        return {0, 255};
    }
    return used.low < used.high ? used
                                : ValueRange{std::min(used.low, 0.0), std::max(used.high, 1.0)};
}

Image stretched(const Image& host, ValueRange range, std::vector<std::string>& notes) {
    Image result =
        empty_image(host.device(), host.width(), host.height(), host.channels(), DType::f32);
    const RasterView from = host_view(host);
    const RasterView to = host_view(result);
    bool clips = false;
    with_sample_type(host.dtype(), [&]<class T>(T) {
        for (std::int64_t y = 0; y < from.height; ++y) {
            for (std::int64_t i = 0; i < from.width * from.channels; ++i) {
                const double sample = row<const T>(from, y)[i];
                const bool alpha = host.has_alpha() && (i + 1) % from.channels == 0;
                const bool hidden =
                    host.has_alpha() &&
                    row<const T>(from, y)[i - (i % from.channels) + from.channels - 1] == 0;
                clips = clips || (!alpha && !hidden && std::isfinite(sample) &&
                                  (sample < range.low || sample > range.high));
                row<float>(to, y)[i] =
                    std::clamp(alpha ? sample / white_of(host.dtype())
                                     : (sample - range.low) / (range.high - range.low),
                               0.0, 1.0);
            }
        }
    });
    if (clips) {
        notes.push_back(concat("samples outside the range of ", range.low, " to ", range.high,
                               " were clipped"));
    }
    return result;
}

}  // namespace

Image with_samples_in_range(const Image& image, const std::optional<ValueRange>& range,
                            std::vector<std::string>& notes) {
    check_range("trace", range);
    if (!range && image.dtype() != DType::f32) {
        return image;
    }
    const Image host = image.device().is_gpu() ? image.to(Device::cpu()) : image;
    const SampleSurvey survey = image.dtype() == DType::f32 ? survey_floats(host) : SampleSurvey{};
    if (!survey.all_finite) {
        notes.emplace_back("NaN was taken for black, and infinite samples were clipped");
    }
    if (!survey.alpha_fits) {
        notes.emplace_back("alpha outside 0 to 1 was clipped");
    }
    if (range) {
        return stretched(host, *range, notes).to(image.device());
    }
    const auto [low, high] = survey.finite;
    if (low >= -unseen && high <= 1 + unseen) {
        return image;
    }
    const std::string samples = concat("the samples run from ", low, " to ", high);
    if (low >= -overshoot && high <= 1 + overshoot) {
        notes.push_back(samples + ", and were clipped to 0 to 1; a range would keep them");
        return image;
    }
    const ValueRange chosen = black_and_white_of(survey.finite);
    notes.push_back(concat(samples, ", so ", chosen.low, " was taken for black and ", chosen.high,
                           " for white; a range sets others"));
    return stretched(host, chosen, notes).to(image.device());
}

}  // namespace windrow::detail::tracing
