#include <windrow/io.hpp>
#include <windrow/staging.hpp>

#include "io/npy_header.hpp"
#include "io/pending_file.hpp"

namespace windrow {

void write_npy(const std::filesystem::path& path, const Array& array) {
    const Readback elements(array);
    detail::PendingFile file(path);
    file.write(detail::npy_header(array.dtype(), array.shape()));
    file.write(elements.bytes());
    file.commit();
}

}  // namespace windrow
