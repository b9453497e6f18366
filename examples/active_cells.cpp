// The first step of marching cubes: find the cells of a volume that an isosurface passes through,
// by compare and compact. It needs no kernel, so it runs on a GPU or on the CPU.
#include <cmath>
#include <cstdint>
#include <iostream>
#include <vector>
#include <windrow/windrow.hpp>
namespace wr = windrow;

constexpr int side = 64;
constexpr float radius = 20;

/// At each point, the distance to the volume's centre.
std::vector<float> make_volume() {
    constexpr float centre = (side - 1) / 2.0F;
    std::vector<float> volume;
    for (int z = 0; z < side; ++z) {
        for (int y = 0; y < side; ++y) {
            for (int x = 0; x < side; ++x) {
                volume.push_back(std::hypot(x - centre, y - centre, z - centre));
            }
        }
    }
    return volume;
}

/// The cells with corners on both sides of `level`, each as the position of its first corner. The
/// surface must be closed within the volume, since the end of a row meets the start of the next.
wr::Array active_cells(const wr::Array& volume, float level) {
    // Adding to each point its neighbour along x, y and z in turn sums a cell's eight corners.
    wr::Array corners_inside = wr::less(volume, level);
    for (const std::int64_t step : {1, side, side * side}) {
        const std::int64_t size = corners_inside.size();
        corners_inside =
            wr::add(corners_inside.slice(0, size - step), corners_inside.slice(step, size));
    }
    return wr::compact_indices(
        wr::bitwise_and(wr::greater(corners_inside, 0), wr::less(corners_inside, 8)));
}

int main() {
    const wr::Device device = wr::Device::best();
    const wr::Array cells = active_cells(wr::upload(device, make_volume()), radius);
    const std::vector<std::uint32_t> positions = cells.read<std::uint32_t>();  // The only wait.

    const std::uint32_t first = positions.at(0);
    std::cout << positions.size() << " active cells, the first at x " << first % side << ", y "
              << first / side % side << ", z " << first / side / side << ", on "
              << device.info().name << '\n';
}
