// DXF of AutoCAD 2000, the oldest with units. Which tables and objects it must have is from ezdxf's
// "DXF File Structure".

#include <algorithm>
#include <array>
#include <charconv>
#include <map>
#include <utility>

#include "core/fail.hpp"
#include "core/interrupt.hpp"
#include "trace/arcs.hpp"
#include "trace/contours.hpp"
#include "trace/documents.hpp"
#include "trace/physical_size.hpp"

namespace windrow::detail::tracing {
namespace {

/// How far arcs may stray from a cubic, in pixels: less than the tracer's own fit does.
constexpr double arc_tolerance = 0.025;

/// Pairs of a group code and its value, each on a line.
class Groups {
public:
    Groups& put(int code, std::string_view value) {
        text += (code < 10 ? "  " : (code < 100 ? " " : "")) + std::to_string(code) + '\n';
        text += value;
        text += '\n';
        return *this;
    }
    Groups& put(int code, int value) { return put(code, std::to_string(value)); }
    Groups& put(int code, double value) {
        std::array<char, 64> digits{};
        char* end = std::to_chars(digits.data(), digits.data() + digits.size(), value + 0.0,
                                  std::chars_format::fixed, 8)
                        .ptr;
        while (end[-1] == '0' && end[-2] != '.') {
            --end;
        }
        return put(code, std::string_view(digits.data(), end));
    }
    Groups& put(int code, Point at) { return put(code, at.x).put(code + 10, at.y); }

    std::string text;
};

/// The nearest colour of AutoCAD's index that is not taken, since laser software tells operations
/// apart by it. Numbers 10 to 249 are 24 hues at five values, each strong and then pale.
int color_number(Rgba color, std::array<bool, 256>& taken) {
    int nearest = 7;
    double least = 1e9;
    const auto offer = [&](int number, double r, double g, double b) {
        const double miss = square(r - color.r) + square(g - color.g) + square(b - color.b) +
                            (taken[number] ? 1e6 : 0);
        if (miss < least) {
            least = miss;
            nearest = number;
        }
    };
    // 7 is black on white and white on black.
    offer(7, 0, 0, 0);
    for (int number = 250; number <= 255; ++number) {
        const double grey = std::lerp(51, 255, (number - 250) / 5.0);
        offer(number, grey, grey, grey);
    }
    for (int number = 10; number < 250; ++number) {
        constexpr std::array<double, 5> values{255, 165, 127, 76, 38};
        const int hue = (number / 10) - 1;
        const auto channel = [&](int peak) {
            const double strong =
                std::clamp((std::abs(((hue - peak + 24) % 24) - 12) - 4) / 4.0, 0.0, 1.0);
            return values[number % 10 / 2] * (number % 2 == 0 ? strong : (1 + strong) / 2);
        };
        offer(number, channel(0), channel(8), channel(16));
    }
    taken[nearest] = true;
    return nearest;
}

/// The nearest that DXF allows, in hundredths of a millimetre.
int line_weight(double mm) {
    constexpr std::array<int, 23> weights{5,  9,  13, 15, 18,  20,  25,  30,  35,  40,  50, 53,
                                          60, 70, 80, 90, 100, 106, 120, 140, 158, 200, 211};
    return std::ranges::min(weights, {}, [&](int weight) { return std::abs(weight - (100 * mm)); });
}

std::string layer_name(Rgba color) { return "color_" + hex_of(color).substr(1); }

class DxfWriter {
public:
    explicit DxfWriter(const Drawing& drawing)
        : drawing_(drawing),
          scale_(mm_per_pixel("to_dxf", drawing)),
          size_{scale_.x * drawing.width, scale_.y * drawing.height} {}

    std::string write() {
        section("CLASSES", [] {});
        section("TABLES", [&] { tables(); });
        section("BLOCKS", [&] {
            block("*Model_Space", model_space);
            block("*Paper_Space", paper_space);
        });
        section("ENTITIES", [&] { entities(); });
        section("OBJECTS", [&] { objects(); });
        out_.put(0, "EOF");
        // The header comes first, but tells how many handles the rest has used.
        const std::string body = std::exchange(out_.text, {});
        section("HEADER", [&] { header(); });
        return out_.text + body;
    }

private:
    /// Those that are referred to from elsewhere.
    enum Handle : unsigned {
        no_owner,
        model_space,
        paper_space,
        root_dictionary,
        group_dictionary,
        plot_styles,
        normal_plot_style,
        first_free
    };

    static std::string hex(unsigned handle) { return concat(std::hex, std::uppercase, handle); }

    template <class Content>
    void section(std::string_view name, const Content& content) {
        out_.put(0, "SECTION").put(2, name);
        content();
        out_.put(0, "ENDSEC");
    }

    Groups& object(std::string_view type, unsigned handle, unsigned owner) {
        return out_.put(0, type)
            .put(type == "DIMSTYLE" ? 105 : 5, hex(handle))
            .put(330, hex(owner));
    }

    Groups& entity(std::string_view type, unsigned owner, std::string_view layer) {
        return object(type, next_++, owner).put(100, "AcDbEntity").put(8, layer);
    }

    void header() {
        out_.put(9, "$ACADVER").put(1, "AC1015").put(9, "$HANDSEED").put(5, hex(next_));
        out_.put(9, "$INSUNITS").put(70, 4).put(9, "$MEASUREMENT").put(70, 1);
        out_.put(9, "$EXTMIN").put(10, Point{}).put(30, 0.0);
        out_.put(9, "$EXTMAX").put(10, size_).put(30, 0.0);
    }

    /// `records` gets what starts a record, from its name and perhaps its handle.
    template <class Records>
    void table(std::string_view type, std::string_view subclass, int count,
               const Records& records) {
        const unsigned handle = next_++;
        out_.put(0, "TABLE").put(2, type).put(5, hex(handle)).put(330, hex(no_owner));
        out_.put(100, "AcDbSymbolTable").put(70, count);
        if (type == "DIMSTYLE") {
            out_.put(100, "AcDbDimStyleTable");
        }
        records([&](std::string_view name, unsigned own = 0) -> Groups& {
            object(type, own == 0 ? next_++ : own, handle).put(100, "AcDbSymbolTableRecord");
            return out_.put(100, concat("AcDb", subclass, "TableRecord")).put(2, name).put(70, 0);
        });
        out_.put(0, "ENDTAB");
    }

    void tables() {
        table("VPORT", "Viewport", 1, [&](const auto& record) {
            record("*Active").put(10, Point{}).put(11, Point{1, 1}).put(12, size_ * 0.5);
            out_.put(40, 1.1 * size_.y).put(41, size_.x / size_.y);
        });
        table("LTYPE", "Linetype", 3, [&](const auto& record) {
            for (const char* name : {"ByBlock", "ByLayer", "Continuous"}) {
                record(name).put(3, "").put(72, 65).put(73, 0).put(40, 0.0);
            }
        });
        std::map<std::string, Rgba> layers;
        for (const Path& path : drawing_.paths) {
            layers.emplace(layer_name(path.fill.color), path.fill.color);
        }
        table("LAYER", "Layer", std::ssize(layers) + 1, [&](const auto& record) {
            record("0").put(62, 7).put(6, "Continuous").put(390, hex(normal_plot_style));
            std::array<bool, 256> taken{};
            for (const auto& [name, color] : layers) {
                record(name).put(62, color_number(color, taken));
                out_.put(420, (color.r << 16) | (color.g << 8) | color.b);
                out_.put(6, "Continuous").put(390, hex(normal_plot_style));
            }
        });
        table("STYLE", "TextStyle", 1, [&](const auto& record) {
            record("Standard").put(40, 0.0).put(41, 1.0).put(3, "txt");
        });
        table("VIEW", "View", 0, [](const auto&) {});
        table("UCS", "UCS", 0, [](const auto&) {});
        table("APPID", "RegApp", 1, [](const auto& record) { record("ACAD"); });
        table("DIMSTYLE", "DimStyle", 1, [](const auto& record) { record("Standard"); });
        table("BLOCK_RECORD", "Block", 2, [](const auto& record) {
            record("*Model_Space", model_space);
            record("*Paper_Space", paper_space);
        });
    }

    void block(std::string_view name, unsigned owner) {
        entity("BLOCK", owner, "0").put(100, "AcDbBlockBegin").put(2, name).put(70, 0);
        out_.put(10, Point{}).put(30, 0.0).put(3, name).put(1, "");
        entity("ENDBLK", owner, "0").put(100, "AcDbBlockEnd");
    }

    void objects() {
        object("DICTIONARY", root_dictionary, no_owner).put(100, "AcDbDictionary");
        out_.put(3, "ACAD_GROUP").put(350, hex(group_dictionary));
        out_.put(3, "ACAD_PLOTSTYLENAME").put(350, hex(plot_styles));
        object("DICTIONARY", group_dictionary, root_dictionary).put(100, "AcDbDictionary");
        object("ACDBDICTIONARYWDFLT", plot_styles, root_dictionary).put(100, "AcDbDictionary");
        out_.put(3, "Normal").put(350, hex(normal_plot_style));
        out_.put(100, "AcDbDictionaryWithDefault").put(340, hex(normal_plot_style));
        object("ACDBPLACEHOLDER", normal_plot_style, plot_styles);
    }

    void entities() {
        for (const Path& path : drawing_.paths) {
            for (const Contour& contour : path.contours) {
                poll_interrupt();
                if (!contour.curves.empty()) {
                    outline(path, without_cubics(in_square_pixels(contour), arc_tolerance));
                }
            }
        }
    }

    /// Under pixels that are not square, circles are ellipses.
    [[nodiscard]] Contour in_square_pixels(const Contour& contour) const {
        if (has_square_pixels(scale_)) {
            return contour;
        }
        const double aspect = scale_.y / scale_.x;
        Contour stretched = without_arcs(contour);
        stretched.start.y *= aspect;
        for (Curve& curve : stretched.curves) {
            for (Point* point : {&curve.end, &curve.control1, &curve.control2}) {
                point->y *= aspect;
            }
        }
        return stretched;
    }

    /// From square pixels to millimetres, with y upwards.
    [[nodiscard]] Point on_paper(Point at) const {
        return {at.x * scale_.x, size_.y - (at.y * scale_.x)};
    }

    /// The tangent of a quarter of the turn, which is anticlockwise if positive.
    static double bulge(Point start, const Curve& curve) {
        const bool bent = curve.kind == CurveKind::arc && curve.radius > 0 && curve.end != start;
        return bent ? -portable::tan(sweep_of(start, curve) / 4) : 0;
    }

    void outline(const Path& path, const Contour& contour) {
        const auto begin = [&](std::string_view type) -> Groups& {
            entity(type, model_space, layer_name(path.fill.color));
            return path.stroke_width == 0
                       ? out_
                       : out_.put(370, line_weight(path.stroke_width * scale_.x));
        };
        const std::vector<Curve>& curves = contour.curves;
        const bool returns = end_of(contour) == contour.start;
        if (returns && curves.size() == 2 &&
            std::abs((bulge(contour.start, curves[0]) * bulge(curves[0].end, curves[1])) - 1) <
                1e-6) {
            const Point centre =
                contour.start + (right_of(place_on(contour.start, curves[0], 0).tangent) *
                                 (curves[0].clockwise ? 1 : -1) * radius_of(contour));
            begin("CIRCLE").put(100, "AcDbCircle").put(10, on_paper(centre)).put(30, 0.0);
            out_.put(40, radius_of(contour) * scale_.x);
            return;
        }
        begin("LWPOLYLINE").put(100, "AcDbPolyline");
        out_.put(90, static_cast<int>(curves.size()) + (returns ? 0 : 1));
        out_.put(70, is_closed(path, contour) ? 1 : 0);
        Point start = contour.start;
        for (const Curve& curve : curves) {
            out_.put(10, on_paper(start));
            if (const double bend = bulge(start, curve); bend != 0) {
                out_.put(42, bend);
            }
            start = curve.end;
        }
        if (!returns) {
            out_.put(10, on_paper(start));
        }
    }

    static double radius_of(const Contour& circle) {
        return std::max(circle.curves[0].radius, distance(circle.start, circle.curves[0].end) / 2);
    }

    const Drawing& drawing_;
    Point scale_;
    Point size_;
    Groups out_;
    unsigned next_ = first_free;
};

}  // namespace
}  // namespace windrow::detail::tracing

namespace windrow {

std::string to_dxf(const Drawing& drawing) {
    detail::tracing::check_numbers("to_dxf", drawing);
    detail::require(drawing.cutout || std::ranges::count(drawing.paths, 0, &Path::stroke_width) < 2,
                    "to_dxf: stacked shapes have hidden edges, which would be cut too; trace with "
                    "cutout");
    return detail::tracing::DxfWriter(drawing).write();
}

}  // namespace windrow
