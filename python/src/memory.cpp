// Arrays and images, and how their memory meets NumPy's.

#include <nanobind/ndarray.h>

#include <algorithm>
#include <windrow/staging.hpp>
#include <windrow/yuv.hpp>

#include "core/access.hpp"
#include "core/arrays.hpp"
#include "glue.hpp"

namespace windrow::python {
namespace {

using HostArray = nb::ndarray<nb::ro, nb::device::cpu>;

using ElementType = std::pair<DType, nb::dlpack::dtype>;

constexpr std::array element_types{
    std::pair{DType::u8, nb::dtype<std::uint8_t>()},
    std::pair{DType::u16, nb::dtype<std::uint16_t>()},
    std::pair{DType::u32, nb::dtype<std::uint32_t>()},
    std::pair{DType::i32, nb::dtype<std::int32_t>()},
    std::pair{DType::f16, nb::dlpack::dtype{nb::dtype<float>().code, 16, 1}},
    std::pair{DType::f32, nb::dtype<float>()},
    std::pair{DType::i8, nb::dtype<std::int8_t>()},
    std::pair{DType::i16, nb::dtype<std::int16_t>()},
};

DType element_type(const HostArray& host) {
    for (const auto& [dtype, numpy] : element_types) {
        if (numpy == host.dtype()) {
            return dtype;
        }
    }
    detail::fail(ErrorCode::internal, "host memory has an element type that was not converted");
}

Shape shape_of(const HostArray& host) { return {host.shape_ptr(), host.shape_ptr() + host.ndim()}; }

nb::tuple to_tuple(const Shape& shape) {
    auto lengths = nb::steal<nb::tuple>(PyTuple_New(std::ssize(shape)));
    if (!lengths.is_valid()) {
        throw nb::python_error();
    }
    for (Py_ssize_t axis = 0; axis < std::ssize(shape); ++axis) {
        PyTuple_SetItem(lengths.ptr(), axis, nb::int_(shape[axis]).release().ptr());
    }
    return lengths;
}

std::span<const std::byte> bytes_of(const HostArray& dense) {
    return {static_cast<const std::byte*>(dense.data()), dense.nbytes()};
}

std::int64_t row_stride(const HostArray& host) {
    return host.shape(0) > 1 ? host.stride(0) * static_cast<std::int64_t>(host.itemsize()) : 0;
}

ImageView view_of(const HostArray& pixels) {
    const Shape shape = shape_of(pixels);
    return {.data = pixels.data(),
            .width = shape.at(1),
            .height = shape.at(0),
            .channels = shape.size() > 2 ? static_cast<int>(shape[2]) : 1,
            .dtype = element_type(pixels),
            .row_stride = row_stride(pixels)};
}

YuvPlane plane_of(const Argument& plane) {
    if (plane.is_none()) {
        return {};
    }
    const auto host = plane.as<HostArray>();
    return {host.data(), row_stride(host)};
}

/// Memory that an owner keeps alive, as a Python buffer.
struct HostBytes {
    const void* data;
    std::int64_t size;
    bool read_only;
    Array array;
    nb::object other_owner;
};

int lend_bytes(PyObject* self, Py_buffer* view, int flags) {
    const HostBytes& bytes = *nb::inst_ptr<HostBytes>(self);
    return PyBuffer_FillInfo(view, self, const_cast<void*>(bytes.data), bytes.size,
                             bytes.read_only ? 1 : 0, flags);
}

/// NumPy's array type and the element types, which are never freed, as the module is not.
struct NumPyTypes {
    nb::handle array;
    std::array<nb::handle, element_types.size()> elements;
};
NumPyTypes numpy_types;

void bind_numpy(nb::module_& module) {
    static const std::array slots{PyType_Slot{Py_bf_getbuffer, reinterpret_cast<void*>(lend_bytes)},
                                  PyType_Slot{}};
    const nb::class_<HostBytes> bytes(module, "HostBytes", nb::type_slots(slots.data()));
    const nb::module_ numpy = nb::module_::import_("numpy");
    numpy_types.array = nb::object(numpy.attr("ndarray")).release();
    for (const auto& [dtype, host] : element_types) {
        const char kind = host.code == nb::dtype<float>().code ? 'f'
                          : host.code == nb::dtype<int>().code ? 'i'
                                                               : 'u';
        const std::string code = detail::concat(kind, host.bits / 8);
        numpy_types.elements.at(static_cast<std::size_t>(dtype)) =
            numpy.attr("dtype")(code.c_str()).release();
    }
}

/// NumPy's own constructor takes half the time of nanobind's way round through a memoryview.
nb::object to_numpy(HostBytes bytes, DType dtype, const Shape& shape) {
    return numpy_types.array(to_tuple(shape),
                             numpy_types.elements.at(static_cast<std::size_t>(dtype)),
                             nb::cast(std::move(bytes)));
}

nb::object to_numpy(std::span<const std::byte> bytes, bool read_only, nb::object owner) {
    return to_numpy({bytes.data(), std::ssize(bytes), read_only, {}, std::move(owner)}, DType::u8,
                    {std::ssize(bytes)});
}

/// The memory of an array on a CPU device.
nb::object share(const Array& array) {
    return to_numpy({detail::host_bytes(array),
                     detail::capacity_bytes(array),
                     detail::Access::state(array).allocation->read_only,
                     array,
                     {}},
                    array.dtype(), array.shape());
}

Array copy_to_host(const Array& array) {
    const Unlocked scope;
    if (array.device().is_gpu()) {
        return array.to(Device::cpu());
    }
    return upload(array.device(),
                  std::span(detail::host_bytes(array), detail::capacity_bytes(array)),
                  array.dtype(), array.shape());
}

/// An operation's result, which nobody else holds. It keeps its memory, unless that is the
/// caller's input or is mostly unused, as after compact().
nb::object take(const Array& result) {
    constexpr std::int64_t negligible_bytes = 4096;
    const detail::Allocation& block = *detail::Access::state(result).allocation;
    const bool wasteful = block.size > (2 * detail::capacity_bytes(result)) + negligible_bytes;
    const bool copy = result.device().is_gpu() || block.read_only || wasteful;
    return share(copy ? copy_to_host(result) : result);
}

void bind_arrays(nb::module_& module) {
    nb::class_<Array>(module, "Array")
        .def("device", &Array::device)
        .def("dtype", [](const Array& array) { return python_name(array.dtype()); })
        .def("capacity_shape",
             [](const Array& array) { return to_tuple(detail::capacity_shape(array)); })
        .def("has_device_count", &detail::has_device_count)
        .def(
            "length", [](const Array& array) { return array.shape().at(0); }, Unlock())
        .def("count", &Array::count, Unlock())
        .def("to", &Array::to, Unlock())
        .def("share", &share)
        .def("take", &take)
        .def("read", [](const Array& array) { return share(copy_to_host(array)); })
        .def(
            "read_into",
            [](const Array& array, const nb::ndarray<nb::c_contig, nb::device::cpu>& host) {
                array.read_bytes({static_cast<std::byte*>(host.data()), host.nbytes()});
            },
            nb::arg().noconvert(), Unlock())
        .def(
            "write",
            [](const Array& array, const HostArray& dense) { array.write_bytes(bytes_of(dense)); },
            Unlock());

    const auto make = [](Array (*factory)(const Device&, DType, const Shape&)) {
        return [factory](Arguments a) {
            return unlocked(factory, a["device"], a["dtype"], a["shape"].list<std::int64_t>());
        };
    };
    define(module, "empty", make(Array::empty));
    define(module, "zeros", make(Array::zeros));
    define(module, "slice", [](Arguments a) {
        const Array array = a["array"];
        const std::int64_t begin = a["begin"];
        const std::int64_t end = a["end"];
        const Unlocked scope;
        return array.slice(begin, end);
    });
    define(module, "reshape", [](Arguments a) {
        const Array array = a["array"];
        const Shape shape = a["shape"].list<std::int64_t>();
        const Unlocked scope;
        return array.reshape(shape);
    });
    define(module, "reinterpret", [](Arguments a) {
        const Array array = a["array"];
        const DType dtype = a["dtype"];
        const Unlocked scope;
        return array.reinterpret(dtype);
    });
    module.def(
        "upload",
        [](const Device& device, const HostArray& dense) {
            return upload(device, bytes_of(dense), element_type(dense), shape_of(dense));
        },
        Unlock());
    module.def("wrap", [](const Device& device, nb::handle owner) {
        const auto dense = nb::cast<HostArray>(owner, false);
        return wrap(device, bytes_of(dense), element_type(dense), shape_of(dense),
                    keep_alive(owner));
    });
}

void bind_images(nb::module_& module) {
    nb::class_<Image>(module, "Image")
        .def("device", &Image::device)
        .def("dtype", [](const Image& image) { return python_name(image.dtype()); })
        .def("width", &Image::width)
        .def("height", &Image::height)
        .def("channels", &Image::channels)
        .def("has_alpha", &Image::has_alpha)
        .def("is_picture", &Image::is_picture)
        .def("is_volume", &Image::is_volume)
        .def("depth", &Image::depth)
        .def("spacing",
             [](const Image& image) {
                 const auto [depth, height, width] = image.spacing();
                 return nb::make_tuple(depth, height, width);
             })
        .def("mask",
             [](const Image& image) { return image.mask() ? nb::cast(image.mask()) : nb::none(); })
        .def("to", &Image::to, Unlock());

    module.def("to_array", &to_array, Unlock());
    module.def("to_image", &to_image, Unlock());
    module.def(
        "upload_image",
        [](const Device& device, const HostArray& pixels) {
            return upload(device, view_of(pixels));
        },
        Unlock());
    module.def("wrap_image", [](const Device& device, nb::handle owner) {
        return wrap(device, view_of(nb::cast<HostArray>(owner, false)), keep_alive(owner));
    });
    define(module, "upload_yuv", [](Arguments a) {
        return unlocked(upload_yuv, a["device"],
                        {.y = plane_of(a["y"]),
                         .u = plane_of(a["u"]),
                         .v = plane_of(a["v"]),
                         .width = a["width"],
                         .height = a["height"],
                         .format = a["format"],
                         .matrix = a["matrix"],
                         .full_range = a["full_range"]});
    });
}

void bind_staging(nb::module_& module) {
    nb::class_<Staging>(module, "Staging")
        .def("bytes",
             [](Staging& staging) {
                 const auto bytes = unlocked(+[](Staging& self) { return self.bytes(); }, staging);
                 return to_numpy(bytes, false, nb::find(staging));
             })
        .def("upload", &Staging::upload, Unlock());
    define(module, "staging", [](Arguments a) {
        const Device device = a["device"];
        const DType dtype = a["dtype"];
        const Shape shape = a["shape"].list<std::int64_t>();
        const Unlocked scope;
        return Staging(device, dtype, shape);
    });

    nb::class_<Readback>(module, "Readback")
        .def("ready", &Readback::ready, Unlock())
        .def("bytes", [](const Readback& readback) {
            const auto bytes =
                unlocked(+[](const Readback& self) { return self.bytes(); }, readback);
            return to_numpy(bytes, true, nb::find(readback));
        });
    module.def("readback", [](const Array& array) { return Readback(array); }, Unlock());
}

}  // namespace

void bind_memory(nb::module_& module) {
    bind_numpy(module);
    bind_arrays(module);
    bind_images(module);
    bind_staging(module);
}

}  // namespace windrow::python
