# Builds for Linux on 64-bit Arm with what `make test-arm` puts in .arm, and runs tests under qemu.
set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_SYSTEM_PROCESSOR aarch64)

cmake_path(SET arm NORMALIZE ${CMAKE_CURRENT_LIST_DIR}/../../.arm)
set(CMAKE_CXX_COMPILER ${arm}/tools/bin/aarch64-conda-linux-gnu-c++)
set(CMAKE_LIBRARY_ARCHITECTURE aarch64-linux-gnu)
set(CMAKE_FIND_ROOT_PATH ${arm}/libraries)
foreach(kind INCLUDE LIBRARY PACKAGE)
  set(CMAKE_FIND_ROOT_PATH_MODE_${kind} ONLY)
endforeach()

# A Cortex-A53 has only what every 64-bit Arm processor has, so a later instruction fails here.
set(CMAKE_CROSSCOMPILING_EMULATOR ${arm}/tools/bin/qemu-execve-aarch64 -cpu cortex-a53
  -L ${arm}/tools/aarch64-conda-linux-gnu/sysroot -E LD_LIBRARY_PATH=${arm}/libraries/lib)
set(WINDROW_TESTS_WITHOUT_GPU ON)
