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
