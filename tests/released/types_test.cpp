// The released structs and enums. New members may only follow these.
#include <gtest/gtest.h>

#include <algorithm>
#include <cstdint>
#include <limits>
#include <source_location>
#include <windrow/io.hpp>
#include <windrow/model.hpp>
#include <windrow/video.hpp>
#include <windrow/webgpu.hpp>
#include <windrow/windrow.hpp>

namespace windrow::test {
namespace {

using Int = std::int64_t;
using Doubles = std::vector<double>;
using Texts = std::map<std::string, std::string>;
using Place = std::source_location;
using Range = std::optional<ValueRange>;
using Ranges = std::vector<ValueRange>;
using Text = std::string;
using Notes = std::vector<Text>;

template <class T>
concept HasPlainValue = std::is_scalar_v<T> || std::is_same_v<T, Text> || std::is_same_v<T, Rgba> ||
                        std::is_same_v<T, Fraction> || std::is_same_v<T, std::optional<Int>> ||
                        std::is_same_v<T, Doubles> || std::is_same_v<T, std::vector<int>> ||
                        std::is_same_v<T, std::array<double, 3>>;

constexpr const void* no_data = nullptr;

/// With its default, which must be of exactly its type.
template <class Struct, class T>
struct Member {
    Member(T Struct::* pointer, T value, Place place = Place::current())
        : pointer(pointer), value(std::move(value)), line(place.line()) {}

    T Struct::* pointer;
    T value;
    std::uint_least32_t line;
};

void expect(bool holds, const char* otherwise, std::uint_least32_t line) {
    if (!holds) {
        ADD_FAILURE_AT(__FILE__, line) << "a member " << otherwise;
    }
}

/// The struct begins with these members, so that a list of values without names keeps its meaning.
template <class Struct, class... T>
void expect_members(const Struct& defaults, const Member<Struct, T>&... members) {
    static_assert(std::is_aggregate_v<Struct> && requires { Struct{members.value...}; });
    auto end = reinterpret_cast<std::uintptr_t>(&defaults);
    const auto check = [&]<class One>(const Member<Struct, One>& member) {
        const auto start = reinterpret_cast<std::uintptr_t>(&(defaults.*member.pointer));
        expect(start >= end && start < end + alignof(One), "has moved", member.line);
        end = start + sizeof(One);  // NOLINT(bugprone-sizeof-expression): it may be a pointer.
        if constexpr (HasPlainValue<One>) {
            expect(defaults.*member.pointer == member.value, "has another default", member.line);
        }
    };
    (check(members), ...);
}

template <class Enum>
constexpr bool count_from_zero(std::initializer_list<Enum> members) {
    int next = 0;
    return std::ranges::all_of(members, [&](Enum one) { return static_cast<int>(one) == next++; });
}

static_assert(count_from_zero({Blend::trim, Blend::gaussian}));
static_assert(count_from_zero({Builtin::denoise, Builtin::superpixels, Builtin::slic,
                               Builtin::regions, Builtin::tiles, Builtin::scan, Builtin::reduce,
                               Builtin::compact, Builtin::sort}));
static_assert(count_from_zero({ColorSpace::lab, ColorSpace::rgb}));
static_assert(count_from_zero({CurveKind::line, CurveKind::arc, CurveKind::cubic}));
static_assert(count_from_zero({Deinterlace::frames, Deinterlace::fields, Deinterlace::off}));
static_assert(count_from_zero({DeviceKind::cpu, DeviceKind::discrete_gpu,
                               DeviceKind::integrated_gpu, DeviceKind::software_gpu,
                               DeviceKind::other_gpu}));
static_assert(count_from_zero({DType::u8, DType::u16, DType::u32, DType::i32, DType::f16,
                               DType::f32, DType::i8, DType::i16}));
static_assert(count_from_zero({ErrorCode::invalid_argument, ErrorCode::unsupported,
                               ErrorCode::limit_exceeded, ErrorCode::no_adapter, ErrorCode::shader,
                               ErrorCode::out_of_memory, ErrorCode::device_lost, ErrorCode::io,
                               ErrorCode::model, ErrorCode::internal}));
static_assert(count_from_zero({FillKind::solid, FillKind::linear, FillKind::radial}));
static_assert(count_from_zero({Footprint::square, Footprint::disc}));
static_assert(count_from_zero({Layout::nchw, Layout::nhwc}));
static_assert(count_from_zero({MergeMethod::variance, MergeMethod::color}));
static_assert(count_from_zero({Mode::automatic, Mode::cpu, Mode::gpu, Mode::hybrid}));
static_assert(count_from_zero({ModelRuntime::windrow, ModelRuntime::onnxruntime}));
static_assert(count_from_zero({Padding::edge, Padding::reflect, Padding::wrap, Padding::constant}));
static_assert(count_from_zero({PowerPreference::high_performance, PowerPreference::low_power}));
static_assert(count_from_zero({Precision::automatic, Precision::f32, Precision::f16}));
static_assert(count_from_zero({Reduction::sum, Reduction::min, Reduction::max}));
static_assert(count_from_zero({ResizeMethod::area, ResizeMethod::cubic, ResizeMethod::lanczos}));
static_assert(count_from_zero({TracePreset::automatic, TracePreset::art, TracePreset::line,
                               TracePreset::pixel, TracePreset::photo}));
static_assert(count_from_zero({YuvFormat::i420, YuvFormat::nv12, YuvFormat::i010,
                               YuvFormat::p010}));
static_assert(count_from_zero({YuvMatrix::bt601, YuvMatrix::bt709, YuvMatrix::bt2020}));

static_assert(std::is_same_v<decltype(Superpixels::labels), Array>);
static_assert(std::is_same_v<decltype(Superpixels::count), Array>);
static_assert(std::is_same_v<Shape, std::vector<Int>>);
static_assert(std::is_same_v<TileFunction, std::function<Array(const Array&)>>);
static_assert(std::is_same_v<webgpu::Recording, std::shared_ptr<const void>>);
static_assert(automatic_tile == 0);
static_assert(dtype_of<std::int8_t> == DType::i8 && dtype_of<std::int16_t> == DType::i16);
static_assert(std::regular<Resolution> && std::regular<MasteringDisplay> && std::regular<FileTags>);
static_assert(std::is_base_of_v<std::runtime_error, Error>);
static_assert(dtype_of<Half> == DType::f16 && size_of(DType::f16) == sizeof(Half::bits));
static_assert(Element<float> && !Element<double> && HostRange<std::vector<std::uint8_t>>);
static_assert(std::regular<Rect> && std::regular<Rgba> && std::regular<Point> &&
              std::regular<Fraction> && std::equality_comparable<Device>);

TEST(ReleasedStructs, OfDevices) {
    expect_members(DeviceLimits(), Member{&DeviceLimits::max_buffer_bytes, Int{0}},
                   Member{&DeviceLimits::max_binding_bytes, Int{0}},
                   Member{&DeviceLimits::max_workgroups, Int{0}},
                   Member{&DeviceLimits::max_workgroup_threads, Int{0}},
                   Member{&DeviceLimits::max_workgroup_size, std::array<Int, 3>()},
                   Member{&DeviceLimits::max_workgroup_memory_bytes, Int{0}},
                   Member{&DeviceLimits::max_arrays_per_kernel, Int{0}},
                   Member{&DeviceLimits::max_bind_groups, Int{0}},
                   Member{&DeviceLimits::slice_alignment_bytes, Int{0}});
    expect_members(DeviceInfo(), Member{&DeviceInfo::name, Text()},
                   Member{&DeviceInfo::kind, DeviceKind::cpu}, Member{&DeviceInfo::backend, Text()},
                   Member{&DeviceInfo::driver, Text()}, Member{&DeviceInfo::reason, Text()},
                   Member{&DeviceInfo::threads, 0}, Member{&DeviceInfo::subgroups, false},
                   Member{&DeviceInfo::timestamps, false}, Member{&DeviceInfo::f16, false},
                   Member{&DeviceInfo::limits, DeviceLimits()});
    expect_members(
        DeviceCounters(), Member{&DeviceCounters::live_bytes, Int{0}},
        Member{&DeviceCounters::pooled_bytes, Int{0}}, Member{&DeviceCounters::allocations, Int{0}},
        Member{&DeviceCounters::submits, Int{0}}, Member{&DeviceCounters::compiles, Int{0}});
    expect_members(GpuOptions(), Member{&GpuOptions::power, PowerPreference::high_performance},
                   Member{&GpuOptions::adapter, Text()});
    expect_members(CpuOptions(), Member{&CpuOptions::threads, 0});
    expect_members(Workload(), Member{&Workload::cpu_seconds, 0.0},
                   Member{&Workload::transfer_bytes, Int{0}});
    expect_members(RunOptions(), Member{&RunOptions::mode, Mode::automatic},
                   Member{&RunOptions::gpu, GpuOptions()}, Member{&RunOptions::cpu, CpuOptions()},
                   Member{&RunOptions::workload, Workload()});
    expect_members(RunReport{Device::cpu()}, Member{&RunReport::device, Device::cpu()},
                   Member{&RunReport::reason, Text()}, Member{&RunReport::fell_back, false});
    expect_members(CompileAheadOptions(), Member{&CompileAheadOptions::channels, 3},
                   Member{&CompileAheadOptions::sample_dtype, DType::u8},
                   Member{&CompileAheadOptions::element_dtype, DType::u32});
    expect_members(webgpu::BufferRange(), Member{&webgpu::BufferRange::buffer, WGPUBuffer()},
                   Member{&webgpu::BufferRange::offset, std::uint64_t{0}},
                   Member{&webgpu::BufferRange::size, std::uint64_t{0}});
}

TEST(ReleasedStructs, OfCompute) {
    expect_members(KernelOptions(), Member{&KernelOptions::entry_point, Text()},
                   Member{&KernelOptions::constants, std::map<Text, double>()});
    expect_members(Timing(), Member{&Timing::label, Text()}, Member{&Timing::seconds, 0.0});
    expect_members(OperatorOptions(), Member{&OperatorOptions::operands, 1},
                   Member{&OperatorOptions::gives_flags, false},
                   Member{&OperatorOptions::cpu, std::function<double(double, double, double)>()});
    expect_members(ScanOptions(), Member{&ScanOptions::inclusive, false});
    expect_members(Scan(), Member{&Scan::sums, Array()}, Member{&Scan::total, Array()});
    expect_members(SortOptions(), Member{&SortOptions::key_bits, 32});
    expect_members(Sorted(), Member{&Sorted::keys, Array()}, Member{&Sorted::values, Array()});
    expect_members(ValueRange(), Member{&ValueRange::low, 0.0}, Member{&ValueRange::high, 1.0});
    expect_members(HistogramOptions(), Member{&HistogramOptions::bins, Int{256}},
                   Member{&HistogramOptions::range, Range()});
}

TEST(ReleasedStructs, OfImages) {
    expect_members(ImageView(), Member{&ImageView::data, no_data},
                   Member{&ImageView::width, Int{0}}, Member{&ImageView::height, Int{0}},
                   Member{&ImageView::channels, 3}, Member{&ImageView::dtype, DType::u8},
                   Member{&ImageView::row_stride, Int{0}});
    expect_members(YuvPlane(), Member{&YuvPlane::data, no_data},
                   Member{&YuvPlane::row_stride, Int{0}});
    expect_members(YuvView(), Member{&YuvView::y, YuvPlane()}, Member{&YuvView::u, YuvPlane()},
                   Member{&YuvView::v, YuvPlane()}, Member{&YuvView::width, Int{0}},
                   Member{&YuvView::height, Int{0}}, Member{&YuvView::format, YuvFormat::i420},
                   Member{&YuvView::matrix, YuvMatrix::bt709}, Member{&YuvView::full_range, false});
    expect_members(MedianOptions(), Member{&MedianOptions::size, 3});
    expect_members(BilateralOptions(), Member{&BilateralOptions::radius, 3},
                   Member{&BilateralOptions::sigma_space, 2.0},
                   Member{&BilateralOptions::sigma_color, 16.0},
                   Member{&BilateralOptions::range, Range()},
                   Member{&BilateralOptions::band_ranges, Ranges()});
    expect_members(
        DenoiseOptions(), Member{&DenoiseOptions::median, 3}, Member{&DenoiseOptions::radius, 3},
        Member{&DenoiseOptions::sigma_space, 2.0}, Member{&DenoiseOptions::sigma_color, 16.0},
        Member{&DenoiseOptions::range, Range()}, Member{&DenoiseOptions::band_ranges, Ranges()});
    expect_members(GaussianOptions(), Member{&GaussianOptions::sigma, 1.0});
    expect_members(ResizeOptions(), Member{&ResizeOptions::method, ResizeMethod::cubic});
    expect_members(BandsOptions(), Member{&BandsOptions::mask, Array()});
    expect_members(VolumeOptions(), Member{&VolumeOptions::spacing, std::array<double, 3>{1, 1, 1}},
                   Member{&VolumeOptions::mask, Array()});
    expect_members(LevelsOptions(), Member{&LevelsOptions::mask, Array()},
                   Member{&LevelsOptions::range, Range()},
                   Member{&LevelsOptions::band_ranges, Ranges()});
    expect_members(RgbOptions(), Member{&RgbOptions::bands, std::vector<int>()},
                   Member{&RgbOptions::range, Range()}, Member{&RgbOptions::band_ranges, Ranges()});
}

TEST(ReleasedStructs, OfObjects) {
    expect_members(MorphologyOptions(), Member{&MorphologyOptions::radius, 1.0},
                   Member{&MorphologyOptions::footprint, Footprint::square});
    expect_members(DistanceOptions(), Member{&DistanceOptions::spacing, Doubles()});
    expect_members(
        MaximaOptions(), Member{&MaximaOptions::radius, 1.0}, Member{&MaximaOptions::mask, Array()},
        Member{&MaximaOptions::spacing, Doubles()}, Member{&MaximaOptions::connectivity, 4});
    expect_members(WatershedOptions(), Member{&WatershedOptions::mask, Array()});
    expect_members(DropOptions(), Member{&DropOptions::min_area, Int{0}},
                   Member{&DropOptions::max_area, Int{0}}, Member{&DropOptions::border, false});
    expect_members(ShapesOptions(), Member{&ShapesOptions::spacing, Doubles()});
    expect_members(RegionShapes(), Member{&RegionShapes::axis_major_length, Array()},
                   Member{&RegionShapes::axis_minor_length, Array()},
                   Member{&RegionShapes::eccentricity, Array()},
                   Member{&RegionShapes::orientation, Array()},
                   Member{&RegionShapes::perimeter, Array()});
    expect_members(PolygonOptions(), Member{&PolygonOptions::tolerance, 0.0});
    const std::vector<std::int32_t> offsets{0};
    expect_members(
        Polygons(), Member{&Polygons::points, std::vector<std::array<std::int32_t, 2>>()},
        Member{&Polygons::ring_offsets, offsets}, Member{&Polygons::polygon_offsets, offsets},
        Member{&Polygons::region_offsets, offsets});
}

TEST(ReleasedStructs, OfRegions) {
    expect_members(
        SuperpixelsOptions(), Member{&SuperpixelsOptions::count, Int{512}},
        Member{&SuperpixelsOptions::size, 0.0}, Member{&SuperpixelsOptions::compactness, 8.0},
        Member{&SuperpixelsOptions::iterations, 6}, Member{&SuperpixelsOptions::mask, Array()},
        Member{&SuperpixelsOptions::range, Range()},
        Member{&SuperpixelsOptions::previous, Superpixels()},
        Member{&SuperpixelsOptions::oversample, 1},
        Member{&SuperpixelsOptions::band_ranges, Ranges()});
    expect_members(
        SlicOptions(), Member{&SlicOptions::count, Int{512}}, Member{&SlicOptions::size, 0.0},
        Member{&SlicOptions::compactness, 18.0}, Member{&SlicOptions::iterations, 10},
        Member{&SlicOptions::color_space, ColorSpace::lab}, Member{&SlicOptions::row_step, 0},
        Member{&SlicOptions::mask, Array()}, Member{&SlicOptions::range, Range()},
        Member{&SlicOptions::previous, Superpixels()}, Member{&SlicOptions::band_ranges, Ranges()});
    expect_members(ComponentsOptions(), Member{&ComponentsOptions::connectivity, 4});
    expect_members(Components(), Member{&Components::labels, Array()},
                   Member{&Components::count, Array()});
    expect_members(RegionStats(), Member{&RegionStats::area, Array()},
                   Member{&RegionStats::centroid, Array()}, Member{&RegionStats::bounds, Array()},
                   Member{&RegionStats::mean, Array()}, Member{&RegionStats::variance, Array()},
                   Member{&RegionStats::minimum, Array()}, Member{&RegionStats::maximum, Array()},
                   Member{&RegionStats::batch, Array()});
    expect_members(Adjacency(), Member{&Adjacency::edges, Array()},
                   Member{&Adjacency::lengths, Array()});
    expect_members(MergeOptions(),
                   Member{&MergeOptions::tolerance, std::numeric_limits<double>::infinity()},
                   Member{&MergeOptions::count, Int{0}}, Member{&MergeOptions::range, Range()},
                   Member{&MergeOptions::method, std::optional<MergeMethod>()},
                   Member{&MergeOptions::band_ranges, Ranges()});
    expect_members(MergeTreeOptions(), Member{&MergeTreeOptions::range, Range()},
                   Member{&MergeTreeOptions::band_ranges, Ranges()});
    expect_members(BoundaryOptions(),
                   Member{&BoundaryOptions::color, std::array<std::uint8_t, 3>{255, 255, 0}});
}

TEST(ReleasedStructs, OfTilesAndModels) {
    expect_members(Rect(), Member{&Rect::x, Int{0}}, Member{&Rect::y, Int{0}},
                   Member{&Rect::width, Int{0}}, Member{&Rect::height, Int{0}});
    expect_members(
        GridOptions(), Member{&GridOptions::tile, Int{192}}, Member{&GridOptions::overlap, Int{16}},
        Member{&GridOptions::tile_height, Int{0}}, Member{&GridOptions::multiple, Int{1}});
    expect_members(TensorFormat(), Member{&TensorFormat::layout, Layout::nchw},
                   Member{&TensorFormat::range, 1.0}, Member{&TensorFormat::mean, Doubles()},
                   Member{&TensorFormat::deviation, Doubles()},
                   Member{&TensorFormat::swap_red_blue, false});
    expect_members(CutOptions(), Member{&CutOptions::format, TensorFormat()},
                   Member{&CutOptions::dtype, DType::f32}, Member{&CutOptions::channels, 0},
                   Member{&CutOptions::padding, Padding::edge},
                   Member{&CutOptions::pad_value, 0.0});
    expect_members(StitchOptions(), Member{&StitchOptions::format, TensorFormat()},
                   Member{&StitchOptions::dtype, DType::u8},
                   Member{&StitchOptions::blend, Blend::trim},
                   Member{&StitchOptions::check_finite, true});
    expect_members(MapOptions(), Member{&MapOptions::grid, GridOptions()},
                   Member{&MapOptions::cut, CutOptions()}, Member{&MapOptions::blend, Blend::trim},
                   Member{&MapOptions::batch_size, Int{8}},
                   Member{&MapOptions::check_finite, true});
    // In 0.1 the provider's default is "cpu". No provider means the same wherever ONNX Runtime runs
    // a model, and leaves a GPU to Windrow's own executor.
    expect_members(
        ModelOptions(), Member{&ModelOptions::provider, Text()},
        Member{&ModelOptions::provider_options, Texts()}, Member{&ModelOptions::threads, 0},
        Member{&ModelOptions::range, std::optional<double>()},
        Member{&ModelOptions::mean, Doubles()}, Member{&ModelOptions::deviation, Doubles()},
        Member{&ModelOptions::swap_red_blue, false}, Member{&ModelOptions::multiple, Int{1}},
        Member{&ModelOptions::precision, Precision::f32});
    expect_members(ModelInfo(), Member{&ModelInfo::layout, Layout::nchw},
                   Member{&ModelInfo::dtype, DType::f32}, Member{&ModelInfo::channels, 3},
                   Member{&ModelInfo::width, Int{0}}, Member{&ModelInfo::height, Int{0}},
                   Member{&ModelInfo::scale, 1}, Member{&ModelInfo::crop, Int{0}},
                   Member{&ModelInfo::multiple, Int{1}});
    expect_members(UpscaleOptions(), Member{&UpscaleOptions::tile, std::optional<Int>()},
                   Member{&UpscaleOptions::overlap, std::optional<Int>()},
                   Member{&UpscaleOptions::blend, Blend::trim},
                   Member{&UpscaleOptions::padding, Padding::edge},
                   Member{&UpscaleOptions::batch_size, Int{1}},
                   Member{&UpscaleOptions::progress, std::function<void(Int, Int)>()},
                   Member{&UpscaleOptions::scale, std::optional<double>()},
                   Member{&UpscaleOptions::max_pixels, std::optional<Int>()},
                   Member{&UpscaleOptions::report, static_cast<UpscaleReport*>(nullptr)});
    expect_members(
        UpscaleReport(), Member{&UpscaleReport::runtime, ModelRuntime::windrow},
        Member{&UpscaleReport::precision, Precision::f32}, Member{&UpscaleReport::tiles, Int{0}},
        Member{&UpscaleReport::tile_width, Int{0}}, Member{&UpscaleReport::tile_height, Int{0}},
        Member{&UpscaleReport::model_seconds, 0.0}, Member{&UpscaleReport::notes, Notes()});
}

TEST(ReleasedStructs, OfDrawings) {
    expect_members(Rgba(), Member{&Rgba::r, std::uint8_t{0}}, Member{&Rgba::g, std::uint8_t{0}},
                   Member{&Rgba::b, std::uint8_t{0}}, Member{&Rgba::a, std::uint8_t{255}});
    expect_members(Point(), Member{&Point::x, 0.0}, Member{&Point::y, 0.0});
    expect_members(Curve(), Member{&Curve::kind, CurveKind::line}, Member{&Curve::end, Point()},
                   Member{&Curve::control1, Point()}, Member{&Curve::control2, Point()},
                   Member{&Curve::radius, 0.0}, Member{&Curve::large, false},
                   Member{&Curve::clockwise, false});
    expect_members(Contour(), Member{&Contour::start, Point()},
                   Member{&Contour::curves, std::vector<Curve>()});
    expect_members(GradientStop(), Member{&GradientStop::offset, 0.0},
                   Member{&GradientStop::color, Rgba()});
    expect_members(Fill(), Member{&Fill::kind, FillKind::solid}, Member{&Fill::color, Rgba()},
                   Member{&Fill::start, Point()}, Member{&Fill::end, Point()},
                   Member{&Fill::stops, std::vector<GradientStop>()});
    expect_members(Path(), Member{&Path::fill, Fill()},
                   Member{&Path::contours, std::vector<Contour>()},
                   Member{&Path::stroke_width, 0.0});
    expect_members(Drawing(), Member{&Drawing::width, Int{0}}, Member{&Drawing::height, Int{0}},
                   Member{&Drawing::preset, TracePreset::art},
                   Member{&Drawing::paths, std::vector<Path>()}, Member{&Drawing::width_mm, 0.0},
                   Member{&Drawing::height_mm, 0.0}, Member{&Drawing::cutout, false},
                   Member{&Drawing::notes, Notes()});
    expect_members(
        TraceOptions(), Member{&TraceOptions::preset, TracePreset::automatic},
        Member{&TraceOptions::colors, 0}, Member{&TraceOptions::palette, std::vector<Rgba>()},
        Member{&TraceOptions::detail, 0.5}, Member{&TraceOptions::gradients, true},
        Member{&TraceOptions::cutout, false}, Member{&TraceOptions::remove_background, false},
        Member{&TraceOptions::min_area, 0.0}, Member{&TraceOptions::threshold, 0.0},
        Member{&TraceOptions::centerline, false}, Member{&TraceOptions::width, Text()},
        Member{&TraceOptions::dpi, 0.0}, Member{&TraceOptions::range, Range()});
}

TEST(ReleasedStructs, OfFiles) {
    expect_members(ReadOptions(), Member{&ReadOptions::max_pixels, Int{500'000'000}},
                   Member{&ReadOptions::to_srgb, false}, Member{&ReadOptions::as_data, false},
                   Member{&ReadOptions::band_numbers, std::vector<int>()},
                   Member{&ReadOptions::volume, false}, Member{&ReadOptions::spacing, Doubles()});
    expect_members(Resolution(), Member{&Resolution::x, 0.0}, Member{&Resolution::y, 0.0});
    expect_members(ImageFile(), Member{&ImageFile::image, Image()},
                   Member{&ImageFile::profile, std::vector<std::byte>()},
                   Member{&ImageFile::frames, Int{1}}, Member{&ImageFile::resolution, Resolution()},
                   Member{&ImageFile::notes, Notes()}, Member{&ImageFile::tags, FileTags()});
    expect_members(WriteOptions(), Member{&WriteOptions::profile, std::vector<std::byte>()},
                   Member{&WriteOptions::quality, 92},
                   Member{&WriteOptions::resolution, Resolution()},
                   Member{&WriteOptions::tags, FileTags()});
    expect_members(Fraction(), Member{&Fraction::numerator, 0}, Member{&Fraction::denominator, 1});
    expect_members(
        MasteringDisplay(),
        Member{&MasteringDisplay::chromaticities, std::array<std::array<double, 2>, 4>()},
        Member{&MasteringDisplay::min_luminance, 0.0},
        Member{&MasteringDisplay::max_luminance, 0.0});
    expect_members(VideoFormat(), Member{&VideoFormat::time_base, Fraction{1, 25}},
                   Member{&VideoFormat::frame_rate, Fraction{25, 1}},
                   Member{&VideoFormat::pixel_aspect, Fraction{1, 1}},
                   Member{&VideoFormat::full_range, false}, Member{&VideoFormat::matrix, 1},
                   Member{&VideoFormat::primaries, 2}, Member{&VideoFormat::transfer, 2},
                   Member{&VideoFormat::mastering_display, MasteringDisplay()},
                   Member{&VideoFormat::max_content_light, 0},
                   Member{&VideoFormat::max_average_light, 0});
    expect_members(VideoInfo(), Member{&VideoInfo::width, Int{0}},
                   Member{&VideoInfo::height, Int{0}}, Member{&VideoInfo::expected_frames, Int{0}},
                   Member{&VideoInfo::format, VideoFormat()},
                   Member{&VideoInfo::pixel_format, Text()});
    expect_members(VideoReadOptions(), Member{&VideoReadOptions::max_pixels, Int{500'000'000}},
                   Member{&VideoReadOptions::threads, 0},
                   Member{&VideoReadOptions::deinterlace, Deinterlace::frames});
    expect_members(VideoWriteOptions(), Member{&VideoWriteOptions::format, VideoFormat()},
                   Member{&VideoWriteOptions::audio_from, std::filesystem::path()},
                   Member{&VideoWriteOptions::codec, Text()},
                   Member{&VideoWriteOptions::codec_options, Texts()},
                   Member{&VideoWriteOptions::pixel_format, Text()},
                   Member{&VideoWriteOptions::threads, 0},
                   Member{&VideoWriteOptions::drop_audio, false},
                   Member{&VideoWriteOptions::source_pixel_format, Text()});
}

}  // namespace
}  // namespace windrow::test
