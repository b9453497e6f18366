"""Devices, arrays, kernels, primitives and operators, against NumPy."""

import operator
import pickle
import struct

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import windrow as wr

SAXPY = """
override offset: f32 = 0;
struct Params { scale: f32, count: u32 }
@group(0) @binding(0) var<storage> x: array<f32>;
@group(0) @binding(1) var<storage, read_write> y: array<f32>;
@group(0) @binding(2) var<uniform> params: Params;

@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) id: vec3u) {
    if id.x < params.count { y[id.x] += params.scale * x[id.x] + offset; }
}
"""
VALUES = np.random.default_rng(2).integers(0, 200, 1000, np.uint32)
FLAGS = VALUES % 3 == 0
OPERATORS = [name for name in wr.__all__ if isinstance(getattr(np, name, None), np.ufunc)] + [
    "round"
]


def test_devices_describe_themselves(gpu):
    assert wr.Device.cpu(threads=1).info().threads == 1
    assert gpu.info().name == wr.adapters()[0].name
    assert gpu.info().limits.max_workgroup_threads >= 256
    assert gpu.is_gpu
    assert not gpu.lost
    assert wr.Device.best().info().kind != wr.DeviceKind.software_gpu
    assert wr.Device.best().info().reason
    assert len({gpu, wr.Device.gpu(), wr.Device.cpu()}) == 2
    with pytest.raises(wr.Error, match="no such card") as caught:
        wr.Device.gpu(adapter="no such card")
    assert caught.value.code == wr.ErrorCode.no_adapter


def test_run_reports_its_device_and_passes_exceptions_on(gpu):
    seen = []
    assert wr.run(seen.append, mode="gpu").device == gpu
    assert wr.run(seen.append).device == wr.Device.cpu()
    assert seen == [gpu, wr.Device.cpu()]
    for error in (KeyError("mine"), wr.Error("lost", wr.ErrorCode.device_lost)):

        def fail(_, error=error):
            raise error

        with pytest.raises(type(error)) as caught:
            wr.run(fail, mode="gpu")
        assert caught.value is error


def test_array_views(device):
    array = wr.upload(device, VALUES).reshape((10, 100))
    assert (array.rank, array.shape, array.size, len(array)) == (2, (10, 100), 1000, 10)
    assert (array.dtype, array.device) == (wr.DType.u32, device)
    assert_array_equal(array[-3:], VALUES.reshape(10, 100)[-3:])
    assert_array_equal(array.reinterpret("u8"), VALUES.reshape(10, 100).view(np.uint8))
    assert_array_equal(wr.Array.zeros(device, np.float16, 3), np.zeros(3, np.float16), strict=True)


def test_device_arrays_chain_and_keep_their_count_there(gpu):
    values = wr.upload(gpu, VALUES)
    kept = wr.sort(wr.compact(values, wr.greater(values, 100)))
    assert (kept.device, kept.capacity) == (gpu, 1000)
    assert "at most" in repr(kept)
    assert int(kept.count) == len(kept) == np.count_nonzero(VALUES > 100)
    assert_array_equal(np.asarray(kept), np.sort(VALUES[VALUES > 100]))
    assert_array_equal(wr.Readback(kept).data(), kept)


def test_the_first_array_says_where_the_result_is(gpu):
    assert wr.compact(wr.upload(gpu, VALUES), FLAGS).device == gpu
    assert isinstance(wr.compact(VALUES, wr.upload(gpu, FLAGS.astype(np.int64))), np.ndarray)
    assert wr.subtract(1, wr.upload(gpu, VALUES)).device == gpu
    with pytest.raises(ValueError, match="move it with to"):
        wr.sort(wr.upload(gpu, VALUES), device="cpu")
    with pytest.raises(ValueError, match="different devices"):
        wr.add(wr.upload(gpu, VALUES), wr.upload("cpu", VALUES))


def test_host_data_runs_on_the_device_given(gpu):
    submits = gpu.counters().submits
    wr.sort(VALUES)
    assert gpu.counters().submits == submits
    wr.sort(VALUES, device="gpu")
    assert gpu.counters().submits > submits


def test_primitives_agree_with_numpy(device):
    on = {"device": device}
    sums = np.cumsum(VALUES)
    assert_array_equal(wr.exclusive_scan(VALUES, **on), sums - VALUES)
    assert_array_equal(wr.inclusive_scan(VALUES, **on), sums)
    assert_array_equal(wr.scan(VALUES, inclusive=True, **on).sums, sums)
    assert int(wr.scan(VALUES, **on).total) == int(wr.reduce(VALUES, **on)) == sums[-1]
    assert wr.reduce(VALUES, wr.Reduction.max, **on) == VALUES.max()
    assert_array_equal(wr.compact(VALUES, FLAGS, **on), VALUES[FLAGS])
    assert wr.compact(VALUES[:0], FLAGS[:0], **on).shape == (0,)
    assert_array_equal(wr.compact_indices(FLAGS, **on), np.flatnonzero(FLAGS))
    _, order = wr.sort_by_key(VALUES, np.arange(1000), key_bits=4, **on)
    assert_array_equal(order, np.argsort(VALUES % 16, kind="stable"))
    expected, _ = np.histogram(VALUES, 5, (50, 150))
    assert_array_equal(wr.histogram(VALUES, bins=5, range=(50, 150), **on), expected)


def test_compact_into_writes_the_callers_output(device):
    offsets = wr.exclusive_scan(FLAGS)
    host = np.full(1000, 7, np.uint32)
    used = wr.compact_into(VALUES, FLAGS, offsets, host, device=device)
    assert_array_equal(used, VALUES[FLAGS])
    assert_array_equal(host, np.append(used, [7] * (1000 - len(used))))
    resident = wr.Array.zeros(device, np.uint32, 5)
    assert len(wr.compact_indices_into(FLAGS, offsets, resident)) == 5
    assert_array_equal(resident, np.flatnonzero(FLAGS)[:5])


@pytest.mark.parametrize("name", OPERATORS)
def test_operators_agree_with_numpy(name):
    a, b = np.float32(VALUES + 1).reshape(2, -1) / 40
    if name.startswith(("bitwise", "floor_divide", "remainder")):
        a, b = np.int32(VALUES[:500]) - 100, np.int32(VALUES[500:]) % 15 - 7
    theirs = getattr(np, name)
    operands = (a, b)[: getattr(theirs, "nin", 1)]
    with np.errstate(divide="ignore"):
        assert_allclose(getattr(wr, name)(*operands), theirs(*operands), rtol=1e-5, atol=1e-5)


def test_numbers_select_and_cast(device):
    assert_array_equal(wr.add(VALUES, np.int64(2), device=device), VALUES + 2)
    assert_array_equal(wr.select(FLAGS, VALUES, 9, device=device), np.where(FLAGS, VALUES, 9))
    assert wr.select(FLAGS, 1, 2, device=device).dtype == np.int32
    assert wr.select(FLAGS, 1, 2.5, device=device).dtype == np.float32
    assert_array_equal(wr.cast(VALUES, "f16", device=device), VALUES.astype("f2"), strict=True)


def test_a_registered_operator_runs_on_both_devices(device):
    wr.register_operator("fma", "a * b + c", operands=3, cpu=lambda a, b, c: a * b + c)
    assert_array_equal(wr.elementwise("fma", [VALUES, VALUES, 1], device=device), VALUES**2 + 1)


def test_an_exception_in_an_operators_function_comes_through_from_any_thread():
    wr.register_operator("ratio", "a / b", operands=2, cpu=lambda a, b, _: operator.truediv(a, b))
    with pytest.raises(ZeroDivisionError):
        wr.elementwise("ratio", [np.ones(1_000_000, np.float32), 0])


def test_a_batch_runs_a_kernel_with_any_kind_of_params(gpu):
    kernel = wr.Kernel.compile_ahead(gpu, SAXPY, constants={"offset": 1}).result()
    assert kernel.workgroup_size == (64, 1, 1)
    x, y = wr.upload(gpu, np.arange(100.0)), wr.Array.zeros(gpu, np.float32, 100)
    record = np.array((3, 100), [("scale", "f4"), ("count", "u4")])
    batch = wr.Batch(gpu).dispatch(kernel, [x, y], wr.threads(100), struct.pack("fI", 2, 100))
    batch.dispatch(kernel, [x, y], wr.workgroups(2), record, label="second")
    assert batch.submit_timed()[1].label == "second"
    counts = wr.upload(gpu, np.uint32([2, 1, 1]))
    wr.dispatch(pickle.loads(pickle.dumps(kernel)), [x, y], wr.indirect(counts), record[()])
    assert_array_equal(y, np.arange(100) * 8 + 3)


def test_compile_ahead_leaves_nothing_to_compile(gpu):
    wr.compile_ahead(gpu, ["reduce"], element_dtype=np.int32).result()
    compiles = gpu.counters().compiles
    assert wr.reduce([3, -5], device=gpu) == -2
    assert gpu.counters().compiles == compiles
    with pytest.raises(TypeError, match="operations must be a list, got str 'sort'"):
        wr.compile_ahead(gpu, "sort")


def test_kernel_errors_are_exceptions(gpu):
    with pytest.raises(wr.Error, match="nothing_here") as caught:
        wr.Kernel(gpu, SAXPY.replace("+ offset", "+ nothing_here"))
    assert caught.value.code == wr.ErrorCode.shader
    with pytest.raises(TypeError, match=r"windrow\.Array, got ndarray"):
        wr.dispatch(wr.Kernel(gpu, SAXPY), [VALUES, VALUES], wr.threads(1), bytes(8))


def test_staging_is_filled_in_place_and_a_held_view_stays_safe(device):
    staging = wr.Staging(device, np.uint32, (10, 100))
    staging.data()[...] = VALUES.reshape(10, 100)
    first = staging.upload()
    held = staging.data()[:]
    held[...] = 1
    second = staging.upload()
    held[...] = 2
    assert_array_equal(wr.Readback(first).data().ravel(), VALUES)
    assert (second.read() == 1).all()
    assert (staging.upload().read() == 2).all()
