#include <windrow/windrow.hpp>

#include "gpu/expand.hpp"
#include "gpu/reflect.hpp"
#include "gpu/sources.hpp"
#include "gpu/testing.hpp"
#include "support/devices.hpp"

namespace windrow::test {
namespace {

using detail::gpu::expand;
using detail::gpu::reflect;

constexpr const char* two_entries = R"(
    override width: u32 = 2;
    @id(7) override value: u32 = 1;
    @group(0) @binding(0) var<storage, read_write> a: array<u32>;
    @group(2) @binding(5) var<storage, read_write> b: array<u32>;
    @compute @workgroup_size(width * 2)
    fn first(@builtin(local_invocation_index) i: u32) { a[i] = value; }
    @compute @workgroup_size(1) fn second() { let a = 9u; b[0] = a; })";

testing::AssertionResult refuses(ErrorCode code, const std::string& words, const std::string& wgsl,
                                 const KernelOptions& options = {}) {
    return throws(code, words, [&] { return Kernel(gpu(), wgsl, options); });
}

TEST(Kernels, CompileOnceHoweverManyThreadsAsk) {
    const Device device = detail::gpu::open_private_device();
    std::vector<std::future<Kernel>> pending(8);
    for (auto& kernel : pending) {
        kernel = Kernel::compile_ahead(device, add_source);
    }
    for (auto& kernel : pending) {
        EXPECT_EQ(kernel.get().workgroup_size()[0], 4);
    }
    EXPECT_EQ(device.counters().compiles, 1);
}

TEST(Kernels, AreCachedByEntryPointAndConstants) {
    const auto run_first = [](const std::map<std::string, double>& constants) {
        const Array out = Array::zeros(gpu(), DType::u32, {6});
        dispatch(Kernel(gpu(), two_entries, {"first", constants}), {out}, threads(1));
        return out.read<std::uint32_t>();
    };
    EXPECT_EQ(run_first({}), (Words{1, 1, 1, 1, 0, 0}));
    EXPECT_EQ(run_first({{"width", 3}, {"value", 5}}), Words(6, 5));
    const std::int64_t compiles = gpu().counters().compiles;
    EXPECT_EQ(run_first({}), (Words{1, 1, 1, 1, 0, 0}));
    EXPECT_EQ(gpu().counters().compiles, compiles);
}

TEST(Kernels, TakeTheArraysTheyUseOrAllThatAreDeclared) {
    const Kernel second(gpu(), two_entries, {"second"});
    const Array a = upload(gpu(), Words{0});
    const Array b = upload(gpu(), Words{0});
    dispatch(second, {a, b}, threads(1));
    EXPECT_EQ(a.read<std::uint32_t>(), Words{0});
    EXPECT_EQ(b.read<std::uint32_t>(), Words{9});
    dispatch(second, {a}, threads(1));
    EXPECT_EQ(a.read<std::uint32_t>(), Words{9});
}

TEST(Kernels, AcceptASourceAsWindowsSavesIt) {
    const Kernel kernel(
        gpu(), "\xEF\xBB\xBF// caf\xC3\xA9\r\n@compute @workgroup_size(3)\r\nfn main() {}\r\n");
    EXPECT_EQ(kernel.workgroup_size()[0], 3);
}

TEST(Kernels, ErrorsNameTheirCause) {
    const std::string entry = "@compute @workgroup_size(1) fn main()";
    EXPECT_TRUE(refuses(ErrorCode::shader, ":2:11", entry + " {\n  let x = nonsense;\n}"));
    EXPECT_TRUE(refuses(ErrorCode::shader, "none", ""));
    EXPECT_TRUE(refuses(ErrorCode::shader, "first, second", two_entries));
    EXPECT_TRUE(refuses(ErrorCode::shader, "no entry point third", two_entries, {"third"}));
    EXPECT_TRUE(refuses(ErrorCode::invalid_argument, "no override named depth", two_entries,
                        {"first", {{"depth", 1}}}));
    EXPECT_TRUE(refuses(ErrorCode::invalid_argument, "UTF-8", "// caf\xE9\n" + entry + "{}"));
    EXPECT_TRUE(refuses(ErrorCode::limit_exceeded, "along x is 20000", two_entries,
                        {"first", {{"width", 10000}}}));
    EXPECT_TRUE(
        refuses(ErrorCode::limit_exceeded, "workgroup memory in bytes is 4194304",
                "var<workgroup> big: array<vec4f, 1 << 18>;" + entry + "{ big[0].x = 1; }"));
    EXPECT_TRUE(
        refuses(ErrorCode::shader, "max_bind_groups",
                "@group(99) @binding(0) var<storage, read_write> a: u32;" + entry + "{ a = 1; }"));
    EXPECT_TRUE(refuses(
        ErrorCode::unsupported, "arrays only",
        "@group(0) @binding(0) var t: texture_2d<f32>;" + entry + "{ _ = textureDimensions(t); }"));
    EXPECT_TRUE(throws(ErrorCode::invalid_argument, "needs a WebGPU device",
                       [] { return Kernel(Device::cpu(), add_source); }));
}

TEST(Reflection, FollowsTheSpecificationsLayoutRules) {
    const auto interface = reflect(R"(
        /* a /* nested */ comment: @compute */
        const side = vec2u(8, 4u);
        alias Row = array<vec3<f32>, (side.x >> 1)>;
        struct Inner { a: vec2f, b: u32 }
        struct Outer { flag: u32, inner: Inner, @align(16) m: mat3x3f, rows: Row, last: f32, };
        @group(1) @binding(0) var<uniform> params: Outer;
        var<workgroup> counts: array<atomic<u32>, side.x * side.y + 1>;
        var<workgroup> unused: array<u32, 100>;
        fn helper(unused: u32) -> u32 { return atomicLoad(&counts[unused]) + params.flag; }
        @compute @workgroup_size(side.x, max(side.y, 2),) fn main() { helper(0u); })",
                                   {});
    EXPECT_EQ(interface.workgroup_size, (std::array<std::int64_t, 3>{8, 4, 1}));
    EXPECT_EQ(interface.workgroup_memory_bytes, 144);
    const auto params = interface.params.value_or(detail::gpu::Resource());
    EXPECT_EQ(params.data_bytes, 32 + 48 + 64 + 4);
    EXPECT_EQ(params.min_bytes, 160);
}

TEST(Expander, UnrollsBranchesAndSubstitutes) {
    EXPECT_EQ(expand("#define LAST N - 1\n"
                     "#for i in -1..N\n"
                     "#if i == LAST\n"
                     "end ${T}\n"
                     "#elif T == f32 || i < 0\n"
                     "skip\n"
                     "#else\n"
                     "x${i * 2 + 1}\n"
                     "#endif\n"
                     "#endfor\n",
                     {{"N", 3}, {"T", "u32"}}),
              "skip\nx1\nx3\nend u32\n");
    const std::string import = "#import \"gpu/dispatch.wgsl\"\n";
    EXPECT_EQ(expand(import + import, {}), expand(import, {}));
    EXPECT_TRUE(throws(ErrorCode::shader, "MISSING", [] { return expand("${MISSING}", {}); }));
    EXPECT_TRUE(throws(ErrorCode::shader, "nothing closes", [] { return expand("#if 1\n", {}); }));
}

}  // namespace
}  // namespace windrow::test
