"""Collections and chunked images, on one process and on a cluster that loses a worker."""

import functools

import dask.array as da
import numpy as np
import pytest
import zarr
from numpy.testing import assert_array_equal
from scipy import ndimage
from skimage import measure

import windrow as wr
import windrow.dask as wd


def test_map_takes_arrays_files_and_any_function(photo, tmp_path, gpu):
    np.save(tmp_path / "photo.npy", photo)
    expected = wr.superpixels(photo, count=30).labels
    for parts in wd.map(wr.superpixels, [photo, tmp_path / "photo.npy"], count=30).compute():
        assert_array_equal(parts.labels, expected)
    assert wd.map(len, ["ab", "c"], read=list).compute() == [2, 1]
    assert wd.map(lambda _, device: device, [photo], mode="gpu").compute() == [gpu]
    with pytest.raises(ValueError, match="`read`"):
        wd.map(wr.denoise, ["photo.jpg"]).compute()


@pytest.mark.parametrize("chunks", [(64, 48, 1), (149, 3, 3), (150, 200, 3)], ids=str)
@pytest.mark.parametrize("options", [{}, {"median": 5, "radius": 7}, {"radius": 0}], ids=str)
def test_denoise_equals_the_whole_images(photo, chunks, options):
    chunked = wd.denoise(da.from_array(photo, chunks), **options)
    assert_array_equal(chunked.compute(), wr.denoise(photo, **options), strict=True)


@pytest.mark.parametrize(
    "change",
    [
        lambda a: a / 255,
        lambda a: a[..., 0] * np.uint16(257),
        lambda a: np.dstack([a, a[..., 0] // 128]),
        lambda a: a[:3],
    ],
)
def test_denoise_is_exact_for_any_kind_of_image(photo, change):
    image = change(photo)
    chunked = wd.denoise(da.from_array(image, (2 if len(image) == 3 else 37, 51, -1)[: image.ndim]))
    assert chunked.dtype == wr.denoise(image).dtype
    assert_array_equal(chunked.compute(), wr.denoise(image))


def assert_numbered_and_connected(labels, count):
    assert_array_equal(np.unique(labels[labels != 0]), np.arange(1, count + 1))
    assert measure.label(labels, connectivity=1).max() == count


def seam_ratio(labels, chunk):
    """How much more frequent boundaries are between chunks than anywhere."""
    ratios = []
    for axis in range(labels.ndim):
        along = np.moveaxis(labels, axis, 0).reshape(labels.shape[axis], -1)
        frequency = (along[1:] != along[:-1]).mean(axis=1)
        ratios.append(frequency[chunk - 1 :: chunk].mean() / frequency.mean())
    return np.mean(ratios)


def blobs(shape, sigma=3, seed=0):
    """Smooth, from 0 to 1."""
    field = ndimage.gaussian_filter(np.random.default_rng(seed).random(shape, "f4"), sigma)
    return (field - field.min()) / np.ptp(field)


@pytest.mark.parametrize(
    "options",
    [{"size": 16}, {"size": 11, "method": wr.slic}, {"size": 12, "oversample": 4}, {"count": 900}],
    ids=str,
)
@pytest.mark.parametrize("sigma", [2, 30])
def test_superpixels_have_no_seams(options, sigma):
    image = blobs((500, 515, 3), (sigma, sigma, 0))
    parts = wd.superpixels(da.from_array(image, (128, 128, 1)), **options)
    assert parts.labels.chunks == ((128, 128, 128, 116), (128, 128, 128, 128, 3))
    labels = parts.labels.compute()
    assert_numbered_and_connected(labels, parts.count)
    assert seam_ratio(labels[:, :512], 128) < 1.25

    options = dict(options)
    whole = options.pop("method", wr.superpixels)(image, **options)
    assert parts.count == pytest.approx(whole.count, rel=0.1)
    quarter = labels.size / whole.count / 4
    slivers = [np.mean(np.bincount(each.ravel())[1:] < quarter) for each in (labels, whole.labels)]
    assert slivers[0] <= slivers[1] + 0.02


@pytest.mark.parametrize("size", [9, 300])
@pytest.mark.parametrize("how", ["mask", "masked array", "masked chunks", "alpha", "masked()"])
def test_every_kind_of_mask_gives_the_same_labels(photo, how, size):
    shown = blobs(photo.shape[:2]) > 0.4
    hidden = np.where(shown[..., None], photo // 2 + 20, 255).astype(np.uint8)
    marked = np.ma.MaskedArray(hidden, np.dstack([~shown, ~shown & False, ~shown]))
    chunked = da.from_array(hidden, (70, 70, 3))
    expected = wd.superpixels(chunked * shown[..., None], size=size, mask=da.from_array(shown, 31))
    image = {
        "mask": lambda: chunked,
        "masked array": lambda: da.from_array(marked, (70, 70, 3)),
        "masked chunks": lambda: chunked.map_blocks(np.ma.masked_equal, 255, meta=hidden[:0]),
        "alpha": lambda: da.from_array(np.dstack([hidden, shown * np.uint8(9)]), (70, 70, 4)),
        "masked()": lambda: wr.masked(chunked, shown),
    }[how]()
    parts = wd.superpixels(image, size=size, mask=shown if how == "mask" else None)
    labels = parts.labels.compute()
    assert_array_equal(labels, expected.labels.compute())
    assert_array_equal(labels != 0, shown)
    assert_numbered_and_connected(labels, parts.count)


def data_of(kind):
    """Samples, which of them count, the side of a chunk, and what wraps them."""
    shape, chunk = ((200, 210), 70) if kind == "bands" else ((60, 64, 66), 22)
    samples = blobs((*shape, 5), (3,) * len(shape) + (0,)) * [1, 10, 100, 1000, 9000]
    shown = blobs(shape, 4, seed=1) > 0.2
    if kind == "bands":
        return samples + 1e8, shown, chunk, wr.bands
    volume = functools.partial(wr.volume, spacing=(1.5, 1, 1))
    return samples[..., 4].astype(np.int16) - 2000, shown, chunk, volume


@pytest.mark.parametrize("kind", ["bands", "volume"])
def test_denoise_of_masked_data_equals_the_whole(kind):
    samples, shown, chunk, wrap = data_of(kind)
    found = wd.denoise(wrap(da.from_array(samples, chunk), mask=shown), radius=1)
    expected = wr.denoise(wrap(samples, mask=shown), radius=1)
    computed = found.compute()
    assert computed.dtype == found.dtype == expected.dtype
    tolerance = 1e-5 * np.ptp(samples.reshape(-1, 5), axis=0) if kind == "bands" else 0
    assert (np.abs(np.asarray(computed) - np.asarray(expected)) <= tolerance).all()
    labels = wd.superpixels(found, size=9).labels
    assert_array_equal(labels.compute() != 0, shown)


@pytest.mark.parametrize("size", [5, 300])
@pytest.mark.parametrize("kind", ["bands", "volume"])
def test_superpixels_of_masked_data(kind, size):
    samples, shown, chunk, wrap = data_of(kind)
    parts = wd.superpixels(wrap(da.from_array(samples, chunk), mask=shown), size=size)
    labels = parts.labels.compute()
    assert_array_equal(labels != 0, shown)
    assert_numbered_and_connected(labels, parts.count)
    if size < chunk:
        assert seam_ratio(labels, chunk) < 1.25
        whole = wr.superpixels(wrap(samples, mask=shown), size=size)
        assert parts.count == pytest.approx(whole.count, rel=0.15)


def test_a_whole_masked_array_keeps_its_mask(photo):
    image = np.ma.masked_less(photo[..., 0], 60)
    assert_array_equal(wd.superpixels(image, count=50).labels.compute() == 0, image.mask)


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16, np.float32, np.float64])
def test_every_chunk_gets_the_whole_images_range(photo, dtype):
    image = np.vstack([photo // 8 + 5, photo // 2 + 5, np.full_like(photo, 7)]).astype(dtype)
    chunked = da.from_array(image, (150, 100, 3))
    stated = wd.superpixels(chunked, size=10, range=wr.value_range(image))
    assert_array_equal(wd.superpixels(chunked, size=10).labels, stated.labels)
    assert (wd.superpixels(chunked, size=10, range=(0, 40)).labels != stated.labels).any()


def test_superpixels_larger_than_chunks_follow_an_edge_within_a_pixel(tmp_path):
    y, x = np.mgrid[:1100, :1300]
    disc = (y - 500) ** 2 + (x - 610) ** 2 < 400**2
    image = da.from_array(disc * np.uint8(200), 256)
    parts = wd.superpixels(image, size=530, store=tmp_path / "labels.zarr")
    labels = parts.labels.compute()
    assert_numbered_and_connected(labels, parts.count)
    assert_array_equal(labels, wd.superpixels(image, size=530).labels)
    inside = np.bincount(labels[disc], minlength=parts.count + 1)
    outside = np.bincount(labels[~disc], minlength=parts.count + 1)
    assert np.minimum(inside, outside).sum() < 1600  # Its outline has 2,500 pixels.


def test_with_a_store_each_chunk_is_segmented_once(photo, tmp_path):
    calls = []

    def counted(image, **options):
        calls.append(image.size)
        return wr.superpixels(image, **options)

    image = zarr.create_array(tmp_path / "in.zarr", data=photo, chunks=(50, 64, 3))
    parts = wd.superpixels(image, size=6, method=counted, store=tmp_path / "labels.zarr")
    labels = parts.labels.compute()
    assert len([size for size in calls if size > 3]) == 3 * 3  # The last 8 columns join a chunk.
    assert zarr.open_array(tmp_path / "labels.zarr").chunks == parts.labels.chunksize == (50, 64)
    assert_array_equal(labels, wd.superpixels(image, size=6).labels)

    wide = zarr.create_array(tmp_path / "wide.zarr", shape=(150, 200), chunks=(25, 32), dtype="u8")
    parts = wd.superpixels(image, size=6, store=wide)
    assert_numbered_and_connected(wide[:], parts.count)
    with pytest.raises(ValueError, match="store must hold"):
        wd.superpixels(photo[:9], store=wide)
    for values in (wide, da.from_zarr(tmp_path / "wide.zarr") > 5):
        with pytest.raises(ValueError, match="store must not be the array"):
            wd.connected_components(values, store=wide)


@pytest.mark.parametrize(
    ("shape", "chunks", "connectivity"),
    [((90, 70), (16, 23), 4), ((11, 13), (1, 2), 8), ((30, 9, 1), 4, 8)]
    + [((14, 15, 16), (5, 7, 5), connectivity) for connectivity in (6, 18, 26)],
)
def test_components_are_those_of_the_whole(shape, chunks, connectivity, tmp_path):
    values = np.random.default_rng(1).choice(np.array([0, 0, 0, 1, 1, -5], "i2"), shape)
    values = np.ma.masked_equal(values, -5) if connectivity == 18 else values
    expected = wr.connected_components(values, connectivity=connectivity)
    store = tmp_path / "labels.zarr" if connectivity == 4 else None
    parts = wd.connected_components(
        da.from_array(values, chunks), connectivity=connectivity, store=store
    )
    assert parts.count == expected.count
    assert_array_equal(parts.labels.compute(), expected.labels, strict=True)


@pytest.mark.parametrize(("shape", "chunks"), [((60, 70), (25, 16)), ((12, 14, 11), (5, 6, 5))])
def test_tables_are_those_of_the_whole(shape, chunks):
    labels = (blobs(shape, 2) * 12).astype(np.uint32) ** 2  # With gaps, and in many pieces.
    samples = blobs((*shape, 5), 1, seed=1).astype(np.float64) + 1e8
    shown = blobs(shape, 1, seed=2) > 0.3
    wrap = wr.bands if len(shape) == 2 else wr.volume
    chunked = da.from_array(labels, chunks)
    for whole, image in [(None, None), (wrap(samples, mask=shown), da.from_array(samples, 9))]:
        image = image if image is None else wrap(image, mask=shown)
        expected, found = wr.region_stats(labels, whole), wd.region_stats(chunked, image)
        for name, column in vars(expected).items():
            ours = getattr(found, name)
            assert ours is None if column is None else ours.dtype == column.dtype, name
            assert column is None or ours == pytest.approx(column, rel=0, abs=1e-5), name
    for regions in (chunked, wr.Regions(chunked, 30)):
        expected = wr.region_adjacency(wr.Regions(labels, getattr(regions, "count", None)))
        found = wd.region_adjacency(regions)
        assert_array_equal(found.edges, expected.edges, strict=True)
        assert_array_equal(found.lengths, expected.lengths, strict=True)


def test_adjacency_takes_labels_of_64_bits():
    labels = da.from_array(np.array([[1, 2**40, 2**40 + 1]], np.uint64), 2)
    assert wr.region_adjacency(labels).edges.tolist() == [[1, 2**40], [2**40, 2**40 + 1]]


def test_wrong_options_fail_before_any_task(photo):
    with pytest.raises(ValueError, match="radius"):
        wd.denoise(photo, radius=9)
    with pytest.raises(ValueError, match="count"):
        wd.superpixels(photo, count=0)
    with pytest.raises(ValueError, match="mode"):
        wd.map(wr.denoise, [photo], device="cpu")


def test_a_cluster_finishes_though_workers_are_killed(python, photo, tmp_path):
    image = np.tile(photo, (2, 2, 1))
    da.from_array(image, (100, 128, 3)).to_zarr(tmp_path / "in.zarr")
    output = python("""
        import faulthandler, os, signal
        import dask.array as da, distributed, zarr
        import windrow as wr, windrow.dask as wd

        def die_at(step, call):
            with open(step, "a") as calls:
                calls.write(".")
            if os.path.getsize(step) >= call and not os.path.exists(step + " killed"):
                open(step + " killed", "w").close()
                os.kill(os.getpid(), signal.SIGKILL)

        def mortal(image, **options):
            die_at("segmenting", 6)
            return wr.superpixels(image, **options)

        class MortalStore(zarr.storage.LocalStore):
            # Dies just after it has written final labels, which must not be renumbered again.
            async def set(self, key, value):
                is_final = (self.root / key).exists()
                await super().set(key, value)
                if is_final:
                    die_at("renumbering", 7)

        if __name__ == "__main__":
            faulthandler.dump_traceback_later(240, exit=True)
            local = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
            with distributed.Client(n_workers=3, threads_per_worker=1, **local):
                clean = wd.denoise(zarr.open_array("in.zarr"))
                store = MortalStore("labels.zarr")
                parts = wd.superpixels(clean, size=10, method=mortal, store=store)
                clean.to_zarr("clean.zarr")
                threads = wd.map(lambda _, device: device.info().threads, range(4)).compute()
                print(set(threads) <= {0, 1}, parts.count, wr.region_stats(parts).area.sum())
                try:
                    wd.connected_components(parts.labels, store=zarr.storage.MemoryStore())
                except wr.Error as error:
                    print(error)
    """)
    assert len(list(tmp_path.glob("* killed"))) == 2
    on_one_thread, count, area = output.split()[:3]
    assert (on_one_thread, int(area)) == ("True", image[..., 0].size)
    assert "every worker must reach the same" in output
    clean = da.from_zarr(tmp_path / "clean.zarr")
    assert_array_equal(clean.compute(), wr.denoise(image))
    labels = da.from_zarr(tmp_path / "labels.zarr").compute()
    assert_numbered_and_connected(labels, int(count))
    assert_array_equal(labels, wd.superpixels(clean, size=10).labels.compute())


def test_memory_holds_a_few_chunks_and_not_the_image(python):
    output = python("""
        import resource
        import dask, dask.array as da
        import windrow as wr, windrow.dask as wd

        def peak_after(side):
            image = da.random.default_rng(0).integers(0, 9, (side, side), "u1", chunks=512)
            parts = wd.superpixels(image, size=32, range=(0, 255), iterations=1)
            wr.region_stats(parts)
            return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024

        with dask.config.set(scheduler="threads", num_workers=2):
            print(-peak_after(1536) + peak_after(4608))
    """)
    label_bytes = 4 * 4608**2
    assert int(output) < label_bytes / 4


def test_zarr_is_needed_only_for_a_store(python):
    printed = python("""
        import sys
        sys.modules["zarr"] = None
        import dask.array as da
        import windrow.dask as wd
        print(wd.connected_components(da.ones((9, 9), dtype="u1", chunks=5)).count)
    """)
    assert printed.split() == ["1"]
