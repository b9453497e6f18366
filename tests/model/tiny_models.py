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
    if isinstance(value, float):
        return field(1, name) + varint(2 << 3 | 5) + np.float32(value).tobytes() + field(20, 1)
    slot, kind = (3, 2) if isinstance(value, int) else (4, 3)
    return field(1, name) + field(slot, value) + field(20, kind)


def constant(name, array, folder=None):
    """With a folder, its elements go to a file there."""
    head = fields(1, array.shape) + field(2, ELEMENT_TYPES[array.dtype.name]) + field(8, name)
    if folder is None:
        return head + field(9, array.tobytes())
    array.tofile(folder / name)
    return head + field(13, field(1, "location") + field(2, name)) + field(14, 1)


def declaration(name, dtype, shape=None):
    tensor = field(1, ELEMENT_TYPES[dtype])
    if shape is not None:
        tensor += field(2, fields(1, (field(1 if isinstance(n, int) else 2, n) for n in shape)))
    return field(1, name) + field(2, field(1, tensor))


def step(operator, *operands, **attributes):
    """A node whose first input is the output of the one before. None leaves an input out."""
    return operator, operands, attributes


def write_model(path, steps, shape=ANY_NCHW, dtype="float32", external=False):
    graph = field(2, "tiny") + field(11, declaration("v0", dtype, shape))
    for i, (operator, operands, attributes) in enumerate(steps):
        inputs = [f"v{i}"]
        for j, operand in enumerate(operands):
            inputs.append("" if operand is None else f"c{i}_{j}")
            if operand is not None:
                graph += field(5, constant(inputs[-1], operand, path.parent if external else None))
        node = fields(1, inputs) + field(2, f"v{i + 1}") + field(4, operator)
        graph += field(1, node + fields(5, (attribute(*pair) for pair in attributes.items())))
    graph += field(12, declaration(f"v{len(steps)}", dtype))
    path.write_bytes(field(1, 8) + field(7, graph) + field(8, field(2, 13)))
    return path


def resize(*scales):
    """Repeats or drops elements along each axis."""
    return step("Resize", None, np.float32(scales), mode="nearest")


def crop(pixels):
    """Drops so many pixels on each side."""
    return step("Slice", np.int64([pixels] * 2), np.int64([-pixels] * 2), np.int64([2, 3]))


def needs_multiple(block):
    """Steps that change nothing, and fail unless the sides are multiples of `block`."""
    return [step("SpaceToDepth", blocksize=block), step("DepthToSpace", blocksize=block)]


def foreign():
    """A step that changes nothing, with an operator that only ONNX Runtime has."""
    return step("Shrink", lambd=0.0)


def through_gain(gain):
    """Steps that change nothing, and on the way hold values of up to gain squared."""
    eye = np.eye(3, dtype=np.float32).reshape(3, 3, 1, 1)
    layers = [step("Conv", eye * factor) for factor in (gain, gain, 1 / gain, 1 / gain)]
    return [each for layer in layers for each in (layer, step("Relu"))]


def doubler(folder):
    return write_model(folder / "double.onnx", [resize(1, 1, 2, 2)])


def noise(*shape, dtype=np.uint8):
    return np.random.default_rng(1).integers(0, np.iinfo(dtype).max + 1, shape, dtype=dtype)


def repeated(picture, scale=2):
    """What resize() makes of a picture."""
    return picture.repeat(scale, axis=0).repeat(scale, axis=1)
