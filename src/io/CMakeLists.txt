# Shared by the image and video libraries.
add_library(windrow_pending_file STATIC pending_file.cpp)
windrow_configure(windrow_pending_file)
target_link_libraries(windrow_pending_file PUBLIC windrow::windrow)

if(NOT WINDROW_IO)
  return()
endif()

include(GNUInstallDirs)
find_package(PkgConfig REQUIRED)
find_package(hwy CONFIG REQUIRED)
set(codecs libjpeg>=2 libpng>=1.6.31 libisal>=2.30 zlib libexif libtiff-4>=4.5 expat)
set(vips vips-cpp>=8.17 gmodule-no-export-2.0)
set(cairo cairo-pdf>=1.16 cairo-ps)
set(WINDROW_IO_PACKAGES ${codecs} ${vips} ${cairo} CACHE INTERNAL "Found again by find_package(windrow)")
pkg_check_modules(WindrowCodecs REQUIRED IMPORTED_TARGET GLOBAL ${codecs})
pkg_check_modules(WindrowVips REQUIRED IMPORTED_TARGET ${vips})
pkg_check_modules(WindrowCairo REQUIRED IMPORTED_TARGET ${cairo})
pkg_check_modules(WindrowIo REQUIRED IMPORTED_TARGET GLOBAL ${WINDROW_IO_PACKAGES})

# All that needs only the codecs' own libraries, which are small.
file(GLOB sources CONFIGURE_DEPENDS *.cpp tiff/*.cpp)
list(FILTER sources EXCLUDE REGEX "/(pending_file|modules_linked|modules_loaded)\\.cpp$")
add_library(windrow_files OBJECT ${sources})
windrow_configure(windrow_files)
windrow_compile_in_groups(windrow_files)
target_compile_definitions(windrow_files PRIVATE $<TARGET_PROPERTY:windrow,COMPILE_DEFINITIONS>)
target_link_libraries(windrow_files PRIVATE windrow::windrow hwy::hwy PkgConfig::WindrowCodecs)

# What the command links in place of windrow::io. Modules find their way back through its exports.
add_library(windrow_io_on_demand STATIC EXCLUDE_FROM_ALL modules_loaded.cpp $<TARGET_OBJECTS:windrow_files>)
windrow_configure(windrow_io_on_demand)
file(RELATIVE_PATH to_modules ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR}/windrow)
target_compile_definitions(windrow_io_on_demand PRIVATE WINDROW_MODULES_FROM_PROGRAMS="${to_modules}")
target_link_libraries(windrow_io_on_demand PUBLIC windrow::windrow
  PRIVATE windrow_pending_file hwy::hwy PkgConfig::WindrowCodecs ${CMAKE_DL_LIBS})
add_library(windrow_modules INTERFACE)
target_link_libraries(windrow_modules INTERFACE $<LINK_LIBRARY:WHOLE_ARCHIVE,windrow_io_on_demand>)
target_link_options(windrow_modules INTERFACE -rdynamic)

set(programs ${PROJECT_BINARY_DIR}/cli)
if(CMAKE_RUNTIME_OUTPUT_DIRECTORY)
  set(programs ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
endif()

# windrow_add_module(NAME SOURCES FILE... LIBRARIES TARGET...): see modules.hpp.
function(windrow_add_module name)
  cmake_parse_arguments(PARSE_ARGV 1 module "" "" "SOURCES;LIBRARIES")
  add_library(windrow_${name}_code OBJECT ${module_SOURCES})
  windrow_configure(windrow_${name}_code)
  windrow_compile_in_groups(windrow_${name}_code)
  target_include_directories(windrow_${name}_code PRIVATE ${PROJECT_SOURCE_DIR}/include)
  target_link_libraries(windrow_${name}_code PUBLIC ${module_LIBRARIES})
  if(WINDROW_CLI)
    add_library(windrow-${name} MODULE)
    target_link_libraries(windrow-${name} PRIVATE windrow_${name}_code)
    set_target_properties(windrow-${name} PROPERTIES PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${programs})
    add_dependencies(windrow_modules windrow-${name})
    set_property(GLOBAL APPEND PROPERTY WINDROW_MODULES windrow-${name})
  endif()
endfunction()

file(GLOB sources CONFIGURE_DEPENDS vips/*.cpp)
windrow_add_module(vips SOURCES ${sources} LIBRARIES PkgConfig::WindrowVips ${CMAKE_DL_LIBS})
windrow_add_module(cairo SOURCES cairo/pages.cpp LIBRARIES PkgConfig::WindrowCairo)

# A module that only the command has, if the option is on and pkg-config finds the package.
function(windrow_add_optional_module name source option package purpose)
  if(NOT WINDROW_CLI OR NOT ${option})
    return()
  endif()
  pkg_check_modules(windrow_${name} IMPORTED_TARGET ${package})
  if(windrow_${name}_FOUND)
    windrow_add_module(${name} SOURCES ${source} LIBRARIES PkgConfig::windrow_${name})
  else()
    message(WARNING "Without ${package} the command cannot ${purpose}. -D${option}=OFF accepts that.")
  endif()
endfunction()

windrow_add_optional_module(gdal gdal/features.cpp WINDROW_GDAL gdal>=3.7 "write polygons of maps")
windrow_add_optional_module(slide slide/openslide.cpp WINDROW_OPENSLIDE openslide>=4 "read whole-slide images")

add_library(windrow_io modules_linked.cpp $<TARGET_OBJECTS:windrow_files>
  $<TARGET_OBJECTS:windrow_vips_code> $<TARGET_OBJECTS:windrow_cairo_code>)
add_library(windrow::io ALIAS windrow_io)
windrow_configure(windrow_io)
target_link_libraries(windrow_io PUBLIC windrow::windrow
  PRIVATE windrow_pending_file hwy::hwy PkgConfig::WindrowIo ${CMAKE_DL_LIBS})
