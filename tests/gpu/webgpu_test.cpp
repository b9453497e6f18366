#include <windrow/webgpu.hpp>
#include <windrow/windrow.hpp>

#include "gpu/handles.hpp"
#include "gpu/sources.hpp"
#include "support/data.hpp"
#include "support/devices.hpp"

namespace windrow::test {
namespace {

using namespace detail::gpu;
using TextureHandle = Handle<WGPUTexture, wgpuTextureRelease>;
constexpr auto invalid = ErrorCode::invalid_argument;

/// An application with a device of its own, at WebGPU's default limits.
class Application : public testing::Test {
protected:
    [[nodiscard]] BufferHandle make_buffer(bool mapped = false,
                                           WGPUBufferUsage usage = WGPUBufferUsage_Storage) const {
        const WGPUBufferDescriptor descriptor{
            .usage = usage | WGPUBufferUsage_CopySrc | WGPUBufferUsage_CopyDst,
            .size = 16,
            .mappedAtCreation = mapped};
        return BufferHandle(wgpuDeviceCreateBuffer(own.get(), &descriptor));
    }

    [[nodiscard]] TextureHandle make_texture(std::uint32_t width, WGPUTextureFormat format) const {
        const WGPUTextureDescriptor descriptor{
            .usage = WGPUTextureUsage_CopySrc | WGPUTextureUsage_CopyDst,
            .dimension = WGPUTextureDimension_2D,
            .size = {width, 3, 1},
            .format = format,
            .mipLevelCount = 1,
            .sampleCount = 1};
        return TextureHandle(wgpuDeviceCreateTexture(own.get(), &descriptor));
    }

    static WGPUInstance instance() {
        static const WGPUInstanceExtras extras{
            .chain = {.sType = static_cast<WGPUSType>(WGPUSType_InstanceExtras)},
            .backends = WGPUInstanceBackend_Primary};
        static const WGPUInstanceDescriptor descriptor{.nextInChain = &extras.chain};
        static WGPUInstance shared = wgpuCreateInstance(&descriptor);
        return shared;
    }

    template <class Object, class Status>
    static void receive(Status, Object object, WGPUStringView, void* result, void*) {
        *static_cast<Object*>(result) = object;
    }

    static AdapterHandle request_adapter() {
        WGPUAdapter found = nullptr;
        wgpuInstanceRequestAdapter(instance(), nullptr,
                                   {.callback = receive, .userdata1 = static_cast<void*>(&found)});
        return AdapterHandle(found);
    }

    DeviceHandle request_device() {
        const WGPUDeviceDescriptor descriptor{
            .deviceLostCallbackInfo = {.callback = [](const WGPUDevice*, WGPUDeviceLostReason,
                                                      WGPUStringView, void*, void*) {}},
            .uncapturedErrorCallbackInfo = {.callback = [](const WGPUDevice*, WGPUErrorType,
                                                           WGPUStringView message, void*, void*) {
                ADD_FAILURE() << "an error reached the application: " << from_wgpu(message);
            }}};
        WGPUDevice opened = nullptr;
        wgpuAdapterRequestDevice(adapter.get(), &descriptor,
                                 {.callback = receive, .userdata1 = static_cast<void*>(&opened)});
        return DeviceHandle(opened);
    }

    AdapterHandle adapter = request_adapter();
    DeviceHandle own = request_device();
    Device device = webgpu::adopt_device(adapter.get(), own.get());
};

TEST_F(Application, ItsBufferIsAnArrayEvenIfStillMapped) {
    const BufferHandle buffer = make_buffer(true);
    static_cast<std::uint32_t*>(wgpuBufferGetMappedRange(buffer.get(), 0, 16))[1] = 5;
    const Array array = webgpu::adopt_buffer(device, buffer.get(), DType::u32, {3});
    dispatch(Kernel(device, add_source), {array, array}, threads(3), 1U);
    EXPECT_EQ(array.read<std::uint32_t>(), (Words{1, 6, 1}));
    const webgpu::BufferRange range = webgpu::buffer_range(array.slice(1, 3));
    EXPECT_EQ(std::tuple(range.buffer, range.offset, range.size), std::tuple(buffer.get(), 4, 8));
    EXPECT_EQ(webgpu::device_handle(device), own.get());
}

TEST_F(Application, ABatchRunsWhenItsEncoderIsSubmitted) {
    const Kernel add(device, add_source);
    const Array out = Array::zeros(device, DType::u32, {2});
    const EncoderHandle encoder(wgpuDeviceCreateCommandEncoder(own.get(), nullptr));
    Batch batch(device);
    batch.dispatch(add, {upload(device, Words{1, 2}), out}, threads(2), 10U);
    const webgpu::Recording recording = webgpu::record(batch, encoder.get());

    dispatch(add, {upload(device, Words{7, 7}), Array::empty(device, DType::u32, {2})}, threads(2),
             99U);
    EXPECT_EQ(out.read<std::uint32_t>(), (Words{0, 0}));
    const CommandBufferHandle commands(wgpuCommandEncoderFinish(encoder.get(), nullptr));
    WGPUCommandBuffer raw = commands.get();
    wgpuQueueSubmit(QueueHandle(wgpuDeviceGetQueue(own.get())).get(), 1, &raw);
    EXPECT_EQ(out.read<std::uint32_t>(), (Words{11, 12}));
}

TEST_F(Application, TexturesOfAnyWidthGoThereAndBack) {
    for (const std::uint32_t width : {1, 64, 65}) {
        const auto pixels = random_values<std::uint8_t>(width * 3 * 4);
        const TextureHandle texture = make_texture(width, WGPUTextureFormat_RGBA8Unorm);
        webgpu::copy_to_texture(upload(device, {pixels.data(), width, 3, 4}), texture.get());
        EXPECT_EQ(webgpu::to_image(device, texture.get()).read<std::uint8_t>(), pixels);
    }
}

TEST_F(Application, UnusableResourcesAreErrorsAndNotAborts) {
    const auto adopt = [&](const BufferHandle& buffer, std::int64_t size) {
        return webgpu::adopt_buffer(device, buffer.get(), DType::u32, {size});
    };
    EXPECT_TRUE(throws(invalid, "usages", [&] { return adopt(make_buffer(false, 0), 4); }));
    EXPECT_TRUE(throws(invalid, "needs 20 bytes", [&] { return adopt(make_buffer(), 5); }));
    EXPECT_TRUE(throws(invalid, "RGBA8", [&] {
        return webgpu::to_image(device, make_texture(4, WGPUTextureFormat_R8Unorm).get());
    }));
    const TextureHandle texture = make_texture(4, WGPUTextureFormat_RGBA8Unorm);
    wgpuTextureDestroy(texture.get());
    EXPECT_TRUE(
        throws(invalid, "destroyed", [&] { return webgpu::to_image(device, texture.get()); }));

    const Kernel add(device, add_source);
    const BufferHandle buffer = make_buffer();
    const Array array = adopt(buffer, 4);
    const Array out = Array::empty(device, DType::u32, {4});
    array.write(Words(4, 1));
    dispatch(add, {array, out}, threads(4), 1U);
    wgpuBufferDestroy(buffer.get());
    EXPECT_TRUE(throws(invalid, "destroyed", [&] { dispatch(add, {array, out}, threads(4), 1U); }));
    EXPECT_THROW((void)array.read<std::uint32_t>(), Error);
    EXPECT_THROW(array.write(Words(4, 1)), Error);
    EXPECT_TRUE(throws(ErrorCode::shader, "oops", [&] { return Kernel(device, "oops"); }));
    EXPECT_EQ(out.read<std::uint32_t>(), Words(4, 2));
}

TEST_F(Application, ALossIsAnErrorEvenBeforeItIsReported) {
    const Array array = upload(device, Words{1});
    wgpuDeviceDestroy(own.get());
    EXPECT_THROW((void)array.read<std::uint32_t>(), Error);
    webgpu::report_lost(device);
    EXPECT_TRUE(device.lost());
    EXPECT_TRUE(throws(ErrorCode::device_lost, "lost", [&] { device.wait(); }));
}

}  // namespace
}  // namespace windrow::test
