#pragma once

#include "flags.hpp"
#include "job.hpp"

namespace windrow::cli {

/// --bands, and as far as the job takes them --volume, --spacing and --simplify.
void add_data_flags(Flags& flags, const JobTraits& traits, Settings& settings);

/// Refuses those that do not go together.
void check_data_flags(const Flags& flags, const Settings& settings);

}  // namespace windrow::cli
