#pragma once

#include <filesystem>
#include <memory>

#include "large/scratch.hpp"

namespace windrow::detail {

/// Room in the folder of `output`, since that of temporary files is often memory. It is a
/// PendingFile that is never committed, and so goes when the program does.
std::unique_ptr<large::Scratch> scratch_beside(const std::filesystem::path& output);

}  // namespace windrow::detail
