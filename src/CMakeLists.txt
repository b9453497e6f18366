include(WindrowDependencies)
find_package(Threads REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS
  core/*.cpp cpu/*.cpp gpu/*.cpp primitives/*.cpp filters/*.cpp segment/*.cpp regions/*.cpp
  morphology/*.cpp resample/*.cpp tiles/*.cpp trace/*.cpp network/*.cpp jobs/*.cpp infer/*.cpp
  large/*.cpp)
file(GLOB_RECURSE shaders CONFIGURE_DEPENDS *.wgsl)

set(embedded ${CMAKE_CURRENT_BINARY_DIR}/embedded_shaders.cpp)
set(embed_script ${PROJECT_SOURCE_DIR}/cmake/EmbedShaders.cmake)
add_custom_command(OUTPUT ${embedded}
  COMMAND ${CMAKE_COMMAND} -DROOT=${CMAKE_CURRENT_SOURCE_DIR} -DOUTPUT=${embedded} -P ${embed_script}
  DEPENDS ${shaders} ${embed_script}
  COMMENT "Embedding shaders"
  VERBATIM)

add_library(windrow ${sources} ${embedded})
add_library(windrow::windrow ALIAS windrow)
windrow_configure(windrow)
windrow_compile_in_groups(windrow)
target_include_directories(windrow PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_link_libraries(windrow PRIVATE ${dependencies} Threads::Threads)

# On x86, build for SSE2, AVX2 and AVX-512. Each further target costs compile time and gains little.
# Vectors whose size is unknown at compile time cannot be kept in arrays, so Arm gets NEON.
set(disabled "HWY_SSSE3|HWY_SSE4|HWY_AVX3_DL|HWY_AVX3_ZEN4|HWY_AVX3_SPR|HWY_AVX10_2|HWY_ALL_SVE|HWY_RVV")
if(CMAKE_SYSTEM_PROCESSOR MATCHES "^(aarch64|arm64)$")
  # These add AES, dot products of bytes and arithmetic in 16-bit floats, none of which is used.
  string(APPEND disabled "|HWY_NEON|HWY_NEON_BF16")
endif()
target_compile_definitions(windrow PRIVATE "HWY_DISABLED_TARGETS=(${disabled})")

# tests/system links another build of this file in its place.
set_source_files_properties(core/system.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
