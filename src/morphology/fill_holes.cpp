#include <windrow/elementwise.hpp>
#include <windrow/morphology.hpp>

#include "core/extents.hpp"
#include "primitives/flags.hpp"
#include "regions/keep.hpp"

namespace windrow {

Array fill_holes(const Array& flags) {
    using namespace detail;
    constexpr std::string_view name = "fill_holes";
    const Extent extent = extent_of(name, "flags", flags);
    gpu::Recorder recorder(flags.device(), name);
    const Components clear = connected_components(equal(byte_flags(name, "flags", flags), 0));
    const Array is_outside =
        touches_border(recorder, clear.labels, extent, clear.count.read<std::uint32_t>()[0]);
    return equal(paint_numbers(clear.labels, extent, cast(is_outside, DType::u8)), 0);
}

}  // namespace windrow
