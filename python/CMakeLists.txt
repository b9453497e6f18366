find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module
  OPTIONAL_COMPONENTS Development.SABIModule)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
  OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE)
if(SKBUILD AND nanobind_ROOT)
  # pip puts nanobind in a new folder each time, for which everything would be compiled again.
  cmake_path(GET nanobind_ROOT PARENT_PATH nanobind_package)
  file(COPY ${nanobind_package} DESTINATION ${CMAKE_CURRENT_BINARY_DIR})
  set(nanobind_ROOT ${CMAKE_CURRENT_BINARY_DIR}/nanobind/cmake)
endif()
find_package(nanobind 2.12 CONFIG REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS src/*.cpp)
nanobind_add_module(windrow_python STABLE_ABI NB_DOMAIN windrow NB_SUPPRESS_WARNINGS ${sources})
# nanobind's own sources are not ours to lint.
get_target_property(nanobind_library windrow_python LINK_LIBRARIES)
set_target_properties(${nanobind_library} PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
windrow_configure(windrow_python)
windrow_compile_in_groups(windrow_python)
target_compile_definitions(windrow_python PRIVATE WINDROW_VERSION="${PROJECT_VERSION}")
target_link_libraries(windrow_python PRIVATE windrow::windrow)
if(LINUX)
  target_link_options(windrow_python PRIVATE LINKER:--exclude-libs,ALL)
endif()

# The build tree holds a whole package: the module, beside links to the Python files.
set(package ${CMAKE_CURRENT_BINARY_DIR}/windrow)
set_target_properties(windrow_python PROPERTIES
  OUTPUT_NAME _core
  LIBRARY_OUTPUT_DIRECTORY $<1:${package}>
  INSTALL_RPATH_USE_LINK_PATH ON)
if(WINDROW_BUNDLE)
  set_property(TARGET windrow_python PROPERTY INSTALL_RPATH $ORIGIN/../windrow.libs)
endif()
file(GLOB python_files CONFIGURE_DEPENDS windrow/*.py windrow/*.pyi windrow/py.typed)
file(MAKE_DIRECTORY ${package})
foreach(path IN LISTS python_files)
  cmake_path(GET path FILENAME name)
  file(CREATE_LINK ${path} ${package}/${name} SYMBOLIC COPY_ON_ERROR)
endforeach()

option(WINDROW_PYTHON_IN_PLACE "Let the interpreter import the package from the build tree" OFF)
if(WINDROW_PYTHON_IN_PLACE)
  # The path is relative, so checkouts that link to one environment each find their own build.
  file(RELATIVE_PATH from_site ${Python_SITEARCH} ${CMAKE_CURRENT_BINARY_DIR})
  file(CONFIGURE OUTPUT ${Python_SITEARCH}/windrow-build.pth CONTENT "${from_site}\n")
endif()

# scikit-build-core installs this component, and adds the Python files.
install(TARGETS windrow_python LIBRARY DESTINATION windrow COMPONENT python EXCLUDE_FROM_ALL)
