# Shortens the sanitized build, which takes far longer than its tests. Clang gains much from
# precompiled headers, and GCC next to nothing.
target_precompile_headers(windrow PRIVATE ${CMAKE_CURRENT_LIST_DIR}/precompiled/library.hpp)
target_precompile_headers(windrow_test_support PRIVATE ${CMAKE_CURRENT_LIST_DIR}/precompiled/tests.hpp)

get_property(test_targets DIRECTORY tests PROPERTY BUILDSYSTEM_TARGETS)
foreach(target IN LISTS test_targets)
  target_compile_options(${target} PRIVATE -O0 -fPIC)  # As the header was compiled
  if(NOT target STREQUAL "windrow_test_support")
    target_precompile_headers(${target} REUSE_FROM windrow_test_support)
  endif()
endforeach()
