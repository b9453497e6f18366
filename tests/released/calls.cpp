// Every released function, called with the fewest arguments and with the most, and with braces
// where a new overload could make them ambiguous. The calls have to compile and link; other tests
// hold what they do.
#include <windrow/io.hpp>
#include <windrow/model.hpp>
#include <windrow/video.hpp>
#include <windrow/webgpu.hpp>
#include <windrow/windrow.hpp>

namespace windrow::released {

using Int = std::int64_t;
using Floats = std::vector<float>;
using Bytes = std::span<const std::byte>;
using Notes = std::vector<std::string>;

/// Each result has exactly this type.
template <class T>
void give(const std::same_as<T> auto&... /*results*/) {}

void devices(const Device& device, const Error& error) {
    give<Device>(Device::best(), Device::cpu(), Device::cpu({2}), Device::gpu(),
                 Device::gpu({PowerPreference::low_power, "name"}));
    give<DeviceInfo>(device.info());
    give<DeviceCounters>(device.counters());
    give<bool>(device.is_gpu(), device.lost());
    device.wait();
    device.release_memory();
    give<std::vector<DeviceInfo>>(adapters());
    give<RunReport>(run({}, [](const Device&) {}));
    give<std::future<void>>(compile_ahead(device, {Builtin::scan}),
                            compile_ahead(device, {Builtin::scan, Builtin::sort}, {}));
    give<ErrorCode>(error.code(), Error(ErrorCode::io, "text").code());
    give<std::string_view>(name_of(DType::u8));
}

void arrays(const Device& device, const Array& array, Floats& floats, std::span<std::byte> bytes) {
    give<Array>(Array(), Array::empty(device, DType::u8, {1, 2}),
                Array::zeros(device, DType::u8, {1}), array.count(), array.slice(0, 1),
                array.reshape({1, 2}), array.reinterpret(DType::u8), array.to(device));
    give<Array>(upload(device, floats), upload(device, floats, {1, 2}),
                upload(device, bytes, DType::u8, {1}), wrap(device, floats),
                wrap(device, floats, {1, 2}), wrap(device, bytes, DType::u8, {1}),
                wrap(device, bytes, DType::u8, {1}, std::make_shared<int>()));
    give<bool>(static_cast<bool>(array));
    give<Device>(array.device());
    give<DType>(array.dtype());
    give<int>(array.rank());
    give<Shape>(array.shape());
    give<Int>(array.size(), array.capacity());
    give<Floats>(array.read<float>());
    array.read_into(floats);
    array.read_bytes(bytes);
    array.write(floats);
    array.write_bytes(bytes);

    Staging staging(device, DType::f32, {1, 2});
    give<std::span<std::byte>>(staging.bytes());
    give<std::span<float>>(staging.data<float>());
    give<Array>(staging.upload());
    const Readback readback(array);
    give<bool>(readback.ready());
    give<Bytes>(readback.bytes());
    give<std::span<const float>>(readback.data<float>());
}

void kernels(const Device& device, const Array& array, Bytes bytes) {
    const Kernel kernel(device, "wgsl");
    give<Kernel>(Kernel(device, "wgsl", {"main", {{"width", 1}}}));
    give<std::future<Kernel>>(Kernel::compile_ahead(device, "wgsl"),
                              Kernel::compile_ahead(device, "wgsl", {"main"}));
    give<Device>(kernel.device());
    give<std::array<Int, 3>>(kernel.workgroup_size());
    give<DispatchSize>(workgroups(1), workgroups(1, 2, 3), threads(1), threads(1, 2, 3),
                       indirect(array));
    give<Bytes>(Params().bytes(), Params(bytes).bytes());
    dispatch(kernel, {array}, threads(1));
    dispatch(kernel, {array, array}, threads(1), 1.0F, "label");

    Batch batch(device);
    batch = Batch(device, "label");
    batch.dispatch(kernel, {array}, threads(1))
        .dispatch(kernel, {array, array}, threads(1), Rect(), "label")
        .submit();
    give<std::vector<Timing>>(Batch(std::move(batch)).submit_timed());
}

void primitives(const Array& a) {
    give<Scan>(scan(a), scan(a, {true}));
    give<Sorted>(sort_by_key(a, a), sort_by_key(a, a, {16}));
    give<Array>(exclusive_scan(a), inclusive_scan(a), reduce(a), reduce(a, Reduction::max),
                compact(a, a), compact_indices(a), compact_into(a, a, a, a),
                compact_indices_into(a, a, a), sort(a), sort(a, {16}), histogram(a),
                histogram(a, {16, ValueRange{0, 1}}));
    give<Array>(add(a, a), add(a, 1), add(0.5, a), subtract(a, a), multiply(a, a), divide(a, a),
                floor_divide(a, a), remainder(a, a), minimum(a, a), maximum(a, a), power(a, a),
                bitwise_and(a, a), bitwise_or(a, a), bitwise_xor(a, a));
    give<Array>(equal(a, a), not_equal(a, a), less(a, a), less_equal(a, a), greater(a, a),
                greater_equal(a, a), select(a, a, 1), cast(a, DType::u8));
    give<Array>(negative(a), abs(a), floor(a), ceil(a), round(a), sqrt(a), exp(a), log(a), sin(a),
                cos(a), tanh(a), elementwise("name", {a, 1}), elementwise("name", {Operand(a)}));
    register_operator("name", "wgsl");
    register_operator("name", "wgsl", {.operands = 2});
}

void images(const Device& device, const Image& image, Floats& floats) {
    give<Image>(Image(), upload(device, {floats.data(), 1, 2}), wrap(device, {floats.data(), 1, 2}),
                wrap(device, ImageView(), std::make_shared<int>()), upload_yuv(device, {}),
                image.to(device), to_image(to_array(image)));
    give<bool>(static_cast<bool>(image), image.has_alpha());
    give<Device>(image.device());
    give<DType>(image.dtype());
    give<Int>(image.width(), image.height());
    give<int>(image.channels());
    give<Floats>(image.read<float>());
    image.read_into(floats);
    give<Image>(median(image), median(image, {5}), bilateral(image), bilateral(image, {1, 2, 3}),
                denoise(image), denoise(image, {5, 1, 2, 3}));
    give<Drawing>(trace(image), trace(image, {}));
    give<std::string>(to_svg(trace(image)), to_dxf(trace(image)));
    give<Image>(gaussian(image), gaussian(image, {2.5}), resize(image, 1, 2),
                resize(image, 1, 2, {ResizeMethod::area}));
}

void bands_and_volumes(const Image& image, const Array& a) {
    give<Image>(bands(a), bands(a, {a}), volume(a), volume(a, {{3, 1, 1}, a}), masked(image, a));
    give<bool>(image.is_picture(), image.is_volume());
    give<Int>(image.depth());
    give<std::array<double, 3>>(image.spacing());
    give<Array>(image.mask());
    give<std::vector<ValueRange>>(band_ranges(image));
    give<std::optional<ValueRange>>(unusual_range(image), unusual_range(image, a));
    give<Image>(to_levels(image), to_levels(image, {a, ValueRange{0, 1}}), to_rgb(image),
                to_rgb(image, {{2, 1, 0}}));
}

void objects(const Image& image, const Array& a) {
    give<Image>(dilate(image), dilate(image, {6, Footprint::disc}), erode(image),
                erode(image, {6}));
    give<double>(otsu_threshold(image));
    give<Array>(fill_holes(a), distance_transform(a), distance_transform(a, {{2, 1}}),
                watershed(a, a), watershed(a, a, {a}));
    give<Components>(local_maxima(a), local_maxima(a, {5, a, {2, 1}, 8}));
    give<Regions>(drop_regions(a, {1, 2, true}));
    give<RegionShapes>(region_shapes(a), region_shapes(a, {{2, 1}}));
    give<Polygons>(region_polygons(a), region_polygons(a, {0.5}));
    give<std::string>(to_geojson(region_polygons(a)));
}

void regions(const Device& device, const Image& image, const Array& a) {
    give<ValueRange>(value_range(image), value_range(image, a), value_range(image, {}));
    give<Superpixels>(superpixels(image), superpixels(image, {100}), slic(image),
                      slic(image, {100}), superpixels_batch(a), superpixels_batch(a, {100}),
                      slic_batch(a), slic_batch(a, {100}), slic_hybrid(image, device),
                      slic_hybrid(image, device, {100}));
    const SlicSteps steps(image);
    give<Array>(steps.initial_centers(), steps.assign(a), steps.update(a, a));
    give<Superpixels>(SlicSteps(image, {100}).connect(a, a));
    give<Components>(connected_components(a), connected_components(a, {8}));

    const Regions parts(a, 1);
    give<Int>(parts.count());
    give<RegionStats>(region_stats(a), region_stats(superpixels(image), image),
                      region_stats(connected_components(a), {}), region_stats({a, 1}));
    give<Adjacency>(region_adjacency(parts));
    give<Regions>(merge_regions(parts, image, {.count = 2}), merge_regions(a, image, {8, 2}));
    give<Array>(parts.labels(), region_mean(parts, a), paint_regions(a, a));
    give<Image>(mean_colors(parts, image), draw_boundaries(a, image),
                draw_boundaries(a, image, {{1, 2, 3}}));
    give<bool>(parts.is_batch(), superpixels(image).is_volume());

    const MergeTree tree(parts, image);
    give<Int>(tree.min_count(), tree.max_count());
    give<Regions>(MergeTree(a, image, {ValueRange{0, 1}}).cut(2));
}

void tiles(const Image& image, const Array& a) {
    const TileGrid grid(1, 2);
    give<Int>(grid.width(), grid.height(), grid.tile_width(), grid.tile_height(), grid.overlap(),
              grid.columns(), grid.rows(), grid.count());
    give<Rect>(TileGrid(1, 2, {64, 8}).rect(0));
    const std::vector<Rect> rects;
    give<Array>(cut_tiles(image, grid), cut_tiles(image, grid, {}), cut_tiles(image, rects),
                cut_tiles(image, rects, {}));
    const auto same = [](const Array& batch) { return batch; };
    give<Image>(stitch_tiles(a, grid), stitch_tiles(a, grid, {}), map_tiles(image, same),
                map_tiles(image, same, {}));
}

void models(const Image& image) {
    give<std::vector<std::string>>(model_providers());
    const Model model("model.onnx");
    give<ModelInfo>(Model("model.onnx", {"cpu"}).info(),
                    Model(std::string("model.onnx"), {}).info());
    give<Image>(upscale(image, model), upscale(image, model, {256, 16}));
    give<std::string>(model.unsupported());
}

void files(const Device& device, const Image& image, const Array& a) {
    give<ImageFile>(read_image(device, "in"), read_image(device, "in", {100, true}));
    give<Array>(read_mask(device, "in"), read_mask(device, "in", {100}));
    write_image("out", image);
    write_image("out", image, {.quality = 80});
    write_labels("out", a);
    write_labels_of(read_image(device, "in"), "out", a);
    write_npy("out", a);
    write_drawing("out", trace(image));
    give<bool>(static_cast<bool>(Resolution{300, 300}));

    VideoReader reader("in");
    reader = VideoReader("in", {100, 2});
    give<VideoInfo>(reader.info());
    if (const std::optional<VideoFrame> frame = reader.read()) {
        give<Image>(frame->image(device));
        give<Int>(frame->timestamp(), frame->duration());
    }
    VideoWriter writer("out");
    writer = VideoWriter("out", {.codec = "ffv1"});
    writer.write(image, 0);
    writer.write(image, 0, 1);
    writer.finish();
    give<Notes>(VideoReader(std::move(reader)).notes(), VideoWriter(std::move(writer)).notes());
}

void sharing(const Device& device, const Image& image, const Array& array, Batch& batch) {
    give<Device>(webgpu::adopt_device(WGPUAdapter(), WGPUDevice()));
    webgpu::report_lost(device);
    give<WGPUDevice>(webgpu::device_handle(device));
    give<Array>(webgpu::adopt_buffer(device, WGPUBuffer(), DType::u8, {1, 2}));
    give<webgpu::BufferRange>(webgpu::buffer_range(array));
    give<Image>(webgpu::to_image(device, WGPUTexture()));
    webgpu::copy_to_texture(image, WGPUTexture());
    give<webgpu::Recording>(webgpu::record(batch, WGPUCommandEncoder()));
}

}  // namespace windrow::released
