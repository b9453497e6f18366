#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>
#include <windrow/dtype.hpp>

// Operators that only move elements do no work. They change a view, which says where each element
// of a tensor lies in a stored value, and the next kernel reads through it.
namespace windrow::detail::network {

/// The most entries in an axis that does not go in even steps.
inline constexpr std::int64_t max_listed = 1 << 21;

/// A place in a stored value, or a move between two. A constant has its elements along x.
struct Place {
    std::int32_t image = 0;
    std::int32_t channel = 0;
    std::int32_t y = 0;
    std::int32_t x = 0;
    std::int32_t outside = 0;  ///< Above 0 in padding, where the element is the view's fill.

    friend Place operator+(const Place& a, const Place& b) {
        return {a.image + b.image, a.channel + b.channel, a.y + b.y, a.x + b.x,
                a.outside + b.outside};
    }
    friend Place operator*(const Place& a, std::int64_t times) {
        const auto n = static_cast<std::int32_t>(times);
        return {a.image * n, a.channel * n, a.y * n, a.x * n, a.outside * n};
    }
    friend Place operator-(const Place& a, const Place& b) { return a + (b * -1); }
    friend bool operator==(const Place&, const Place&) = default;
};

/// How far each index along one axis moves: in even steps, or as listed.
struct Axis {
    std::int64_t size = 1;
    Place step;  ///< Zero for a size of 1, and where there is a list.
    std::shared_ptr<const std::vector<Place>> list;

    [[nodiscard]] Place at(std::int64_t index) const {
        return list ? (*list)[index] : step * index;
    }
    [[nodiscard]] bool stands_still() const { return !list && step == Place{}; }
    friend bool operator==(const Axis&, const Axis&) = default;
};

/// An element lies at the origin plus the move of its index along each axis.
struct View {
    int value = -1;  ///< In Program::values.
    Place origin;
    std::vector<Axis> axes;
    float fill = 0;
    bool integer = false;  ///< In ONNX's eyes. On the device, all is floats.

    [[nodiscard]] std::int64_t rank() const { return std::ssize(axes); }
    [[nodiscard]] Shape shape() const;
    [[nodiscard]] bool has_padding() const;
    /// Whether channels come four at a time, from whole planes in their order.
    [[nodiscard]] bool keeps_planes() const;
    friend bool operator==(const View&, const View&) = default;
};

/// Throws ErrorCode::model for a negative side, or an absurd shape.
std::int64_t element_count(const Shape& shape);

/// All of a value of shape (images, channels, height, width).
View whole_view(int value, const Shape& shape);
/// A constant's elements in row-major order.
View flat_view(int value, const Shape& shape);

/// The given indices of one axis, with -1 for padding.
View picked(View view, std::int64_t axis, const std::vector<std::int64_t>& indices);
/// `count` indices from `first`, in steps of `step`. All must be within the axis.
View sliced(View view, std::int64_t axis, std::int64_t first, std::int64_t count,
            std::int64_t step = 1);
View transposed(const View& view, const std::vector<std::int64_t>& order);
/// By NumPy's rules, to a shape that broadcast_shape() gave.
View broadcast(View view, const Shape& shape);
Shape broadcast_shape(const Shape& a, const Shape& b);
/// Nothing if the moves along the new axes would depend on each other.
std::optional<View> reshaped(const View& view, const Shape& shape);

/// 0, 1, ... for a list of `count`, which is checked against max_listed.
std::vector<std::int64_t> counting(std::int64_t count);

}  // namespace windrow::detail::network
