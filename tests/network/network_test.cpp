// test_operators.py holds each operator to ONNX Runtime. These are the reader, plans and kernels.
#include <algorithm>
#include <cmath>
#include <fstream>
#include <limits>
#include <random>

#include "network/onnx_writer.hpp"
#include "network/program.hpp"
#include "network/tuning.hpp"
#include "support/devices.hpp"

namespace windrow::test {
namespace {

using namespace onnx;
using namespace detail::network;
using Floats = std::vector<float>;
namespace fs = std::filesystem;

Floats noise(const Shape& shape, float size = 1) {
    std::mt19937 random(element_count(shape));
    std::uniform_real_distribution<float> any(-size, size);
    Floats all(element_count(shape));
    std::ranges::generate(all, [&] { return any(random); });
    return all;
}

/// 3x3, with a border of zeros.
struct Layer {
    std::int64_t inputs;
    std::int64_t outputs;
    Floats weights = noise({outputs, inputs, 3, 3}, 0.1F);

    [[nodiscard]] std::string nodes(const std::string& from, const std::string& to) const {
        return floats("w" + to, {outputs, inputs, 3, 3}, weights) +
               node("Conv", {from, "w" + to}, to, attribute("pads", {1, 1, 1, 1}));
    }

    [[nodiscard]] Floats by_definition(const Floats& source, std::int64_t height,
                                       std::int64_t width) const {
        const std::int64_t area = height * width;
        Floats result(source.size() / inputs * outputs);
        for (std::int64_t at = 0; at < std::ssize(result); ++at) {
            double sum = 0;
            for (std::int64_t tap = 0; tap < inputs * 9; ++tap) {
                const std::int64_t y = (at % area / width) + (tap / 3 % 3) - 1;
                const std::int64_t x = (at % width) + (tap % 3) - 1;
                const std::int64_t channel = (at / area / outputs * inputs) + (tap / 9);
                if (y >= 0 && y < height && x >= 0 && x < width) {
                    sum += source[(channel * area) + (y * width) + x] *
                           weights[(at / area % outputs * inputs * 9) + tap];
                }
            }
            result[at] = static_cast<float>(sum);
        }
        return result;
    }
};

void expect_definition(const Device& device, const Layer& layer, const Shape& shape,
                       Precision precision, const Tuning& tuning) {
    const Floats source = noise(shape);
    const Floats expected = layer.by_definition(source, shape[2], shape[3]);
    Plan plan(parsed(model(layer.nodes("x", "y"))), device, shape, precision, tuning);
    const Array output = upload(device, Floats(expected.size(), 99), plan.output_shape());
    plan.run(upload(device, source, shape), output);
    const float tolerance = precision == Precision::f16 ? 1e-2F : 1e-5F;
    EXPECT_TRUE(std::ranges::equal(output.read<float>(), expected,
                                   [&](float a, float b) { return std::abs(a - b) < tolerance; }));
    EXPECT_FALSE(plan.overflowed());
}

TEST(Kernels, EveryShapeInTheTableGivesTheDefinition) {
    for (const auto kind :
         {DeviceClass::large_registers, DeviceClass::any_gpu, DeviceClass::software}) {
        for (const auto precision : {Precision::f32, Precision::f16}) {
            if (precision == Precision::f16 && !gpu().info().f16) {
                continue;
            }
            const Tuning tuning = tuning_for(kind, precision);
            for (const WinogradShape& shape : tuning.winograd) {
                SCOPED_TRACE(testing::Message() << "class " << static_cast<int>(kind)
                                                << ", precision " << static_cast<int>(precision)
                                                << ", shape " << &shape - tuning.winograd.data());
                if (shape.fits(gpu().info().limits, precision)) {
                    const Shape sides = {2, 17, (4 * shape.strips) + 1,
                                         (shape.across * shape.run) + 3};
                    expect_definition(gpu(), {17, (4 * shape.block_planes()) + 2}, sides, precision,
                                      {{shape}, tuning.direct});
                }
            }
        }
        expect_definition(gpu(), {5, 30}, {2, 5, 19, 35}, Precision::f32,
                          tuning_for(kind, Precision::f32));
    }
}

TEST(Kernels, TheShapesForAnyGpuFitTheDefaultLimits) {
    const DeviceLimits defaults{.max_workgroup_threads = 256,
                                .max_workgroup_size = {256, 256, 64},
                                .max_workgroup_memory_bytes = 16384};
    for (const auto kind : {DeviceClass::any_gpu, DeviceClass::software}) {
        for (const auto precision : {Precision::f32, Precision::f16}) {
            for (const WinogradShape& shape : tuning_for(kind, precision).winograd) {
                EXPECT_TRUE(shape.fits(defaults, precision));
            }
        }
    }
}

TEST(Kernels, ComeInPartsWhereOneDispatchCannotHoldThem) {
    const Tuning tuning = tuning_for(DeviceClass::software, Precision::f32);
    const std::int64_t images = (restricted_workgroups * restricted_workgroups) + 70;
    expect_definition(restricted_gpu(), {9, 9}, {images / 2, 9, 1, 2}, Precision::f32, tuning);
    expect_definition(restricted_gpu(), {1, 1}, {images, 1, 2, 1}, Precision::f32, tuning);
}

Network chain(int layers) {
    std::string graph = node("Relu", {"x"}, "0");
    for (int layer = 0; layer < layers; ++layer) {
        graph += Layer{12, 12}.nodes(std::to_string(layer), std::to_string(layer + 1));
    }
    return parsed(model(graph + node("Identity", {std::to_string(layers)}, "y")));
}

TEST(Plan, AllocatesAndCompilesNothingOnceMadeAndSharesShadersBetweenSizes) {
    const Device device = gpu();
    const Shape shape = {1, 12, 9, 20};
    Plan plan(chain(3), device, shape, Precision::f32);
    const Array input = upload(device, noise(shape), shape);
    const Array output = plan.run(input);
    const Floats first = output.read<float>();
    const DeviceCounters before = device.counters();
    plan.run(input, output);
    EXPECT_EQ(output.read<float>(), first);
    EXPECT_EQ(device.counters().allocations, before.allocations);
    const Plan larger(chain(3), device, {2, 12, 33, 47}, Precision::f32);
    EXPECT_EQ(device.counters().compiles, before.compiles);
}

TEST(Plan, ALongChainTakesTurnsWithTwoBuffers) {
    const std::int64_t tensor = std::int64_t{12} * 500 * 500 * 4;
    const std::int64_t bytes = chain(20).plan_bytes(gpu(), {1, 12, 500, 500}, Precision::f32);
    EXPECT_GT(bytes, 2 * tensor);
    EXPECT_LT(bytes, 2 * tensor + (tensor / 4));
}

TEST(Plan, RefusesWhatItCannotRun) {
    const Shape shape = {1, 12, 8, 8};
    const auto plan = [](const Device& device, const Shape& input) {
        return Plan(chain(1), device, input, Precision::f32);
    };
    EXPECT_TRUE(throws(ErrorCode::limit_exceeded, "one tensor",
                       [&] { return plan(restricted_gpu(), {1, 12, 200, 200}); }));
    EXPECT_TRUE(throws(ErrorCode::model, "do not suit 3 channels",
                       [&] { return plan(gpu(), {1, 3, 8, 8}); }));
    EXPECT_TRUE(
        throws(ErrorCode::unsupported, "needs a GPU", [&] { return plan(Device::cpu(), shape); }));
    EXPECT_TRUE(throws(ErrorCode::invalid_argument, "must be f32 of shape (1, 12, 8, 8)", [&] {
        return plan(gpu(), shape).run(Array::zeros(gpu(), DType::f32, {1, 12, 8, 9}));
    }));
}

TEST(Plan, NotesAnOverflowThatAnActivationHides) {
    if (!gpu().info().f16) {
        GTEST_SKIP() << "the device has no f16";
    }
    const Shape shape = {1, 12, 5, 6};
    const Network network = parsed(
        model(Layer{12, 12, Floats(1296, -100)}.nodes("x", "sums") + node("Relu", {"sums"}, "y")));
    const auto overflows = [&](Plan& plan, float sample) {
        plan.run(upload(gpu(), Floats(360, sample), shape));
        return plan.overflowed();
    };
    Plan halves(network, gpu(), shape, Precision::f16);
    EXPECT_TRUE(overflows(halves, 100));
    EXPECT_FALSE(overflows(halves, 1));
    EXPECT_TRUE(overflows(halves, 1e5));
    Plan singles(network, gpu(), shape, Precision::f32);
    EXPECT_FALSE(overflows(singles, 1e5));
    Plan copy(parsed(model(node("Identity", {"x"}, "y"))), gpu(), shape, Precision::f32);
    EXPECT_TRUE(overflows(copy, std::numeric_limits<float>::quiet_NaN()));
}

TEST(Fuse, ActivationsResidualsAndConcatenationsTakeNoStepOfTheirOwn) {
    const std::string graph = Layer{3, 8}.nodes("x", "a") + Layer{8, 4}.nodes("a", "b") +
                              node("Sigmoid", {"b"}, "c") + node("Mul", {"b", "c"}, "d") +
                              node("Concat", {"a", "d"}, "e") + Layer{12, 8}.nodes("e", "f") +
                              node("Add", {"f", "a"}, "y");
    Program program = lower(read_onnx(model(graph), {}), {1, 3, 8, 8});
    fuse(program);
    EXPECT_EQ(program.steps.size(), 4);  // The input becomes planes, and then three layers.
}

TEST(Reader, EveryTruncationIsAnError) {
    const std::string bytes = model(Layer{1, 1}.nodes("x", "y"));
    for (std::size_t size = 0; size < bytes.size(); ++size) {
        EXPECT_TRUE(throws(ErrorCode::model, "test.onnx is not a usable ONNX model",
                           [&] { return parsed(bytes.substr(0, size)); }));
    }
}

TEST(Reader, NamesWhatIsWrong) {
    const auto refuses = [](const std::string& graph, const std::string& words) {
        return throws(ErrorCode::model, words, [&] { return parsed(model(graph)); });
    };
    const std::string add = node("Add", {"x", "w"}, "y");
    EXPECT_TRUE(refuses(add, "nothing makes \"w\""));
    EXPECT_TRUE(refuses(floats("w", {3}, {1, 2}) + add, "but 2 elements"));
    EXPECT_TRUE(refuses(floats("w", {1 << 20, 1 << 20}, {}) + add, "absurd shape"));
    EXPECT_TRUE(refuses(floats("w", {-1}, {}) + add, "absurd shape"));
    EXPECT_TRUE(refuses(floats("w", {1}, {1}) + add + add, "made twice"));
    EXPECT_TRUE(
        throws(ErrorCode::io, "no such.onnx", [] { return Network::load("no such.onnx"); }));
}

TEST(Reader, NamesFilesThatAreMistakenForOnnx) {
    const auto names = [](const std::string& bytes, const std::string& words) {
        return throws(ErrorCode::model, words, [&] { return parsed(bytes); });
    };
    EXPECT_TRUE(names("PK\3\4", "PyTorch"));
    EXPECT_TRUE(names("\x80\x02\x8a\x0a", "PyTorch"));
    EXPECT_TRUE(names(raw(onnx::Integers{8}) + R"({"a":{}})", "safetensors"));
    EXPECT_TRUE(names("7767517\n2 2\n", "ncnn"));
    EXPECT_TRUE(names("version https://git-lfs.github.com/spec/v1\n", "Git LFS"));
    EXPECT_TRUE(names("<!DOCTYPE html>", "web page"));
}

TEST(Reader, OnlyTheFirstOutputCounts) {
    const std::string graph = node("Relu", {"x"}, "first") + field(12, field(1, "first"));
    const Network network = parsed(model(graph + node("LSTM", {"x"}, "y")));
    EXPECT_EQ(network.unsupported(), "");
    EXPECT_EQ(network.infer({1, 3, 8, 9}).output, (Shape{1, 3, 8, 9}));
}

TEST(Reader, NamesWhatTheExecutorLacks) {
    EXPECT_EQ(parsed(model(node("LSTM", {"x"}, "y"))).unsupported(), "the operator LSTM");
    EXPECT_EQ(parsed(model(node("Relu", {"x"}, "y"), 99)).unsupported(), "opset 99");
    EXPECT_EQ(parsed(model(node("LSTM", {"x"}, "unused") + node("Relu", {"x"}, "y"))).unsupported(),
              "");
    const Inferred inferred = parsed(model(node("Conv", {"x", "x"}, "y"))).infer({1, 3, 8, 8});
    EXPECT_TRUE(inferred.unsupported);
    EXPECT_EQ(inferred.why, "the operator Conv with an argument that depends on the picture");
}

TEST(Reader, AnEmptyOutputIsAnError) {
    const std::string graph = floats("none", {0, 4}, {}) + node("Identity", {"none"}, "y");
    const Inferred inferred = parsed(model(graph)).infer({1, 3, 8, 8});
    EXPECT_NE(inferred.why.find("an empty tensor"), std::string::npos) << inferred.why;
}

TEST(Reader, ASmallFileCannotAskForMuchMemory) {
    const std::string graph = integers("sides", {1 << 15, 1 << 15}) +
                              node("ConstantOfShape", {"sides"}, "zeros") +
                              node("Exp", {"zeros"}, "ones") + node("Add", {"x", "ones"}, "y");
    const Inferred inferred = parsed(model(graph)).infer({1, 1, 1, 1});
    EXPECT_NE(inferred.why.find("absurd amount of memory"), std::string::npos) << inferred.why;
    // By this code, upscale() knows to try smaller tiles.
    EXPECT_TRUE(throws(ErrorCode::limit_exceeded, "absurd amount of memory", [&] {
        return parsed(model(graph)).plan_bytes(gpu(), {1, 1, 1, 1}, Precision::f32);
    }));
}

TEST(Reader, ExternalDataComesOnlyFromTheModelsFolder) {
    const fs::path root = fs::path(testing::TempDir()) /
                          ("windrow_network_" + std::to_string(std::random_device()()));
    const fs::path folder = root / "model";
    fs::create_directories(folder);
    for (const fs::path& place : {root, folder}) {
        std::ofstream(place / "w.bin", std::ios::binary) << raw(Floats{7, 3});
    }
    fs::create_symlink(root / "w.bin", folder / "link.bin");
    const auto with = [](const std::string& location, const std::string& offset) {
        const std::string data = field(13, field(1, "location") + field(2, location)) +
                                 field(13, field(1, "offset") + field(2, offset)) + field(14, 1);
        return model(weights("w", {1}, data) + node("Mul", {"x", "w"}, "y"));
    };
    const auto load = [&](const std::string& location, const std::string& offset = "4") {
        std::ofstream(folder / "m.onnx", std::ios::binary) << with(location, offset);
        return Network::load(folder / "m.onnx");
    };
    Plan plan(load("w.bin"), gpu(), {1, 1, 1, 1}, Precision::f32);
    EXPECT_EQ(plan.run(upload(gpu(), Floats{2}, {1, 1, 1, 1})).read<float>(), Floats{6});
    for (const fs::path& outside : {fs::path("../w.bin"), root / "w.bin", fs::path("link.bin")}) {
        EXPECT_TRUE(throws(ErrorCode::model, "outside the model's folder",
                           [&] { return load(outside.string()); }));
    }
    EXPECT_TRUE(throws(ErrorCode::model, "ends too soon", [&] { return load("w.bin", "5"); }));
    EXPECT_TRUE(throws(ErrorCode::model, "no folder", [&] { return parsed(with("w.bin", "0")); }));
    fs::remove_all(root);
}

}  // namespace
}  // namespace windrow::test
