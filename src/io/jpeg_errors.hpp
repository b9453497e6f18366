#pragma once

#include <array>
#include <csetjmp>
#include <cstdio>
// It needs <cstdio> first.
#include <jpeglib.h>

namespace windrow::detail {

/// libjpeg's handler of errors, which may not return, and so jumps.
struct JpegErrors : jpeg_error_mgr {
    JpegErrors() {
        jpeg_std_error(this);
        error_exit = [](j_common_ptr codec) {
            auto& errors = *static_cast<JpegErrors*>(codec->err);
            errors.format_message(codec, errors.message.data());
            std::longjmp(errors.landing, 1);
        };
        output_message = [](j_common_ptr) {};
    }

    /// Whether `calls` ran to its end. A jump out of it runs no destructor, so it must own nothing.
    template <class Calls>
    [[nodiscard]] bool survives(const Calls& calls) {
        if (setjmp(landing) != 0) {
            return false;
        }
        calls();
        return true;
    }

    std::array<char, JMSG_LENGTH_MAX> message{};
    std::jmp_buf landing{};
};

}  // namespace windrow::detail
