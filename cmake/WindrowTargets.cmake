# Settings that all of Windrow's own targets share, and that its users do not inherit.
function(windrow_configure target)
  target_compile_features(${target} PUBLIC cxx_std_20)
  target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR}/src)
  if(NOT MSVC)
    # Fused multiply-adds would make float results depend on the instruction set.
    target_compile_options(${target} PRIVATE
      -ffp-contract=off -Wall -Wextra -Wno-missing-field-initializers)
  endif()
endfunction()

# windrow_add_tests(NAME [LIBRARY...]): one test program from tests/NAME/*.cpp.
function(windrow_add_tests name)
  file(GLOB sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/tests/${name}/*.cpp)
  if(NOT sources)
    return()
  endif()
  add_executable(${name}_tests ${sources})
  windrow_configure(${name}_tests)
  target_link_libraries(${name}_tests PRIVATE windrow_test_support ${ARGN})
  add_test(NAME ${name} COMMAND ${name}_tests --gtest_brief=1)
endfunction()

# windrow_compile_in_groups(TARGET): a unity build, since most files take longer to read their
# headers than to compile themselves. A group is a third of a folder's alphabet, so that it stays
# the same as files come and go. CMAKE_UNITY_BUILD=OFF compiles each file alone.
function(windrow_compile_in_groups target)
  if(DEFINED CMAKE_UNITY_BUILD AND NOT CMAKE_UNITY_BUILD)
    return()
  endif()
  set_target_properties(${target} PROPERTIES
    UNITY_BUILD ON UNITY_BUILD_MODE GROUP UNITY_BUILD_RELOCATABLE ON)
  # GCC would warn falsely: it takes a class in an included file for one that other files can see,
  # and one file's array for another's of a different length.
  target_compile_options(${target} PRIVATE
    "$<$<CXX_COMPILER_ID:GNU>:-Wno-subobject-linkage;-Wno-array-bounds>")
  get_target_property(sources ${target} SOURCES)
  foreach(source IN LISTS sources)
    cmake_path(ABSOLUTE_PATH source)
    # CPU twins stay alone, so that what the compiler inlines does not depend on their neighbours.
    if(NOT EXISTS ${source} OR source MATCHES "_cpu\\.cpp$")
      continue()
    endif()
    file(STRINGS ${source} must_be_alone REGEX "foreach_target|^using namespace")
    if(must_be_alone OR NOT source MATCHES "([a-z]+)/(.)[^/]*$")
      continue()
    endif()
    set(group ${CMAKE_MATCH_1})
    if(CMAKE_MATCH_2 STRLESS "h")
      string(APPEND group _a_to_g)
    elseif(CMAKE_MATCH_2 STRLESS "r")
      string(APPEND group _h_to_q)
    else()
      string(APPEND group _r_to_z)
    endif()
    set_property(SOURCE ${source} PROPERTY UNITY_GROUP ${group})
  endforeach()
endfunction()
