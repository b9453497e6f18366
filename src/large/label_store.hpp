#pragma once

#include <cstdint>
#include <memory>
#include <vector>
#include <windrow/regions.hpp>

#include "large/scratch.hpp"

namespace windrow::detail::large {

/// The labels of a part of an image, counted from 1 so that their tables are short.
struct LocalRegions {
    Box box;
    Array labels;
    std::vector<std::uint32_t> names;  ///< Label i + 1 is names[i] in the whole image.

    /// Those of a smaller part, with the same rows.
    [[nodiscard]] Regions of(const Box& part) const;
};

/// The labels of an image of two axes, as runs in scratch room. All is on a CPU device.
class LabelStore {
public:
    LabelStore(Device cpu, std::unique_ptr<Scratch> scratch);

    void add(const Box& core, const Array& labels);
    /// Of any part that has been added.
    [[nodiscard]] LocalRegions read(const Box& part);

private:
    struct Entry {
        Box core;
        std::int64_t offset = 0;
        std::size_t runs = 0;
    };

    Device cpu_;
    std::unique_ptr<Scratch> scratch_;
    std::vector<Entry> entries_;
    std::int64_t size_ = 0;
    std::vector<std::uint32_t> local_;  ///< For each label. Between reads, all are 0.
};

}  // namespace windrow::detail::large
