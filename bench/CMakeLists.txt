find_package(benchmark CONFIG REQUIRED)
find_package(TBB CONFIG REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(windrow-bench ${sources})
windrow_configure(windrow-bench)
target_link_libraries(windrow-bench PRIVATE windrow::windrow benchmark::benchmark TBB::tbb)
