// The twin of volume_components.wgsl.
#include <algorithm>
#include <atomic>
#include <bit>
#include <numeric>
#include <utility>
#include <windrow/primitives.hpp>

#include "core/arithmetic.hpp"
#include "core/arrays.hpp"
#include "core/extents.hpp"
#include "core/fail.hpp"
#include "cpu/parallel.hpp"
#include "segment/piece_runs.hpp"
#include "segment/pixel_map.hpp"
#include "segment/volume_components.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "segment/volume_components_cpu.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "cpu/partial-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace windrow::detail::segment::HWY_NAMESPACE {
namespace {

using namespace detail::HWY_NAMESPACE::partial;

constexpr std::int64_t voxels_per_task = 1 << 16;

struct Bits {
    std::uint32_t filled;
    std::uint32_t starts;
};

template <class T>
class VolumeLabeller {
public:
    VolumeLabeller(const Array& values, const Extent& extent, int most_steps)
        : device_(values.device()),
          extent_(extent),
          most_steps_(most_steps),
          words_in_row_(ceil_div(extent.width, voxels_per_word)),
          values_(host_data<const T>(values)) {}

    Components labelled() {
        const std::uint32_t count = number_runs();
        const Array labels = Array::empty(device_, DType::u32, pixel_shape(extent_));
        auto* const voxels = host_data<std::uint32_t>(labels);
        for_each_row([&](std::int64_t row) { paint(row, voxels + (row * extent_.width)); });
        return {labels, upload(device_, std::array{count})};
    }

    PieceRuns listed() {
        PieceRuns pieces{device_, extent_, number_runs()};
        pieces.runs.resize(run_parents_.size());
        pieces.first_runs.assign(extent_.rows() + 1, run_parents_.size());
        for_each_row([&](std::int64_t row) {
            pieces.first_runs[row] = first_runs_[row * words_in_row_];
            list(row, pieces.runs.data());
        });
        return pieces;
    }

private:
    /// Leaves each run's label in place of its parent, and returns how many labels there are.
    std::uint32_t number_runs() {
        const std::int64_t words = extent_.rows() * words_in_row_;
        marks_ = Array::empty(device_, DType::u32, {words, 2});
        const Array counts = Array::empty(device_, DType::u32, {words});
        bits_ = host_data<Bits>(marks_);
        for_each_row([&](std::int64_t row) { mark_runs(row, host_data<std::uint32_t>(counts)); });
        runs_ = scan(counts);
        first_runs_ = host_data<const std::uint32_t>(runs_.sums);

        run_parents_.resize(runs_.total.read<std::uint32_t>()[0]);
        parents_ = run_parents_.data();
        std::iota(run_parents_.begin(), run_parents_.end(), 0U);
        for_each_row([&](std::int64_t row) { unite_runs(row); });
        // A parent comes before its child, so one pass in order numbers them all.
        std::uint32_t count = 0;
        for (std::uint32_t run = 0; run < run_parents_.size(); ++run) {
            parents_[run] = parents_[run] == run ? ++count : parents_[parents_[run]];
        }
        return count;
    }

    template <class Body>
    void for_each_row(const Body& body) const {
        cpu::parallel_for(device_, extent_.rows(), ceil_div(voxels_per_task, extent_.width),
                          [&](std::int64_t begin, std::int64_t end) {
                              for (std::int64_t row = begin; row < end; ++row) {
                                  body(row);
                              }
                          });
    }

    template <class D>
    static std::uint32_t bits_of(D d, hn::Mask<D> mask) {
        std::array<std::uint8_t, 8> bytes{};
        hn::StoreMaskBits(d, mask, bytes.data());
        return static_cast<std::uint32_t>(std::bit_cast<std::uint64_t>(bytes));
    }

    void mark_runs(std::int64_t row, std::uint32_t* counts) const {
        const hn::CappedTag<T, voxels_per_word> d;
        const auto lanes = static_cast<std::int64_t>(hn::Lanes(d));
        const std::int64_t width = extent_.width;
        const T* const values = values_ + (row * width);
        for (std::int64_t first = 0, word = row * words_in_row_; first < width;
             first += voxels_per_word, ++word) {
            Bits own{};
            for (std::int64_t x = first; x < std::min(first + voxels_per_word, width); x += lanes) {
                const auto here = load_up_to(d, values + x, width - x);
                const auto left =
                    x == 0 ? hn::Slide1Up(d, here) : load_up_to(d, values + x - 1, width - x);
                own.filled |= bits_of(d, hn::Ne(here, hn::Zero(d))) << (x - first);
                own.starts |= bits_of(d, hn::Ne(here, left)) << (x - first);
            }
            own.starts &= own.filled;
            bits_[word] = own;
            counts[word] = hwy::PopCount(own.starts);
        }
    }

    /// The run of a filled voxel. `bit` may be -1, for the last voxel of the word before.
    [[nodiscard]] std::uint32_t run_at(std::int64_t word, int bit) const {
        return first_runs_[word] +
               hwy::PopCount(bits_[word].starts & ((std::uint64_t{1} << (bit + 1)) - 1)) - 1;
    }

    [[nodiscard]] std::uint32_t parent_of(std::uint32_t run) const {
        return std::atomic_ref(parents_[run]).load(std::memory_order_relaxed);
    }

    /// Halves the path as it goes. Any ancestor will do as a parent, so a late store does no harm.
    [[nodiscard]] std::uint32_t find(std::uint32_t at) const {
        for (std::uint32_t parent = parent_of(at); parent != at;) {
            const std::uint32_t grandparent = parent_of(parent);
            if (grandparent != parent) {
                std::atomic_ref(parents_[at]).store(grandparent, std::memory_order_relaxed);
            }
            at = std::exchange(parent, grandparent);
        }
        return at;
    }

    void unite(std::uint32_t a, std::uint32_t b) const {
        while ((a = find(a)) != (b = find(b))) {
            std::uint32_t later = std::max(a, b);
            if (std::atomic_ref(parents_[later]).compare_exchange_weak(later, std::min(a, b))) {
                break;
            }
        }
    }

    /// At each contact, the voxel of row `a` with that of row `b`, or with the one to its left.
    HWY_INLINE void unite_at(std::uint32_t contacts, std::int64_t column, std::int64_t a,
                             std::int64_t b, int shift) const {
        for (; contacts != 0; contacts &= contacts - 1) {
            const int bit = std::countr_zero(contacts);
            const std::int64_t x = (column * voxels_per_word) + bit;
            if (values_[(a * extent_.width) + x] == values_[(b * extent_.width) + x - shift]) {
                unite(run_at((a * words_in_row_) + column, bit),
                      run_at((b * words_in_row_) + column, bit - shift));
            }
        }
    }

    /// The voxels that follow the end of a run.
    static std::uint32_t after_runs(Bits before, Bits own) {
        return ((own.filled << 1) | (before.filled >> 31)) & (~own.filled | own.starts);
    }

    /// Two runs unite where they first lie side by side, or where one starts just after the other
    /// ends.
    void unite_rows(std::int64_t a, std::int64_t b, int steps) const {
        if (steps > most_steps_ || is_empty(b)) {
            return;
        }
        Bits before_a{};
        Bits before_b{};
        for (std::int64_t column = 0; column < words_in_row_; ++column) {
            const Bits in_a = bits_[(a * words_in_row_) + column];
            const Bits in_b = bits_[(b * words_in_row_) + column];
            if ((in_a.starts | in_b.starts) != 0) {
                unite_at(in_a.filled & in_b.filled & (in_a.starts | in_b.starts), column, a, b, 0);
                if (steps < most_steps_) {
                    unite_at(in_a.starts & after_runs(before_b, in_b), column, a, b, 1);
                    unite_at(in_b.starts & after_runs(before_a, in_a), column, b, a, 1);
                }
            }
            before_a = in_a;
            before_b = in_b;
        }
    }

    [[nodiscard]] bool is_empty(std::int64_t row) const {
        return run_at(((row + 1) * words_in_row_) - 1, 31) + 1 == first_runs_[row * words_in_row_];
    }

    void unite_runs(std::int64_t row) const {
        if (is_empty(row)) {
            return;
        }
        const std::int64_t y = row % extent_.height;
        if (y > 0) {
            unite_rows(row, row - 1, 1);
        }
        for (const int down : {0, -1, 1}) {
            if (row >= extent_.height && y + down >= 0 && y + down < extent_.height) {
                unite_rows(row, row - extent_.height + down, 1 + std::abs(down));
            }
        }
    }

    void paint(std::int64_t row, std::uint32_t* labels) const {
        std::fill_n(labels, extent_.width, 0);
        for (std::int64_t word = row * words_in_row_; word < (row + 1) * words_in_row_;
             ++word, labels += voxels_per_word) {
            const Bits own = bits_[word];
            for (std::uint32_t rest = own.filled; rest != 0;) {
                const int begin = std::countr_zero(rest);
                const std::uint64_t goes_on =
                    std::uint64_t{own.filled & ~own.starts} >> (begin + 1);
                const int end = begin + 1 + std::countr_one(goes_on);
                std::fill(labels + begin, labels + end, parents_[run_at(word, begin)]);
                rest &= static_cast<std::uint32_t>(~std::uint64_t{0} << end);
            }
        }
    }

    void list(std::int64_t row, PieceRun* runs) const {
        std::uint32_t begun = first_runs_[row * words_in_row_];
        std::uint32_t ended = begun;
        std::uint32_t first = as_u32(row * extent_.width);
        Bits before{};
        for (std::int64_t column = 0; column < words_in_row_; ++column, first += voxels_per_word) {
            const Bits own = bits_[(row * words_in_row_) + column];
            for (std::uint32_t rest = own.starts; rest != 0; rest &= rest - 1, ++begun) {
                runs[begun] = {parents_[begun] - 1, first + std::countr_zero(rest),
                               as_u32((row + 1) * extent_.width)};
            }
            for (std::uint32_t rest = after_runs(before, own); rest != 0; rest &= rest - 1) {
                runs[ended++].end = first + std::countr_zero(rest);
            }
            before = own;
        }
    }

    Device device_;
    Extent extent_;
    int most_steps_;
    std::int64_t words_in_row_;
    const T* values_;
    Array marks_;
    Scan runs_;
    std::vector<std::uint32_t> run_parents_;
    // Into those three.
    Bits* bits_ = nullptr;
    const std::uint32_t* first_runs_ = nullptr;
    std::uint32_t* parents_ = nullptr;
};

Components label_volume(const Array& values, const Extent& extent, int most_steps) {
    switch (size_of(values.dtype())) {
        case 1:
            return VolumeLabeller<std::uint8_t>(values, extent, most_steps).labelled();
        case 2:
            return VolumeLabeller<std::uint16_t>(values, extent, most_steps).labelled();
        default:
            return VolumeLabeller<std::uint32_t>(values, extent, most_steps).labelled();
    }
}

PieceRuns list_pieces(const Array& flags, const Extent& extent, int most_steps) {
    return VolumeLabeller<std::uint8_t>(flags, extent, most_steps).listed();
}

}  // namespace
}  // namespace windrow::detail::segment::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace windrow::detail::segment {

HWY_EXPORT(label_volume);
HWY_EXPORT(list_pieces);

PieceRuns find_piece_runs(std::string_view operation, const Array& flags, const Extent& extent,
                          int most_steps) {
    if (extent.pixels() > max_pixels) {
        fail(ErrorCode::limit_exceeded, operation, ": at most ", max_pixels, " pixels, got ",
             extent.pixels());
    }
    return HWY_DYNAMIC_DISPATCH(list_pieces)(flags, extent, most_steps);
}

Components volume_components_cpu(const Array& values, const Extent& extent, int most_steps) {
    return HWY_DYNAMIC_DISPATCH(label_volume)(values, extent, most_steps);
}

}  // namespace windrow::detail::segment
#endif
