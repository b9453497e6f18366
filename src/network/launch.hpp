#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "gpu/shaders.hpp"
#include "network/memory.hpp"
#include "network/weights.hpp"

namespace windrow::detail::network {

/// Pairs are x and then y. For each view, `moves` has an offset, a channel, 0 and the start of its
/// list for each axis, and `origins` an offset, a channel, padding and the offset between planes.
struct StepParams {
    std::array<std::array<std::int32_t, 4>, 16> moves;
    std::array<std::array<std::int32_t, 4>, 4> origins;
    std::array<float, 4> fills;
    std::array<std::int32_t, 2> source_size;
    std::array<std::int32_t, 2> taps;
    std::array<std::int32_t, 2> stride;
    std::array<std::int32_t, 2> dilation;
    std::array<std::int32_t, 2> pad;
    std::array<std::int32_t, 2> spread;
    std::array<std::int32_t, 2> crop;
    std::array<std::int32_t, 2> size;
    std::array<std::uint32_t, 2> tiles;
    std::uint32_t blocks;
    std::int32_t images;
    std::int32_t channels;
    std::int32_t planes;
    std::uint32_t source_planes;
    std::uint32_t zeros;
    std::int32_t result_start;
    std::int32_t result_image_step;
    std::int32_t core_table;
    std::uint32_t first_workgroup;
    std::uint32_t end_workgroup;
};

/// A step as its kernel takes it, with nothing of a device in it yet.
struct Launch {
    std::string_view file;
    gpu::Defines defines;
    StepParams params{};
    std::vector<std::array<std::int32_t, 4>> constants;
    std::optional<WeightLayout> weights;
    int result_buffer = 0;
    std::vector<int> read_buffers;
    std::int64_t workgroups = 0;
    double seconds = 0;  ///< On an H100.
};

/// Every buffer must have less than 4 GiB, so that offsets fit their 32 bits.
Launch make_launch(const Program& program, const Step& step, const Memory& memory,
                   const Tuning& tuning, Precision precision);

}  // namespace windrow::detail::network
