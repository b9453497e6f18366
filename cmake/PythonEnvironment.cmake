# For pip. In a conda environment, builds with its compiler and libraries even if it is not active.
execute_process(COMMAND ${Python_EXECUTABLE} -c "import sys; print(sys.base_prefix)"
  OUTPUT_VARIABLE environment OUTPUT_STRIP_TRAILING_WHITESPACE)
if(IS_DIRECTORY "${environment}/conda-meta")
  list(APPEND CMAKE_PREFIX_PATH ${environment})
  # scikit-build-core sets CXX to a bare name, unless the user has set it.
  if(NOT CMAKE_CXX_COMPILER AND EXISTS "${environment}/bin/$ENV{CXX}" AND DEFINED ENV{CXX})
    set(ENV{CXX} "${environment}/bin/$ENV{CXX}")
  endif()
endif()
