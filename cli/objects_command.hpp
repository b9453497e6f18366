#pragma once

#include "job.hpp"

namespace windrow::cli {

std::unique_ptr<Job> objects_job();

}  // namespace windrow::cli
