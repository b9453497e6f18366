#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>
#include <windrow/batch.hpp>
#include <windrow/kernel.hpp>
#include <windrow/raster.hpp>

// The kernels of built-in operations, which list their dispatches on a gpu::Recorder.
//
// The build embeds every .wgsl file under src/. Before compiling, these lines are expanded:
//
//   #import "gpu/samples.wgsl"    another file, once however often it is named
//   #if EXPRESSION                with #elif, #else and #endif
//   #for i in FIRST..END          repeats the lines up to #endfor, without adding braces
//   #define NAME EXPRESSION       names an integer for later expressions
//   ${EXPRESSION}                 anywhere in a line: its value, or the text of a define
//
// Expressions are integer C: + - * / % << >> & | ^ comparisons && || ! min() max() and brackets.
// `NAME == word` compares a define's text.
namespace windrow::detail::gpu {

struct Define {
    Define(std::string_view define, std::string_view text) : name(define), value(text) {}
    Define(std::string_view define, std::int64_t number)
        : name(define), value(std::to_string(number)) {}

    std::string name;
    std::string value;
};
using Defines = std::vector<Define>;

/// `defines`, and those that describe a raster to "gpu/samples.wgsl" and its importer:
/// SAMPLE_BYTES, CHANNELS, HAS_ALPHA, and COLORS, the channels other than alpha.
inline Defines with_samples(const RasterFormat& format, Defines defines = {}) {
    defines.insert(defines.end(), {{"SAMPLE_BYTES", size_of(format.dtype)},
                                   {"CHANNELS", format.channels.count},
                                   {"HAS_ALPHA", format.channels.has_alpha()},
                                   {"COLORS", format.channels.colors()}});
    return defines;
}

/// An entry point of an embedded shader such as "filters/median.wgsl", compiled on first use.
/// Defines should depend on options and types, not on sizes: each set costs a compile.
Kernel builtin(const Device& device, std::string_view file, std::string_view entry_point,
               const Defines& defines = {});

/// At least `count` workgroups, folded into x and y where one axis cannot hold them. The shader
/// finds its number with flat_workgroup() of "gpu/dispatch.wgsl", and must test it against the
/// count.
DispatchSize spread(const Device& device, std::int64_t count);

/// The device's limits, without the cost of Device::info().
const DeviceLimits& limits(const Device& device);

/// Throws ErrorCode::limit_exceeded, naming the limit, if one binding cannot hold `bytes`.
void require_fits_binding(std::string_view operation, const Device& device, std::int64_t bytes);

}  // namespace windrow::detail::gpu
