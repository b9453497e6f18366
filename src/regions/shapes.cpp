#include "regions/shapes.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <span>

#include "core/extents.hpp"
#include "core/fail.hpp"
#include "regions/batch_labels.hpp"
#include "regions/labels.hpp"

namespace windrow {
namespace detail {
namespace {

// So that the products of a row's or a tile's coordinates sum within 64 bits.
constexpr std::int64_t max_side = std::int64_t{1} << 20;

using Wide = __int128_t;
using Matrix = std::array<std::array<double, 3>, 3>;
using Record = std::span<const std::uint32_t>;

Wide counter(Record record, int index) {
    const Record words = record.subspan(static_cast<std::size_t>(index) * counter_words);
    return words[0] + (Wide{words[1]} << 32) + (Wide{words[2]} << 64);
}

/// The same as a cast, which for 128 bits is a slow call.
double to_double(Wide value) {
    const auto narrow = static_cast<std::int64_t>(value);
    return narrow == value ? static_cast<double>(narrow) : static_cast<double>(value);
}

/// Of x, y and z. Subtracting in integers keeps it exact however far out the region lies.
Matrix covariance(Record record, int axes, const std::array<double, 3>& spacing) {
    const Wide area = counter(record, 0);
    Matrix matrix{};
    for (int j = 0, index = first_product(axes); j < axes; ++j) {
        for (int i = 0; i <= j; ++i, ++index) {
            const Wide spread =
                (counter(record, index) * area) - (counter(record, 1 + i) * counter(record, 1 + j));
            matrix[i][j] = matrix[j][i] =
                to_double(spread) / to_double(area * area) * spacing[2 - i] * spacing[2 - j];
        }
    }
    return matrix;
}

/// The least and greatest eigenvalue, by Jacobi's rotations. In a plane one is enough.
std::pair<double, double> extreme_eigenvalues(Matrix m, int axes) {
    const int rotations = axes == 2 ? 1 : 18;
    for (int turn = 0; turn < rotations; ++turn) {
        const int p = turn % 3;
        const int q = (turn + 1) % 3;
        const int r = (turn + 2) % 3;
        if (m[p][q] == 0) {
            continue;
        }
        const double cotangent = (m[q][q] - m[p][p]) / (2 * m[p][q]);
        const double tangent = std::copysign(1.0, cotangent) /
                               (std::abs(cotangent) + std::sqrt((cotangent * cotangent) + 1));
        const double cosine = 1 / std::sqrt((tangent * tangent) + 1);
        const double with_p = m[r][p];
        m[p][p] -= tangent * m[p][q];
        m[q][q] += tangent * m[p][q];
        m[p][q] = m[q][p] = 0;
        m[r][p] = m[p][r] = cosine * (with_p - (tangent * m[r][q]));
        m[r][q] = m[q][r] = cosine * (m[r][q] + (tangent * with_p));
    }
    const auto [least, greatest] = std::minmax({m[0][0], m[1][1], m[axes - 1][axes - 1]});
    return {std::max(least, 0.0), greatest};
}

double orientation(const Matrix& m) {
    if (m[0][0] == m[1][1]) {  // Even a circle gets a diagonal from scikit-image.
        return std::numbers::pi / (m[0][1] > 0 ? 4 : -4);
    }
    return std::atan2(2 * m[0][1], m[1][1] - m[0][0]) / 2;
}

double perimeter(Record record) {
    const auto steps = [&](Step step) {
        return to_double(counter(record, first_step(2) + static_cast<int>(step)));
    };
    return steps(Step::straight) + (steps(Step::diagonal) * std::numbers::sqrt2) +
           (steps(Step::turning) * (1 + std::numbers::sqrt2) / 2);
}

}  // namespace

RegionShapes shapes_of_totals(const Array& totals, int axes, const std::array<double, 3>& spacing) {
    const std::vector words = totals.read<std::uint32_t>();
    const std::size_t stride = std::size_t{counter_words} * shape_counters(axes);
    std::vector<float> majors(words.size() / stride);
    std::vector minors = majors;
    std::vector eccentricities = majors;
    std::vector orientations = majors;
    std::vector perimeters = majors;
    // Along an axis of length l, an ellipse has a variance of l²/16, and an ellipsoid of l²/20.
    const double spread = axes == 2 ? 16 : 20;
    for (std::size_t region = 0; region < majors.size(); ++region) {
        const Record record = std::span(words).subspan(region * stride, stride);
        if (counter(record, 0) == 0) {
            continue;
        }
        const Matrix matrix = covariance(record, axes, spacing);
        const auto [least, greatest] = extreme_eigenvalues(matrix, axes);
        majors[region] = static_cast<float>(std::sqrt(spread * greatest));
        minors[region] = static_cast<float>(std::sqrt(spread * least));
        if (axes == 2) {
            eccentricities[region] =
                static_cast<float>(greatest > 0 ? std::sqrt(1 - (least / greatest)) : 0);
            orientations[region] = static_cast<float>(orientation(matrix));
            perimeters[region] = static_cast<float>(perimeter(record) * spacing[2]);
        }
    }
    const auto column = [&](const std::vector<float>& values, bool is_defined) {
        return is_defined ? upload(totals.device(), values) : Array();
    };
    return {column(majors, true), column(minors, true), column(eccentricities, axes == 2),
            column(orientations, axes == 2),
            column(perimeters, axes == 2 && spacing[1] == spacing[2])};
}

}  // namespace detail

RegionShapes region_shapes(const Regions& regions, const ShapesOptions& options) {
    using namespace detail;
    constexpr std::string_view name = "region_shapes";
    require_no_batch(name, regions);
    const Device device = regions.labels().device();
    const Extent extent = any_label_extent(name, regions.labels());
    const std::array spacing = checked_spacing(name, options.spacing, extent);
    if (std::ranges::max(sides_of(extent)) > max_side) {
        fail(ErrorCode::limit_exceeded, name, ": at most ", max_side, " pixels a side, got ",
             regions.labels().shape());
    }
    const Array totals = Array::zeros(
        device, DType::u32, {regions.count(), shape_counters(extent.axes), counter_words});
    if (regions.count() > 0 && device.is_gpu()) {
        gpu::Recorder recorder(device, name);
        sum_shapes_gpu(recorder, regions, extent, totals);
    } else if (regions.count() > 0) {
        sum_shapes_cpu(regions, extent, totals);
    }
    return shapes_of_totals(totals, extent.axes, spacing);
}

}  // namespace windrow
