#pragma once

// How long work takes is estimated, never measured, so that the same calls always make the same
// submits. Estimates are in seconds on an H100. A laptop's GPU can be 50 times slower, and Windows
// resets one whose submit has run for 2 s.
namespace windrow::detail::gpu {

/// What a kernel that only moves memory reaches.
inline constexpr double memory_bytes_per_second = 3e12;

/// What a submit and its pass cost, on the host and on the GPU alike.
inline constexpr double submit_cost_seconds = 20e-6;

/// Commands share a submit up to this. It leaves room for estimates that are 20 times too low.
inline constexpr double longest_submit_seconds = 2e-3;

/// Work is cut into blocks so that one dispatch, which then has a submit to itself, stays within
/// this.
inline constexpr double longest_dispatch_seconds = 10e-3;

}  // namespace windrow::detail::gpu
