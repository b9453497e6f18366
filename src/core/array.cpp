#include <algorithm>
#include <cstring>
#include <limits>
#include <windrow/array.hpp>

#include "core/access.hpp"
#include "core/arithmetic.hpp"
#include "core/arrays.hpp"

namespace windrow {

using namespace detail;

namespace {

// Far more than any machine holds, and small enough that sizes in bytes cannot overflow.
constexpr std::int64_t max_elements = std::int64_t{1} << 56;

struct BorrowedMemory : Allocation {
    std::shared_ptr<const void> owner;
};

std::int64_t checked_bytes(std::string_view operation, DType dtype, const Shape& shape) {
    require(name_of(dtype) != "unknown", operation, ": there is no dtype ",
            static_cast<int>(dtype));
    return checked_elements(operation, shape) * size_of(dtype);
}

void require_bytes(std::string_view operation, std::int64_t given, DType dtype,
                   const Shape& shape) {
    const std::int64_t needed = checked_bytes(operation, dtype, shape);
    require(given == needed, operation, ": an array of ", dtype, " with shape ", shape, " has ",
            needed, " bytes, but the host memory has ", given);
}

/// The entries that the count covers, as an array with no count on the device. Waits for it.
Array settled(const Array& array) {
    if (!has_device_count(array)) {
        return array;
    }
    ArrayState state = Access::state(array);
    state.shape = array.shape();
    state.count = {};
    return Access::array(std::move(state));
}

ByteSource contiguous(std::span<const std::byte> bytes) {
    return [bytes](std::byte* destination, std::int64_t begin, std::int64_t end) {
        std::memcpy(destination, bytes.data() + begin, end - begin);
    };
}

}  // namespace

Array Array::empty(const Device& device, DType dtype, const Shape& shape) {
    const std::int64_t bytes = checked_bytes("array", dtype, shape);
    return Access::array({device, Access::state(device)->allocate(bytes), 0, dtype, shape});
}

Array Array::zeros(const Device& device, DType dtype, const Shape& shape) {
    Array array = empty(device, dtype, shape);
    if (capacity_bytes(array) > 0) {
        Access::state(device)->clear(array);
    }
    return array;
}

Device Array::device() const { return Access::state(*this).device; }

DType Array::dtype() const { return Access::state(*this).dtype; }

int Array::rank() const { return static_cast<int>(capacity_shape(*this).size()); }

Shape Array::shape() const {
    const ArrayState& state = Access::state(*this);
    Shape shape = state.shape;
    if (state.count) {
        std::uint32_t count = 0;
        state.count.read_into(std::span(&count, 1));
        shape[0] = std::min<std::int64_t>(shape[0], count);
    }
    return shape;
}

std::int64_t Array::size() const { return capacity_elements(settled(*this)); }

std::int64_t Array::capacity() const { return rank() == 0 ? 1 : capacity_shape(*this)[0]; }

Array Array::count() const {
    if (has_device_count(*this)) {
        return state_->count;
    }
    if (capacity() > std::numeric_limits<std::uint32_t>::max()) {
        fail(ErrorCode::limit_exceeded, "count: ", capacity(), " does not fit in 32 bits");
    }
    return upload(device(), std::array{static_cast<std::uint32_t>(capacity())});
}

Array Array::slice(std::int64_t begin, std::int64_t end) const {
    require(rank() > 0, "slice: the array has no dimensions");
    ArrayState state = Access::state(settled(*this));
    require(0 <= begin && begin <= end && end <= state.shape[0], "slice: [", begin, ", ", end,
            ") is not within an array of shape ", state.shape);
    state.shape[0] = begin;
    state.offset += checked_bytes("slice", state.dtype, state.shape);
    state.shape[0] = end - begin;
    return Access::array(std::move(state));
}

Array Array::reshape(const Shape& shape) const {
    ArrayState state = Access::state(settled(*this));
    require(checked_elements("reshape", shape) == checked_elements("reshape", state.shape),
            "reshape: shapes ", state.shape, " and ", shape, " differ in size");
    state.shape = shape;
    return Access::array(std::move(state));
}

Array Array::reinterpret(DType dtype) const {
    ArrayState state = Access::state(*this);
    const std::int64_t size = checked_bytes("reinterpret", dtype, {});
    if (size != size_of(state.dtype)) {
        require(rank() > 0, "reinterpret: a scalar of ", state.dtype, " cannot become ", dtype);
        if (rank() == 1) {
            state = Access::state(settled(*this));
        }
        const std::int64_t row_bytes = state.shape.back() * size_of(state.dtype);
        require(row_bytes % size == 0, "reinterpret: the last dimension has ", row_bytes,
                " bytes, which is not a whole number of ", dtype);
        const std::uintptr_t start =
            reinterpret_cast<std::uintptr_t>(state.allocation->host) + state.offset;
        require(start % size == 0, "reinterpret: the array does not start on a multiple of ", size,
                " bytes");
        state.shape.back() = row_bytes / size;
    }
    state.dtype = dtype;
    return Access::array(std::move(state));
}

Array Array::to(const Device& device) const {
    if (device == this->device()) {
        return *this;
    }
    const Array source = settled(*this);
    const auto size = static_cast<std::size_t>(capacity_bytes(source));
    if (!source.device().is_gpu()) {
        return upload(device, {host_bytes(source), size}, dtype(), source.shape());
    }
    if (device.is_gpu()) {
        std::vector<std::byte> between(size);
        source.read_bytes(between);
        return upload(device, between, dtype(), source.shape());
    }
    Array host = empty(device, dtype(), source.shape());
    source.read_bytes({host_bytes(host), size});
    return host;
}

void Array::read_bytes(std::span<std::byte> bytes) const {
    const Array source = settled(*this);
    require_bytes("read", std::ssize(bytes), dtype(), capacity_shape(source));
    if (!bytes.empty()) {
        Access::state(state_->device)->read(source, bytes.data());
    }
}

void Array::write_bytes(std::span<const std::byte> bytes) const {
    require_writable("write", *this);
    const Array destination = settled(*this);
    require_bytes("write", std::ssize(bytes), dtype(), capacity_shape(destination));
    write_from(destination, contiguous(bytes));
}

Array upload(const Device& device, std::span<const std::byte> bytes, DType dtype,
             const Shape& shape) {
    require_bytes("upload", std::ssize(bytes), dtype, shape);
    Array array = Array::empty(device, dtype, shape);
    write_from(array, contiguous(bytes));
    return array;
}

Array wrap(const Device& device, std::span<const std::byte> bytes, DType dtype, const Shape& shape,
           std::shared_ptr<const void> owner) {
    require(!device.is_gpu(), "wrap: only a CPU device can borrow host memory; use upload()");
    require_bytes("wrap", std::ssize(bytes), dtype, shape);
    require(reinterpret_cast<std::uintptr_t>(bytes.data()) % size_of(dtype) == 0,
            "wrap: the memory is not aligned for ", dtype, "; use upload()");
    auto allocation = std::make_shared<BorrowedMemory>();
    allocation->size = allocation->used = std::ssize(bytes);
    allocation->host = const_cast<std::byte*>(bytes.data());
    allocation->read_only = true;
    allocation->owner = std::move(owner);
    return Access::array({device, std::move(allocation), 0, dtype, shape});
}

namespace detail {

void write_from(const Array& array, const ByteSource& source) {
    if (capacity_bytes(array) > 0) {
        Access::state(Access::state(array).device)->write(array, source);
    }
}

std::byte* host_bytes(const Array& array) {
    const ArrayState& state = Access::state(array);
    require(!state.device.is_gpu(), "the array is on a GPU, where the host cannot reach it");
    return state.allocation->host + state.offset;
}

const Shape& capacity_shape(const Array& array) { return Access::state(array).shape; }

std::int64_t capacity_elements(const Array& array) {
    std::int64_t elements = 1;
    for (const std::int64_t length : capacity_shape(array)) {
        elements *= length;
    }
    return elements;
}

std::int64_t capacity_bytes(const Array& array) {
    return capacity_elements(array) * size_of(array.dtype());
}

bool has_device_count(const Array& array) { return static_cast<bool>(Access::state(array).count); }

bool same_memory(const Array& a, const Array& b) {
    return Access::state(a).allocation == Access::state(b).allocation &&
           Access::state(a).offset == Access::state(b).offset;
}

Array with_count(const Array& array, const Array& count) {
    require_same_device("count", array.device(), count.device());
    require(array.rank() > 0 && count.dtype() == DType::u32 && capacity_elements(count) == 1,
            "count: needs one u32, and an array with a first dimension");
    ArrayState state = Access::state(array);
    state.count = flat(count);
    const Array counted = Access::array(std::move(state));
    return array.device().is_gpu() ? counted : settled(counted);
}

Array byte_range(const Array& array, std::int64_t offset, std::int64_t size, DType dtype) {
    const ArrayState& state = Access::state(array);
    if (offset < 0 || size < 0 || offset + size > capacity_bytes(array) ||
        size % size_of(dtype) != 0) {
        fail(ErrorCode::internal, size, " bytes at ", offset, " are not a range of ", dtype,
             " within ", capacity_bytes(array), " bytes");
    }
    return Access::array(
        {state.device, state.allocation, state.offset + offset, dtype, {size / size_of(dtype)}});
}

Array flat(const Array& array) {
    return byte_range(array, 0, capacity_bytes(array), array.dtype());
}

Array padded(const Array& array) {
    constexpr std::int64_t vec4_bytes = 16;
    const ArrayState& state = Access::state(array);
    const std::int64_t bytes = capacity_bytes(array);
    const Shape words{round_up(bytes, vec4_bytes) / 4};
    if (state.offset + (words[0] * 4) <= state.allocation->size) {
        return Access::array({state.device, state.allocation, state.offset, DType::u32, words});
    }
    Array roomy = Array::empty(state.device, DType::u32, words);
    Access::state(state.device)->copy(array, byte_range(roomy, 0, bytes));
    return roomy;
}

bool overlap(const Array& a, const Array& b) {
    const ArrayState& first = Access::state(a);
    const ArrayState& second = Access::state(b);
    if (first.device.is_gpu() && first.allocation != second.allocation) {
        return false;
    }
    // By address on the CPU, since wrap() can make a second allocation of the same memory.
    const auto a_begin = reinterpret_cast<std::intptr_t>(first.allocation->host) + first.offset;
    const auto b_begin = reinterpret_cast<std::intptr_t>(second.allocation->host) + second.offset;
    return std::max(a_begin, b_begin) <
           std::min(a_begin + capacity_bytes(a), b_begin + capacity_bytes(b));
}

void require_writable(std::string_view operation, const Array& array) {
    require(!Access::state(array).allocation->read_only, operation,
            ": the array borrows host memory, and is read-only");
}

void require_same_device(std::string_view operation, const Device& a, const Device& b) {
    if (a == b) {
        return;
    }
    const auto describe = [](const DeviceInfo& info) {
        return info.kind == DeviceKind::cpu ? concat("the CPU with ", info.threads, " thread(s)")
                                            : info.name;
    };
    fail(ErrorCode::invalid_argument, operation, ": the inputs are on different devices, ",
         describe(a.info()), " and ", describe(b.info()), "; move one with to()");
}

std::int64_t checked_elements(std::string_view operation, const Shape& shape) {
    std::int64_t bound = 1;
    bool empty = false;
    for (const std::int64_t length : shape) {
        require(length >= 0, operation, ": a shape cannot be negative, got ", shape);
        if (length > max_elements / bound) {
            fail(ErrorCode::limit_exceeded, operation, ": shape ", shape,
                 " has over 2^56 elements");
        }
        bound *= std::max<std::int64_t>(length, 1);
        empty = empty || length == 0;
    }
    return empty ? 0 : bound;
}

}  // namespace detail
}  // namespace windrow
