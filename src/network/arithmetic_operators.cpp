// Operators that work on each element by itself.

#include <cmath>
#include <numbers>

#include "network/operators.hpp"

namespace windrow::detail::network {
namespace {

using enum Operation;

template <Operation operation>
View unary(Call& call) {
    return call.build.apply(operation, call[0]);
}

template <Operation operation>
View binary(Call& call) {
    return call.build.apply(operation, call[0], call[1]);
}

template <Operation operation>
View of_all(Call& call) {
    View result = call[0];
    for (std::size_t input = 1; input < call.node.inputs.size(); ++input) {
        result = call.build.apply(operation, result, call[input]);
    }
    return result;
}

View negated(Builder& build, const View& x) { return build.apply(multiply, x, -1); }
View is_zero(Builder& build, const View& x) { return build.apply(equal, x, 0); }
View is_greater(Call& call) { return call.build.apply(less, call[1], call[0]); }

View hard_sigmoid(Builder& build, const View& x, float slope, float offset) {
    const View line = build.apply(add, build.apply(multiply, x, slope), offset);
    return build.apply(least, build.apply(greatest, line, 0), 1);
}

View clip(Call& call) {
    View x = call[0];
    const auto bound = [&](Operation operation, std::string_view name, std::size_t input) {
        if (call.has(input)) {
            x = call.build.apply(operation, x, call[input]);
        } else if (call.node.attributes.contains(name)) {
            x = call.build.apply(operation, x, call.real(name, 0));
        }
    };
    bound(greatest, "min", 1);
    bound(least, "max", 2);
    return x;
}

View gelu(Call& call) {
    Builder& build = call.build;
    const View& x = call[0];
    View curve;
    if (call.text("approximate", "none") == "tanh") {
        const float scale = std::sqrt(2 / std::numbers::pi_v<float>);
        const View square = build.apply(multiply, build.apply(multiply, x, x), 0.044715F * scale);
        curve = build.apply(tanh, build.apply(multiply, x, build.apply(add, square, scale)));
    } else {
        curve = build.apply(erf, build.apply(divide, x, std::numbers::sqrt2_v<float>));
    }
    return build.apply(multiply, build.apply(multiply, x, 0.5F), build.apply(add, curve, 1));
}

View selu(Call& call) {
    return call.build.apply(multiply,
                            call.build.apply(elu, call[0], call.real("alpha", 1.6732632F)),
                            call.real("gamma", 1.050701F));
}

View celu(Call& call) {
    const float alpha = call.real("alpha", 1);
    Builder& build = call.build;
    return build.apply(multiply, build.apply(elu, build.apply(divide, call[0], alpha), 1), alpha);
}

View batch_normalization(Call& call) {
    if (call.integer("training_mode", 0) != 0) {
        fail(ErrorCode::unsupported, "training_mode");
    }
    Builder& build = call.build;
    expect(call[0].rank() >= 2, "its input has no channels");
    Shape per_channel(call[0].rank() - 1, 1);
    per_channel[0] = call[0].axes[1].size;
    const View deviation =
        build.apply(sqrt, build.apply(add, call[4], call.real("epsilon", 1e-5F)));
    const View scale = build.apply(divide, call[1], deviation);
    const View shift = build.apply(subtract, call[2], build.apply(multiply, call[3], scale));
    return build.apply(add, build.apply(multiply, call[0], build.reshape(scale, per_channel)),
                       build.reshape(shift, per_channel));
}

View modulo(Call& call) {
    Builder& build = call.build;
    const View quotient = build.apply(trunc, binary<divide>(call));
    View rest = build.apply(subtract, call[0], build.apply(multiply, quotient, call[1]));
    if (call.integer("fmod", 0) != 0) {
        return rest;
    }
    const View signs_differ = build.apply(less, build.apply(multiply, rest, call[1]), 0);
    return build.apply(add, rest, build.apply(mask, call[1], signs_differ));
}

View where(Call& call) {
    Builder& build = call.build;
    return build.apply(add, build.apply(mask, call[1], call[0]),
                       build.apply(mask, call[2], is_zero(build, call[0])));
}

View cast(Call& call) {
    const std::int64_t type = call.integer("to", 0);
    const TypeClass to = class_of_type(type);
    if (to == TypeClass::other) {
        fail(ErrorCode::unsupported, "ONNX type ", type);
    }
    return to == TypeClass::boolean ? is_zero(call.build, is_zero(call.build, call[0]))
                                    : call.build.cast(call[0], to == TypeClass::integer);
}

}  // namespace

Operators arithmetic_operators() {
    return {
        {"Abs", unary<abs>},
        {"Add", binary<add>},
        {"And", binary<least>},
        {"BatchNormalization", batch_normalization},
        {"Cast", cast},
        {"CastLike", [](Call& c) { return c.build.cast(c[0], c[1].integer); }},
        {"Ceil",
         [](Call& c) { return negated(c.build, c.build.apply(floor, negated(c.build, c[0]))); }},
        {"Celu", celu},
        {"Clip", clip},
        {"Cos", unary<cos>},
        {"Div", binary<divide>},
        {"Elu", [](Call& c) { return c.build.apply(elu, c[0], c.real("alpha", 1)); }},
        {"Equal", binary<equal>},
        {"Erf", unary<erf>},
        {"Exp", unary<exp>},
        {"Floor", unary<floor>},
        {"Gelu", gelu},
        {"Greater", is_greater},
        {"GreaterOrEqual", [](Call& c) { return is_zero(c.build, binary<less>(c)); }},
        {"HardSigmoid",
         [](Call& c) {
             return hard_sigmoid(c.build, c[0], c.real("alpha", 0.2F), c.real("beta", 0.5F));
         }},
        {"HardSwish",
         [](Call& c) {
             return c.build.apply(multiply, c[0], hard_sigmoid(c.build, c[0], 1.0F / 6, 0.5F));
         }},
        {"LeakyRelu", [](Call& c) { return c.build.apply(leak, c[0], c.real("alpha", 0.01F)); }},
        {"Less", binary<less>},
        {"LessOrEqual", [](Call& c) { return is_zero(c.build, is_greater(c)); }},
        {"Log", unary<log>},
        {"Max", of_all<greatest>},
        {"Mean",
         [](Call& c) {
             return c.build.apply(divide, of_all<add>(c), static_cast<float>(c.node.inputs.size()));
         }},
        {"Min", of_all<least>},
        {"Mish",
         [](Call& c) {
             return c.build.apply(multiply, c[0], c.build.apply(tanh, unary<softplus>(c)));
         }},
        {"Mod", modulo},
        {"Mul", binary<multiply>},
        {"Neg", [](Call& c) { return negated(c.build, c[0]); }},
        {"Not", [](Call& c) { return is_zero(c.build, c[0]); }},
        {"Or", binary<greatest>},
        {"PRelu", binary<leak>},
        {"Pow", binary<power>},
        {"Reciprocal", [](Call& c) { return c.build.apply(divide, c.build.scalar(1), c[0]); }},
        {"Relu", [](Call& c) { return c.build.apply(greatest, c[0], 0); }},
        {"Round", unary<round>},
        {"Selu", selu},
        {"Sigmoid", unary<sigmoid>},
        {"Sin", unary<sin>},
        {"Softplus", unary<softplus>},
        {"Softsign",
         [](Call& c) { return c.build.apply(divide, c[0], c.build.apply(add, unary<abs>(c), 1)); }},
        {"Sqrt", unary<sqrt>},
        {"Sub", binary<subtract>},
        {"Sum", of_all<add>},
        {"Tanh", unary<tanh>},
        {"Where", where},
    };
}

}  // namespace windrow::detail::network
