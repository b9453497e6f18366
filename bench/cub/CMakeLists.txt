# CUB's side of the primitives' benchmark. A project of its own, since nvcc is slow, and needs
# a host compiler that it knows:
#
#   cmake -S bench/cub -B build/cub && cmake --build build/cub
cmake_minimum_required(VERSION 3.25)
set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type")
set(CMAKE_CUDA_ARCHITECTURES native CACHE STRING "The GPUs to compile for, such as 90")
project(windrow-cub-bench LANGUAGES CUDA)

add_executable(windrow-cub-bench cub_bench.cu)
target_compile_features(windrow-cub-bench PRIVATE cuda_std_17)
