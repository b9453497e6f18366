#pragma once

#include <cstddef>
#include <cstdint>

// The bytes of a PNG's rows as they are compressed: each less a guess from its neighbours.
namespace windrow::detail {

/// By their numbers in the file. The other three were the smallest on no picture that was tried.
enum class PngFilter : std::uint8_t { up = 2, paeth = 4 };

/// Each writes `count` samples to `to`, high byte first. `above` is the row before, or zeros.
void filter_row(PngFilter filter, const std::uint8_t* row, const std::uint8_t* above,
                std::int64_t count, int channels, std::byte* to);
void filter_row(PngFilter filter, const std::uint16_t* row, const std::uint16_t* above,
                std::int64_t count, int channels, std::byte* to);

/// The same with PngFilter::up, for the low 16 bits of labels. Returns all their bits together.
std::uint32_t filter_labels(const std::uint16_t* row, const std::uint16_t* above,
                            std::int64_t count, std::byte* to);
std::uint32_t filter_labels(const std::uint32_t* row, const std::uint32_t* above,
                            std::int64_t count, std::byte* to);

}  // namespace windrow::detail
