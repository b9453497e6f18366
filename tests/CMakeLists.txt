find_package(GTest CONFIG REQUIRED)
find_package(WgpuNative REQUIRED)
find_package(hwy CONFIG REQUIRED)

# Tests build in half the time this way, and run almost as fast.
if(NOT MSVC)
  add_compile_options(-O1)
endif()

file(GLOB support CONFIGURE_DEPENDS support/*.cpp)
add_library(windrow_test_support STATIC ${support})
windrow_configure(windrow_test_support)
target_include_directories(windrow_test_support PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(windrow_test_support PUBLIC windrow::windrow GTest::gtest_main)
target_link_libraries(windrow_test_support PRIVATE hwy::hwy)
target_compile_definitions(windrow_test_support PRIVATE $<TARGET_PROPERTY:windrow,COMPILE_DEFINITIONS>)
set_source_files_properties(support/needs_gpu.cpp PROPERTIES
  COMPILE_DEFINITIONS WITHOUT_GPU=$<BOOL:${WINDROW_TESTS_WITHOUT_GPU}>)

windrow_add_tests(core)
windrow_add_tests(primitives)
windrow_add_tests(filters)
windrow_add_tests(resample)
windrow_add_tests(morphology)
windrow_add_tests(segment)
windrow_add_tests(regions)
windrow_add_tests(tiles)
windrow_add_tests(trace)
windrow_add_tests(large)
windrow_add_tests(same_bytes)
add_subdirectory(system)

# Only arm/toolchain.cmake sets this. Everywhere else a missing adapter is a failure.
if(WINDROW_TESTS_WITHOUT_GPU)
  message(STATUS "This build tests only the core, and only on the CPU")
  return()
endif()

windrow_add_tests(gpu WgpuNative::WgpuNative)
windrow_add_tests(network)
windrow_add_tests(jobs)
add_subdirectory(driver)
add_subdirectory(fuzz)

if(WINDROW_VIDEO)
  windrow_add_tests(video windrow::video)
endif()

if(WINDROW_ONNX)
  windrow_add_tests(model windrow::onnx)
endif()

if(WINDROW_IO AND WINDROW_VIDEO AND WINDROW_ONNX)
  windrow_add_tests(released windrow::io windrow::video windrow::onnx WgpuNative::WgpuNative)
endif()

if(WINDROW_IO)
  windrow_add_tests(io windrow::io)
endif()

if(WINDROW_CLI)
  windrow_add_tests(cli windrow_command)
endif()

if(WINDROW_CLI AND WINDROW_VIDEO)
  windrow_add_tests(media windrow_media_command)
endif()

if(WINDROW_IO)
  add_subdirectory(docs)
endif()
