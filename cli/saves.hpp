#pragma once

#include <vector>

#include "io/read_image.hpp"
#include "job.hpp"

// From what a job computes to what is written, with notes of all that is lost on the way.
namespace windrow::cli {

/// Adds the note unless the item has it.
void add_note(Item& item, const std::string& note);

/// Names what the input had, and the images among its outputs do not get.
void note_losses(Item& item, const detail::DecodedFile& file, const std::vector<Save>& saves);

/// Gathers the pictures that a job makes of each frame into one animation for each output.
class AnimationSaves {
public:
    AnimationSaves(const detail::Animation& source, std::int64_t max_pixels)
        : source_(source), max_pixels_(max_pixels) {}

    /// Adds the notes and figures of `frame` to those of `item`.
    void add(Item& item, const Item& frame, const std::vector<Save>& saves);
    [[nodiscard]] std::vector<Save> finish(Item& item);

private:
    const detail::Animation& source_;
    std::int64_t max_pixels_;
    std::vector<PictureSave> saves_;
};

}  // namespace windrow::cli
