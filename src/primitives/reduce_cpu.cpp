#include <algorithm>
#include <cmath>
#include <vector>

#include "core/arithmetic.hpp"
#include "core/arrays.hpp"
#include "cpu/parallel.hpp"
#include "primitives/reduce.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "primitives/reduce_cpu.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace windrow::detail::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

template <Reduction reduction, class V>
HWY_INLINE V combine(V partial, V values) {
    if constexpr (reduction == Reduction::sum) {
        return hn::Add(partial, values);
    } else {
        const V extreme =
            reduction == Reduction::min ? hn::Min(partial, values) : hn::Max(partial, values);
        if constexpr (hwy::IsFloat<hn::TFromV<V>>()) {
            // Instruction sets differ on NaNs. One with all bits set stays, whatever Min() does.
            const auto unordered = hn::IsEitherNaN(partial, values);
            return hn::Or(extreme, hn::VecFromMask(hn::DFromV<V>(), unordered));
        } else {
            return extreme;
        }
    }
}

template <Reduction reduction, class T>
T reduce_run(const T* values, std::int64_t size) {
    const hn::ScalableTag<T> d;
    const auto lanes = static_cast<std::int64_t>(hn::Lanes(d));
    const auto identity = hn::Set(d, identity_of<T>(reduction));
    auto a = identity;
    auto b = identity;
    auto c = identity;
    auto e = identity;
    std::int64_t i = 0;
    for (; i + (4 * lanes) <= size; i += 4 * lanes) {
        a = combine<reduction>(a, hn::LoadU(d, values + i));
        b = combine<reduction>(b, hn::LoadU(d, values + i + lanes));
        c = combine<reduction>(c, hn::LoadU(d, values + i + (2 * lanes)));
        e = combine<reduction>(e, hn::LoadU(d, values + i + (3 * lanes)));
    }
    for (; i < size; i += lanes) {
        a = combine<reduction>(a, hn::LoadNOr(identity, d, values + i, size - i));
    }
    a = combine<reduction>(combine<reduction>(a, b), combine<reduction>(c, e));

    if constexpr (reduction == Reduction::sum) {
        return hn::ReduceSum(d, a);
    } else {
        const T extreme = reduction == Reduction::min ? hn::ReduceMin(d, a) : hn::ReduceMax(d, a);
        if constexpr (hwy::IsFloat<T>()) {
            // Adding zero turns -0 into +0.
            return hn::AllFalse(d, hn::IsNaN(a)) ? extreme + 0
                                                 : std::numeric_limits<T>::quiet_NaN();
        } else {
            return extreme;
        }
    }
}

template <class T>
T extreme_of(const T* values, std::int64_t size, Reduction reduction) {
    return reduction == Reduction::min ? reduce_run<Reduction::min>(values, size)
                                       : reduce_run<Reduction::max>(values, size);
}

std::uint32_t sum_integers(const std::uint32_t* values, std::int64_t size) {
    return reduce_run<Reduction::sum>(values, size);
}

double sum_floats(const float* values, std::int64_t size) {
    double sum = 0;
    for (std::int64_t i = 0; i < size; i += float_run) {
        sum += reduce_run<Reduction::sum>(values + i, std::min(float_run, size - i));
    }
    return sum;
}

}  // namespace
}  // namespace windrow::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace windrow::detail {
namespace {

/// 512 KiB: less is not worth waking a thread for. Fixed, so that float sums are too.
constexpr std::int64_t block_size = 1 << 17;

/// Applies `reduce_block` to each block, and then to the blocks' results.
template <class T, class ReduceBlock>
Array reduce_blocks(const Array& values, const ReduceBlock& reduce_block) {
    const Device device = values.device();
    const T* const data = host_data<T>(values);
    const std::int64_t size = capacity_elements(values);
    Array result = Array::empty(device, values.dtype(), {1});
    if (size <= block_size) {
        *host_data<T>(result) = reduce_block(data, size);
        return result;
    }
    std::vector<T> partials(ceil_div(size, block_size));
    cpu::parallel_for(device, size, block_size, [&](std::int64_t begin, std::int64_t end) {
        for (std::int64_t i = begin; i < end; i += block_size) {
            partials[i / block_size] = reduce_block(data + i, std::min(block_size, end - i));
        }
    });
    *host_data<T>(result) = reduce_block(partials.data(), std::ssize(partials));
    return result;
}

template <class T>
Array sum(const Array& values) {
    return reduce_blocks<T>(values, [](const T* data, std::int64_t size) {
        return static_cast<T>(sum_of(data, size));
    });
}

template <class T>
Array extreme(const Array& values, Reduction reduction) {
    HWY_EXPORT_T(Table, extreme_of<T>);
    return reduce_blocks<T>(values, [&](const T* data, std::int64_t size) {
        return HWY_DYNAMIC_DISPATCH_T(Table)(data, size, reduction);
    });
}

}  // namespace

HWY_EXPORT(sum_integers);
HWY_EXPORT(sum_floats);

std::uint32_t sum_of(const std::uint32_t* values, std::int64_t size) {
    return HWY_DYNAMIC_DISPATCH(sum_integers)(values, size);
}

double sum_of(const float* values, std::int64_t size) {
    return HWY_DYNAMIC_DISPATCH(sum_floats)(values, size);
}

Array reduce_cpu(const Array& values, Reduction reduction) {
    if (values.dtype() == DType::f32) {
        return reduction == Reduction::sum ? sum<float>(values) : extreme<float>(values, reduction);
    }
    if (reduction == Reduction::sum) {
        return sum<std::uint32_t>(values);
    }
    return values.dtype() == DType::i32 ? extreme<std::int32_t>(values, reduction)
                                        : extreme<std::uint32_t>(values, reduction);
}

}  // namespace windrow::detail
#endif
