if(NOT WINDROW_ONNX)
  target_sources(windrow PRIVATE absent.cpp)
  return()
endif()

find_package(onnxruntime CONFIG REQUIRED)
# Builds of ONNX Runtime disagree about the folder, under the target's own, that holds its header.
get_target_property(onnx_includes onnxruntime::onnxruntime INTERFACE_INCLUDE_DIRECTORIES)
find_path(WINDROW_ONNX_HEADERS onnxruntime_cxx_api.h REQUIRED
  HINTS ${onnx_includes} PATH_SUFFIXES core/session)

add_library(windrow_onnx session.cpp)
add_library(windrow::onnx ALIAS windrow_onnx)
windrow_configure(windrow_onnx)
target_include_directories(windrow_onnx SYSTEM PRIVATE ${WINDROW_ONNX_HEADERS})
target_link_libraries(windrow_onnx PUBLIC windrow::windrow PRIVATE onnxruntime::onnxruntime)
