// Any bytes as an ONNX file, and as the choices that make a well-formed graph of any nonsense.
#include <array>
#include <cstdlib>
#include <limits>

#include "../network/onnx_writer.hpp"
#include "network/launch.hpp"
#include "network/operators.hpp"

namespace {

using namespace windrow;
using namespace windrow::detail::network;
namespace onnx = windrow::test::onnx;

/// Takes the bytes one by one, and then zeros.
struct Choices {
    std::string_view rest;

    std::size_t below(std::size_t count) {
        const std::size_t byte = rest.empty() ? 0 : static_cast<std::uint8_t>(rest[0]);
        rest.remove_prefix(rest.empty() ? 0 : 1);
        return byte % count;
    }

    template <class List>
    auto of(const List& list) {
        return *std::next(std::begin(list), below(std::size(list)));
    }

    Integers numbers() {
        using Limits = std::numeric_limits<std::int64_t>;
        constexpr std::array<std::int64_t, 16> all = {1,
                                                      0,
                                                      1,
                                                      2,
                                                      2,
                                                      3,
                                                      4,
                                                      6,
                                                      -1,
                                                      -2,
                                                      0,
                                                      1,
                                                      9,
                                                      std::int64_t{1} << 32,
                                                      Limits::min(),
                                                      Limits::max()};
        Integers some(of(std::array{1, 2, 4, 8, 0, 3}));
        std::ranges::generate(some, [&] { return of(all); });
        return some;
    }
};

std::string any_input(Choices& choose, const std::string& name) {
    if (choose.below(2) == 0) {
        return onnx::integers(name, choose.numbers());
    }
    Shape shape(choose.of(std::array{4, 1, 0, 2}));
    std::ranges::generate(shape, [&] { return choose.of(std::array{4, 1, 3, 2, 0}); });
    const float number = choose.of(std::array{1.0F, 2.0F, 0.5F, 0.0F, -1.0F, 1e30F, 1e-30F,
                                              std::numeric_limits<float>::quiet_NaN()});
    return onnx::floats(name, shape, std::vector(element_count(shape), number));
}

std::string any_attribute(Choices& choose) {
    constexpr std::array of_numbers = {
        "axis",      "axes",         "perm",           "pads",      "strides", "dilations",
        "group",     "kernel_shape", "blocksize",      "to",        "split",   "keepdims",
        "ceil_mode", "output_shape", "output_padding", "antialias", "value"};
    constexpr std::array of_text = {"mode", "auto_pad", "coordinate_transformation_mode"};
    constexpr std::array words = {"linear",     "cubic",         "reflect",
                                  "wrap",       "edge",          "CRD",
                                  "SAME_UPPER", "align_corners", "tf_crop_and_resize"};
    const bool is_text = choose.below(4) == 0;
    const std::string name = is_text ? choose.of(of_text) : choose.of(of_numbers);
    return is_text ? onnx::text(name, choose.of(words)) : onnx::attribute(name, choose.numbers());
}

std::string any_model(Choices choose) {
    static const std::array kinds = {arithmetic_operators(), layout_operators(),
                                     window_operators()};
    std::string graph;
    std::vector<std::string> names = {"x"};
    for (std::size_t left = 1 + choose.below(4); left > 0; --left) {
        std::vector<std::string> inputs = {names.back()};
        for (std::size_t count = choose.below(5); count > 0; --count) {
            if (choose.below(3) == 0) {
                inputs.push_back(choose.of(names));
            } else {
                graph += any_input(choose, inputs.emplace_back("c" + std::to_string(graph.size())));
            }
        }
        std::string attributes;
        for (std::size_t count = choose.below(4); count > 0; --count) {
            attributes += any_attribute(choose);
        }
        const std::string type(choose.of(kinds[choose.below(kinds.size())]).first);
        graph += onnx::node(type, inputs,
                            names.emplace_back(left == 1 ? "y" : std::to_string(left)), attributes);
    }
    return onnx::model(graph);
}

/// Everything that a plan does on the host.
void prepare(std::string_view bytes, const Shape& input = {1, 4, 6, 8}) {
    constexpr std::int64_t most_bytes = 1 << 20;
    try {
        Graph graph = read_onnx(bytes, {});
        graph.unsupported = first_unsupported(graph);
        Program program = lower(graph, input);
        fuse(program);
        const Memory memory = plan_memory(program, Precision::f16);
        if (std::ranges::max(memory.buffers, {}, &Memory::Buffer::bytes).bytes > most_bytes) {
            return;
        }
        const Tuning tuning = tuning_for(DeviceClass::any_gpu, Precision::f16);
        for (const Step& step : program.steps) {
            const auto layout = make_launch(program, step, memory, tuning, Precision::f16).weights;
            const auto* convolution = std::get_if<Convolution>(&step.core);
            if (layout && packed_bytes(*convolution, *layout, Precision::f16) <= most_bytes) {
                pack(*convolution, *layout, Precision::f16);
            }
        }
    } catch (const Error& error) {
        if (error.code() != ErrorCode::model && error.code() != ErrorCode::unsupported &&
            error.code() != ErrorCode::limit_exceeded) {
            std::abort();
        }
    }
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
    const std::string_view bytes(reinterpret_cast<const char*>(data), size);
    // A shape that real models take, so that small ones can seed the corpus.
    prepare(bytes, {1, 3, 24, 32});
    std::string model = any_model({bytes});
    prepare(model);
    // The same with one byte damaged, which takes the reader further than noise does.
    if (size >= 3) {
        model[((data[size - 3] * 256) + data[size - 2]) % model.size()] = bytes.back();
        prepare(model);
    }
    return 0;
}
