#include <windrow/io.hpp>
#include <windrow/trace.hpp>

#include "core/fail.hpp"
#include "io/cairo/module.hpp"
#include "io/extensions.hpp"
#include "io/modules.hpp"
#include "io/pending_file.hpp"

namespace windrow {

void write_drawing(const std::filesystem::path& path, const Drawing& drawing) {
    using namespace detail::tracing;
    const std::string extension = detail::extension_of(path);
    std::string text;
    if (extension == ".svg") {
        text = to_svg(drawing);
    } else if (extension == ".dxf") {
        text = to_dxf(drawing);
    } else if (extension == ".pdf" || extension == ".eps") {
        const PageFormat format = extension == ".pdf" ? PageFormat::pdf : PageFormat::eps;
        text = detail::load_module<detail::CairoModule>().to_document(
            page_of("write_drawing", drawing, format), format);
    } else {
        detail::fail(ErrorCode::unsupported, path.string(),
                     ": a drawing's name must end in .svg, .pdf, .eps or .dxf");
    }
    detail::PendingFile file(path);
    file.write(text);
    file.commit();
}

}  // namespace windrow
