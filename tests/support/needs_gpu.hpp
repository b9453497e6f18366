#pragma once

namespace windrow::test {

/// False only under `make test-arm`. There the CPU stands in for gpu() and its kin, so that the
/// rest of each test still runs.
bool tests_gpu();

/// There, ends the test at this point and reports it as skipped. For what only a GPU does.
void needs_gpu();

}  // namespace windrow::test
