#include "io/vips/codecs.hpp"
#include "io/vips/images.hpp"
#include "io/vips/session.hpp"

namespace windrow::detail {

extern "C" const VipsModule windrow_vips{
    .decode = decode_with_vips,
    .convert_to_srgb = convert_to_srgb,
    .is_srgb =
        [](std::span<const std::byte> profile) {
            start_vips();
            const VipsTurn turn;
            return is_srgb(profile);
        },
    .fit_format = fit_format,
    .write = write_with_vips,
};

}  // namespace windrow::detail
