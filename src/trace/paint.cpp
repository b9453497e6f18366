#include "trace/paint.hpp"

namespace windrow::detail::tracing {

Color Paint::gradient_at(Cell pixel) const {
    const Point span = end - start;
    const Point from_start = centre_of(pixel) - start;
    const auto offset = static_cast<float>(
        kind == FillKind::linear ? dot(from_start, span) / dot(span, span)
                                 : std::sqrt(dot(from_start, from_start) / dot(span, span)));
    std::size_t next = 1;
    while (next + 1 < stops.size() && stops[next].offset < offset) {
        ++next;
    }
    const Stop& before = stops[next - 1];
    const float share = (offset - before.offset) / (stops[next].offset - before.offset);
    return blend(before.color, stops[next].color, std::clamp(share, 0.F, 1.F));
}

void settle_opacity(Paint& paint) {
    constexpr float unseen = 4;
    const auto all_near = [&](float alpha) {
        const auto near = [&](Color color) { return std::abs(color.a - alpha) <= unseen; };
        return near(paint.color) && std::ranges::all_of(paint.stops, near, &Paint::Stop::color);
    };
    const auto make_opaque = [](Color& color) {
        color = color * (255 / color.a);
        color.a = 255;
    };
    if (all_near(0)) {
        paint = {};
    } else if (all_near(255)) {
        make_opaque(paint.color);
        for (Paint::Stop& stop : paint.stops) {
            make_opaque(stop.color);
        }
    }
}

Color premultiply(Rgba color) {
    const float alpha = color.a / 255.F;
    return {color.r * alpha, color.g * alpha, color.b * alpha, static_cast<float>(color.a)};
}

Rgba to_rgba(Color color) {
    const auto level = [](float value) {
        return static_cast<std::uint8_t>(std::lround(std::clamp(value, 0.F, 255.F)));
    };
    if (level(color.a) == 0) {
        return {0, 0, 0, 0};
    }
    const float scale = 255 / std::min(color.a, 255.F);
    return {level(color.r * scale), level(color.g * scale), level(color.b * scale), level(color.a)};
}

std::uint32_t pack(Color color) {
    const Rgba levels = to_rgba(color);
    return levels.r | (levels.g << 8U) | (levels.b << 16U) | (std::uint32_t{levels.a} << 24U);
}

Fill to_fill(const Paint& paint) {
    Fill fill{paint.kind, to_rgba(paint.color), paint.start, paint.end, {}};
    for (const Paint::Stop& stop : paint.stops) {
        Rgba color = to_rgba(stop.color);
        // SVG blends stops without premultiplying, so the hue of a faint one shows, and what is
        // left of it after premultiplying is mostly rounding.
        constexpr int faint = 16;
        if (color.a < faint) {
            color = {fill.color.r, fill.color.g, fill.color.b, color.a};
        }
        fill.stops.push_back({stop.offset, color});
    }
    return fill;
}

}  // namespace windrow::detail::tracing
