#include "tiles/tensors.hpp"

#include <cmath>
#include <limits>

#include "core/fail.hpp"
#include "core/images.hpp"

namespace windrow::detail {
namespace {

double of_channel(std::string_view operation, std::string_view name,
                  const std::vector<double>& values, std::int64_t channel, std::int64_t channels,
                  double otherwise) {
    if (values.empty()) {
        return otherwise;
    }
    require(values.size() == 1 || std::ssize(values) == channels, operation, ": ", name,
            " must have one value, or one for each of ", channels, " channels, got ",
            values.size());
    const double value = values[values.size() == 1 ? 0 : channel];
    require(std::isfinite(value), operation, ": ", name, " must be finite, got ", value);
    return value;
}

}  // namespace

ValueMap value_map(std::string_view operation, const TensorFormat& format, std::int64_t channels,
                   DType samples) {
    require(std::isfinite(format.range) && format.range > 0, operation,
            ": range must be above 0, got ", format.range);
    ValueMap map;
    for (std::int64_t c = 0; c < channels; ++c) {
        const double mean = of_channel(operation, "mean", format.mean, c, channels, 0);
        const double deviation =
            of_channel(operation, "deviation", format.deviation, c, channels, 1);
        require(deviation > 0, operation, ": deviation must be above 0, got ", deviation);
        require((format.range + std::abs(mean)) / deviation <= std::numeric_limits<float>::max(),
                operation, ": range, mean and deviation must give values that fit a float, got ",
                format.range, ", ", mean, " and ", deviation);
        map.gain[c] = format.range / (white_of(samples) * deviation);
        map.bias[c] = -mean / deviation;
    }
    return map;
}

}  // namespace windrow::detail
