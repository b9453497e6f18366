#include <algorithm>
#include <set>

#include "network/operators.hpp"

namespace windrow::detail::network {
namespace {

constexpr std::int64_t first_opset = 9;
constexpr std::int64_t last_opset = 23;

const Operators& all_operators() {
    static const Operators operators = [] {
        Operators all = arithmetic_operators();
        all.merge(layout_operators());
        all.merge(reduce_operators());
        all.merge(resize_operators());
        all.merge(window_operators());
        return all;
    }();
    return operators;
}

void lower_node(const Node& node, std::int64_t opset, Builder& builder, Names& names) {
    Call call(builder, node, names, opset);
    std::vector<View> outputs = {all_operators().at(node.type)(call)};
    outputs.insert(outputs.end(), call.more_outputs.begin(), call.more_outputs.end());
    for (const View& output : outputs) {
        expect(element_count(output.shape()) > 0 || builder.is_constant(output),
               "it would make an empty tensor, of shape ", output.shape());
        for (const Axis& axis : output.axes) {
            builder.charge(std::int64_t{sizeof(Axis)} * (axis.list ? axis.size : 1));
        }
    }
    if (node.type == "SplitToSequence") {
        names[node.outputs[0]] = std::move(outputs);
        return;
    }
    for (std::size_t index = 0; index < node.outputs.size(); ++index) {
        if (index < outputs.size()) {
            names[node.outputs[index]] = {outputs[index]};
        } else if (!node.outputs[index].empty()) {
            fail(ErrorCode::unsupported, "more than ", outputs.size(), " output");
        }
    }
}

}  // namespace

bool Call::has(std::size_t input) const {
    return input < node.inputs.size() && !node.inputs[input].empty();
}

const std::vector<View>& Call::sequence(std::size_t input) const {
    expect(has(input) && names_.contains(node.inputs[input]), "it lacks input ", input + 1);
    return names_.at(node.inputs[input]);
}

const View& Call::operator[](std::size_t input) const { return sequence(input)[0]; }

const View& Call::image(std::size_t input) const {
    const View& view = (*this)[input];
    if (view.rank() != 4) {
        fail(ErrorCode::unsupported, "an input of rank ", view.rank());
    }
    expect(element_count(view.shape()) > 0, "input ", input + 1, " is empty");
    return view;
}

SharedNumbers Call::numbers(std::string_view name, std::size_t input) const {
    if (const auto found = node.attributes.find(name); found != node.attributes.end()) {
        return found->second.tensor.numbers;
    }
    return has(input) ? build.numbers((*this)[input]) : std::make_shared<Numbers>();
}

Integers Call::integers(std::string_view name, std::size_t input) const {
    const SharedNumbers found = numbers(name, input);
    expect(found->integer || found->size() == 0, name, " must be integers");
    build.charge(8 * std::ssize(*found));
    return found->integers;
}

std::vector<float> Call::reals(std::string_view name, std::size_t input) const {
    const SharedNumbers found = numbers(name, input);
    build.charge(4 * std::ssize(*found));
    std::vector<float> all(found->size());
    for (std::size_t index = 0; index < all.size(); ++index) {
        all[index] = found->real(index);
    }
    return all;
}

std::int64_t Call::integer(std::string_view name, std::int64_t otherwise) const {
    const Integers all = integers(name);
    return all.empty() ? otherwise : all[0];
}

float Call::real(std::string_view name, float otherwise, std::size_t input) const {
    const std::vector<float> all = reals(name, input);
    return all.empty() ? otherwise : all[0];
}

std::string_view Call::text(std::string_view name, std::string_view otherwise) const {
    const auto found = node.attributes.find(name);
    return found == node.attributes.end() ? otherwise : found->second.text;
}

Integers Call::axes(std::int64_t rank, std::size_t input) const {
    Integers all = integers("axes", input);
    std::set<std::int64_t> seen;
    for (std::int64_t& axis : all) {
        axis = index_within(axis, rank);
        expect(seen.insert(axis).second, "it names axis ", axis, " twice");
    }
    return all;
}

std::int64_t index_within(std::int64_t index, std::int64_t size) {
    expect(index >= -size && index < size, "the index ", index, " is not among ", size);
    return index < 0 ? index + size : index;
}

std::string first_unsupported(const Graph& graph) {
    for (const Node& node : graph.nodes) {
        if (!all_operators().contains(node.type)) {
            return "the operator " + node.type;
        }
    }
    if (!graph.unsupported.empty()) {
        return graph.unsupported;
    }
    if (graph.inputs.size() != 1) {
        return concat(graph.inputs.size(), " inputs");
    }
    return graph.opset < first_opset || graph.opset > last_opset ? concat("opset ", graph.opset)
                                                                 : "";
}

Program lower(const Graph& graph, const Shape& input) {
    if (!graph.unsupported.empty()) {
        fail(ErrorCode::unsupported, graph.unsupported);
    }
    const Declared& declared = graph.inputs[0];
    expect(declared.shape.empty() || declared.shape.size() == input.size(),
           "its input is declared with rank ", declared.shape.size());

    Builder builder(graph.constant_elements);
    Names names;
    View& picture = names[declared.name].emplace_back(builder.input(input));
    picture.integer =
        declared.dtype && declared.dtype != DType::f32 && declared.dtype != DType::f16;
    for (const auto& [name, tensor] : graph.constants) {
        names[name] = {builder.constant(tensor)};
    }
    for (const Node& node : graph.nodes) {
        builder.label = node.name.empty() ? node.type : concat(node.type, " \"", node.name, '"');
        try {
            lower_node(node, graph.opset, builder, names);
        } catch (const Error& error) {
            if (error.code() == ErrorCode::unsupported) {
                fail(error.code(), "the operator ", node.type, " with ", error.what());
            }
            fail(error.code(), builder.label, ": ", error.what());
        }
    }
    builder.label = "output";
    const View& output = names.at(graph.outputs[0].name)[0];
    expect(output.rank() > 0, "its output is a single number");
    return std::move(builder).finish(output);
}

}  // namespace windrow::detail::network
