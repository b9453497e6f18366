"""Each operator, in each of its modes, against ONNX Runtime. Sides are odd, and planes partial."""

import numpy as np
import pytest
from graphs import Graph

SHAPE = (2, 6, 11, 13)
F16 = {"precision": "f16", "tolerance": 6e-3}


def cases(name, table):
    return pytest.mark.parametrize(name, table.values(), ids=table.keys())


def stacked(g, parts):
    """Several results of one shape as one tensor, so that a test needs one plan."""
    return g.Concat(*parts, axis=1)


@cases(
    "options",
    {
        "1x1": {"kernel": (1, 1)},
        "3x3": {"pads": [1] * 4},
        "uneven pads and strides": {"kernel": (5, 2), "pads": [3, 0, 1, 2], "strides": [2, 3]},
        "2x2 with a stride": {"kernel": (2, 2), "strides": [2, 2]},
        "dilated": {"dilations": [2, 3], "pads": [2, 3, 2, 3]},
        "larger than the picture": {"kernel": (13, 15), "pads": [6, 7, 6, 7]},
        "two groups": {"group": 2, "pads": [1] * 4},
        "depthwise, with a multiplier": {"group": 6},
        "same, upper": {"kernel": (4, 2), "auto_pad": "SAME_UPPER", "strides": [2, 1]},
        "same, lower": {"kernel": (4, 2), "auto_pad": "SAME_LOWER"},
    },
)
def test_conv(agrees, options):
    agrees(lambda g, x: g.conv(x, 6, 18, **options), SHAPE)


@cases(
    "options",
    {
        "2x2": {"kernel": (2, 2), "strides": [2, 2]},
        "waifu2x": {"kernel": (4, 4), "strides": [2, 2], "pads": [3] * 4},
        "output padding": {"strides": [2, 3], "pads": [1, 0, 1, 2], "output_padding": [1, 2]},
        "no stride": {"pads": [1, 0, 0, 2]},
        "gaps": {"kernel": (1, 2), "strides": [3, 3]},
        "dilated, in groups": {"strides": [2, 2], "dilations": [2, 3], "group": 2},
        "output shape": {"strides": [2, 2], "output_shape": [22, 26]},
        "same": {"strides": [2, 2], "auto_pad": "SAME_UPPER"},
    },
)
def test_conv_transpose(agrees, options):
    options = dict(options)
    kernel = options.pop("kernel", (3, 3))
    agrees(lambda g, x: g.ConvTranspose(x, g.normal(6, 5, *kernel), **options), SHAPE)


@pytest.mark.parametrize("precision", [{}, F16], ids=["f32", "f16"])
def test_wide_layers(agrees, precision):
    def build(g, x):
        padded = g.Pad(g.same(x, 6, 13), [0, 0, 1, 2, 0, 0, 2, 1], mode="reflect")
        wide = g.PRelu(g.conv(padded, 13, 22), g.normal(22, 1, 1))
        return g.ConvTranspose(g.conv(wide, 22, 10, pads=[2, 0, 0, 1]), g.normal(10, 9, 3, 3))

    agrees(build, (2, 6, 19, 37), **precision)


def test_activations(agrees):
    plain = "Relu Sigmoid Tanh Softplus Softsign Elu Selu Celu Mish HardSwish HardSigmoid Gelu Erf"
    plain += " LeakyRelu Abs Neg Floor Ceil Round Sin Cos Exp"

    def build(g, x):
        parts = [getattr(g, name)(x) for name in plain.split()]
        positive = g.Add(g.Abs(x), 0.5)
        parts += [g.Sqrt(positive), g.Log(positive), g.Reciprocal(positive), g.Pow(positive, x)]
        parts += [g.Gelu(x, approximate="tanh"), g.Elu(x, alpha=0.3), g.LeakyRelu(x, alpha=1.5)]
        parts += [g.Clip(x, -0.5, 0.25), g.Clip(x, None, 0.25), g.Pow(x, 2.0), g.Pow(x, 3.0)]
        parts += [g.Tanh(g.Mul(x, 200.0)), g.Sigmoid(g.Mul(x, 200.0)), g.Pow(g.Relu(x), 0.45)]
        return stacked(g, parts)

    agrees(build, (1, 4, 3, 5), Graph(opset=20), tolerance=2e-6)


@cases(
    "build",
    {
        "broadcasts": lambda g, x: g.Div(
            g.Sub(g.normal(13), g.Mul(g.Add(x, g.normal(11, 1)), g.normal(2, 6, 1, 1))),
            g.Add(g.Abs(g.ReduceMean(x, axes=[1])), 1.0),
        ),
        "batch normalization": lambda g, x: g.BatchNormalization(
            g.same(x, 6, 7), g.normal(7), g.normal(7), g.normal(7), abs(g.normal(7)), epsilon=0.01
        ),
        "more than one step holds": lambda g, x: g.Mean(
            *(g.Mul(g.Max(x, g.normal(*SHAPE)), g.Min(x, g.normal(1, 6, 1, 1))) for _ in range(6))
        ),
        "where": lambda g, x: g.Where(g.And(g.Greater(x, 0.0), g.Not(g.Less(x, 0.5))), x, g.Neg(x)),
        "casts": lambda g, x: g.Cast(g.Div(g.Cast(g.Mul(x, 20.0), to=7), 3), to=1),
        "channel attention": lambda g, x: g.Mul(
            x,
            g.Unsqueeze(
                g.Sigmoid(
                    g.MatMul(
                        g.Gemm(
                            g.Flatten(g.GlobalAveragePool(x)), g.normal(3, 6), g.normal(3), transB=1
                        ),
                        g.normal(3, 6),
                    )
                ),
                [2, 3],
            ),
        ),
    },
)
def test_arithmetic(agrees, build):
    agrees(build, SHAPE)


@cases(
    "build",
    {
        "concat of partial planes": lambda g, x: g.Concat(x, g.same(x, 6, 3), x, axis=1),
        "concat along other axes": lambda g, x: g.Concat(
            *[g.Concat(x, g.Relu(x), axis=-1)] * 2, axis=0
        ),
        "split": lambda g, x: g.Mul(*g.Split(g.same(x, 6, 10), axis=1, outputs=2)),
        "split at a plane": lambda g, x: g.same(
            g.Split(g.same(x, 6, 11), [4, 6, 1], axis=1, outputs=3)[1], 6, 3
        ),
        "slice backwards": lambda g, x: g.same(
            g.Slice(g.Relu(x), [-1, 1, 9], [-99, 2**62, 2], [1, 2, 3], [-2, 3, -1]), 3, 3
        ),
        "gather": lambda g, x: g.Gather(x, [2, 1, -1, 1], axis=1),
        "tile and expand": lambda g, x: g.Add(
            g.Tile(x, [1, 2, 1, 1]), g.Expand(g.Slice(x, [0], [1], [1]), [1, 12, 1, 1])
        ),
        "channels last": lambda g, x: g.Transpose(
            g.same(g.Transpose(g.Mul(x, 2.0), perm=[0, 3, 1, 2]), 13, 3), perm=[0, 2, 3, 1]
        ),
        "channel shuffle": lambda g, x: g.Reshape(
            g.Transpose(g.Reshape(x, [0, 2, 3, 11, 13]), perm=[0, 2, 1, 3, 4]), SHAPE
        ),
        "two fills": lambda g, x: g.same(
            g.Pad(g.Pad(g.Relu(x), [0, 1, 2, 0, 0, 0, 0, 1], 3.0), [0, 0, 1, 1] * 2), 7, 3
        ),
    },
)
def test_layout(agrees, build):
    agrees(build, SHAPE)


@pytest.mark.parametrize("mode", ["constant", "edge", "reflect", "wrap"])
def test_pad(agrees, mode):
    pads = [0, 0, 3, 1, 0, 0, 2, 4]
    agrees(lambda g, x: g.conv(g.Pad(g.Relu(x), pads, mode=mode), 6, 3), SHAPE, Graph(opset=19))


def unshuffled(g, x):
    """As PyTorch writes pixel_unshuffle for free sides."""
    n, c, h, w = (g.Unsqueeze(g.Gather(g.Shape(x), axis), [0]) for axis in range(4))
    h, w = g.Div(h, 2), g.Div(w, 2)
    parts = g.Transpose(
        g.Reshape(x, g.Concat(n, c, h, [2], w, [2], axis=0)), perm=[0, 1, 3, 5, 2, 4]
    )
    return g.Reshape(parts, g.Concat(n, [-1], h, w, axis=0))


@cases(
    "build",
    {
        "DCR": lambda g, x: g.DepthToSpace(g.same(x, 3, 27), blocksize=3),
        "CRD": lambda g, x: g.same(g.DepthToSpace(g.same(x, 3, 20), blocksize=2, mode="CRD"), 5, 3),
        "space to depth": lambda g, x: g.SpaceToDepth(x, blocksize=2),
        "spelt out": lambda g, x: g.same(unshuffled(g, x), 12, 3),
    },
)
def test_pixel_shuffles(agrees, build):
    agrees(build, (2, 3, 6, 10))


@pytest.mark.parametrize(
    "coordinates", ["half_pixel", "asymmetric", "align_corners", "pytorch_half_pixel"]
)
@cases(
    "mode",
    {
        "nearest": {},
        "floor": {"nearest_mode": "floor"},
        "linear": {"mode": "linear"},
        "cubic": {"mode": "cubic"},
        "other cubic": {"mode": "cubic", "cubic_coeff_a": -0.5, "exclude_outside": 1},
    },
)
def test_resize(agrees, mode, coordinates):
    options = mode | {"coordinate_transformation_mode": coordinates}
    agrees(lambda g, x: g.Resize(x, None, [1.0, 1.0, 2.0, 0.6], **options), SHAPE)
    agrees(lambda g, x: g.Resize(x, None, None, [2, 6, 7, 31], **options), SHAPE)


@pytest.mark.parametrize("mode", ["linear", "cubic"])
def test_resize_with_antialias(agrees, mode):
    agrees(
        lambda g, x: g.Resize(x, None, [1.0, 1.0, 0.5, 0.3], mode=mode, antialias=1),
        SHAPE,
        Graph(opset=18),
    )


@pytest.mark.parametrize("operator", ["MaxPool", "AveragePool"])
@cases(
    "options",
    {
        "plain": {"kernel_shape": [2, 2], "strides": [2, 2]},
        "padded": {"kernel_shape": [3, 4], "pads": [1, 2, 2, 0]},
        "rounded up": {"kernel_shape": [3, 2], "strides": [3, 2], "ceil_mode": 1},
        "two passes": {"kernel_shape": [7, 7], "strides": [3, 3]},
        "dilated": {"kernel_shape": [2, 3], "dilations": [3, 2]},
    },
)
def test_pools(agrees, operator, options):
    agrees(lambda g, x: getattr(g, operator)(x, **options), SHAPE, Graph(opset=19))


@cases(
    "build",
    {
        "padding counts": lambda g, x: g.AveragePool(
            x, kernel_shape=[3, 3], pads=[1] * 4, count_include_pad=1
        ),
        "global": lambda g, x: g.Add(g.GlobalAveragePool(x), g.GlobalMaxPool(g.Sub(x, 9.0))),
        "reductions": lambda g, x: g.Add(g.ReduceMax(x, axes=[1, 3]), g.ReduceSum(x, [0, 2])),
    },
)
def test_means(agrees, build):
    agrees(build, (2, 6, 37, 50))


@pytest.mark.parametrize(
    ("shape", "axes"),
    [([2, 6, 143], [2]), ([12, 143], [0]), ([1716], [0]), ([2, 2, 3, 11, 13], [1, -2])],
)
def test_reductions_of_any_rank(agrees, shape, axes):
    def reduced(g, x):
        x = g.Reshape(x, shape)
        kinds = [g.ReduceMean, g.ReduceMax, g.ReduceMin, g.ReduceL2, g.ReduceSum]
        parts = [g.Flatten(kind(x, axes, keepdims=0), axis=0) for kind in kinds]
        return g.Concat(*parts, axis=0)

    agrees(reduced, SHAPE, Graph(opset=18))


def test_products(agrees):
    def build(g, x):
        pixels = g.ReduceProd(g.Gather(g.Shape(x), [1, 2, 3]), keepdims=0)
        return g.Reshape(g.ReduceProd(x, axes=[0]), g.Unsqueeze(pixels, [0]))

    agrees(build, (3, 6, 11, 13))


@cases(
    "build",
    {
        "conv": lambda g, x: g.conv(x, 6, 4, (3,), 2, pads=[2, 1], strides=[2], dilations=[3]),
        "transposed": lambda g, x: g.ConvTranspose(
            x, g.normal(6, 2, 3), strides=[2], output_shape=[26]
        ),
        "pools": lambda g, x: g.Add(
            g.MaxPool(x, kernel_shape=[3], pads=[1, 0], strides=[2]), g.GlobalAveragePool(x)
        ),
    },
)
def test_one_dimension(agrees, build):
    agrees(build, (2, 6, 13))


def normalized(g, weights):
    mean = g.ReduceMean(weights, axes=[1, 2, 3])
    return g.Div(g.Sub(weights, mean), g.ReduceL2(weights, axes=[1, 2, 3]))


@cases(
    "weights",
    {
        "normalized": lambda g: normalized(g, g.normal(4, 6, 3, 3)),
        "convolved": lambda g: g.conv(
            g.normal(4, 4, 4, 5),
            4,
            6,
            (2, 3),
            2,
            pads=[1, 2, 0, 1],
            strides=[1, 2],
            dilations=[2, 1],
        ),
        "of low rank": lambda g: g.Reshape(g.MatMul(g.normal(4, 2), g.normal(2, 54)), [4, 6, 3, 3]),
    },
)
def test_weights_that_the_graph_works_out(agrees, weights):
    agrees(lambda g, x: g.Conv(x, weights(g)), SHAPE)


@pytest.mark.parametrize("precision", [{}, F16], ids=["f32", "f16"])
def test_dense_blocks_read_and_write_one_buffer(agrees, precision):
    def build(g, x):
        x = g.same(x, 3, 12)
        for _ in range(2):
            parts = [x]
            for count in (12, 24):
                parts.append(g.LeakyRelu(g.same(g.Concat(*parts, axis=1), count, 12), alpha=0.2))
            x = g.Add(g.Mul(g.same(g.Concat(*parts, axis=1), 36, 12), 0.2), x)
        return g.same(g.Resize(x, None, [1.0, 1.0, 2.0, 2.0]), 12, 12)

    agrees(build, (2, 3, 9, 10), **precision)


def test_a_file_of_f16(agrees):
    agrees(
        lambda g, x: g.Cast(g.Mul(g.same(x, 6, 5), 0.5), to=10), SHAPE, Graph(dtype="float16"), 2e-3
    )


def test_a_file_that_takes_and_gives_bytes(agrees):
    def build(g, x):
        return g.Cast(
            g.Clip(g.Mul(g.Cast(x, to=1), np.float32(1.5)), np.float32(0), np.float32(255)), to=2
        )

    agrees(build, SHAPE, Graph(dtype="uint8"), 0)


def test_the_attributes_of_opset_11(agrees):
    def build(g, x):
        half = g.Split(x, axis=1, split=[2, 4], outputs=2)[1]
        mean = g.Unsqueeze(g.Squeeze(g.ReduceSum(half, axes=[2]), axes=[2]), axes=[2])
        return g.Resize(
            g.Add(half, mean), np.float32([]), g.Constant(value=np.float32([1, 1, 2, 2]))
        )

    agrees(build, SHAPE, Graph(opset=11))


@pytest.mark.parametrize("seed", range(8))
def test_moves_of_any_kind_compose(agrees, seed):
    """Random chains of operators that only change a view, with a kernel now and then."""
    random = np.random.default_rng(seed)

    def pick(*choices):
        return choices[random.integers(len(choices))]

    def moved(g, x, shape):
        n, c, h, w = shape
        axis = pick(1, 2, 3)
        order = random.permutation(4).tolist()

        def with_side(side):
            return [side if index == axis else old for index, old in enumerate(shape)]

        pads = [int(index == axis) for index in range(4)] * 2
        side = shape[axis]
        return pick(
            lambda: (g.Transpose(x, perm=order), [shape[index] for index in order]),
            lambda: (g.Pad(x, pads, mode=pick("edge", "constant")), with_side(side + 2)),
            lambda: (g.Slice(x, [-1], [-999], [axis], [-2]), with_side((side + 1) // 2)),
            lambda: (g.Concat(x, g.Neg(x), axis=axis), with_side(2 * side)),
            lambda: (g.Resize(x, None, [1.0, 1.0, 2.0, 1.0]), [n, c, 2 * h, w]),
            lambda: (g.Reshape(x, [n, h, w, c]), [n, h, w, c]),
            lambda: (g.DepthToSpace(g.Tile(x, [1, 4, 1, 1]), blocksize=2), [n, c, 2 * h, 2 * w]),
            lambda: (g.Add(x, g.conv(x, c, c, (1, 1))), shape),
        )()

    def build(g, x):
        shape = [2, 4, 3, 6]
        for _ in range(6):
            x, shape = moved(g, x, shape)
        return x

    agrees(build, (2, 4, 3, 6))


@pytest.mark.parametrize("seed", range(8))
def test_convolutions_of_any_form(agrees, seed):
    random = np.random.default_rng(seed)

    def some(low, high, count):
        return random.integers(low, high, count, endpoint=True).tolist()

    group = int(random.choice([1, 1, 2, 3, 5]))
    inputs, outputs = (group * count for count in some(1, 24 // group, 2))
    kernel = some(1, 5, 2) if seed % 4 else [3, 3]
    options = {"group": group, "pads": some(0, 2, 4)}
    if seed % 4:
        options |= {"strides": some(1, 3, 2), "dilations": some(1, 2, 2)}

    def build(g, x):
        if random.integers(2):
            return g.conv(x, inputs, outputs, kernel, **options)
        weights = g.normal(inputs, outputs // group, *kernel)
        return g.ConvTranspose(x, weights, g.normal(outputs), **options)

    agrees(build, (*some(1, 2, 1), inputs, *some(9, 40, 2)))
