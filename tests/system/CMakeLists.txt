# The same tests twice: on the library as it is, and with the portable paths in the place of its
# system.cpp, which the linker then leaves out.
add_executable(linux_tests system_test.cpp)
add_executable(portable_tests system_test.cpp ${PROJECT_SOURCE_DIR}/src/core/system.cpp)
target_compile_definitions(portable_tests PRIVATE WINDROW_PORTABLE)

foreach(name linux portable)
  windrow_configure(${name}_tests)
  target_link_libraries(${name}_tests PRIVATE windrow_pending_file windrow::windrow GTest::gtest_main)
  target_compile_definitions(${name}_tests PRIVATE WINDROW_THIS_PROGRAM="$<TARGET_FILE:${name}_tests>")
  add_test(NAME ${name} COMMAND ${name}_tests --gtest_brief=1)
endforeach()
