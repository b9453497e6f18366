# Each example is a test too, which passes if it prints what is expected.
function(windrow_add_example name expected)
  add_executable(${name} ${name}.cpp)
  windrow_configure(${name})
  target_link_libraries(${name} PRIVATE windrow::windrow)
  add_test(NAME example_${name} COMMAND ${name})
  set_tests_properties(example_${name} PROPERTIES PASS_REGULAR_EXPRESSION "${expected}")
endfunction()

windrow_add_example(saxpy "= 7\n")
windrow_add_example(matrix_product "(^|\n)0 of 13500 cells differ")
windrow_add_example(active_cells "7586 active cells, the first at x 28, y 27, z 11")
