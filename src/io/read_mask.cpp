#include "io/read_mask.hpp"

#include <windrow/io.hpp>

#include "core/arrays.hpp"
#include "core/extents.hpp"
#include "core/images.hpp"
#include "io/read_file.hpp"
#include "io/read_npy.hpp"

namespace windrow {
namespace detail {
namespace {

template <class T>
void mark_visible(const Raster& raster, std::uint8_t* mask) {
    const ImageView view = host_view(raster);
    const int colours = raster.channels.colors();
    const std::uint8_t* given = raster.mask ? host_data<const std::uint8_t>(raster.mask) : nullptr;
    for (std::int64_t y = 0; y < raster.extent.rows(); ++y) {
        const T* pixel = row<const T>(view, y);
        for (std::int64_t x = 0; x < view.width; ++x, pixel += view.channels) {
            const bool has_data = given == nullptr || given[(y * view.width) + x] != 0;
            const bool opaque = !raster.channels.has_alpha() || pixel[colours] != 0;
            bool is_set = false;
            for (int band = 0; band < colours; ++band) {
                is_set = is_set ||
                         pixel[band] + (raster.origins.empty() ? 0 : raster.origins[band]) != 0;
            }
            *mask++ = has_data && opaque && is_set;
        }
    }
}

Array mask_of_npy(const Device& cpu, const InputFile& file, std::int64_t max_pixels) {
    const NpyHeader header = read_npy_header(file);
    if (header.shape.size() != 2) {
        file.fail(ErrorCode::unsupported, "a mask must have shape (height, width), got ",
                  header.shape);
    }
    const std::int64_t height = header.shape[0];
    const std::int64_t width = header.shape[1];
    file.check_pixels(width, height, max_pixels);
    const std::int64_t bytes = header.element_bytes;
    const std::string data = file.read(header.data_offset, file.size());
    if (std::ssize(data) / bytes < width * height) {
        file.fail(ErrorCode::io, "damaged array: the file is cut short");
    }

    // A number is zero if all its bits are, apart from the sign of a float.
    const std::int64_t sign_byte = header.kind != 'f' ? -1 : header.big_endian ? 0 : bytes - 1;
    Array mask = Array::empty(cpu, DType::u8, header.shape);
    auto* flag = host_data<std::uint8_t>(mask);
    for (std::int64_t y = 0; y < height; ++y) {
        for (std::int64_t x = 0; x < width; ++x) {
            const std::int64_t index = header.fortran_order ? (x * height) + y : (y * width) + x;
            int bits = 0;
            for (std::int64_t i = 0; i < bytes; ++i) {
                bits |= static_cast<unsigned char>(data[(index * bytes) + i]) &
                        (i == sign_byte ? 0x7f : 0xff);
            }
            *flag++ = bits != 0 ? 1 : 0;
        }
    }
    return mask;
}

}  // namespace

Array mask_of_image(const Image& image) {
    const Raster& raster = any_raster_of(image);
    Array mask = Array::empty(image.device(), DType::u8, pixel_shape(raster.extent));
    auto* const flags = host_data<std::uint8_t>(mask);
    with_value_type(image.dtype(), [&]<class T>(T) { mark_visible<T>(raster, flags); });
    return mask;
}

}  // namespace detail

Array read_mask(const Device& device, const std::filesystem::path& path,
                const ReadOptions& options) {
    using namespace detail;
    const Device cpu = device.is_gpu() ? Device::cpu() : device;
    const InputFile file(path);
    const ReadOptions as_mask{
        .max_pixels = options.max_pixels, .as_data = true, .volume = options.volume};
    const Array mask = file.type().kind == FileKind::npy && !options.volume
                           ? mask_of_npy(cpu, file, options.max_pixels)
                           : mask_of_image(decode_file(cpu, file, as_mask).image);
    return mask.to(device);
}

}  // namespace windrow
