// Sorting in each lane by Batcher's odd-even merge ("Sorting Networks and Their Applications",
// 1968). The compiler drops the steps behind ranks that are not used. Compiled once for each
// instruction set.
#if defined(WINDROW_MERGE) == defined(HWY_TARGET_TOGGLE)
#ifdef WINDROW_MERGE
#undef WINDROW_MERGE
#else
#define WINDROW_MERGE
#endif

#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace windrow::detail::HWY_NAMESPACE::merging {

namespace hn = hwy::HWY_NAMESPACE;

/// In ascending order, in each lane.
template <class V, int Count>
struct Run {
    V at[Count];
};

/// Element by element, since GCC keeps a run that is copied whole in memory.
template <class V, int Count>
HWY_INLINE void assign(Run<V, Count>& to, const Run<V, Count>& from) {
    HWY_UNROLL(32)
    for (int i = 0; i < Count; ++i) {
        to.at[i] = from.at[i];
    }
}

template <int First, class V, int Count>
HWY_INLINE auto every_other(const Run<V, Count>& run) {
    Run<V, (Count - First + 1) / 2> picked;
    HWY_UNROLL(16)
    for (int i = First; i < Count; i += 2) {
        picked.at[i / 2] = run.at[i];
    }
    return picked;
}

template <class V, int N, int M>
HWY_INLINE Run<V, N + M> merge(const Run<V, N>& a, const Run<V, M>& b) {
    Run<V, N + M> all;
    if constexpr (N < M) {
        assign(all, merge(b, a));
    } else if constexpr (M == 1) {
        V rising = b.at[0];
        HWY_UNROLL(16)
        for (int i = 0; i < N; ++i) {
            all.at[i] = hn::Min(a.at[i], rising);
            rising = hn::Max(a.at[i], rising);
        }
        all.at[N] = rising;
    } else {
        const auto even = merge(every_other<0>(a), every_other<0>(b));
        const auto odd = merge(every_other<1>(a), every_other<1>(b));
        constexpr int odds = (N / 2) + (M / 2);
        constexpr int evens = N + M - odds;
        all.at[0] = even.at[0];
        all.at[N + M - 1] = evens == odds ? odd.at[odds - 1] : even.at[evens - 1];
        HWY_UNROLL(16)
        for (int i = 0; i < odds - (evens == odds ? 1 : 0); ++i) {
            all.at[(2 * i) + 1] = hn::Min(odd.at[i], even.at[i + 1]);
            all.at[(2 * i) + 2] = hn::Max(odd.at[i], even.at[i + 1]);
        }
    }
    return all;
}

/// The runs part(First) to part(First + Count - 1), merged.
template <int Count, int First = 0, class Part>
HWY_INLINE auto merge_parts(const Part& part) {
    if constexpr (Count == 1) {
        return part(First);
    } else {
        const auto front = merge_parts<Count / 2, First>(part);
        return merge(front, merge_parts<Count - (Count / 2), First + (Count / 2)>(part));
    }
}

/// The upper middle of two runs together, of which the first is the longer.
template <class V, int N, int M>
HWY_INLINE V upper_middle(const Run<V, N>& a, const Run<V, M>& b) {
    constexpr int rank = (N + M) / 2;
    static_assert(M <= rank && rank < N);
    // Of each way to take rank + 1 from the two fronts, the greatest. The least of those is it.
    V middle = a.at[rank];
    HWY_UNROLL(16)
    for (int i = 0; i < M; ++i) {
        middle = hn::Min(middle, hn::Max(a.at[rank - 1 - i], b.at[i]));
    }
    return middle;
}

}  // namespace windrow::detail::HWY_NAMESPACE::merging
HWY_AFTER_NAMESPACE();

#endif
