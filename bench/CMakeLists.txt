find_package(benchmark CONFIG REQUIRED)
find_package(TBB CONFIG REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(windrow-bench ${sources})
windrow_configure(windrow-bench)
target_link_libraries(windrow-bench PRIVATE windrow::windrow benchmark::benchmark TBB::tbb)

# The executor on raw tensors, for networks/compare.py and tests/network.
find_package(nlohmann_json CONFIG REQUIRED)
add_executable(run-network networks/run_network.cpp)
windrow_configure(run-network)
target_link_libraries(run-network PRIVATE windrow::windrow nlohmann_json::nlohmann_json)
