#include "large/label_store.hpp"

#include <algorithm>
#include <utility>

#include "core/arrays.hpp"
#include "large/runs.hpp"
#include "large/windows.hpp"

namespace windrow::detail::large {

Regions LocalRegions::of(const Box& part) const {
    return {crop(labels, box, part), std::ssize(names)};
}

LabelStore::LabelStore(Device cpu, std::unique_ptr<Scratch> scratch)
    : cpu_(std::move(cpu)), scratch_(std::move(scratch)) {}

void LabelStore::add(const Box& core, const Array& labels) {
    const std::vector<Run> runs = runs_of(labels, core.width());
    const std::span bytes = std::as_bytes(std::span(runs));
    scratch_->write(size_, bytes);
    entries_.push_back({core, size_, runs.size()});
    size_ += std::ssize(bytes);
    const std::size_t largest = std::ranges::max(runs, {}, &Run::label).label;
    local_.resize(std::max(local_.size(), largest + 1));
}

LocalRegions LabelStore::read(const Box& part) {
    LocalRegions found{part, Array::empty(cpu_, DType::u32, {part.rows(), part.width()}), {}};
    auto* const labels = host_data<std::uint32_t>(found.labels);
    const auto paint = [&](const Claim& run) {
        const Claim shown = inside(run, part);
        if (shown.begin == shown.end) {
            return;
        }
        if (shown.label != 0 && local_[shown.label] == 0) {
            found.names.push_back(shown.label);
            local_[shown.label] = found.names.size();
        }
        std::fill_n(labels + part.index(shown.z, shown.y, shown.begin), shown.end - shown.begin,
                    local_[shown.label]);
    };
    for (const Entry& entry : entries_) {
        if (entry.core.overlaps(part)) {
            std::vector<Run> runs(entry.runs);
            scratch_->read(entry.offset, std::as_writable_bytes(std::span(runs)));
            for_each_run(runs, entry.core, paint);
        }
    }
    for (const std::uint32_t name : found.names) {
        local_[name] = 0;
    }
    return found;
}

}  // namespace windrow::detail::large
