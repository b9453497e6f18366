// A tiled matrix product as a kernel of your own: workgroup memory, a constant set from the host, a
// parameter struct and a dispatch in two dimensions.
#include <cstdint>
#include <iostream>
#include <vector>
#include <windrow/windrow.hpp>
namespace wr = windrow;

constexpr const char* source = R"(
override side: u32;

struct Sizes {
    rows: u32,
    inner: u32,
    columns: u32,
}

@group(0) @binding(0) var<storage, read> a: array<f32>;
@group(0) @binding(1) var<storage, read> b: array<f32>;
@group(0) @binding(2) var<storage, read_write> product: array<f32>;
@group(0) @binding(3) var<uniform> sizes: Sizes;

var<workgroup> a_tile: array<f32, side * side>;
var<workgroup> b_tile: array<f32, side * side>;

@compute @workgroup_size(side, side)
fn main(@builtin(global_invocation_id) cell: vec3u, @builtin(local_invocation_id) local: vec3u) {
    var sum = 0.0;
    for (var start = 0u; start < sizes.inner; start += side) {
        // Workgroup memory is not zeroed, so a thread past the edge writes its zero too.
        var from_a = 0.0;
        var from_b = 0.0;
        if cell.y < sizes.rows && start + local.x < sizes.inner {
            from_a = a[cell.y * sizes.inner + start + local.x];
        }
        if cell.x < sizes.columns && start + local.y < sizes.inner {
            from_b = b[(start + local.y) * sizes.columns + cell.x];
        }
        a_tile[local.y * side + local.x] = from_a;
        b_tile[local.y * side + local.x] = from_b;
        workgroupBarrier();
        for (var i = 0u; i < side; i++) {
            sum += a_tile[local.y * side + i] * b_tile[i * side + local.x];
        }
        workgroupBarrier();
    }
    if cell.y < sizes.rows && cell.x < sizes.columns {
        product[cell.y * sizes.columns + cell.x] = sum;
    }
})";

struct Sizes {
    std::uint32_t rows;
    std::uint32_t inner;
    std::uint32_t columns;
};

/// Small whole numbers, whose products and sums floats hold exactly.
std::vector<float> make_matrix(std::uint32_t rows, std::uint32_t columns) {
    std::vector<float> matrix(rows * columns);
    for (std::size_t i = 0; i < matrix.size(); ++i) {
        matrix[i] = static_cast<float>(i * 7 % 11) - 5;
    }
    return matrix;
}

int main() {
    constexpr Sizes sizes{.rows = 150, .inner = 70, .columns = 90};
    const std::vector<float> a = make_matrix(sizes.rows, sizes.inner);
    const std::vector<float> b = make_matrix(sizes.inner, sizes.columns);

    const wr::Device gpu = wr::Device::gpu();
    const wr::Kernel multiply(gpu, source, {.constants = {{"side", 16}}});
    const wr::Array product = wr::Array::empty(gpu, wr::DType::f32, {sizes.rows, sizes.columns});
    wr::dispatch(multiply, {wr::upload(gpu, a), wr::upload(gpu, b), product},
                 wr::threads(sizes.columns, sizes.rows), sizes);
    const std::vector<float> cells = product.read<float>();

    int wrong = 0;
    for (std::size_t cell = 0; cell < cells.size(); ++cell) {
        const std::size_t row = cell / sizes.columns;
        const std::size_t column = cell % sizes.columns;
        float sum = 0;
        for (std::size_t i = 0; i < sizes.inner; ++i) {
            sum += a[(row * sizes.inner) + i] * b[(i * sizes.columns) + column];
        }
        wrong += cells[cell] != sum ? 1 : 0;
    }
    std::cout << wrong << " of " << cells.size() << " cells differ from the host's product\n";
    return wrong == 0 ? 0 : 1;
}
