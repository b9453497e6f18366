#pragma once

#include <cstdint>
#include <vector>
#include <windrow/resize.hpp>

namespace windrow::detail {

/// The weights of one output pixel sum to exactly 2 to this power.
inline constexpr int tap_weight_bits = 22;

/// For each output pixel along an axis, the source pixels that it is made of.
class Taps {
public:
    Taps(std::int64_t source_size, std::int64_t size, ResizeMethod method);

    [[nodiscard]] std::int64_t first(std::int64_t pixel) const { return table_[pixel * stride_]; }
    [[nodiscard]] std::int64_t count(std::int64_t pixel) const {
        return table_[(pixel * stride_) + 1];
    }
    [[nodiscard]] const std::int32_t* weights(std::int64_t pixel) const {
        return &table_[(pixel * stride_) + header];
    }
    /// No pixel has more.
    [[nodiscard]] std::int64_t most() const { return stride_ - header; }

    /// For a shader: stride() numbers for each pixel, which are first, count and the weights.
    [[nodiscard]] const std::vector<std::int32_t>& table() const { return table_; }
    [[nodiscard]] std::int64_t stride() const { return stride_; }

    /// Those of the pixels from `begin` up to `end`, for a source that starts at first(begin).
    [[nodiscard]] Taps part(std::int64_t begin, std::int64_t end) const;

private:
    Taps() = default;

    static constexpr std::int64_t header = 2;

    std::int64_t stride_ = 0;
    std::vector<std::int32_t> table_;
};

}  // namespace windrow::detail
