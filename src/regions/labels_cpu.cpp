#include "regions/labels.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "regions/labels_cpu.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "cpu/partial-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace windrow::detail::HWY_NAMESPACE {
namespace {

using namespace partial;

std::int64_t differences(const std::uint32_t* a, const std::uint32_t* b, std::int64_t count,
                         std::uint32_t* positions) {
    const hn::ScalableTag<std::uint32_t> d;
    const auto lanes = static_cast<std::int64_t>(hn::Lanes(d));
    std::int64_t found = 0;
    for (std::int64_t i = 0; i < count; i += lanes) {
        const auto differ =
            hn::Ne(load_up_to(d, a + i, count - i), load_up_to(d, b + i, count - i));
        // Not CompressStore(), which AMD's AVX-512 takes many times as long over.
        hn::StoreU(hn::Compress(hn::Iota(d, i), differ), d, positions + found);
        found += static_cast<std::int64_t>(hn::CountTrue(d, differ));
    }
    return found;
}

}  // namespace
}  // namespace windrow::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace windrow::detail {

HWY_EXPORT(differences);

std::int64_t find_differences(const std::uint32_t* a, const std::uint32_t* b, std::int64_t count,
                              std::uint32_t* positions) {
    return HWY_DYNAMIC_DISPATCH(differences)(a, b, count, positions);
}

}  // namespace windrow::detail
#endif
