#pragma once

#include <future>
#include <vector>
#include <windrow/device.hpp>
#include <windrow/dtype.hpp>

namespace windrow {

/// Built-in operations, with their default options. Later releases may add more.
enum class Builtin {
    denoise,
    superpixels,
    slic,
    regions,  ///< Statistics, adjacency, merging and drawing.
    tiles,    ///< Cutting and stitching.
    scan,
    reduce,
    compact,
    sort,
};

/// What the operations will be given.
struct CompileAheadOptions {
    int channels = 3;
    DType sample_dtype = DType::u8;    ///< Of images.
    DType element_dtype = DType::u32;  ///< Of the primitives' arrays.
};

/// Built-in kernels compile on first use, which takes tens of milliseconds each. This compiles them
/// now, on other threads, by running each operation on a tiny input. A call that needs a kernel
/// meanwhile waits for just that one. The future's destructor waits for all.
///
/// For other options, do the same: run the operation once, on a small input, on any thread.
[[nodiscard]] std::future<void> compile_ahead(const Device& device, std::vector<Builtin> operations,
                                              const CompileAheadOptions& options = {});

}  // namespace windrow
