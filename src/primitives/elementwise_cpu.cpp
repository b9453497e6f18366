// Operands are widened to 32 bits a block at a time, within the first-level cache. So each operator
// needs one loop for each of u32, i32 and f32, whatever its operands' types and kinds.

#include <algorithm>
#include <array>
#include <bit>
#include <cfloat>
#include <cmath>
#include <cstring>
#include <limits>

#include "core/arrays.hpp"
#include "core/fail.hpp"
#include "cpu/parallel.hpp"
#include "primitives/elementwise.hpp"
#include "primitives/inputs.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "primitives/elementwise_cpu.cpp"
#include <hwy/cache_control.h>
#include <hwy/foreach_target.h>
// Per-target headers follow foreach_target.h.
#include <hwy/contrib/math/math-inl.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace windrow::detail::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

using Words = hn::ScalableTag<std::uint32_t>;
using Floats = hn::ScalableTag<float>;

/// A multiple of any vector's lanes.
constexpr std::size_t block_size = 512;
/// Less is not worth waking a thread for.
constexpr std::int64_t serial_size = 1 << 16;
/// Fine enough that threads finish together.
constexpr std::int64_t grain = 1 << 13;

using Block = std::array<std::uint32_t, block_size>;
using Sources = std::array<const std::uint32_t*, 3>;
/// Computes one whole block.
using Loop = void (*)(Sources, std::uint32_t*);

/// Comparisons return a mask, which is stored as ones and zeros.
template <class D, class Value>
HWY_INLINE hn::Vec<Words> to_words(D, Value value) {
    if constexpr (std::is_same_v<Value, hn::Mask<D>>) {
        return hn::IfThenElseZero(hn::RebindMask(Words(), value), hn::Set(Words(), 1));
    } else {
        return hn::BitCast(Words(), value);
    }
}

template <class T, class Function>
void vector_loop(Sources in, std::uint32_t* out) {
    const hn::ScalableTag<T> d;
    for (std::size_t i = 0; i < block_size; i += hn::Lanes(d)) {
        const auto a = hn::BitCast(d, hn::LoadU(Words(), in[0] + i));
        const auto b = hn::BitCast(d, hn::LoadU(Words(), in[1] + i));
        hn::StoreU(to_words(d, Function()(a, b)), Words(), out + i);
    }
}

template <class T, class Function>
void scalar_loop(Sources in, std::uint32_t* out) {
    for (std::size_t i = 0; i < block_size; ++i) {
        const T result = Function()(std::bit_cast<T>(in[0][i]), std::bit_cast<T>(in[1][i]));
        out[i] = std::bit_cast<std::uint32_t>(result);
    }
}

void select_loop(Sources in, std::uint32_t* out) {
    const Words d;
    for (std::size_t i = 0; i < block_size; i += hn::Lanes(d)) {
        const auto unset = hn::Eq(hn::LoadU(d, in[0] + i), hn::Zero(d));
        hn::StoreU(hn::IfThenElse(unset, hn::LoadU(d, in[2] + i), hn::LoadU(d, in[1] + i)), d,
                   out + i);
    }
}

/// Highway's elementary functions hold within a range. The C library does the lanes outside it.
template <class Exact>
HWY_INLINE hn::Vec<Floats> within(float low, float high, hn::Vec<Floats> a, hn::Vec<Floats> fast,
                                  Exact exact) {
    const Floats d;
    const auto inside = hn::And(hn::Ge(a, hn::Set(d, low)), hn::Le(a, hn::Set(d, high)));
    if (HWY_LIKELY(hn::AllTrue(d, inside))) {
        return fast;
    }
    std::array<float, hn::MaxLanes(d)> lanes{};
    hn::StoreU(a, d, lanes.data());
    for (float& lane : lanes) {
        lane = exact(lane);
    }
    return hn::IfThenElse(inside, fast, hn::LoadU(d, lanes.data()));
}

template <class T>
T floor_quotient(T a, T b) {
    if (b == 0) {
        return 0;
    }
    if constexpr (std::is_signed_v<T>) {
        if (b == -1) {
            return static_cast<T>(0U - a);  // Dividing the least number would trap.
        }
        return (a / b) - (a % b != 0 && (a < 0) != (b < 0) ? 1 : 0);
    }
    return a / b;
}

// These return from the enclosing function if `name` is the operator's.
#define WINDROW_OPERATOR(kind, operator_name, expression)                          \
    if (name == (operator_name)) {                                                 \
        const auto function = []([[maybe_unused]] auto a, [[maybe_unused]] auto b) \
                                  HWY_ATTR { return expression; };                 \
        return kind##_loop<T, decltype(function)>;                                 \
    }
#define WINDROW_VECTOR(name, expression) WINDROW_OPERATOR(vector, name, expression)
#define WINDROW_SCALAR(name, expression) WINDROW_OPERATOR(scalar, name, expression)

/// Operators for which signed and unsigned integers are alike.
template <class T>
Loop find_wrapping_loop(std::string_view name) {
    WINDROW_VECTOR("add", hn::Add(a, b))
    WINDROW_VECTOR("subtract", hn::Sub(a, b))
    WINDROW_VECTOR("multiply", hn::Mul(a, b))
    WINDROW_VECTOR("equal", hn::Eq(a, b))
    WINDROW_VECTOR("not_equal", hn::Not(hn::Eq(a, b)))
    WINDROW_VECTOR("negative", hn::Neg(a))
    if constexpr (std::is_integral_v<T>) {
        WINDROW_VECTOR("bitwise_and", hn::And(a, b))
        WINDROW_VECTOR("bitwise_or", hn::Or(a, b))
        WINDROW_VECTOR("bitwise_xor", hn::Xor(a, b))
        WINDROW_VECTOR("copy", a)
    }
    return name == "select" ? select_loop : nullptr;
}

template <class T = float>
Loop find_float_loop(std::string_view name) {
    // Min() and Max() differ between processors for NaN, and for zeros of both signs.
    WINDROW_VECTOR("minimum", hn::IfThenElse(hn::Lt(a, b), a, b))
    WINDROW_VECTOR("maximum", hn::IfThenElse(hn::Gt(a, b), a, b))
    WINDROW_VECTOR("divide", hn::Div(a, b))
    WINDROW_SCALAR("power", std::pow(a, b))
    WINDROW_VECTOR("floor", hn::Floor(a))
    WINDROW_VECTOR("ceil", hn::Ceil(a))
    WINDROW_VECTOR("round", hn::Round(a))
    WINDROW_VECTOR("sqrt", hn::Sqrt(a))
    WINDROW_VECTOR("exp", within(-87, 88, a, hn::Exp(Floats(), a), expf))
    WINDROW_VECTOR("log", within(FLT_MIN, FLT_MAX, a, hn::Log(Floats(), a), logf))
    WINDROW_VECTOR("sin", within(-39000, 39000, a, hn::Sin(Floats(), a), sinf))
    WINDROW_VECTOR("cos", within(-39000, 39000, a, hn::Cos(Floats(), a), cosf))
    WINDROW_VECTOR("tanh", within(-FLT_MAX, FLT_MAX, a, hn::Tanh(Floats(), a), tanhf))
    WINDROW_VECTOR("to_signed",
                   hn::ConvertTo(hn::RebindToSigned<Floats>(), hn::IfThenZeroElse(hn::IsNaN(a), a)))
    WINDROW_VECTOR("to_unsigned",
                   hn::ConvertTo(Words(), hn::IfThenZeroElse(hn::IsNaN(a), hn::Min(a, b))))
    return find_wrapping_loop<float>(name);
}

template <class T>
Loop find_loop(std::string_view name) {
    WINDROW_VECTOR("less", hn::Lt(a, b))
    WINDROW_VECTOR("less_equal", hn::Le(a, b))
    WINDROW_VECTOR("greater", hn::Gt(a, b))
    WINDROW_VECTOR("greater_equal", hn::Ge(a, b))
    if constexpr (std::is_signed_v<T>) {
        WINDROW_VECTOR("abs", hn::Abs(a))
    }
    if constexpr (std::is_integral_v<T>) {
        WINDROW_VECTOR("minimum", hn::Min(a, b))
        WINDROW_VECTOR("maximum", hn::Max(a, b))
        WINDROW_SCALAR("floor_divide", floor_quotient(a, b))
        WINDROW_SCALAR("remainder",
                       b == 0 ? 0 : a - (floor_quotient(a, b) * static_cast<std::uint32_t>(b)))
        WINDROW_VECTOR("to_float", hn::ConvertTo(Floats(), a))
        return find_wrapping_loop<std::int32_t>(name == "abs" ? "copy" : name);
    } else {
        return find_float_loop(name);
    }
}

#undef WINDROW_SCALAR
#undef WINDROW_VECTOR
#undef WINDROW_OPERATOR

void widen(DType dtype, const void* in, std::uint32_t* out) {
    const Words d;
    const hn::Rebind<std::uint8_t, Words> d8;
    const hn::Rebind<std::uint16_t, Words> d16;
    const auto sign = hn::Set(d, is_signed_integer(dtype) ? 1U << ((8 * size_of(dtype)) - 1) : 0);
    const auto extended = [&](auto words) { return hn::Sub(hn::Xor(words, sign), sign); };
    for (std::size_t i = 0; i < block_size; i += hn::Lanes(d)) {
        if (size_of(dtype) == 1) {
            const auto bytes = hn::LoadU(d8, static_cast<const std::uint8_t*>(in) + i);
            hn::StoreU(extended(hn::PromoteTo(d, bytes)), d, out + i);
            continue;
        }
        const auto halves = hn::LoadU(d16, static_cast<const std::uint16_t*>(in) + i);
        auto words = extended(hn::PromoteTo(d, halves));
        if (dtype == DType::f16) {
            const auto floats =
                hn::PromoteTo(Floats(), hn::BitCast(hn::Rebind<hwy::float16_t, Words>(), halves));
            // Where Highway emulates the conversion, it reads infinities and NaNs as numbers.
            const auto special = hn::Eq(hn::And(words, hn::Set(d, 0x7c00)), hn::Set(d, 0x7c00));
            words =
                hn::Or(hn::BitCast(d, floats), hn::IfThenElseZero(special, hn::Set(d, 0x7f800000)));
        }
        hn::StoreU(words, d, out + i);
    }
}

void narrow(DType dtype, const std::uint32_t* in, void* out) {
    const Words d;
    const hn::Rebind<std::uint8_t, Words> d8;
    const hn::Rebind<std::uint16_t, Words> d16;
    const hn::Rebind<hwy::float16_t, Words> f16;
    for (std::size_t i = 0; i < block_size; i += hn::Lanes(d)) {
        const auto words = hn::LoadU(d, in + i);
        if (size_of(dtype) == 1) {
            hn::StoreU(hn::TruncateTo(d8, words), d8, static_cast<std::uint8_t*>(out) + i);
        } else {
            hn::StoreU(dtype != DType::f16
                           ? hn::TruncateTo(d16, words)
                           : hn::BitCast(d16, hn::DemoteTo(f16, hn::BitCast(Floats(), words))),
                       d16, static_cast<std::uint16_t*>(out) + i);
        }
    }
}

void stream_block(const Block& block, std::uint32_t* out) {
    const hn::CappedTag<std::uint32_t, allocation_padding / 4> d;
    for (std::size_t i = 0; i < block_size; i += hn::Lanes(d)) {
        hn::Stream(hn::Load(d, block.data() + i), d, out + i);
    }
}

/// An array's memory, as whole blocks of 32-bit values.
struct Column {
    std::byte* data = nullptr;
    DType dtype = DType::u32;

    [[nodiscard]] std::byte* at(std::int64_t index) const {
        return data + (index * size_of(dtype));
    }

    /// The block itself, if it can be used where it lies.
    [[nodiscard]] std::uint32_t* in_place(std::int64_t first, std::size_t size) const {
        return size_of(dtype) == 4 && size == block_size
                   ? reinterpret_cast<std::uint32_t*>(at(first))
                   : nullptr;
    }

    void load(std::int64_t first, std::size_t size, Block& block) const {
        if (size == block_size) {
            widen(dtype, at(first), block.data());
            return;
        }
        Block whole{};
        std::memcpy(whole.data(), at(first), size * size_of(dtype));
        if (size_of(dtype) == 4) {
            block = whole;
        } else {
            widen(dtype, whole.data(), block.data());
        }
    }

    void store(std::int64_t first, std::size_t size, const Block& block) const {
        if (size == block_size) {
            narrow(dtype, block.data(), at(first));
            return;
        }
        Block whole = block;
        if (size_of(dtype) != 4) {
            narrow(dtype, block.data(), whole.data());
        }
        std::memcpy(at(first), whole.data(), size * size_of(dtype));
    }
};

double to_number(std::uint32_t bits, DType computed) {
    if (computed == DType::f32) {
        return std::bit_cast<float>(bits);
    }
    return computed == DType::i32 ? static_cast<double>(static_cast<std::int32_t>(bits)) : bits;
}

void call_registered(const ElementwiseJob& job, Sources in, std::size_t size, std::uint32_t* out) {
    for (std::size_t i = 0; i < size; ++i) {
        const double result =
            job.op.cpu(to_number(in[0][i], job.computed), to_number(in[1][i], job.computed),
                       to_number(in[2][i], job.computed));
        if (job.op.gives == Operator::Gives::flags) {
            out[i] = result != 0 ? 1 : 0;
        } else if (job.computed == DType::f32) {
            out[i] = std::bit_cast<std::uint32_t>(static_cast<float>(result));
        } else {
            out[i] = std::abs(result) < 0x1p63 ? static_cast<std::int64_t>(result) : 0;
        }
    }
}

/// With no loop, calls a registered operator's function.
void run_range(const ElementwiseJob& job, Loop loop, std::int64_t begin, std::int64_t end) {
    HWY_ALIGN std::array<Block, 3> blocks;
    std::array<Column, 3> columns;
    for (std::size_t i = 0; i < blocks.size(); ++i) {
        const ElementwiseInput* const input = i < job.inputs.size() ? &job.inputs[i] : nullptr;
        if (input == nullptr || !input->array) {
            blocks[i].fill(input != nullptr ? input->bits : 0);
            continue;
        }
        const Column column{host_bytes(input->array), input->array.dtype()};
        if (input->kind == ElementwiseInput::Kind::each_element) {
            columns[i] = column;
        } else {
            column.load(0, 1, blocks[i]);
            blocks[i].fill(std::uint32_t{blocks[i][0]});
        }
    }

    const Column result{host_bytes(job.result), job.result.dtype()};
    const bool stream = capacity_bytes(job.result) >= stream_from_bytes;
    HWY_ALIGN Block results{};
    for (std::int64_t first = begin; first < end; first += block_size) {
        const std::size_t size = std::min<std::size_t>(block_size, end - first);
        Sources in{blocks[0].data(), blocks[1].data(), blocks[2].data()};
        for (std::size_t i = 0; i < in.size(); ++i) {
            if (columns[i].data == nullptr) {
                continue;
            }
            if (const std::uint32_t* const words = columns[i].in_place(first, size)) {
                in[i] = words;
            } else {
                columns[i].load(first, size, blocks[i]);
            }
        }
        std::uint32_t* const in_place = result.in_place(first, size);
        std::uint32_t* const out = in_place != nullptr && !stream ? in_place : results.data();
        if (loop != nullptr) {
            loop(in, out);
        } else {
            call_registered(job, in, size, out);
        }
        if (in_place == nullptr) {
            result.store(first, size, results);
        } else if (stream) {
            stream_block(results, in_place);
        }
    }
    if (stream) {
        hwy::FlushStream();
    }
}

Loop loop_for(const ElementwiseJob& job) {
    if (job.computed == DType::f32) {
        return find_loop<float>(job.op.name);
    }
    return job.computed == DType::i32 ? find_loop<std::int32_t>(job.op.name)
                                      : find_loop<std::uint32_t>(job.op.name);
}

void run_job(const ElementwiseJob& job) {
    const Loop loop = job.op.registered ? nullptr : loop_for(job);
    const std::int64_t size = capacity_elements(job.result);
    cpu::parallel_for(
        job.result.device(), size, size <= serial_size ? serial_size : grain,
        [&](std::int64_t begin, std::int64_t end) { run_range(job, loop, begin, end); });
}

}  // namespace
}  // namespace windrow::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace windrow::detail {

HWY_EXPORT(run_job);

void elementwise_cpu(const ElementwiseJob& job) {
    if (job.op.registered && !job.op.cpu) {
        fail(ErrorCode::unsupported, job.op.name,
             ": a CPU device cannot run WGSL, and the operator was registered without a cpu "
             "function");
    }
    HWY_DYNAMIC_DISPATCH(run_job)(job);
}

}  // namespace windrow::detail
#endif
