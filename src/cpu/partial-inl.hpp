// Loads and stores near the end of a row, compiled once for each instruction set. Whole vectors
// take the fast instructions, which some processors lack for partial ones.
#if defined(WINDROW_PARTIAL_VECTORS) == defined(HWY_TARGET_TOGGLE)
#ifdef WINDROW_PARTIAL_VECTORS
#undef WINDROW_PARTIAL_VECTORS
#else
#define WINDROW_PARTIAL_VECTORS
#endif

#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace windrow::detail::HWY_NAMESPACE::partial {

namespace hn = hwy::HWY_NAMESPACE;

/// Lanes from `count` on are zero.
template <class D>
HWY_INLINE hn::Vec<D> load_up_to(D d, const hn::TFromD<D>* from, std::size_t count) {
    return count >= hn::Lanes(d) ? hn::LoadU(d, from) : hn::LoadN(d, from, count);
}

template <class D>
HWY_INLINE void store_up_to(hn::Vec<D> values, D d, hn::TFromD<D>* to, std::size_t count) {
    if (count >= hn::Lanes(d)) {
        hn::StoreU(values, d, to);
    } else {
        hn::StoreN(values, d, to, count);
    }
}

}  // namespace windrow::detail::HWY_NAMESPACE::partial
HWY_AFTER_NAMESPACE();

#endif
