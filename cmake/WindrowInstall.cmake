# What `cmake --install` puts in place: headers, libraries, the command, and find_package(windrow).
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/windrow)
set(origin $<IF:$<PLATFORM_ID:Darwin>,@loader_path,$ORIGIN>)

# Installed files find their libraries beside them, or else where the build found them.
function(windrow_install_runtime target)
  file(RELATIVE_PATH to_libraries ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
  set_property(TARGET ${target} APPEND PROPERTY INSTALL_RPATH
    ${origin}/${to_libraries})
  set_property(TARGET ${target} PROPERTY INSTALL_RPATH_USE_LINK_PATH ON)
  # Otherwise CMake pads the built file's path with colons, and each means the working directory.
  if(NOT BUILD_SHARED_LIBS)
    set_property(TARGET ${target} PROPERTY BUILD_WITH_INSTALL_RPATH ON)
  endif()
  install(TARGETS ${target} ${ARGN})
endfunction()

# Each component has a file of its own, so that using one needs only its own dependencies.
function(windrow_install_component component target name)
  set_property(TARGET ${target} PROPERTY EXPORT_NAME ${name})
  windrow_install_runtime(${target} EXPORT windrow-${component}
    INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
  install(EXPORT windrow-${component} NAMESPACE windrow:: DESTINATION ${package_dir})
endfunction()

windrow_install_component(core windrow windrow)
install(TARGETS windrow_pending_file EXPORT windrow-core)

set(components)
set(unbuilt_headers)
foreach(component_and_header io:io video:video onnx:model)
  string(REPLACE ":" ";" parts ${component_and_header})
  list(POP_FRONT parts component header)
  if(TARGET windrow_${component})
    windrow_install_component(${component} windrow_${component} ${component})
    list(APPEND components ${component})
  elseif(NOT component STREQUAL "onnx")  # Without it, the core runs models on a GPU.
    list(APPEND unbuilt_headers PATTERN ${header}.hpp EXCLUDE)
  endif()
endforeach()
install(DIRECTORY ${PROJECT_SOURCE_DIR}/include/windrow TYPE INCLUDE ${unbuilt_headers})

foreach(program windrow_cli windrow-media)
  if(TARGET ${program})
    windrow_install_runtime(${program})
  endif()
endforeach()

get_property(modules GLOBAL PROPERTY WINDROW_MODULES)
foreach(module IN LISTS modules)
  set_property(TARGET ${module} PROPERTY INSTALL_RPATH ${origin}/..)
  windrow_install_runtime(${module} LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR}/windrow)
endforeach()

configure_package_config_file(${CMAKE_CURRENT_LIST_DIR}/windrow-config.cmake.in
  ${PROJECT_BINARY_DIR}/package/windrow-config.cmake INSTALL_DESTINATION ${package_dir})
write_basic_package_version_file(${PROJECT_BINARY_DIR}/package/windrow-config-version.cmake
  COMPATIBILITY SameMajorVersion)
install(FILES
  ${PROJECT_BINARY_DIR}/package/windrow-config.cmake
  ${PROJECT_BINARY_DIR}/package/windrow-config-version.cmake
  ${CMAKE_CURRENT_LIST_DIR}/FindWgpuNative.cmake
  DESTINATION ${package_dir})
install(FILES ${PROJECT_SOURCE_DIR}/LICENSE TYPE DOC)
