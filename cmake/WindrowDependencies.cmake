# Sets `dependencies` to the targets of wgpu-native, Highway and oneTBB. Under pip, unless all three
# are installed, they are fetched and go inside the Python package.
macro(windrow_find_dependencies mode)
  find_package(WgpuNative ${mode})
  find_package(hwy 1.2 CONFIG ${mode})
  find_package(TBB CONFIG ${mode})
endmacro()

if(SKBUILD AND PROJECT_IS_TOP_LEVEL AND LINUX AND NOT DEFINED WINDROW_BUNDLE)
  windrow_find_dependencies(QUIET)
  if(NOT (WgpuNative_FOUND AND hwy_FOUND AND TBB_FOUND))
    set(WINDROW_BUNDLE ON CACHE BOOL "Fetch the native libraries, for pip")
  endif()
endif()

if(NOT WINDROW_BUNDLE)
  windrow_find_dependencies(REQUIRED)
  set(dependencies WgpuNative::WgpuNative hwy::hwy TBB::tbb)
  return()
endif()

set(bundle ${PROJECT_BINARY_DIR}/bundle)
set(script ${PROJECT_SOURCE_DIR}/packaging/bundle.py)
if(${script} IS_NEWER_THAN ${bundle}/done OR ${PROJECT_SOURCE_DIR}/environment.yml IS_NEWER_THAN ${bundle}/done)
  message(STATUS "Fetching wgpu-native, Highway and oneTBB")
  execute_process(COMMAND ${Python_EXECUTABLE} ${script} ${bundle}
    RESULT_VARIABLE failed ERROR_VARIABLE cause)
  if(failed)
    message(FATAL_ERROR "${cause}")
  endif()
  file(TOUCH ${bundle}/done)
endif()

file(GLOB libraries ${bundle}/lib/*)
add_library(windrow_bundled INTERFACE IMPORTED)
target_include_directories(windrow_bundled INTERFACE ${bundle}/include)
target_link_libraries(windrow_bundled INTERFACE ${libraries})
set(dependencies windrow_bundled)

install(PROGRAMS ${libraries} DESTINATION windrow.libs COMPONENT python)
install(DIRECTORY ${bundle}/licenses DESTINATION ${SKBUILD_METADATA_DIR} COMPONENT python)
