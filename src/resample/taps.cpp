// The cubic is that of Keys, "Cubic convolution interpolation for digital image processing" (1981).
#include "resample/taps.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

namespace windrow::detail {
namespace {

constexpr double cubic_radius = 2;
constexpr double lanczos_lobes = 3;

double cubic(double x) {
    return x < 1 ? 1 + (x * x * ((1.5 * x) - 2.5)) : -0.5 * (x - 1) * (2 - x) * (2 - x);
}

double sinc(double x) {
    return x == 0 ? 1 : std::sin(std::numbers::pi * x) / (std::numbers::pi * x);
}

/// A method for one ratio of sizes. Distances are in source pixels.
class Filter {
public:
    Filter(ResizeMethod method, double ratio)
        : method_(method), ratio_(ratio), stretch_(std::max(ratio, 1.0)) {}

    /// The weight is zero from here on.
    [[nodiscard]] double radius() const {
        if (ratio_ == 1) {
            return 1;
        }
        if (method_ == ResizeMethod::area) {
            return (ratio_ + 1) / 2;
        }
        return stretch_ * (method_ == ResizeMethod::cubic ? cubic_radius : lanczos_lobes);
    }

    /// Up to a factor, and within the radius.
    [[nodiscard]] double weight(double distance) const {
        if (method_ == ResizeMethod::area) {
            return std::min({radius() - distance, ratio_, 1.0});
        }
        const double x = distance / stretch_;
        return method_ == ResizeMethod::cubic ? cubic(x) : sinc(x) * sinc(x / lanczos_lobes);
    }

private:
    ResizeMethod method_;
    double ratio_;
    double stretch_;
};

}  // namespace

Taps::Taps(std::int64_t source_size, std::int64_t size, ResizeMethod method) {
    const double ratio = static_cast<double>(source_size) / static_cast<double>(size);
    const Filter filter(method, ratio);
    const double radius = filter.radius();
    stride_ = header + std::min(static_cast<std::int64_t>(2 * radius) + 1, source_size);
    table_.resize(size * stride_);

    // Away from the border the weights repeat, and their sines take longer than a GPU's passes.
    const std::int64_t period = size / std::gcd(size, source_size);
    const std::int64_t source_period = source_size / std::gcd(size, source_size);
    std::vector<double> running(most());
    for (std::int64_t pixel = 0; pixel < size; ++pixel) {
        const double centre = ((static_cast<double>(pixel) + 0.5) * ratio) - 0.5;
        const auto first = std::max<std::int64_t>(std::llround(std::floor(centre - radius)) + 1, 0);
        const auto end =
            std::min<std::int64_t>(std::llround(std::ceil(centre + radius)), source_size);
        const std::int64_t count = std::min(end - first, most());
        std::int32_t* const entry = &table_[pixel * stride_];
        entry[0] = static_cast<std::int32_t>(first);
        entry[1] = static_cast<std::int32_t>(count);
        if (const std::int64_t earlier = pixel - period;
            earlier >= 0 && this->first(earlier) + source_period == first &&
            this->count(earlier) == count) {
            std::copy_n(weights(earlier), count, entry + header);
            continue;
        }

        double total = 0;
        for (std::int64_t tap = 0; tap < count; ++tap) {
            total += filter.weight(std::abs(static_cast<double>(first + tap) - centre));
            running[tap] = total;
        }
        // Rounding the running sum, and not each weight, keeps the total exact: flat stays flat.
        std::int32_t given = 0;
        for (std::int64_t tap = 0; tap < count; ++tap) {
            const auto due = static_cast<std::int32_t>(
                std::lround(running[tap] / total * (1 << tap_weight_bits)));
            entry[header + tap] = due - given;
            given = due;
        }
    }
}

Taps Taps::part(std::int64_t begin, std::int64_t end) const {
    Taps taps;
    taps.stride_ = stride_;
    taps.table_.assign(table_.begin() + (begin * stride_), table_.begin() + (end * stride_));
    for (std::int64_t pixel = 0; pixel < end - begin; ++pixel) {
        taps.table_[pixel * stride_] -= table_[begin * stride_];
    }
    return taps;
}

}  // namespace windrow::detail
