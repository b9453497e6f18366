# Shared by the image and video libraries.
add_library(windrow_pending_file STATIC pending_file.cpp)
windrow_configure(windrow_pending_file)
target_link_libraries(windrow_pending_file PUBLIC windrow::windrow)

if(WINDROW_IO)
  find_package(PkgConfig REQUIRED)
  set(WINDROW_VIPS_MODULES vips-cpp>=8.17 gmodule-no-export-2.0 libtiff-4>=4.5 libpng>=1.6 zlib
    cairo-pdf>=1.16 cairo-ps
    CACHE INTERNAL "Found again by find_package(windrow)")
  pkg_check_modules(WindrowVips REQUIRED IMPORTED_TARGET GLOBAL ${WINDROW_VIPS_MODULES})
  pkg_get_variable(vips_libdir vips libdir)
  cmake_path(GET vips_libdir FILENAME vips_libdir)

  add_library(windrow_io
    animated_png.cpp bmp.cpp file_names.cpp image_headers.cpp input_file.cpp npy_header.cpp
    read_image.cpp read_losses.cpp read_mask.cpp resolution.cpp tiff_checks.cpp vips_images.cpp
    vips_session.cpp write_drawing.cpp write_image.cpp write_npy.cpp write_png.cpp)
  add_library(windrow::io ALIAS windrow_io)
  windrow_configure(windrow_io)
  target_compile_definitions(windrow_io PRIVATE WINDROW_VIPS_LIBDIR="${vips_libdir}")
  target_link_libraries(windrow_io PUBLIC windrow::windrow PRIVATE windrow_pending_file PkgConfig::WindrowVips)
endif()
