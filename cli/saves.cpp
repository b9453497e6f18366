#include "saves.hpp"

#include <algorithm>

#include "io/extensions.hpp"
#include "io/notes.hpp"
#include "io/write_data.hpp"
#include "io/write_image.hpp"

namespace windrow::cli {
namespace {

/// Amounts add up, and of other facts the last stands.
void add_facts(Item& item, const Item& frame) {
    for (const auto& fact : frame.facts) {
        const auto sum = std::ranges::find(item.facts, fact.first, [](auto& f) { return f.first; });
        if (sum == item.facts.end()) {
            item.facts.push_back(fact);
        } else if (!fact.first.ends_with('s')) {
            *sum = fact;
        } else if (auto* const whole = std::get_if<std::int64_t>(&sum->second)) {
            *whole += std::get<std::int64_t>(fact.second);
        } else if (auto* const real = std::get_if<double>(&sum->second)) {
            *real += std::get<double>(fact.second);
        }
    }
}

}  // namespace

void add_note(Item& item, const std::string& note) {
    if (std::ranges::count(item.notes, note) == 0) {
        item.notes.push_back(note);
    }
}

void note_losses(Item& item, const detail::DecodedFile& file, const std::vector<Save>& saves) {
    const auto is_image = [](const Output& output) {
        return output.content == Content::picture ||
               (output.content == Content::labels && detail::extension_of(output.path) != ".npy");
    };
    if (!file.metadata.empty() && std::ranges::any_of(item.outputs, is_image)) {
        add_note(item, "its " + detail::listed(file.metadata) +
                           (file.metadata.size() > 1 ? " were" : " was") + " left out");
    }
    for (const Output& output : item.outputs) {
        if (output.content != Content::labels) {
            continue;
        }
        if (const std::string loss = detail::label_loss(output.path, file); !loss.empty()) {
            add_note(item, output.path.string() + " " + loss);
        }
    }
    for (const Save& save : saves) {
        const auto* const picture = save.target<PictureSave>();
        if (picture == nullptr) {
            continue;
        }
        for (const std::string& loss :
             detail::losses_in(picture->path, picture->image, picture->options,
                               picture->animation.milliseconds)) {
            add_note(item, loss);
        }
    }
}

void AnimationSaves::add(Item& item, const Item& frame, const std::vector<Save>& saves) {
    for (std::size_t i = 0; i < saves.size(); ++i) {
        const PictureSave& picture = *saves[i].target<PictureSave>();
        const Image& image = picture.image;
        if (image.width() * image.height() > max_pixels_ / std::ssize(source_.frames)) {
            detail::fail(ErrorCode::limit_exceeded, "a result of ", image.width(), "x",
                         image.height(), " in ", source_.frames.size(),
                         " frames is more than the limit of ", max_pixels_,
                         " pixels, which --max-pixels moves");
        }
        if (i == saves_.size()) {
            saves_.push_back(picture);
            saves_[i].animation = {{}, source_.milliseconds, source_.plays};
        }
        saves_[i].animation.frames.push_back(image);
    }
    for (const std::string& note : frame.notes) {
        add_note(item, note);
    }
    add_facts(item, frame);
}

std::vector<Save> AnimationSaves::finish(Item& item) {
    item.facts.emplace_back("frames", std::int64_t{std::ssize(source_.frames)});
    return {std::make_move_iterator(saves_.begin()), std::make_move_iterator(saves_.end())};
}

}  // namespace windrow::cli
