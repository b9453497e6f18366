#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <windrow/image.hpp>

#include "large/lattice.hpp"

namespace windrow::detail::large {

/// Room outside memory, such as a temporary file. Only what was written is read.
class Scratch {
public:
    virtual ~Scratch() = default;

    virtual void write(std::int64_t offset, std::span<const std::byte> bytes) = 0;
    virtual void read(std::int64_t offset, std::span<std::byte> bytes) = 0;
};

/// An image in such room, which is written and read in parts on a CPU device.
class ScratchImage {
public:
    /// With `rows`, it holds only that many, and each replaces the one so far above it.
    ScratchImage(std::unique_ptr<Scratch> scratch, RasterFormat format, std::int64_t rows = 0);

    /// Either all parts have a mask, or none.
    void write(const Box& part, const Image& image);
    [[nodiscard]] Image read(const Device& cpu, const Box& part) const;

private:
    /// Calls move(offset in the scratch, bytes) for each row of the samples and of the mask.
    template <class Move>
    void for_each_row(const Box& part, const Raster& raster, const Move& move) const;

    std::unique_ptr<Scratch> scratch_;
    RasterFormat format_;
    std::int64_t rows_;
    bool has_mask_ = false;
};

}  // namespace windrow::detail::large
