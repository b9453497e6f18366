// One size cannot tell a model's scale: 64 pixels become 192 at 3x, and also at 4x with a crop. So
// this finds a size that works, and then the least step from it along which the output grows
// evenly.
#include "infer/geometry.hpp"

#include <array>
#include <cmath>
#include <numeric>
#include <span>

#include "core/fail.hpp"

namespace windrow::detail {
namespace {

/// The first is large enough for six halvings, and small enough to run in a moment.
constexpr std::array<std::int64_t, 9> usual_sides{64, 128, 96, 192, 256, 112, 160, 224, 512};
constexpr std::array<std::int64_t, 15> usual_steps{1,  2,  3,  4,  6,  8,   12, 16,
                                                   24, 32, 48, 64, 96, 128, 256};
/// Inference is cheap enough to try every side and step up to this.
constexpr std::int64_t inferred_range = 256;
/// A run that fails mostly does so early, so this many further sides are worth trying.
constexpr std::int64_t tried_range = 32;
constexpr std::int64_t max_scale = 1 << 16;
/// How far a measured scale may be from a whole one.
constexpr double scale_slack = 0.15;

/// The middle of the peak in part of a profile, unless there is none, or it is cut off.
std::optional<double> peak_of(std::span<const double> profile) {
    const double floor = *std::ranges::max_element(profile) / 4;
    if (!std::isfinite(floor) || profile.front() >= floor || profile.back() >= floor) {
        return std::nullopt;
    }
    double moment = 0;
    double total = 0;
    for (std::size_t x = 0; x < profile.size(); ++x) {
        const double weight = std::max(profile[x] - floor, 0.0);
        moment += weight * static_cast<double>(x);
        total += weight;
    }
    return moment / total;
}

/// The search for one layout and number of channels.
class Search {
public:
    Search(const ModelProbe& probe, Layout layout, TensorSize fixed, std::int64_t multiple)
        : probe_(probe), unit_(multiple), found_{.layout = layout, .fixed = fixed} {}

    /// Throws ErrorCode::model.
    ModelGeometry run() {
        find_start();
        const std::string fault = concat(
            "its output must have the shape of its input at a whole scale, less an even "
            "border, got ",
            first_shape_, " from ", start_.shape(found_.layout));
        if (!find_output_layout() || !(find_step() || take_as_fixed()) || !find_crop()) {
            fail(ErrorCode::model, fault, second_example());
        }
        find_least();
        return found_;
    }

private:
    [[nodiscard]] bool is_all_fixed() const {
        return found_.fixed.width > 0 && found_.fixed.height > 0;
    }

    /// The first may look right, as for a model with one output size whatever its input.
    [[nodiscard]] std::string second_example() const {
        const TensorSize input = grown(side_);
        const std::optional<TensorSize> output = is_all_fixed() ? std::nullopt : output_for(input);
        return output ? concat(", and ", output->shape(found_.output_layout), " from ",
                               input.shape(found_.layout))
                      : "";
    }

    [[nodiscard]] TensorSize with_side(std::int64_t side) const {
        const TensorSize& fixed = found_.fixed;
        return {std::max<std::int64_t>(fixed.count, 1), fixed.channels,
                fixed.height > 0 ? fixed.height : side, fixed.width > 0 ? fixed.width : side};
    }

    [[nodiscard]] TensorSize grown(std::int64_t change) const {
        TensorSize size = with_side(side_ + change);
        if (is_all_fixed()) {
            size.width += change;
            size.height += change;
        }
        return size;
    }

    /// Nothing if the input does not work, or its output is no picture.
    [[nodiscard]] std::optional<TensorSize> output_for(const TensorSize& input) const {
        try {
            return as_picture(probe_.output_shape(input.shape(found_.layout)),
                              found_.output_layout);
        } catch (const Error& error) {
            if (error.code() != ErrorCode::model) {
                throw;
            }
            return std::nullopt;
        }
    }

    [[nodiscard]] std::optional<TensorSize> as_picture(const Shape& shape, Layout layout) const {
        const TensorSize size = shape.size() == 4 ? TensorSize::of(shape, layout) : TensorSize{};
        const bool fits = size.count == start_.count && size.channels == start_.channels &&
                          size.width > 0 && size.height > 0;
        return fits ? std::optional(size) : std::nullopt;
    }

    /// What both sides of the output lack at the scale found, if that is the same.
    [[nodiscard]] std::optional<std::int64_t> loss(const TensorSize& input,
                                                   const std::optional<TensorSize>& output) const {
        if (!output) {
            return std::nullopt;
        }
        const std::int64_t across = (input.width * found_.scale) - output->width;
        const std::int64_t down = (input.height * found_.scale) - output->height;
        return across == down ? std::optional(across) : std::nullopt;
    }

    [[nodiscard]] std::optional<std::int64_t> loss_at(std::int64_t change) const {
        return loss(grown(change), output_for(grown(change)));
    }

    void find_start() {
        std::vector<std::int64_t> sides(usual_sides.begin(), usual_sides.end());
        for (std::int64_t i = 1; i < (probe_.is_inference ? inferred_range : tried_range); ++i) {
            sides.push_back(usual_sides.front() + i);
        }
        sides.resize(is_all_fixed() ? 1 : sides.size());
        std::string first_fault;
        for (const std::int64_t side : sides) {
            side_ = round_up(side, unit_);
            start_ = with_side(side_);
            try {
                first_shape_ = probe_.output_shape(start_.shape(found_.layout));
                if (std::ranges::count(first_shape_, 0) == 0) {
                    return;
                }
                fail(ErrorCode::model, "its output for ", start_.shape(found_.layout), " is empty");
            } catch (const Error& error) {
                if (error.code() != ErrorCode::model) {
                    throw;
                }
                first_fault = first_fault.empty() ? error.what() : first_fault;
            }
        }
        fail(ErrorCode::model, first_fault);
    }

    bool find_output_layout() {
        for (const Layout layout : {Layout::nchw, Layout::nhwc}) {
            if (const auto output = as_picture(first_shape_, layout)) {
                found_.output_layout = layout;
                first_output_ = *output;
                return true;
            }
        }
        return false;
    }

    /// Finds the scale too.
    bool find_step() {
        if (is_all_fixed() && !probe_.is_inference) {
            return false;
        }
        std::vector<std::int64_t> steps(usual_steps.begin(), usual_steps.end());
        if (probe_.is_inference) {
            steps.resize(inferred_range);
            std::iota(steps.begin(), steps.end(), 1);
        }
        return std::ranges::any_of(steps, [&](std::int64_t step) {
            return (step == 1 || step * unit_ <= inferred_range) && grows_evenly(step * unit_);
        });
    }

    bool grows_evenly(std::int64_t step) {
        const std::optional<TensorSize> next = output_for(grown(step));
        if (!next) {
            return false;
        }
        takes_other_sides_ = true;
        const std::int64_t growth =
            std::max(next->width - first_output_.width, next->height - first_output_.height);
        if (growth < step || growth / step > max_scale) {
            return false;
        }
        found_.scale = static_cast<int>(growth / step);
        const std::optional<std::int64_t> lost = loss(start_, first_output_);
        // A model that rounds its sides up grows once and then stands still, hence the further
        // steps.
        if (!lost || loss(grown(step), next) != lost || loss_at(2 * step) != lost ||
            (probe_.is_inference && loss_at(3 * step) != lost)) {
            return false;
        }
        found_.multiple = step;
        return true;
    }

    /// For a model that works at one size alone, whatever it declares.
    bool take_as_fixed() {
        if (takes_other_sides_ && !is_all_fixed()) {
            return false;
        }
        found_.fixed.width = start_.width;
        found_.fixed.height = start_.height;
        const std::optional<double> scale = scale_at_one_size();
        if (!scale || !std::isfinite(*scale) || *scale < 1 - scale_slack || *scale > max_scale ||
            std::abs(*scale - std::round(*scale)) > scale_slack) {
            return false;
        }
        found_.scale = static_cast<int>(std::lround(*scale));
        return true;
    }

    [[nodiscard]] std::optional<double> scale_at_one_size() const {
        const auto ratio = [](std::int64_t a, std::int64_t b) {
            return static_cast<double>(a) / static_cast<double>(b);
        };
        if (start_.width != start_.height) {
            return ratio(first_output_.width - first_output_.height, start_.width - start_.height);
        }
        const double plain = ratio(first_output_.width, start_.width);
        if (const std::optional<double> measured =
                probe_.run && plain != 1 ? scale_of_stripes() : std::nullopt) {
            return std::max(plain, *measured);
        }
        return first_output_.width % start_.width == 0 ? std::optional(plain) : std::nullopt;
    }

    /// From how far apart two stripes come out, if they come out clearly.
    [[nodiscard]] std::optional<double> scale_of_stripes() const {
        const std::int64_t left = start_.width * 3 / 8;
        const std::int64_t right = start_.width - 1 - left;
        const auto output_with_stripe = [&](std::int64_t x) {
            std::vector<float> columns(start_.width, 0.3F);
            columns[x] = 0.7F;
            return probe_.run(start_, found_.layout, columns).read<float>();
        };
        const std::vector<float> one = output_with_stripe(left);
        const std::vector<float> other = output_with_stripe(right);
        const std::size_t pixel_step = found_.output_layout == Layout::nchw ? 1 : start_.channels;
        std::vector<double> profile(first_output_.width);
        for (std::size_t i = 0; i < one.size(); ++i) {
            profile[i / pixel_step % profile.size()] += std::pow(one[i] - other[i], 2);
        }
        const std::size_t half = profile.size() / 2;
        if (half == 0 || right <= left) {
            return std::nullopt;
        }
        const auto first = peak_of(std::span(profile).first(half));
        const auto second = peak_of(std::span(profile).subspan(half));
        if (!first || !second) {
            return std::nullopt;
        }
        return (static_cast<double>(half) + *second - *first) / static_cast<double>(right - left);
    }

    bool find_crop() {
        std::optional<std::int64_t> least = loss(start_, first_output_);
        // What a model loses by rounding its sides down is no crop: another side will lose less.
        std::int64_t best_change = 0;
        for (std::int64_t change = unit_; !is_all_fixed() && least != 0 && change < found_.multiple;
             change += unit_) {
            const std::optional<std::int64_t> lost = loss_at(change);
            if (lost >= 0 && (least < 0 || lost < least)) {
                least = lost;
                best_change = change;
            }
        }
        side_ += best_change;
        found_.crop = least.value_or(0) / 2;
        const std::int64_t shorter = std::min(start_.width, start_.height);
        return least >= 0 && least == 2 * found_.crop && shorter > 2 * found_.margin();
    }

    void find_least() {
        found_.least = side_;
        if (is_all_fixed()) {
            found_.multiple = 1;
            return;
        }
        const std::int64_t spare = side_ - least_model_side - (2 * found_.margin());
        const std::int64_t change = spare / found_.multiple * found_.multiple;
        if (change > 0 && loss_at(-change) == 2 * found_.crop) {
            found_.least -= change;
        }
    }

    const ModelProbe& probe_;
    std::int64_t unit_;
    ModelGeometry found_;
    std::int64_t side_ = 0;  ///< A free side that works.
    bool takes_other_sides_ = false;
    TensorSize start_;
    Shape first_shape_;
    TensorSize first_output_;
};

}  // namespace

ModelGeometry find_geometry(const Shape& declared, std::int64_t multiple, const ModelProbe& probe) {
    const Shape known = declared.empty() ? Shape(4, 0) : declared;
    std::string first_fault;
    for (const auto& [layout, channels] :
         {std::pair(Layout::nchw, 3), {Layout::nhwc, 3}, {Layout::nchw, 1}, {Layout::nhwc, 1}}) {
        if (known.size() != 4) {
            break;
        }
        TensorSize fixed = TensorSize::of(known, layout);
        // Channels that are left open are only believed of a model that leaves its sides open too.
        const bool all_open = fixed.channels == 0 && fixed.width == 0 && fixed.height == 0;
        if (fixed.channels != channels && !all_open) {
            continue;
        }
        fixed.channels = channels;
        try {
            return Search(probe, layout, fixed, multiple).run();
        } catch (const Error& error) {
            if (error.code() != ErrorCode::model) {
                throw;
            }
            first_fault = first_fault.empty() ? error.what() : first_fault;
        }
    }
    if (first_fault.empty()) {
        fail(ErrorCode::model,
             "its input must be NCHW or NHWC with 1 or 3 channels, got the shape ", declared,
             std::ranges::count(declared, 0) > 0 ? ", where 0 is a free side" : "");
    }
    fail(ErrorCode::model, first_fault);
}

}  // namespace windrow::detail
