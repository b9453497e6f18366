if(NOT WINDROW_IO)
  message(FATAL_ERROR "WINDROW_CLI needs WINDROW_IO")
endif()
find_package(CLI11 2.7 CONFIG REQUIRED)
find_package(nlohmann_json 3.11 CONFIG REQUIRED)
find_package(Threads REQUIRED)

# Little here touches pixels, and it builds in half the time this way.
if(NOT MSVC)
  add_compile_options(-O1)
endif()

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
add_library(windrow_command STATIC ${sources})
windrow_configure(windrow_command)
windrow_compile_in_groups(windrow_command)
target_include_directories(windrow_command PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_compile_definitions(windrow_command PRIVATE WINDROW_VERSION="${PROJECT_VERSION}")
target_link_libraries(windrow_command
  PUBLIC windrow_modules
  PRIVATE windrow_pending_file CLI11::CLI11 nlohmann_json::nlohmann_json Threads::Threads)

add_executable(windrow_cli main.cpp)
set_target_properties(windrow_cli PROPERTIES OUTPUT_NAME windrow)
windrow_configure(windrow_cli)
target_link_libraries(windrow_cli PRIVATE windrow_command)

# program.hpp says why video and models have a program of their own.
if(WINDROW_VIDEO OR WINDROW_ONNX)
  add_library(windrow_media_command STATIC)
  windrow_configure(windrow_media_command)
  target_link_libraries(windrow_media_command PUBLIC windrow_command)
  if(WINDROW_VIDEO)
    target_sources(windrow_media_command PRIVATE media/video.cpp)
    target_link_libraries(windrow_media_command PUBLIC windrow::video)
  endif()
  if(WINDROW_ONNX)
    target_sources(windrow_media_command PRIVATE media/streamed_upscale.cpp media/upscale_bands.cpp
      media/upscale_command.cpp)
    target_link_libraries(windrow_media_command PRIVATE windrow::onnx)
  endif()

  add_executable(windrow-media media/main.cpp)
  windrow_configure(windrow-media)
  target_link_libraries(windrow-media PRIVATE windrow_media_command)
  target_compile_definitions(windrow-media PRIVATE
    WINDROW_VIDEO=$<BOOL:${WINDROW_VIDEO}> WINDROW_ONNX=$<BOOL:${WINDROW_ONNX}>)
  add_dependencies(windrow_cli windrow-media)
endif()
