#include "network/network.hpp"

#include "core/fail.hpp"
#include "network/program.hpp"

namespace windrow::detail::network {
namespace {

template <class Read>
std::shared_ptr<const Graph> graph_from(const std::string& name, const Read& read) {
    try {
        auto graph = std::make_shared<Graph>(read());
        graph->name = name;
        graph->unsupported = first_unsupported(*graph);
        return graph;
    } catch (const Error& error) {
        fail(error.code(), name,
             error.code() == ErrorCode::io ? ": " : " is not a usable ONNX model: ", error.what());
    }
}

}  // namespace

Network Network::load(const std::filesystem::path& path) {
    return Network(graph_from(path.string(), [&] {
        const std::string bytes = read_bytes(path);
        return read_onnx(bytes, std::filesystem::absolute(path).parent_path());
    }));
}

Network Network::parse(std::span<const std::byte> bytes, const std::string& name) {
    return Network(graph_from(name, [&] {
        return read_onnx({reinterpret_cast<const char*>(bytes.data()), bytes.size()}, std::nullopt);
    }));
}

const std::vector<Declared>& Network::inputs() const { return graph_->inputs; }
const std::vector<Declared>& Network::outputs() const { return graph_->outputs; }
const std::string& Network::unsupported() const { return graph_->unsupported; }

Inferred Network::infer(const Shape& input) const {
    try {
        const Program program = lower(*graph_, input);
        Inferred inferred{.output = program.output_shape};
        for (const Step& step : program.steps) {
            inferred.multiply_adds += step.has_core() ? multiply_adds(program, step) : 0;
        }
        return inferred;
    } catch (const Error& error) {
        return {.why = error.what(), .unsupported = error.code() == ErrorCode::unsupported};
    }
}

}  // namespace windrow::detail::network
