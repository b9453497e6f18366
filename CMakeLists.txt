cmake_minimum_required(VERSION 3.25)
if(SKBUILD)
  include(cmake/PythonEnvironment.cmake)
endif()
project(windrow VERSION 0.2.0 DESCRIPTION "Fast image compute on any GPU" LANGUAGES CXX)

if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 11)
  message(FATAL_ERROR "GCC ${CMAKE_CXX_COMPILER_VERSION} is too old for Windrow's C++20. "
    "Install GCC 12 or later, and set CXX to its g++.")
endif()

option(WINDROW_IO "Image files" ${PROJECT_IS_TOP_LEVEL})
option(WINDROW_VIDEO "Video files, through FFmpeg" ${PROJECT_IS_TOP_LEVEL})
option(WINDROW_ONNX "ONNX Runtime, for models on the CPU" ${PROJECT_IS_TOP_LEVEL})
option(WINDROW_CLI "The windrow command, which needs WINDROW_IO" ${WINDROW_IO})
option(WINDROW_GDAL "Polygons of maps in the command, through GDAL" ON)
option(WINDROW_OPENSLIDE "Whole-slide images in the command, through OpenSlide" ON)
option(WINDROW_PYTHON "The Python package" OFF)
option(WINDROW_INSTALL "Install rules" ${PROJECT_IS_TOP_LEVEL})
option(WINDROW_TESTS "Tests and examples" OFF)
option(WINDROW_FUZZ "Link the fuzz targets with libFuzzer, which needs Clang" OFF)
option(WINDROW_BENCH "Benchmarks" OFF)

if(PROJECT_IS_TOP_LEVEL)
  if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
  endif()
  set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
endif()
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)

list(APPEND CMAKE_MODULE_PATH ${PROJECT_SOURCE_DIR}/cmake)
include(WindrowTargets)

add_subdirectory(src)
add_subdirectory(src/io)

if(WINDROW_VIDEO)
  add_subdirectory(src/io/video)
endif()

add_subdirectory(src/infer/onnx_runtime)

if(WINDROW_CLI)
  add_subdirectory(cli)
endif()

if(WINDROW_PYTHON)
  add_subdirectory(python)
endif()

if(WINDROW_INSTALL)
  include(WindrowInstall)
endif()

if(WINDROW_TESTS)
  enable_testing()
  add_subdirectory(tests)
  if(NOT WINDROW_TESTS_WITHOUT_GPU)
    add_subdirectory(examples)
  endif()
endif()

if(WINDROW_TESTS AND WINDROW_FUZZ)
  include(Sanitized)
endif()

if(WINDROW_BENCH)
  add_subdirectory(bench)
endif()
