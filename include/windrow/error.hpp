#pragma once

#include <stdexcept>
#include <string>

namespace windrow {

/// Why a call failed. Later releases may add codes.
enum class ErrorCode {
    invalid_argument,  ///< The caller's input or options are wrong.
    unsupported,       ///< Valid, but not something this build or device can do.
    limit_exceeded,    ///< Past a stated limit, which the message names.
    no_adapter,        ///< No WebGPU adapter matches.
    shader,            ///< WGSL did not compile. The message has the line and column.
    out_of_memory,
    device_lost,
    io,        ///< A file could not be read or written.
    model,     ///< A model could not be loaded or run, or gave an unusable result.
    internal,  ///< A fault in Windrow or the driver.
};

/// The one exception type that Windrow throws.
class Error : public std::runtime_error {
public:
    Error(ErrorCode code, const std::string& message) : std::runtime_error(message), code_(code) {}

    [[nodiscard]] ErrorCode code() const noexcept { return code_; }

private:
    ErrorCode code_;
};

}  // namespace windrow
