# Defines WgpuNative::WgpuNative. wgpu-native ships no CMake or pkg-config file.
find_path(WgpuNative_INCLUDE_DIR wgpu.h PATH_SUFFIXES webgpu)
find_library(WgpuNative_LIBRARY wgpu_native)

include(FindPackageHandleStandardArgs)
find_package_handle_standard_args(WgpuNative REQUIRED_VARS WgpuNative_LIBRARY WgpuNative_INCLUDE_DIR)

if(WgpuNative_FOUND AND NOT TARGET WgpuNative::WgpuNative)
  add_library(WgpuNative::WgpuNative SHARED IMPORTED)
  # The library has no SONAME. Unless told so, CMake bakes its full path into every program.
  set_target_properties(WgpuNative::WgpuNative PROPERTIES
    IMPORTED_LOCATION ${WgpuNative_LIBRARY}
    IMPORTED_IMPLIB ${WgpuNative_LIBRARY}
    IMPORTED_NO_SONAME TRUE
    INTERFACE_INCLUDE_DIRECTORIES ${WgpuNative_INCLUDE_DIR})
endif()
