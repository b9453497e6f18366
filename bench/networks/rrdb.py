"""Real-ESRGAN's large network (Wang et al., 2021), with random weights."""

from pathlib import Path

import numpy as np
from onnx import NodeProto, TensorProto, helper, numpy_helper, save

FEATURES = 64
GROWTH = 32


def write_rrdb(path: Path, blocks: int = 23) -> Path:
    random = np.random.default_rng(1)
    nodes: list[NodeProto] = []
    constants: list[TensorProto] = []

    def node(operator: str, *inputs: str, **attributes: object) -> str:
        name = f"v{len(nodes)}"
        nodes.append(helper.make_node(operator, inputs, [name], **attributes))
        return name

    def constant(value: object) -> str:
        name = f"c{len(constants)}"
        constants.append(numpy_helper.from_array(np.asarray(value, np.float32), name))
        return name

    def conv(x: str, inputs: int, outputs: int, gain: float = 1, bias: float = 0) -> str:
        weights = random.normal(0, gain / np.sqrt(9 * inputs), (outputs, inputs, 3, 3))
        return node("Conv", x, constant(weights), constant([bias] * outputs), pads=[1] * 4)

    def leaky(x: str) -> str:
        return node("LeakyRelu", x, alpha=0.2)

    def residual(change: str, x: str) -> str:
        return node("Add", node("Mul", change, constant(0.2)), x)

    def dense(x: str) -> str:
        parts, joined = [x], x
        for inputs in range(FEATURES, FEATURES + 4 * GROWTH, GROWTH):
            parts.append(leaky(conv(joined, inputs, GROWTH)))
            joined = node("Concat", *parts, axis=1)
        return residual(conv(joined, FEATURES + 4 * GROWTH, FEATURES), x)

    x = first = conv("input", 3, FEATURES)
    for _ in range(blocks):
        x = residual(dense(dense(dense(x))), x)
    # Each block has made the values a fifth larger.
    x = node("Add", conv(x, FEATURES, FEATURES, gain=1.2**-blocks), first)
    for _ in range(2):
        twice = node(
            "Resize",
            x,
            "",
            constant([1, 1, 2, 2]),
            mode="nearest",
            nearest_mode="floor",
            coordinate_transformation_mode="asymmetric",
        )
        x = leaky(conv(twice, FEATURES, FEATURES))
    x = conv(leaky(conv(x, FEATURES, FEATURES)), FEATURES, 3, gain=0.3, bias=0.5)

    source = helper.make_tensor_value_info("input", TensorProto.FLOAT, [1, 3, "h", "w"])
    result = helper.make_tensor_value_info(x, TensorProto.FLOAT, [1, 3, "4h", "4w"])
    graph = helper.make_graph(nodes, "rrdb", [source], [result], constants)
    save(helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8), path)
    return path
