// Gauss-Newton steps on the distances along the curve's normals, which converge far sooner than
// distances to fixed parameters: Wang, Pottmann and Liu, "Fitting B-spline curves to point clouds
// by curvature-based squared distance minimization" (2006), call it tangent distance minimisation.

#include "trace/cubic.hpp"

#include <algorithm>
#include <array>

namespace windrow::detail::tracing {
namespace {

/// For each round, how much it resists sliding along the curve, where steps would overshoot.
constexpr std::array dampings{0.03, 0.003, 0.0005, 0.0002, 0.001};
/// Four unknowns need no more samples than this.
constexpr std::size_t most_fitted_samples = 24;

using Vector = std::array<double, 4>;
using Matrix = std::array<Vector, 4>;

/// For a positive definite matrix, which needs no pivoting.
Vector solve(Matrix matrix, Vector right) {
    for (int i = 0; i < 4; ++i) {
        for (int row = 0; row < 4; ++row) {
            const double factor = row == i ? 0 : matrix[row][i] / matrix[i][i];
            for (int column = i; column < 4; ++column) {
                matrix[row][column] -= factor * matrix[i][column];
            }
            right[row] -= factor * right[i];
        }
    }
    for (int i = 0; i < 4; ++i) {
        right[i] /= matrix[i][i];
    }
    return right;
}

struct Bezier {
    std::array<Point, 4> p;

    [[nodiscard]] Point at(double t) const {
        const double s = 1 - t;
        return (p[0] * (s * s * s)) + (p[1] * (3 * s * s * t)) + (p[2] * (3 * s * t * t)) +
               (p[3] * (t * t * t));
    }
    [[nodiscard]] Point velocity(double t) const {
        const double s = 1 - t;
        return ((p[1] - p[0]) * (3 * s * s)) + ((p[2] - p[1]) * (6 * s * t)) +
               ((p[3] - p[2]) * (3 * t * t));
    }
    /// One step from `t` towards the parameter of the point nearest to `target`.
    [[nodiscard]] double approach(double t, Point target) const {
        const Point v = velocity(t);
        const double step = dot(target - at(t), v) / (dot(v, v) + 1e-9);
        return std::clamp(t + std::clamp(step, -0.2, 0.2), 0.0, 1.0);
    }
};

/// Sets the fit's verdict from all of the samples.
void judge(const Bezier& curve, std::span<const Sample> samples, CubicFit& fit) {
    double squares = 0;
    double t = 0;
    for (const Sample& sample : samples) {
        t = curve.approach(curve.approach(t, sample.at), sample.at);
        const double miss = distance(sample.at, curve.at(t));
        squares += square(miss) * sample.weight();
        fit.within_reach = fit.within_reach && miss <= sample.reach();
    }
    fit.misfit = misfit(squares, static_cast<double>(samples.size()));
}

}  // namespace

CubicFit fit_cubic(const Knot& from, const Knot& to, std::span<const Sample> between) {
    const std::size_t stride = (between.size() / most_fitted_samples) + 1;
    std::array<double, most_fitted_samples> parameters{};
    std::size_t count = 0;
    double travelled = 0;
    Point previous = from.at;
    for (std::size_t i = stride / 2; i < between.size(); i += stride) {
        parameters[count++] = travelled += distance(previous, between[i].at);
        previous = between[i].at;
    }
    travelled += distance(previous, to.at) + 1e-9;
    for (double& t : parameters) {
        t /= travelled;
    }

    // The unknowns: how far each control point is along its tangent, and how far beside it.
    const std::array<Point, 4> axes{from.leaving, to.arriving * -1, right_of(from.leaving),
                                    right_of(to.arriving)};
    const Vector guess{travelled / 3, travelled / 3, 0, 0};
    // Weak pulls towards the guess settle what few or straight samples leave open.
    constexpr double pinned = 1e12;
    const double pull = 40 / square(travelled);
    const Vector pulls{pull, pull, from.smooth ? pinned : pull, to.smooth ? pinned : pull};
    Vector unknowns = guess;
    const auto curve_of = [&] {
        return Bezier{{from.at, from.at + (axes[0] * unknowns[0]) + (axes[2] * unknowns[2]),
                       to.at + (axes[1] * unknowns[1]) + (axes[3] * unknowns[3]), to.at}};
    };
    for (const double damping : dampings) {
        const Bezier curve = curve_of();
        Matrix matrix{};
        Vector right{};
        for (int i = 0; i < 4; ++i) {
            matrix[i][i] = pulls[i];
            right[i] = pulls[i] * (guess[i] - unknowns[i]);
        }
        for (std::size_t k = 0; k < count; ++k) {
            const Sample& sample = between[(stride / 2) + (k * stride)];
            const double t = parameters[k] = curve.approach(parameters[k], sample.at);
            const Point normal = right_of(unit(curve.velocity(t)));
            const double miss = dot(sample.at - curve.at(t), normal);
            Vector slopes;
            Vector slides;
            for (int i = 0; i < 4; ++i) {
                const double basis = 3 * t * (1 - t) * (i % 2 == 0 ? 1 - t : t);
                slopes[i] = basis * dot(axes[i], normal);
                slides[i] = basis * cross(axes[i], normal);
            }
            const double weight = sample.weight();
            for (int i = 0; i < 4; ++i) {
                for (int j = 0; j < 4; ++j) {
                    matrix[i][j] +=
                        weight * ((slopes[i] * slopes[j]) + (damping * slides[i] * slides[j]));
                }
                right[i] += weight * slopes[i] * miss;
            }
        }
        const Vector step = solve(matrix, right);
        // These bounds rule out cusps and loops.
        for (int i = 0; i < 2; ++i) {
            unknowns[i] = std::clamp(unknowns[i] + step[i], 0.08 * travelled, 0.7 * travelled);
            unknowns[i + 2] = std::clamp(unknowns[i + 2] + step[i + 2], -unknowns[i], unknowns[i]);
        }
    }
    const Bezier curve = curve_of();
    CubicFit fit{curve.p[1], curve.p[2]};
    judge(curve, between, fit);
    return fit;
}

}  // namespace windrow::detail::tracing
