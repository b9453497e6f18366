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
using Text = std::string;

template <class T>
concept HasPlainValue = std::is_scalar_v<T> || std::is_same_v<T, Text> || std::is_same_v<T, Rgba> ||
                        std::is_same_v<T, Fraction> || std::is_same_v<T, std::optional<Int>>;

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
static_assert(count_from_zero({DeviceKind::cpu, DeviceKind::discrete_gpu,
                               DeviceKind::integrated_gpu, DeviceKind::software_gpu,
                               DeviceKind::other_gpu}));
static_assert(count_from_zero({DType::u8, DType::u16, DType::u32, DType::i32, DType::f16,
                               DType::f32}));
static_assert(count_from_zero({ErrorCode::invalid_argument, ErrorCode::unsupported,
                               ErrorCode::limit_exceeded, ErrorCode::no_adapter, ErrorCode::shader,
                               ErrorCode::out_of_memory, ErrorCode::device_lost, ErrorCode::io,
                               ErrorCode::model, ErrorCode::internal}));
static_assert(count_from_zero({FillKind::solid, FillKind::linear, FillKind::radial}));
static_assert(count_from_zero({Layout::nchw, Layout::nhwc}));
static_assert(count_from_zero({Mode::automatic, Mode::cpu, Mode::gpu, Mode::hybrid}));
static_assert(count_from_zero({Padding::edge, Padding::reflect, Padding::wrap, Padding::constant}));
static_assert(count_from_zero({PowerPreference::high_performance, PowerPreference::low_power}));
static_assert(count_from_zero({Reduction::sum, Reduction::min, Reduction::max}));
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
                   Member{&BilateralOptions::sigma_color, 16.0});
    expect_members(DenoiseOptions(), Member{&DenoiseOptions::median, 3},
                   Member{&DenoiseOptions::radius, 3}, Member{&DenoiseOptions::sigma_space, 2.0},
                   Member{&DenoiseOptions::sigma_color, 16.0});
}

TEST(ReleasedStructs, OfRegions) {
    expect_members(
        SuperpixelsOptions(), Member{&SuperpixelsOptions::count, Int{512}},
        Member{&SuperpixelsOptions::size, 0.0}, Member{&SuperpixelsOptions::compactness, 8.0},
        Member{&SuperpixelsOptions::iterations, 6}, Member{&SuperpixelsOptions::mask, Array()},
        Member{&SuperpixelsOptions::range, Range()},
        Member{&SuperpixelsOptions::previous, Superpixels()});
    expect_members(
        SlicOptions(), Member{&SlicOptions::count, Int{512}}, Member{&SlicOptions::size, 0.0},
        Member{&SlicOptions::compactness, 18.0}, Member{&SlicOptions::iterations, 10},
        Member{&SlicOptions::color_space, ColorSpace::lab}, Member{&SlicOptions::row_step, 0},
        Member{&SlicOptions::mask, Array()}, Member{&SlicOptions::range, Range()},
        Member{&SlicOptions::previous, Superpixels()});
    expect_members(ComponentsOptions(), Member{&ComponentsOptions::connectivity, 4});
    expect_members(Components(), Member{&Components::labels, Array()},
                   Member{&Components::count, Array()});
    expect_members(RegionStats(), Member{&RegionStats::area, Array()},
                   Member{&RegionStats::centroid, Array()}, Member{&RegionStats::bounds, Array()},
                   Member{&RegionStats::mean, Array()}, Member{&RegionStats::variance, Array()});
    expect_members(Adjacency(), Member{&Adjacency::edges, Array()},
                   Member{&Adjacency::lengths, Array()});
    expect_members(MergeOptions(),
                   Member{&MergeOptions::tolerance, std::numeric_limits<double>::infinity()},
                   Member{&MergeOptions::count, Int{0}});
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
    // The provider's default was "cpu". Naming one now asks for ONNX Runtime on a GPU too, so the
    // default names none, and wherever ONNX Runtime runs a model it still takes "cpu".
    expect_members(
        ModelOptions(), Member{&ModelOptions::provider, Text()},
        Member{&ModelOptions::provider_options, Texts()}, Member{&ModelOptions::threads, 0},
        Member{&ModelOptions::range, std::optional<double>()},
        Member{&ModelOptions::mean, Doubles()}, Member{&ModelOptions::deviation, Doubles()},
        Member{&ModelOptions::swap_red_blue, false}, Member{&ModelOptions::multiple, Int{1}});
    expect_members(ModelInfo(), Member{&ModelInfo::layout, Layout::nchw},
                   Member{&ModelInfo::dtype, DType::f32}, Member{&ModelInfo::channels, 3},
                   Member{&ModelInfo::width, Int{0}}, Member{&ModelInfo::height, Int{0}},
                   Member{&ModelInfo::scale, 1});
    expect_members(UpscaleOptions(), Member{&UpscaleOptions::tile, std::optional<Int>()},
                   Member{&UpscaleOptions::overlap, std::optional<Int>()},
                   Member{&UpscaleOptions::blend, Blend::trim},
                   Member{&UpscaleOptions::padding, Padding::edge},
                   Member{&UpscaleOptions::batch_size, Int{1}},
                   Member{&UpscaleOptions::progress, std::function<void(Int, Int)>()});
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
                   Member{&Path::contours, std::vector<Contour>()});
    expect_members(Drawing(), Member{&Drawing::width, Int{0}}, Member{&Drawing::height, Int{0}},
                   Member{&Drawing::preset, TracePreset::art},
                   Member{&Drawing::paths, std::vector<Path>()});
    expect_members(TraceOptions(), Member{&TraceOptions::preset, TracePreset::automatic},
                   Member{&TraceOptions::colors, 0},
                   Member{&TraceOptions::palette, std::vector<Rgba>()},
                   Member{&TraceOptions::detail, 0.5}, Member{&TraceOptions::gradients, true},
                   Member{&TraceOptions::cutout, false});
}

TEST(ReleasedStructs, OfFiles) {
    expect_members(ReadOptions(), Member{&ReadOptions::max_pixels, Int{500'000'000}},
                   Member{&ReadOptions::to_srgb, false});
    expect_members(ImageFile(), Member{&ImageFile::image, Image()},
                   Member{&ImageFile::profile, std::vector<std::byte>()},
                   Member{&ImageFile::frames, Int{1}});
    expect_members(WriteOptions(), Member{&WriteOptions::profile, std::vector<std::byte>()},
                   Member{&WriteOptions::quality, 92});
    expect_members(Fraction(), Member{&Fraction::numerator, 0}, Member{&Fraction::denominator, 1});
    expect_members(VideoFormat(), Member{&VideoFormat::time_base, Fraction{1, 25}},
                   Member{&VideoFormat::frame_rate, Fraction{25, 1}},
                   Member{&VideoFormat::pixel_aspect, Fraction{1, 1}},
                   Member{&VideoFormat::full_range, false}, Member{&VideoFormat::matrix, 1},
                   Member{&VideoFormat::primaries, 2}, Member{&VideoFormat::transfer, 2});
    expect_members(VideoInfo(), Member{&VideoInfo::width, Int{0}},
                   Member{&VideoInfo::height, Int{0}}, Member{&VideoInfo::expected_frames, Int{0}},
                   Member{&VideoInfo::format, VideoFormat()});
    expect_members(VideoReadOptions(), Member{&VideoReadOptions::max_pixels, Int{500'000'000}},
                   Member{&VideoReadOptions::threads, 0});
    expect_members(VideoWriteOptions(), Member{&VideoWriteOptions::format, VideoFormat()},
                   Member{&VideoWriteOptions::audio_from, std::filesystem::path()},
                   Member{&VideoWriteOptions::codec, Text()},
                   Member{&VideoWriteOptions::codec_options, Texts()},
                   Member{&VideoWriteOptions::pixel_format, Text()},
                   Member{&VideoWriteOptions::threads, 0});
}

}  // namespace
}  // namespace windrow::test
