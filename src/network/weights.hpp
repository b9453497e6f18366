#pragma once

#include <cstddef>
#include <cstdint>
#include <variant>
#include <vector>

#include "network/program.hpp"
#include "network/tuning.hpp"

// A convolution's weights, in the order in which its kernel reads them.
namespace windrow::detail::network {

/// How direct.wgsl goes through one convolution.
struct DirectLayout {
    DirectLayout(const Convolution& convolution, const DirectShape& most);

    std::int64_t rows = 0;
    std::int64_t planes = 0;
    std::int64_t patch_y = 1;
    std::int64_t patch_x = 1;
    std::int64_t depth = 0;
    std::int64_t source_planes = 0;          ///< That each block of planes reads,
    std::vector<std::int64_t> first_planes;  ///< and the first of them.
};

using WeightLayout = std::variant<WinogradShape, DirectLayout>;

WeightLayout choose_layout(const Convolution& convolution, const Tuning& tuning);
std::int64_t packed_bytes(const Convolution& convolution, const WeightLayout& layout,
                          Precision precision);
std::vector<std::byte> pack(const Convolution& convolution, const WeightLayout& layout,
                            Precision precision);

}  // namespace windrow::detail::network
