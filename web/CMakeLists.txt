# The library as WebAssembly, and the static site in SITE.
# `make web` runs this, with TOOLS the folder of environment.yml's tools.
cmake_minimum_required(VERSION 3.25)
project(windrow_web LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
cmake_path(GET PROJECT_SOURCE_DIR PARENT_PATH root)

include_directories(${root}/include ${root}/src .)
include_directories(SYSTEM platform/include)
# The environment has the host's headers too, so it is searched last.
add_compile_options(-idirafter${TOOLS}/include -DNDEBUG -fwasm-exceptions -msimd128 -ffp-contract=off
  -Wall -Wextra -Wno-missing-field-initializers -Wno-c++11-narrowing)

# em++ is a Python script that takes a quarter of a typical file's time to start, so only the link
# goes through it.
execute_process(COMMAND ${CMAKE_CXX_COMPILER} --cflags -fwasm-exceptions
  OUTPUT_VARIABLE target_flags OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
string(REPLACE "<CMAKE_CXX_COMPILER>" "\"${TOOLS}/bin/clang++\" ${target_flags}"
  CMAKE_CXX_COMPILE_OBJECT "${CMAKE_CXX_COMPILE_OBJECT}")

# For clang-tidy, which knows nothing of Emscripten.
get_directory_property(flags COMPILE_OPTIONS)
list(APPEND flags -std=c++20 --target=wasm32-unknown-emscripten --sysroot=${EMSCRIPTEN_SYSROOT}
  --no-default-config -isystem${EMSCRIPTEN_SYSROOT}/include/c++/v1
  -isystem${EMSCRIPTEN_SYSROOT}/include/compat -I${root}/include -I${root}/src -I${PROJECT_SOURCE_DIR})
list(JOIN flags "\n" flags)
file(WRITE ${PROJECT_BINARY_DIR}/clang_flags "${flags}")

set(embed_script ${root}/cmake/EmbedShaders.cmake)
file(GLOB_RECURSE shaders CONFIGURE_DEPENDS ${root}/src/*.wgsl)
add_custom_command(OUTPUT embedded_shaders.cpp
  COMMAND ${CMAKE_COMMAND} -DROOT=${root}/src -DOUTPUT=embedded_shaders.cpp -P ${embed_script}
  DEPENDS ${shaders} ${embed_script}
  VERBATIM)

# windrow_part(NAME OPTIMISATION COMMON_HEADER SOURCE...)
function(windrow_part name optimisation common_header)
  add_library(${name} OBJECT ${ARGN})
  target_compile_options(${name} PRIVATE ${optimisation} "SHELL:-Xclang -fno-pch-timestamp")
  target_precompile_headers(${name} PRIVATE
    <algorithm> <array> <atomic> <bit> <cmath> <cstring> <filesystem> <functional> <future> <map>
    <memory> <mutex> <numeric> <optional> <ranges> <set> <span> <sstream> <unordered_map> <vector>
    <core/arithmetic.hpp> <core/arrays.hpp> <core/fail.hpp> <core/images.hpp> <core/rasters.hpp>
    ${common_header})
endfunction()

function(windrow_sources list)
  list(TRANSFORM ARGN REPLACE ".+" "${root}/src/\\0/*.cpp")
  file(GLOB found CONFIGURE_DEPENDS ${ARGN})
  set(${list} ${found} PARENT_SCOPE)
endfunction()

# Code that touches pixels is built for speed, and code that only directs a GPU for size.
windrow_sources(computing cpu primitives filters segment regions resample tiles trace)
windrow_sources(directing core gpu network infer)
set(gpu_twins ${computing})
list(FILTER gpu_twins INCLUDE REGEX "_gpu\\.cpp$")
list(REMOVE_ITEM computing ${gpu_twins})
file(GLOB own CONFIGURE_DEPENDS platform/*.cpp bindings/*.cpp)
windrow_part(computing -O2 <cpu/parallel.hpp> ${computing})
windrow_part(directing -Oz <gpu/recorder.hpp> ${directing} ${gpu_twins} ${own} embedded_shaders.cpp)

# Left to itself, Emscripten would take minutes to build a C library that differs from the one it
# comes with only in lacking assertions.
set(system_libraries libembind-rtti libstubs-debug libnoexit libc-debug libdlmalloc libcompiler_rt
  libc++-legacyexcept libc++abi-legacyexcept libunwind-legacyexcept)
set(build_them ${EMSCRIPTEN_ROOT_PATH}/embuilder build ${system_libraries})
list(TRANSFORM system_libraries REPLACE ".+" "-Wl,-l:\\0.a")
add_custom_command(OUTPUT system_libraries.stamp
  COMMAND ${build_them} COMMAND ${CMAKE_COMMAND} -E touch system_libraries.stamp)
add_custom_target(system_libraries DEPENDS system_libraries.stamp)

add_executable(engine)
add_dependencies(engine system_libraries)
target_link_libraries(engine computing directing -lembind ${system_libraries})
target_link_options(engine PRIVATE -O1 -fwasm-exceptions -nodefaultlibs --no-entry -Wl,--strip-all
  -sEXPORT_ES6 -sENVIRONMENT=worker -sDYNAMIC_EXECUTION=0 -sASSERTIONS=0
  -sALLOW_MEMORY_GROWTH -sMAXIMUM_MEMORY=2GB -sSTACK_SIZE=4MB -sINITIAL_HEAP=16MB
  -sEXPORTED_RUNTIME_METHODS=FS -sINCOMING_MODULE_JS_API=instantiateWasm)
set_target_properties(engine PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${SITE}/module)

file(GLOB scripts CONFIGURE_DEPENDS *.ts module/*.ts page/*.ts)
add_custom_command(OUTPUT ${SITE}/windrow.js
  COMMAND ${TOOLS}/bin/node ${TOOLS}/lib/node_modules/typescript/bin/tsc
    --project ${PROJECT_SOURCE_DIR} --outDir ${SITE}
  DEPENDS ${scripts} tsconfig.json
  VERBATIM)
add_custom_command(OUTPUT ${SITE}/page/samples/coffee.jpg
  COMMAND ${TOOLS}/bin/python ${PROJECT_SOURCE_DIR}/page/samples/photos.py ${SITE}/page/samples
  DEPENDS page/samples/photos.py
  VERBATIM)
add_custom_target(site ALL DEPENDS ${SITE}/windrow.js ${SITE}/page/samples/coffee.jpg)

foreach(file index.html package.json page/style.css page/samples/badge.svg page/samples/wheat.svg)
  configure_file(${file} ${SITE}/${file} COPYONLY)
endforeach()
configure_file(${root}/LICENSE ${SITE}/LICENSE COPYONLY)
