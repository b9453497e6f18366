#pragma once

#include <string_view>

// Loading libvips takes longer than segmenting a photo. So code that needs a large library is a
// module: a folder here, which others reach only through a struct of function pointers. The struct
// has a `name`, and the module defines one of it as `extern "C" const Table windrow_NAME`.
//
// windrow::io has its modules linked in. The command loads windrow-NAME.so when it is first needed.
// A module may call whatever the program has of the core and of this folder.
namespace windrow::detail {

/// Throws ErrorCode::unsupported if the module is not there.
const void* module_table(std::string_view name);

template <class Table>
const Table& load_module() {
    static const void* const table = module_table(Table::name);
    return *static_cast<const Table*>(table);
}

}  // namespace windrow::detail
