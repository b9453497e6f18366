#pragma once

#include <cstdint>
#include <optional>
#include <windrow/array.hpp>

// Scan, reduce, compact, sort and histogram, on the device that holds the input.
//
// Each takes slices, and arrays whose count is on the device, without a wait. An input holds at
// most 2^32 - 1 elements. Integer sums wrap at 32 bits. Float sums follow a fixed tree: they repeat
// exactly on one device, and are within 2e-5 times the sum of the magnitudes on any. All other
// results are the same bytes everywhere.
//
// Where arrays must be as long as each other and a count is on the device, they are taken to agree
// if their capacities do, and the least such count is used. Only if the capacities differ does the
// call wait, to compare the counts.
namespace windrow {

struct ScanOptions {
    bool inclusive = false;  ///< Whether a sum includes the element at its own position.
};

struct Scan {
    Array sums;   ///< Of the input's shape.
    Array total;  ///< Of shape (1).
};

/// Running sums of u32, i32 or f32 in row-major order. u8 and u16 are summed as u32.
Scan scan(const Array& values, const ScanOptions& options = {});
/// The sums of scan(): 3 1 4 gives 0 3 4.
Array exclusive_scan(const Array& values);
/// The sums of scan(): 3 1 4 gives 3 4 8.
Array inclusive_scan(const Array& values);

enum class Reduction { sum, min, max };

/// All elements of u32, i32 or f32 combined into an array of shape (1). u8 and u16 give u32.
/// No elements give 0, the type's greatest value and its least, which for floats are infinite.
/// Any NaN gives NaN. A least or greatest zero comes out as +0.
Array reduce(const Array& values, Reduction reduction = Reduction::sum);

/// The entries of `values` whose flag is not zero, in order. Their count stays on the device.
///
/// Flags are u8 or u32. As in NumPy's `values[flags]`, their shape is the start of the values'
/// shape, and the rest of it is one entry, of 4, 8, 12 or 16 bytes.
Array compact(const Array& values, const Array& flags);
/// The row-major positions of the flags that are not zero, in order, as u32.
Array compact_indices(const Array& flags);

/// Writes each entry whose flag is not zero to `output[offsets[i]]`, and drops those that would
/// fall past the output's capacity. `offsets` is u32 of the flags' shape, usually an exclusive scan
/// of ones and zeros; flagged entries must not share one. `output` shares no memory with the rest.
///
/// Returns `output` with a count on the device: the last offset, plus one if its flag is set, or
/// else the capacity if that is less.
Array compact_into(const Array& values, const Array& flags, const Array& offsets,
                   const Array& output);
/// The same for the flags' positions.
Array compact_indices_into(const Array& flags, const Array& offsets, const Array& output);

struct SortOptions {
    int key_bits = 32;  ///< Orders u32 keys by only this many low bits, which takes fewer passes.
};

/// One dimension of u32, i32 or f32 in ascending order, by a stable radix sort. As in NumPy, -0
/// equals +0 and NaNs come last. On a GPU the keys must fit one binding.
Array sort(const Array& keys, const SortOptions& options = {});

struct Sorted {
    Array keys;
    Array values;
};

/// sort(), with one u32, i32 or f32 value moving along with each key.
Sorted sort_by_key(const Array& keys, const Array& values, const SortOptions& options = {});

/// The two ends of a range of values, in the data's own units.
struct ValueRange {
    double low = 0;
    double high = 1;
};

struct HistogramOptions {
    std::int64_t bins = 256;  ///< 1 to 2^24.
    /// It is cut into equal bins. As in NumPy, a bin holds its lower edge, and the last holds both.
    /// Floats need a range. Without one, bin i counts the integer i.
    std::optional<ValueRange> range;
};

/// How many elements fall in each bin, as u32. Takes any type but f16. Elements outside the bins,
/// and NaNs, are not counted.
Array histogram(const Array& values, const HistogramOptions& options = {});

}  // namespace windrow
