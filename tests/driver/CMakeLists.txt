find_library(LAVAPIPE vulkan_lvp)
find_path(VULKAN_HEADERS vulkan/vk_icd.h)
if(NOT LAVAPIPE OR NOT VULKAN_HEADERS)
  message(STATUS "No lavapipe or no Vulkan headers: the tests that need the strict driver will fail")
  return()
endif()

add_library(strict_driver MODULE strict_driver.cpp)
windrow_configure(strict_driver)
target_compile_definitions(strict_driver PRIVATE LAVAPIPE="${LAVAPIPE}")
target_include_directories(strict_driver SYSTEM PRIVATE ${VULKAN_HEADERS})
target_link_libraries(strict_driver PRIVATE ${CMAKE_DL_LIBS})
file(GENERATE OUTPUT ${PROJECT_BINARY_DIR}/strict_driver.json CONTENT [[{
  "file_format_version": "1.0.1",
  "ICD": {"library_path": "$<TARGET_FILE:strict_driver>", "api_version": "1.3.0"}
}
]])
