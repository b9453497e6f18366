# A user's project. With -DWINDROW_URL it fetches Windrow, and otherwise finds an installed one.
cmake_minimum_required(VERSION 3.25)
project(consumer LANGUAGES CXX)

if(WINDROW_URL)
  include(FetchContent)
  FetchContent_Declare(windrow GIT_REPOSITORY ${WINDROW_URL} GIT_TAG ${WINDROW_COMMIT})
  FetchContent_MakeAvailable(windrow)
else()
  find_package(windrow 0.1 REQUIRED COMPONENTS io video onnx)
  add_executable(components components.cpp)
  target_link_libraries(components PRIVATE windrow::io windrow::video windrow::onnx)
endif()

add_executable(segment segment.cpp)
target_link_libraries(segment PRIVATE windrow::windrow)
