#pragma once

#include <span>

#include "trace/scene.hpp"

namespace windrow::detail::tracing {

/// Luma and chroma, scaled so that distances between greys are as in RGB.
class ColorSpace {
public:
    explicit ColorSpace(float chroma_weight);

    [[nodiscard]] Color from_rgb(Color c) const { return apply(from_rgb_, c); }
    [[nodiscard]] Color to_rgb(Color c) const { return apply(to_rgb_, c); }

private:
    /// What each of the first three channels turns into.
    using Matrix = std::array<Color, 3>;

    static Color apply(const Matrix& matrix, Color c) {
        return (matrix[0] * c.r) + (matrix[1] * c.g) + (matrix[2] * c.b) + times({0, 0, 0, 1}, c);
    }

    Matrix from_rgb_;
    Matrix to_rgb_;
};

/// Damages a drawing as the picture was damaged, and tells what it then lacks. Colours are in
/// space().
class Misfit {
public:
    struct Run {
        Cell first;
        int end;
    };

    Misfit(const Pixels& seen, const Damage& damage);

    [[nodiscard]] const ColorSpace& space() const { return space_; }
    /// The share of a line's energy that the blur leaves.
    [[nodiscard]] Color response() const { return response_; }

    /// From now on, only the pixels within two of a marked one are measured.
    void watch(const Field<std::uint8_t>& marks);
    [[nodiscard]] std::span<const Run> watched() const { return passes_[3]; }

    /// Where to draw. measure() uses it up.
    [[nodiscard]] Field<Color>& drawn() { return drawn_; }
    void measure();
    /// What the drawing lacks, blurred once more: the gradient with respect to this pixel.
    [[nodiscard]] Color operator[](Cell at) const { return lacking_[at]; }

    /// Takes the blur that would have suited the last drawing best.
    void correct_blur();

private:
    void set_blur(const Damage& damage);
    void blur(std::span<const Color> taps, std::size_t first_pass, Field<Color>& field);

    ColorSpace space_;
    Field<Color> drawn_;
    Field<Color> lacking_;
    Field<Color> scratch_;
    Field<Color> seen_;
    float blur_;
    double chroma_variance_;  ///< What chroma has on top of that blur.
    float noise_;
    std::vector<Color> taps_;
    std::vector<Color> back_taps_;  ///< For what is lacking.
    Color response_;
    std::array<std::vector<Run>, 4> passes_;
};

}  // namespace windrow::detail::tracing
