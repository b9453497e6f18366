"""What NumPy and DLPack may bring, what comes back, and what is copied."""

import gc
import io
import pickle
import weakref

import dask.array as da
import numpy as np
import pytest
from numpy.testing import assert_array_equal
from PIL import Image

import windrow as wr
import windrow.dask


class Tensor:
    """Speaks DLPack and nothing else."""

    def __init__(self, array):
        self.__dlpack__ = array.__dlpack__
        self.__dlpack_device__ = array.__dlpack_device__


def unaligned(array):
    view = np.empty(array.nbytes + 1, np.uint8)[1:].view(array.dtype).reshape(array.shape)
    view[...] = array
    return view


LAYOUTS = {
    "crop": lambda a: a[3:-5, 7:-2],
    "every other row": lambda a: a[::2],
    "every other column": lambda a: a[:, ::2],
    "upside down": lambda a: a[::-1],
    "mirrored": lambda a: a[:, ::-1],
    "bgr": lambda a: a[..., ::-1],
    "one channel": lambda a: a[..., 1],
    "one row upside down": lambda a: a[::-1][:1],
    "one column": lambda a: a[:, :1],
    "fortran": np.asfortranarray,
    "transposed": lambda a: a.swapaxes(0, 1),
    "one row repeated": lambda a: np.broadcast_to(a[:1], a.shape),
    "big-endian": lambda a: a.astype(a.dtype.newbyteorder(">")),
    "unaligned": unaligned,
}


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
def test_any_layout_gives_the_result_of_a_dense_copy(photo, device, layout, dtype):
    view = LAYOUTS[layout](photo[:40, :50].astype(dtype))
    dense = np.array(view, dtype, order="C")
    result = wr.median(view, device=device)
    assert result.shape == view.shape
    assert result.dtype == dtype
    assert_array_equal(result, wr.median(dense, device="cpu"))
    assert_array_equal(wr.upload(device, view), dense)


@pytest.mark.parametrize(
    "call",
    [
        lambda a: wr.denoise(a),
        lambda a: wr.superpixels(a, count=20).labels,
        lambda a: wr.superpixels(np.ma.array(a, mask=np.eye(*a.shape)), count=20).labels,
        lambda a: wr.region_mean(np.ones(a.shape, "u4"), wr.bands(a)),
        lambda a: windrow.dask.denoise(da.from_array(a, 32), mode="cpu").compute(),
    ],
)
@pytest.mark.parametrize(
    ("dtype", "scale", "offset"), [("u2", 257, 0), ("f8", 1 / 255, 0), ("f8", 1e-3, 1e8)]
)
@pytest.mark.filterwarnings("ignore:.*sigma_color is in levels")
def test_byte_order_does_not_decide_what_is_a_picture(photo, call, dtype, scale, offset):
    samples = photo[:40, :50, 1].astype(float) * scale + offset
    big, little = (np.asarray(call(samples.astype(order + dtype))) for order in "><")
    assert_array_equal(big, little, strict=True)


@pytest.mark.parametrize("call", [wr.denoise, wr.superpixels])
@pytest.mark.parametrize("dtype", ["u1", "i2", "f4"])
def test_a_bare_volume_is_refused_with_advice(call, dtype):
    with pytest.raises(ValueError, match=r"wrap it in bands\(\) or volume"):
        call(np.zeros((6, 7, 8), dtype))


def test_float64_and_bool_images_work(photo):
    assert_array_equal(wr.superpixels(photo / 255).labels, wr.superpixels(photo).labels)
    assert wr.denoise(photo / 255).dtype == np.float32
    assert_array_equal(wr.median(photo > 100), wr.median(np.uint8(photo > 100)) * 255)


@pytest.mark.parametrize("dtype", [bool, np.int64, np.float64, np.uint16])
def test_any_mask_works(photo, dtype):
    mask = np.asfortranarray(photo[..., 0] > 120)
    given = mask if dtype is bool else (mask * 256).astype(dtype)
    assert_array_equal(wr.superpixels(photo, mask=given).labels != 0, mask)


@pytest.mark.parametrize("dtype", [np.int64, np.uint64, np.int32, np.int16, np.uint8])
def test_any_integer_labels_work(device, dtype):
    labels = np.array([[1, 1, 0], [3, 1, 3]], dtype)
    assert_array_equal(wr.region_stats(labels, device=device).area, [3, 0, 2])
    if labels.itemsize > 1:
        assert_array_equal(wr.region_stats(wr.upload(device, labels)).area, [3, 0, 2])


def written(flags, device):
    array = wr.Array.zeros(device, np.uint32, flags.shape)
    array.write(flags)
    return array


TAKE_BOOLS = {
    "upload": lambda flags, device: wr.upload(device, flags),
    "wrap": lambda flags, device: wr.wrap("cpu", flags.copy()),
    "write": written,
    "tensor": lambda flags, device: wr.cast(Tensor(flags), "f32", device=device),
    "sum": lambda flags, device: wr.reduce(flags, device=device),
    "scan": lambda flags, device: wr.inclusive_scan(flags, device=device),
    "histogram": lambda flags, device: wr.histogram(flags, bins=2, device=device),
    "operator": lambda flags, device: wr.bitwise_xor(flags, flags[::-1], device=device),
    "number": lambda flags, device: wr.add([1], flags[0, -1], device=device),
    "indices": lambda flags, device: wr.compact_indices(flags, device=device),
    "select": lambda flags, device: wr.select(flags, flags, 7, device=device),
    "components": lambda flags, device: wr.connected_components(flags, device=device).labels,
    "labels": lambda flags, device: wr.region_stats(flags, device=device).area,
    "features": lambda flags, device: wr.region_mean(flags, flags, device=device),
    "picture": lambda flags, device: wr.to_image(flags),
    "mask": lambda flags, device: wr.slic(flags, count=3, mask=flags, device=device).labels,
}


@pytest.mark.parametrize("use", TAKE_BOOLS)
def test_any_byte_but_zero_is_true(device, use):
    stored = np.random.default_rng(0).choice(np.uint8([0, 1, 2, 128, 255]), (9, 70))
    stored[0, -1] = 255
    stored.flags.writeable = False
    call = TAKE_BOOLS[use]
    for layout in (slice(None), slice(None, None, -1)):
        odd, plain = stored.view(bool)[layout], stored[layout] != 0
        assert_array_equal(call(odd, device), call(plain, device))


def test_lists_pillow_images_and_tensors_work(photo):
    assert_array_equal(wr.sort([3, -1, 2]), [-1, 2, 3])
    assert_array_equal(wr.sort([0.5, 0.25]), [0.25, 0.5])
    expected = wr.median(photo)
    assert_array_equal(wr.median(Image.fromarray(photo)), expected)
    assert_array_equal(wr.median(Tensor(photo.copy())), expected)


@pytest.mark.parametrize("mode", ["P", "CMYK", "YCbCr", "HSV"])
def test_a_pillow_image_gives_its_colours_in_any_mode(photo, mode):
    picture = Image.fromarray(photo).convert(mode)
    rgb = np.asarray(picture.convert("RGB"))
    assert_array_equal(wr.median(picture), wr.median(rgb))
    assert_array_equal(wr.upload("cpu", picture), rgb)
    assert_array_equal(wr.superpixels_batch([picture]).labels[0], wr.superpixels(rgb).labels)


def test_a_palette_keeps_its_transparency_and_as_labels_its_indices():
    picture = Image.fromarray(np.uint8([[0, 1, 1]]))
    picture.putpalette([1, 2, 3, 4, 5, 6])
    picture.info["transparency"] = 0
    assert_array_equal(wr.to_image(picture), [[[1, 2, 3, 0], [4, 5, 6, 255], [4, 5, 6, 255]]])
    assert_array_equal(wr.region_stats(picture).area, [2])


def test_a_bare_rectangle_or_the_name_of_a_colour_gets_a_clear_error(photo):
    with pytest.raises(TypeError, match="list of rectangles"):
        wr.cut_tiles(photo, wr.Rect(0, 0, 8, 8))
    with pytest.raises(TypeError, match="3 numbers, got str 'red'"):
        wr.draw_boundaries(photo[..., 0], photo, color="red")


def test_a_cpu_array_goes_out_through_dlpack_without_a_copy(gpu):
    array = wr.upload("cpu", np.arange(4, dtype=np.float32))
    tensor = np.from_dlpack(array)
    array.write([4, 3, 2, 1])
    assert_array_equal(tensor, [4, 3, 2, 1])
    with pytest.raises(BufferError, match="read"):
        np.from_dlpack(array.to(gpu))
    assert_array_equal(np.from_dlpack(array.to(gpu), device="cpu"), tensor)


@pytest.mark.parametrize("layout", ["crop", "upside down", "every other row"])
def test_an_image_with_dense_rows_is_borrowed(photo, layout):
    view = LAYOUTS[layout](photo.copy())
    image = wr.to_image(view)
    view[...] = 7
    assert (image.read() == 7).all()


def test_a_result_is_the_librarys_own_memory_until_the_last_view_goes(photo):
    cpu = wr.Device.cpu()
    gc.collect()
    before = cpu.counters().live_bytes
    row = wr.median(photo, device=cpu)[3]
    assert photo.nbytes <= cpu.counters().live_bytes - before < 2 * photo.nbytes
    row[...] = 0
    del row
    assert cpu.counters().live_bytes == before


def test_a_small_result_does_not_hold_a_large_block():
    cpu = wr.Device.cpu()
    before = cpu.counters().live_bytes
    kept = wr.compact_indices(np.arange(1_000_000) == 5)
    assert_array_equal(kept, [5])
    assert cpu.counters().live_bytes - before < 10_000


def test_a_result_never_aliases_the_input(photo):
    same = wr.denoise(photo, median=0, radius=0)
    assert_array_equal(same, photo)
    assert same.flags.writeable
    assert not np.shares_memory(same, photo)


def test_wrap_borrows_and_keeps_alive():
    values = np.arange(6, dtype=np.uint32)
    alive = weakref.ref(values)
    part = wr.wrap("cpu", values)[2:]
    assert np.shares_memory(np.asarray(part), values)
    assert not np.asarray(part).flags.writeable
    del values
    assert_array_equal(part, [2, 3, 4, 5])
    del part
    assert alive() is None
    with pytest.raises(ValueError, match="use upload"):
        wr.wrap("cpu", np.zeros(4))


def test_read_into_fills_any_layout_and_refuses_what_it_cannot(device):
    array = wr.upload(device, np.arange(6, dtype=np.uint16).reshape(2, 3))
    for out in (np.zeros((2, 3), np.uint16), np.zeros((2, 3), np.uint16, order="F")):
        array.read_into(out)
        assert_array_equal(out, [[0, 1, 2], [3, 4, 5]])
    read_only = np.frombuffer(bytes(12), np.uint16)
    for out in (np.zeros(6, np.float16), np.zeros(5, np.uint16), read_only):
        with pytest.raises(ValueError, match="hold 6 of uint16"):
            array.read_into(out)


RGB = np.zeros((8, 8, 3), np.uint8)


@pytest.mark.parametrize(
    ("call", "kind", "message"),
    [
        (lambda: wr.trace(RGB.astype(np.int64)), TypeError, "trace: image .*uint8.*got int64"),
        (lambda: wr.median(RGB.astype(complex)), TypeError, "floats.*got complex128"),
        (lambda: wr.median(RGB.T), ValueError, r"1 to 4 channels.*got \(3, 8, 8\)"),
        (lambda: wr.median(RGB[None]), ValueError, r"\(height, width\).*got \(1, 8, 8, 3\)"),
        (lambda: wr.median(RGB[:0]), ValueError, r"one pixel, got \(0, 8, 3\)"),
        (lambda: wr.median(None), TypeError, "image must be an array, got None"),
        (lambda: wr.median("cat.png"), TypeError, "must be an array, got str 'cat.png'"),
        (lambda: wr.median(RGB, size=2.5), TypeError, "size must be an integer, got float 2.5"),
        (lambda: wr.median(RGB, size=2**40), ValueError, "size is out of range"),
        (lambda: wr.median(RGB, device="cuda"), TypeError, "'gpu'.*got str 'cuda'"),
        (lambda: wr.superpixels(RGB, count=0), ValueError, "count must be at least 1, got 0"),
        (lambda: wr.superpixels(RGB, range=3), TypeError, "range must be a sequence"),
        (lambda: wr.superpixels(RGB, mask=RGB), ValueError, r"\(8, 8\), got \(8, 8, 3\)"),
        (lambda: wr.slic(RGB, color_space="hsv"), ValueError, "'lab', 'rgb', got 'hsv'"),
        (lambda: wr.slic_batch(RGB[None], cuont=1), TypeError, "slic_batch.*'cuont'"),
        (lambda: wr.sort(np.zeros(3)), TypeError, "keys must hold .*float32.*got float64"),
        (lambda: wr.sort([2**40]), ValueError, "must fit int32 or uint32, got int64"),
        (lambda: wr.region_stats([[-1]]), ValueError, "labels must fit uint32, .*from -1"),
        (lambda: wr.region_stats([[0.5]]), TypeError, "integers, got float64"),
        (lambda: wr.Array.zeros("cpu", float, 3), TypeError, "dtype must be uint8"),
        (lambda: wr.Array.zeros("cpu", "u8", 2).write([1, 300]), ValueError, "fit uint8"),
    ],
)
def test_an_error_says_what_was_given_and_what_is_accepted(call, kind, message):
    with pytest.raises(kind, match=message):
        call()


def test_errors_carry_their_code_through_a_pickle():
    with pytest.raises(MemoryError) as caught:
        wr.Array.empty("cpu", np.uint8, 2**55)
    error = pickle.loads(pickle.dumps(caught.value))
    assert isinstance(error, wr.Error)
    assert (error.code, str(error)) == (wr.ErrorCode.out_of_memory, str(caught.value))


@pytest.mark.parametrize("channels", [1, 2, 3, 4])
@pytest.mark.parametrize("white", [np.uint8(255), np.uint16(65535), np.float32(1)])
def test_an_image_shows_itself_in_a_notebook(device, channels, white):
    levels = np.random.default_rng(1).integers(0, 256, (5, 7, channels))
    image = wr.to_image(np.round(levels / 255 * white, 4).astype(white.dtype)).to(device)
    assert_array_equal(np.atleast_3d(Image.open(io.BytesIO(image._repr_png_()))), levels)
