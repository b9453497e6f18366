// Resize in all its modes, and the older Upsample.

#include <algorithm>
#include <cmath>
#include <numeric>
#include <span>

#include "network/operators.hpp"
#include "network/resampling.hpp"

namespace windrow::detail::network {
namespace {

/// One axis of a Resize. The arithmetic is in f32, as ONNX Runtime's, so that ties fall alike.
struct Scaling {
    std::int64_t from = 0;
    std::int64_t to = 0;
    float scale = 1;
    float crop_start = 0;
    float crop_end = 1;

    [[nodiscard]] bool changes() const {
        return scale != 1 || from != to || crop_start != 0 || crop_end != 1;
    }

    [[nodiscard]] float position(std::string_view mode, std::int64_t result) const {
        const auto x = static_cast<float>(result);
        const auto last = static_cast<float>(from - 1);
        const auto last_result = static_cast<float>(to - 1);
        const float centred = ((x + 0.5F) / scale) - 0.5F;
        if (mode == "half_pixel" || mode == "pytorch_half_pixel") {
            return to > 1 || mode == "half_pixel" ? centred : 0;
        }
        if (mode == "half_pixel_symmetric") {
            return ((last + 1) / 2 * (1 - ((last_result + 1) / (scale * (last + 1))))) + centred;
        }
        if (mode == "asymmetric" || mode == "tf_half_pixel_for_nn") {
            return (mode == "asymmetric" ? x : x + 0.5F) / scale;
        }
        if (mode == "align_corners") {
            return to > 1 ? x * last / last_result : 0;
        }
        expect(mode == "tf_crop_and_resize", "it has the coordinate mode \"", mode, '"');
        return to > 1 ? (crop_start * last) + (x * (crop_end - crop_start) * last / last_result)
                      : (crop_start + crop_end) / 2 * last;
    }

    [[nodiscard]] std::int64_t clamped(float index) const {
        return std::min(
            static_cast<std::int64_t>(std::clamp(index, 0.0F, static_cast<float>(from))), from - 1);
    }
};

std::vector<Scaling> scalings_of(const Call& call) {
    const bool is_old = call.opset < 11;
    const std::vector<float> crop =
        is_old || call.text("coordinate_transformation_mode", "") != "tf_crop_and_resize"
            ? std::vector<float>()
            : call.reals("roi", 1);
    const Integers sizes = call.integers("sizes", 3);
    std::vector<float> scales = call.reals("scales", is_old ? 1 : 2);
    Integers axes = call.axes(call[0].rank());
    axes = axes.empty() ? counting(call[0].rank()) : axes;
    expect(element_count(call[0].shape()) > 0, "its input is empty");
    expect((sizes.empty() ? scales.size() : sizes.size()) == axes.size() &&
               (crop.empty() || crop.size() == 2 * axes.size()),
           "it needs a scale or a size for each axis");

    std::vector<Scaling> all;
    for (const Axis& axis : call[0].axes) {
        all.push_back({axis.size, axis.size});
    }
    const std::string_view policy = call.text("keep_aspect_ratio_policy", "stretch");
    if (!sizes.empty()) {
        scales.resize(axes.size());
        for (std::size_t at = 0; at < axes.size(); ++at) {
            scales[at] = static_cast<float>(sizes[at]) / static_cast<float>(all[axes[at]].from);
        }
        if (policy != "stretch") {
            std::ranges::fill(scales, policy == "not_larger" ? std::ranges::min(scales)
                                                             : std::ranges::max(scales));
        }
    }
    for (std::size_t at = 0; at < axes.size(); ++at) {
        Scaling& scaling = all[axes[at]];
        scaling.scale = scales[at];
        const float length = scaling.scale * static_cast<float>(scaling.from);
        const float whole = sizes.empty() ? std::floor(length) : std::round(length);
        expect(whole >= 1 && whole <= max_listed, "it would make a side of ", whole);
        scaling.to = static_cast<std::int64_t>(whole);
        if (!crop.empty()) {
            scaling.crop_start = crop[at];
            scaling.crop_end = crop[at + axes.size()];
            expect(std::abs(scaling.crop_start) + std::abs(scaling.crop_end) < max_reach,
                   "its roi is absurd");
        }
    }
    return all;
}

std::string_view coordinate_mode(const Call& call) {
    return call.text("coordinate_transformation_mode",
                     call.opset < 11 ? "asymmetric" : "half_pixel");
}

Integers nearest_indices(const Call& call, const Scaling& scaling) {
    const std::string_view old_mode = scaling.scale < 1 ? "ceil" : "floor";
    const std::string_view mode =
        call.text("nearest_mode", call.opset < 11 ? old_mode : "round_prefer_floor");
    const std::string_view coordinates = coordinate_mode(call);
    Integers indices = counting(scaling.to);
    for (std::int64_t& index : indices) {
        const float at = scaling.position(coordinates, index);
        index = scaling.clamped(mode == "floor"               ? std::floor(at)
                                : mode == "ceil"              ? std::ceil(at)
                                : mode == "round_prefer_ceil" ? std::round(at)
                                                              : std::ceil(at - 0.5F));
    }
    return indices;
}

/// Keys, "Cubic convolution interpolation for digital image processing", 1981.
float cubic(float distance, float a) {
    if (distance < 1) {
        return ((((a + 2) * distance) - (a + 3)) * distance * distance) + 1;
    }
    return distance < 2 ? a * (distance - 1) * (distance - 2) * (distance - 2) : 0;
}

Taps interpolating_taps(const Call& call, const Scaling& scaling) {
    if (!scaling.changes()) {
        return unchanged(call.build, scaling.from);
    }
    const bool is_cubic = call.text("mode", "") == "cubic";
    const float sharpness = call.real("cubic_coeff_a", -0.75F);
    const bool excludes_outside = call.integer("exclude_outside", 0) != 0;
    const float squeeze = call.integer("antialias", 0) != 0 ? std::min(scaling.scale, 1.0F) : 1;
    const auto radius = static_cast<std::int64_t>(std::ceil((is_cubic ? 2.0F : 1.0F) / squeeze));
    const std::string_view coordinates = coordinate_mode(call);
    Taps taps = make_taps(call.build, scaling.to, 2 * radius);
    for (std::int64_t result = 0; result < scaling.to; ++result) {
        const float centre = scaling.position(coordinates, result);
        const auto weights = std::span(taps.weights).subspan(result * taps.count, taps.count);
        for (std::int64_t tap = 0; tap < taps.count; ++tap) {
            const float at = std::floor(centre) + static_cast<float>(tap + 1 - radius);
            const float distance = std::abs(at - centre) * squeeze;
            const std::int64_t index = taps.indices[(result * taps.count) + tap] =
                scaling.clamped(at);
            if (!excludes_outside || static_cast<float>(index) == at) {
                weights[tap] = is_cubic ? cubic(distance, sharpness) : std::max(1 - distance, 0.0F);
            }
        }
        const float sum = std::accumulate(weights.begin(), weights.end(), 0.0F);
        for (float& weight : weights) {
            weight = sum != 0 ? weight / sum : 0;
        }
    }
    return taps;
}

View interpolate(const Call& call, const std::vector<Scaling>& scalings) {
    const View& view = call.image(0);
    const bool channels_last = scalings[1].changes();
    if (scalings[0].changes() || (channels_last && scalings[3].changes())) {
        fail(ErrorCode::unsupported, "interpolation between channels or images");
    }
    const std::size_t y = channels_last ? 1 : 2;
    const View result = resample(
        call.build, channels_last ? transposed(view, {0, 3, 1, 2}) : view,
        {false, interpolating_taps(call, scalings[y]), interpolating_taps(call, scalings[y + 1])});
    return channels_last ? transposed(result, {0, 2, 3, 1}) : result;
}

View resize(Call& call) {
    const std::vector<Scaling> scalings = scalings_of(call);
    const std::string_view mode = call.text("mode", "nearest");
    expect(mode == "nearest" || mode == "linear" || mode == "cubic", "it has the mode \"", mode,
           '"');
    View view = mode == "nearest" ? call[0] : interpolate(call, scalings);
    for (std::int64_t axis = 0; axis < view.rank(); ++axis) {
        const Scaling& scaling = scalings[axis];
        if (!scaling.changes()) {
            continue;
        }
        Integers indices =
            mode == "nearest" ? nearest_indices(call, scaling) : counting(scaling.to);
        if (const std::string_view coordinates = coordinate_mode(call);
            coordinates == "tf_crop_and_resize") {
            for (std::int64_t result = 0; result < scaling.to; ++result) {
                const float at = scaling.position(coordinates, result);
                indices[result] =
                    at < 0 || at > static_cast<float>(scaling.from - 1) ? -1 : indices[result];
            }
        }
        view = call.build.pad(view, axis, indices, call.real("extrapolation_value", 0));
    }
    return view;
}

}  // namespace

Operators resize_operators() { return {{"Resize", resize}, {"Upsample", resize}}; }

}  // namespace windrow::detail::network
