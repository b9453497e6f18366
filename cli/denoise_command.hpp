#pragma once

#include <windrow/filters.hpp>

#include "job.hpp"

// What `denoise` shares with `segment --denoise`.
namespace windrow::cli {

void add_denoise_flags(Flags& flags, DenoiseOptions& options);

}  // namespace windrow::cli
