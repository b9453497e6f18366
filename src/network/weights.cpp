#include "network/weights.hpp"

#include <hwy/base.h>

#include <array>
#include <cstring>
#include <utility>

namespace windrow::detail::network {
namespace {

// With fewer channels, staging and transforming cost more than the multiplications that they save.
constexpr std::int64_t least_winograd_channels = 9;
// The direct kernel has this many in workgroup memory at a time.
constexpr std::int64_t staged_matrices = 64;
// With a longer stride, the positions in a column have no loads to share.
constexpr std::int64_t most_shared_stride = 2;

std::int64_t phases_of(const Convolution& convolution) {
    return convolution.y.spread * convolution.x.spread;
}

bool suits_winograd(const Convolution& convolution) {
    const auto is_plain = [](const Sweep& sweep) {
        return sweep.taps == 3 && sweep.stride == 1 && sweep.dilation == 1 && sweep.spread == 1;
    };
    return is_plain(convolution.y) && is_plain(convolution.x) && convolution.groups == 1 &&
           std::min(convolution.inputs, convolution.outputs) >= least_winograd_channels;
}

/// The kernel's index that a tap stands for, or -1 if it falls between those of a transposed one.
std::int64_t kernel_index(const Convolution& convolution, int axis, std::int64_t tap,
                          std::int64_t phase) {
    if (!convolution.transposed) {
        return tap;
    }
    const Sweep& sweep = axis == 2 ? convolution.y : convolution.x;
    const std::int64_t reach = phase + (sweep.spread * (sweep.taps - 1 - tap));
    const std::int64_t index = reach / sweep.transposed_dilation;
    return reach % sweep.transposed_dilation == 0 && index < convolution.weights.shape[axis] ? index
                                                                                             : -1;
}

/// Zero for channels that do not exist, or are in different groups.
float weight_of(const Convolution& convolution, std::int64_t output, std::int64_t input,
                std::int64_t tap_y, std::int64_t tap_x, std::int64_t phase = 0) {
    const std::int64_t y = kernel_index(convolution, 2, tap_y, phase / convolution.x.spread);
    const std::int64_t x = kernel_index(convolution, 3, tap_x, phase % convolution.x.spread);
    const std::int64_t outputs = convolution.outputs / convolution.groups;
    const std::int64_t inputs = convolution.inputs / convolution.groups;
    if (y < 0 || x < 0 || output >= convolution.outputs || output / outputs != input / inputs) {
        return 0;
    }
    const Shape& shape = convolution.weights.shape;
    const std::int64_t pair = convolution.transposed ? (input * outputs) + (output % outputs)
                                                     : (output * inputs) + (input % inputs);
    return convolution.weights.numbers->reals[(((pair * shape[2]) + y) * shape[3]) + x];
}

/// The twin of to_points() in winograd.wgsl, for a column of the kernel.
std::array<double, 6> to_points(double top, double middle, double bottom) {
    constexpr double a = 0.75;
    constexpr double b = 1.5;
    const auto at = [&](double point, double other) {
        return (top + (point * (middle + (point * bottom)))) /
               (2 * point * point * ((point * point) - (other * other)));
    };
    return {top / (a * a * b * b), at(a, b), at(-a, b), at(b, a), at(-b, a), bottom};
}

void put(std::vector<std::byte>& bytes, std::int64_t index, float weight, Precision precision) {
    if (precision == Precision::f16) {
        const hwy::float16_t half = hwy::F16FromF32(weight);
        std::memcpy(&bytes[index * sizeof half], &half, sizeof half);
    } else {
        std::memcpy(&bytes[index * sizeof weight], &weight, sizeof weight);
    }
}

std::int64_t staged_planes(const Convolution& convolution, const WinogradShape& shape) {
    return round_up(planes_of(convolution.inputs), shape.depth);
}

/// A thread's weights for one plane of the source go by tap, plane, and then four elements. In f32
/// there is one for each input. In f16 there is one for each output, of the inputs 2, 3, 0 and 1.
/// They are cut into rows of a run. Rows go by block of planes, plane of the source, point, their
/// number, and group.
void pack_winograd(const Convolution& convolution, const WinogradShape& shape, Precision precision,
                   std::vector<std::byte>& bytes) {
    const bool half = precision == Precision::f16;
    for (std::int64_t output = 0; output < convolution.outputs; ++output) {
        const std::int64_t plane = output / 4 % shape.planes;
        const std::int64_t group = output / 4 / shape.planes % shape.groups;
        const std::int64_t block = output / 4 / shape.block_planes();
        for (std::int64_t input = 0; input < convolution.inputs; ++input) {
            const std::int64_t sheet = (block * staged_planes(convolution, shape)) + (input / 4);
            for (std::int64_t tap = 0; tap < 3; ++tap) {
                const auto weight = [&](int y) {
                    return weight_of(convolution, output, input, y, tap);
                };
                const std::int64_t element =
                    (((tap * shape.planes) + plane) * 4) + ((half ? output : input) % 4);
                const std::int64_t row =
                    (((sheet * 6 * shape.weight_rows()) + (element / shape.run)) * shape.groups) +
                    group;
                std::int64_t index = (((row * shape.run) + (element % shape.run)) * 4) +
                                     ((half ? input + 2 : output) % 4);
                for (const double point : to_points(weight(0), weight(1), weight(2))) {
                    put(bytes, index, static_cast<float>(point), precision);
                    index += shape.weight_rows() * shape.groups * shape.run * 4;
                }
            }
        }
    }
}

/// Matrices go by block of planes, patch, plane of the source, tap within the patch, and plane.
void pack_direct(const Convolution& convolution, const DirectLayout& layout,
                 std::vector<std::byte>& bytes) {
    const std::int64_t patches_x = convolution.x.taps / layout.patch_x;
    const std::int64_t patches = patches_x * (convolution.y.taps / layout.patch_y);
    const std::int64_t phases = phases_of(convolution);
    for (std::int64_t matrix = 0; matrix < std::ssize(bytes) / 64; ++matrix) {
        std::int64_t rest = matrix;
        const auto take = [&](std::int64_t count) {
            return std::exchange(rest, rest / count) % count;
        };
        const std::int64_t plane = take(layout.planes);
        const std::int64_t y = take(layout.patch_y);
        const std::int64_t x = take(layout.patch_x);
        const std::int64_t source_plane = take(layout.source_planes);
        const std::int64_t patch = take(patches);
        const std::int64_t made = (rest * layout.planes) + plane;
        for (std::int64_t entry = 0; entry < 16; ++entry) {
            const float weight =
                weight_of(convolution, (made / phases * 4) + (entry % 4),
                          ((layout.first_planes[rest] + source_plane) * 4) + (entry / 4),
                          y + (patch / patches_x), x + (patch % patches_x), made % phases);
            put(bytes, (matrix * 16) + entry, weight, Precision::f32);
        }
    }
}

}  // namespace

DirectLayout::DirectLayout(const Convolution& convolution, const DirectShape& most) {
    const std::int64_t phases = phases_of(convolution);
    const std::int64_t outputs = convolution.outputs / convolution.groups;
    const std::int64_t inputs = convolution.inputs / convolution.groups;
    const std::int64_t in_group = planes_of(outputs) * phases;
    planes = ceil_div(in_group, ceil_div(in_group, most.planes));
    rows = planes == 1 ? 2 * most.rows : most.rows;

    const Sweep& y = convolution.y;
    if (y.dilation == 1 && y.stride <= most_shared_stride && y.taps <= most.unrolled_taps) {
        patch_y = y.taps;
    }
    patch_x = patch_y * convolution.x.taps <= most.unrolled_taps ? convolution.x.taps : 1;
    depth = std::max<std::int64_t>(staged_matrices / (patch_y * patch_x * planes), 1);

    for (std::int64_t made = 0; made < planes_of(convolution.outputs) * phases; made += planes) {
        const std::int64_t first = made / phases * 4;
        const std::int64_t last =
            std::min(((made + planes - 1) / phases * 4) + 3, convolution.outputs - 1);
        first_planes.push_back(first / outputs * inputs / 4);
        source_planes = std::max(source_planes,
                                 planes_of(((last / outputs) + 1) * inputs) - first_planes.back());
    }
    for (std::int64_t& first : first_planes) {
        first = std::min(first, planes_of(convolution.inputs) - source_planes);
    }
}

WeightLayout choose_layout(const Convolution& convolution, const Tuning& tuning) {
    if (!suits_winograd(convolution) || tuning.winograd.empty()) {
        return DirectLayout(convolution, tuning.direct);
    }
    return std::ranges::min(tuning.winograd, {}, [&](const WinogradShape& shape) {
        const std::int64_t planes = round_up(planes_of(convolution.outputs), shape.block_planes());
        return shape.cost * static_cast<double>(planes * staged_planes(convolution, shape));
    });
}

std::int64_t packed_bytes(const Convolution& convolution, const WeightLayout& layout,
                          Precision precision) {
    if (const auto* direct = std::get_if<DirectLayout>(&layout)) {
        return 64 * element_count({std::ssize(direct->first_planes), direct->source_planes,
                                   convolution.y.taps, convolution.x.taps, direct->planes});
    }
    const auto& shape = std::get<WinogradShape>(layout);
    return ceil_div(planes_of(convolution.outputs), shape.block_planes()) *
           staged_planes(convolution, shape) * shape.weight_rows() * 6 * shape.groups * shape.run *
           element_bytes(precision);
}

std::vector<std::byte> pack(const Convolution& convolution, const WeightLayout& layout,
                            Precision precision) {
    std::vector<std::byte> bytes(packed_bytes(convolution, layout, precision));
    if (const auto* direct = std::get_if<DirectLayout>(&layout)) {
        pack_direct(convolution, *direct, bytes);
    } else {
        pack_winograd(convolution, std::get<WinogradShape>(layout), precision, bytes);
    }
    return bytes;
}

}  // namespace windrow::detail::network
