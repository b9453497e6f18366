// Tiles, and ONNX models.

#include <filesystem>

#include "bindings/call.hpp"
#include "infer/loaded_model.hpp"

namespace windrow::web {
namespace {

constexpr std::string_view layout_names = "nchw nhwc";
constexpr std::string_view blend_names = "trim gaussian";
constexpr std::string_view padding_names = "edge reflect wrap constant";
constexpr std::string_view precision_names = "auto f32 f16";

Options grid_options(const Call& call, GridOptions& options) {
    Options given = call.options();
    given("tile", options.tile)("overlap", options.overlap);
    return given("tile_height", options.tile_height)("multiple", options.multiple);
}

/// The page holds a grid as the plain numbers that make it again.
val describe_grid(Call& call) {
    GridOptions options;
    grid_options(call, options).finish();
    const TileGrid grid(call.argument(0, "width").integer(), call.argument(1, "height").integer(),
                        options);
    return object({{"width", grid.width()},
                   {"height", grid.height()},
                   {"tile_width", grid.tile_width()},
                   {"tile_height", grid.tile_height()},
                   {"overlap", grid.overlap()},
                   {"columns", grid.columns()},
                   {"rows", grid.rows()},
                   {"count", grid.count()}});
}

TileGrid grid_of(const Value& grid) {
    if (!grid.member("tile_width").is_given()) {
        grid.refuse("a result of tile_grid()");
    }
    return {grid.member("width").integer(),
            grid.member("height").integer(),
            {.tile = grid.member("tile_width").integer(),
             .overlap = grid.member("overlap").integer(),
             .tile_height = grid.member("tile_height").integer()}};
}

/// What a tensor's format and a model's options share.
Options value_options(const Call& call, auto& options) {
    Options given = call.options();
    given("range", options.range)("mean", options.mean)("deviation", options.deviation);
    return given("swap_red_blue", options.swap_red_blue);
}

val cut(Call& call) {
    CutOptions options;
    Options given = value_options(call, options.format);
    given("layout", options.format.layout, layout_names)("dtype", options.dtype);
    given("channels", options.channels)("padding", options.padding, padding_names);
    given("pad_value", options.pad_value).finish();

    const Image frame = call.argument(0, "image").image();
    const Value where = call.argument(1, "grid");
    if (!where.is_list()) {
        return call.result(cut_tiles(frame, grid_of(where), options));
    }
    std::vector<Rect> rects;
    for (const Value& rect : where.items()) {
        rects.push_back({rect.member("x").integer(), rect.member("y").integer(),
                         rect.member("width").integer(), rect.member("height").integer()});
    }
    return call.result(cut_tiles(frame, rects, options));
}

val stitch(Call& call) {
    StitchOptions options;
    Options given = value_options(call, options.format);
    given("layout", options.format.layout, layout_names)("dtype", options.dtype);
    given("blend", options.blend, blend_names)("check_finite", options.check_finite).finish();
    return call.result(stitch_tiles(call.argument(0, "tiles").array(),
                                    grid_of(call.argument(1, "grid")), options));
}

/// The library reads models from files, so the bytes visit Emscripten's file system.
struct ModelFile {
    static constexpr const char* name = "model.onnx";

    explicit ModelFile(const val& bytes) {
        val::module_property("FS").call<void>("writeFile", val(name),
                                              val::global("Uint8Array").new_(bytes));
    }
    ModelFile(const ModelFile&) = delete;
    ModelFile& operator=(const ModelFile&) = delete;
    ~ModelFile() { val::module_property("FS").call<void>("unlink", val(name)); }
};

val load_model(Call& call) {
    ModelOptions options;
    Options given = value_options(call, options);
    given("multiple", options.multiple)("precision", options.precision, precision_names).finish();
    const ModelFile file(call.argument(0, "onnx").bytes());
    const Model model = detail::LoadedModel::load(ModelFile::name, options,
                                                  {.advice = "the browser's module has none"});
    const ModelInfo info = model.info();
    const val described = object({{"layout", name_at(layout_names, static_cast<int>(info.layout))},
                                  {"dtype", std::string(name_of(info.dtype))},
                                  {"channels", info.channels},
                                  {"width", info.width},
                                  {"height", info.height},
                                  {"scale", info.scale},
                                  {"crop", info.crop},
                                  {"multiple", info.multiple}});
    return call.keep(model, object({{"info", described}}));
}

val enlarge(Call& call) {
    UpscaleOptions options;
    Options given = call.options();
    given("tile", options.tile)("overlap", options.overlap)("blend", options.blend, blend_names);
    given("padding", options.padding, padding_names)("batch_size", options.batch_size);
    given("scale", options.scale)("max_pixels", options.max_pixels).finish();
    options.progress = [&](std::int64_t done, std::int64_t total) { call.progress(done, total); };
    UpscaleReport report;
    options.report = &report;
    const Image large = upscale(call.argument(0, "image").image(),
                                call.argument(1, "model").kept<Model>("a Model"), options);
    call.note(report.notes);
    return call.result(large);
}

}  // namespace

void add_model_operations(Operations& operations) {
    operations["tile_grid"] = describe_grid;
    operations["cut_tiles"] = cut;
    operations["stitch_tiles"] = stitch;
    operations["model"] = load_model;
    operations["upscale"] = enlarge;
}

}  // namespace windrow::web
