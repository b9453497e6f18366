"""Builds ONNX graphs of any form: `g.Conv(x, weights, pads=[1] * 4)` adds a node."""

import numpy as np
import tiny_models
from tiny_models import constant, declaration, field, fields


def attribute(name, value):
    if isinstance(value, np.ndarray):
        return field(1, name) + field(5, constant("", value)) + field(20, 4)
    return tiny_models.attribute(name, value)


class Graph:
    """An input that is not a name becomes a constant, and None leaves one out."""

    def __init__(self, opset=17, dtype="float32", seed=1):
        self.opset = opset
        self.dtype = dtype
        self.random = np.random.default_rng(seed)
        self.parts = []

    def name_of(self, value):
        if value is None or isinstance(value, str):
            return value or ""
        array = np.asarray(value)
        name = f"c{len(self.parts)}"
        array = array.astype(self.dtype) if array.dtype == float else array
        self.parts.append(field(5, constant(name, array)))
        return name

    def __getattr__(self, operator):
        def add(*inputs, outputs=None, **attributes):
            node = fields(1, [self.name_of(value) for value in inputs])
            names = [f"v{len(self.parts)}_{index}" for index in range(outputs or 1)]
            node += fields(2, names) + field(4, operator)
            node += fields(5, (attribute(*pair) for pair in attributes.items()))
            self.parts.append(field(1, node))
            return names if outputs else names[0]

        return add

    def normal(self, *shape):
        return self.random.normal(size=shape)

    def conv(self, x, inputs, outputs, kernel=(3, 3), group=1, **attributes):
        """With random weights that keep the size of values, and a bias."""
        weights = self.normal(outputs, inputs // group, *kernel)
        weights /= np.sqrt(weights[0].size)
        return self.Conv(x, weights, self.normal(outputs) / 4, group=group, **attributes)

    def same(self, x, inputs, outputs):
        return self.conv(x, inputs, outputs, pads=[1] * 4)

    def save(self, path, output):
        """The input is "x"."""
        graph = b"".join(self.parts) + field(2, "test") + field(11, declaration("x", self.dtype))
        graph += field(12, declaration(output, self.dtype))
        path.write_bytes(field(1, 8) + field(7, graph) + field(8, field(2, self.opset)))
        return path
