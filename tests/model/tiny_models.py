"""Writes ONNX models of a few nodes, by the field numbers of onnx.proto, with no library."""

import numpy as np

ELEMENT_TYPES = {"float32": 1, "uint8": 2, "int64": 7, "float16": 10}
ANY_NCHW = ("n", 3, "h", "w")


def varint(number):
    number &= 2**64 - 1
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)


def field(number, value):
    if isinstance(value, int):
        return varint(number << 3) + varint(value)
    data = value.encode() if isinstance(value, str) else value
    return varint(number << 3 | 2) + varint(len(data)) + data


def fields(number, values):
    return b"".join(field(number, value) for value in values)


def attribute(name, value):
    if isinstance(value, list):
        return field(1, name) + fields(8, value) + field(20, 7)
    slot, kind = (3, 2) if isinstance(value, int) else (4, 3)
    return field(1, name) + field(slot, value) + field(20, kind)


def constant(name, array):
    kind = field(2, ELEMENT_TYPES[array.dtype.name])
    return fields(1, array.shape) + kind + field(8, name) + field(9, array.tobytes())


def declaration(name, dtype, shape=None):
    tensor = field(1, ELEMENT_TYPES[dtype])
    if shape is not None:
        tensor += field(2, fields(1, (field(1 if isinstance(n, int) else 2, n) for n in shape)))
    return field(1, name) + field(2, field(1, tensor))


def step(operator, *operands, **attributes):
    """A node whose first input is the output of the one before. None leaves an input out."""
    return operator, operands, attributes


def write_model(path, steps, shape=ANY_NCHW, dtype="float32"):
    graph = field(2, "tiny") + field(11, declaration("v0", dtype, shape))
    for i, (operator, operands, attributes) in enumerate(steps):
        inputs = [f"v{i}"]
        for j, operand in enumerate(operands):
            inputs.append("" if operand is None else f"c{i}_{j}")
            if operand is not None:
                graph += field(5, constant(inputs[-1], operand))
        node = fields(1, inputs) + field(2, f"v{i + 1}") + field(4, operator)
        graph += field(1, node + fields(5, (attribute(*pair) for pair in attributes.items())))
    graph += field(12, declaration(f"v{len(steps)}", dtype))
    path.write_bytes(field(1, 8) + field(7, graph) + field(8, field(2, 13)))
    return path


def resize(*scales):
    """Repeats or drops elements along each axis."""
    return step("Resize", None, np.float32(scales), mode="nearest")


def doubler(folder):
    return write_model(folder / "double.onnx", [resize(1, 1, 2, 2)])
