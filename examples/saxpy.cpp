// y = a * x + y, in a kernel of your own.
#include <iostream>
#include <windrow/windrow.hpp>
namespace wr = windrow;

int main() {
    const wr::Device gpu = wr::Device::gpu();
    const wr::Kernel saxpy(gpu, R"(
        @group(0) @binding(0) var<storage, read> x: array<f32>;
        @group(0) @binding(1) var<storage, read_write> y: array<f32>;
        @group(0) @binding(2) var<uniform> a: f32;
        @compute @workgroup_size(64)
        fn main(@builtin(global_invocation_id) id: vec3u) {
            if id.x < arrayLength(&y) { y[id.x] += a * x[id.x]; }
        })");
    const wr::Array x = wr::upload(gpu, std::vector<float>(1000, 3));
    const wr::Array y = wr::upload(gpu, std::vector<float>(1000, 1));
    wr::dispatch(saxpy, {x, y}, wr::threads(1000), 2.0F);
    std::cout << "2 * 3 + 1 = " << y.read<float>().back() << '\n';
}
