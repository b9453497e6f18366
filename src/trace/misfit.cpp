#include "trace/misfit.hpp"

#include <numbers>

#include "trace/convolution.hpp"
#include "trace/gaussian.hpp"

namespace windrow::detail::tracing {
namespace {

using Run = Misfit::Run;

/// The pixels within `reach` of a marked one, in both directions.
std::vector<Run> runs_near(const Field<std::uint8_t>& marks, Cell reach) {
    auto near = Field<std::uint8_t>::filled(marks.width, marks.height, 0);
    marks.for_each_run([&](Cell first, int end) {
        const int left = std::max(0, first.x - reach.x);
        for (int y = std::max(0, first.y - reach.y);
             marks[first] != 0 && y <= std::min(marks.height - 1, first.y + reach.y); ++y) {
            std::fill_n(&near[{left, y}], std::min(marks.width, end + reach.x) - left, 1);
        }
    });
    std::vector<Run> runs;
    near.for_each_run([&](Cell first, int end) {
        if (near[first] != 0) {
            runs.push_back({first, end});
        }
    });
    return runs;
}

/// Without a comparison, so that compilers do the four channels at once.
Color positive_part(Color c) {
    return (c + Color{std::abs(c.r), std::abs(c.g), std::abs(c.b), std::abs(c.a)}) * 0.5F;
}

/// How far the mean of a colour with noise of this reach moves, once that is cut off at black and
/// white.
Color shift_by_clipping(Color rgb, float reach) {
    const Color reaches{reach, reach, reach, reach};
    const auto lift = [&](Color room) {
        const Color begun = positive_part(reaches - room);
        const Color ended = positive_part(Color{} - reaches - room);
        return times(begun, begun) - times(ended, ended);
    };
    const Color white{rgb.a, rgb.a, rgb.a, rgb.a};
    return times(lift(rgb) - lift(white - rgb), Color{1, 1, 1, 0} * (0.25F / reach));
}

}  // namespace

ColorSpace::ColorSpace(float chroma_weight) {
    const float grey = std::numbers::sqrt3_v<float>;
    const float red = 1.4F * chroma_weight;
    const float blue = 1.1F * chroma_weight;
    const auto convert = [&](Color c) {
        return Color{luma(c) * grey, (c.r - luma(c)) * red, (c.b - luma(c)) * blue};
    };
    const auto without_luma = [](Color c) { return c - Color{0, luma(c) / luma({0, 1, 0})}; };
    from_rgb_ = {convert({1, 0, 0}), convert({0, 1, 0}), convert({0, 0, 1})};
    to_rgb_ = {Color{1, 1, 1} * (1 / grey), without_luma({1 / red, 0, 0}),
               without_luma({0, 0, 1 / blue})};
}

Misfit::Misfit(const Pixels& seen, const Damage& damage)
    : space_(damage.chroma_blur > damage.blur ? 0.5 : 1),
      drawn_(Field<Color>::filled(seen.width, seen.height, {})),
      lacking_(drawn_),
      scratch_(drawn_),
      seen_(drawn_),
      blur_(damage.blur),
      chroma_variance_(square(damage.chroma_blur) - square(damage.blur)),
      noise_(damage.grain + (1.3F * damage.ringing)) {
    std::ranges::transform(seen.values, seen_.values.begin(),
                           [&](std::uint32_t pixel) { return space_.from_rgb(unpack(pixel)); });
    set_blur(damage);
}

void Misfit::set_blur(const Damage& damage) {
    const auto taps_for = [](float sharp, float soft) {
        return gaussian_taps({sharp, soft, soft, sharp});
    };
    // The misfit counts as if it were a little blurred. So a line feels the next pixel before
    // it gets there, and the fine detail that JPEG rounds the most counts for less.
    const float luma = damage.ringing > damage.grain ? 0.45F : 0.35F;
    const float chroma = damage.ringing > damage.grain ? 0.6F : 0.35F;
    const float sharp = std::hypot(damage.blur, luma);
    const float soft = std::hypot(damage.chroma_blur, chroma);
    taps_ = taps_for(damage.blur, damage.chroma_blur);
    back_taps_ = taps_for(std::hypot(sharp, luma), std::hypot(soft, chroma));
    const std::vector<Color> both = taps_for(sharp, soft);
    for (std::size_t i = 0; i < both.size(); ++i) {
        response_ = response_ + (times(both[i], both[i]) * (i == 0 ? 1 : 2));
    }
}

void Misfit::watch(const Field<std::uint8_t>& marks) {
    // Forces are needed where a line can get to, and each pass of the blur reads farther.
    constexpr int near = 2;
    const int back = near + static_cast<int>(back_taps_.size()) - 1;
    const int far = back + static_cast<int>(taps_.size()) - 1;
    passes_ = {runs_near(marks, {back, far}), runs_near(marks, {back, back}),
               runs_near(marks, {near, back}), runs_near(marks, {near, near})};
}

void Misfit::blur(std::span<const Color> taps, std::size_t first_pass, Field<Color>& field) {
    if (taps.size() > 1) {
        for (const auto& [first, end] : passes_[first_pass]) {
            convolve(field, taps, {1, 0}, first, end, scratch_);
        }
        for (const auto& [first, end] : passes_[first_pass + 1]) {
            convolve(scratch_, taps, {0, 1}, first, end, field);
        }
    }
}

void Misfit::measure() {
    blur(taps_, 0, drawn_);
    const ColorSpace space = space_;
    const float reach = 1.6F * noise_;
    for (const auto& [first, end] : passes_[1]) {
        const Color* const seen = &seen_[first];
        std::transform(
            seen, seen + (end - first.x), &drawn_[first], &lacking_[first],
            [&](Color wanted, Color got) {
                return reach > 0 ? wanted - got -
                                       space.from_rgb(shift_by_clipping(space.to_rgb(got), reach))
                                 : wanted - got;
            });
    }
    blur(back_taps_, 2, lacking_);
}

// More blur changes a picture by its Laplacian, times half of the added variance.
void Misfit::correct_blur() {
    if (blur_ == 0) {
        return;
    }
    double shared = 0;
    double squares = 1;
    for (const auto& [first, end] : passes_[3]) {
        for (Cell at = first; at.x < end; ++at.x) {
            Color laplacian = drawn_[at] * -4;
            for (const Cell way : four_ways) {
                laplacian = laplacian + drawn_.clamped(at + way);
            }
            shared += dot(laplacian, seen_[at] - drawn_[at]);
            squares += dot(laplacian, laplacian);
        }
    }
    blur_ = static_cast<float>(std::sqrt(std::max(0.1, square(blur_) + (2 * shared / squares))));
    // The passes have room for no more taps.
    const int radius = static_cast<int>(taps_.size()) - 1;
    std::ranges::transform(gaussian_taps(blur_, radius),
                           gaussian_taps(std::sqrt(square(blur_) + chroma_variance_), radius),
                           taps_.begin(), [](auto sharp, auto soft) {
                               return Color{static_cast<float>(sharp), static_cast<float>(soft),
                                            static_cast<float>(soft), static_cast<float>(sharp)};
                           });
}

}  // namespace windrow::detail::tracing
