#include <windrow/windrow.hpp>

#include "gpu/expand.hpp"
#include "gpu/sources.hpp"
#include "gpu/testing.hpp"
#include "support/devices.hpp"

namespace windrow::test {
namespace {

using detail::gpu::expand;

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
    EXPECT_EQ(expand("${N} ${F_${N - 2}}(${N})", {{"N", 3}, {"F_1", "abs"}}), "3 abs(3)\n");
    const std::string import = "#import \"gpu/dispatch.wgsl\"\n";
    EXPECT_EQ(expand(import + import, {}), expand(import, {}));
    EXPECT_TRUE(throws(ErrorCode::shader, "MISSING", [] { return expand("${MISSING}", {}); }));
    EXPECT_TRUE(throws(ErrorCode::shader, "nothing closes", [] { return expand("#if 1\n", {}); }));
}

}  // namespace
}  // namespace windrow::test
