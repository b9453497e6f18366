"""Collections and chunked images, on one process and on a cluster that loses a worker."""

import dask.array as da
import numpy as np
import pytest
from numpy.testing import assert_array_equal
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


@pytest.mark.parametrize("method", [wr.superpixels, wr.slic])
@pytest.mark.parametrize("channels", [slice(None), 0])
def test_labels_are_unique_across_chunks_and_connected(photo, method, channels):
    image = photo[..., channels]
    mask = np.ones((150, 200), bool)
    mask[:80, :90] = False
    parts = wd.superpixels(da.from_array(image, 75), count=120, method=method, mask=mask)
    labels = parts.labels.compute()
    assert_array_equal(labels != 0, mask)
    assert_numbered_and_connected(labels, parts.count)
    assert parts.count == pytest.approx(120, rel=0.3)


def test_a_chunk_is_segmented_with_the_whole_images_range(photo):
    image = np.vstack([photo // 8, photo])
    parts = wd.superpixels(da.from_array(image, (150, 200, 3)), size=15)
    expected = wr.superpixels(photo // 8, size=15, range=wr.value_range(image)).labels
    assert_array_equal(parts.labels[:150].compute(), expected)


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16, np.float32])
def test_flat_and_hidden_chunks_add_only_what_is_visible(photo, dtype):
    grey = np.vstack([photo[..., 0] // 4 + 50, np.full((150, 200), 130), photo[..., 1]])
    alpha = np.repeat([9, 9, 0], 150)[:, None] * np.ones(200)
    image = np.dstack([grey, alpha]).astype(dtype)
    parts = wd.superpixels(da.from_array(image, (150, 200, 2)), count=150)
    expected = wr.superpixels(image[:150], size=20, range=(grey[:150].min(), 130)).labels
    assert_array_equal(parts.labels[:150].compute(), expected)


def test_wrong_options_fail_before_any_task(photo):
    with pytest.raises(ValueError, match="radius"):
        wd.denoise(photo, radius=9)
    with pytest.raises(ValueError, match="count"):
        wd.superpixels(photo, count=0)
    with pytest.raises(ValueError, match="mode"):
        wd.map(wr.denoise, [photo], device="cpu")


def test_a_cluster_finishes_a_zarr_image_after_a_worker_is_killed(python, photo, tmp_path):
    image = np.tile(photo, (3, 3, 1))
    da.from_array(image, (100, 128, 3)).to_zarr(tmp_path / "in.zarr")
    output = python("""
        import os, signal
        import dask.array as da, distributed
        import windrow as wr, windrow.dask as wd

        def die_once(chunk, block_id=None):
            if block_id[:2] == (2, 2) and not os.path.exists("killed"):
                open("killed", "w").close()
                os.kill(os.getpid(), signal.SIGKILL)
            return chunk

        if __name__ == "__main__":
            local = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
            with distributed.Client(n_workers=2, threads_per_worker=1, **local) as client:
                before = set(client.run(os.getpid).values())
                clean = wd.denoise(da.from_zarr("in.zarr"))
                parts = wd.superpixels(clean, size=20)
                parts.labels.map_blocks(die_once, meta=parts.labels).to_zarr("labels.zarr")
                clean.to_zarr("clean.zarr")
                threads = wd.map(lambda _, device: device.info().threads, range(4)).compute()
                survivors = before & set(client.run(os.getpid).values())
                print(len(before), len(survivors), set(threads) <= {0, 1}, parts.count)
    """)
    assert output.split()[:3] == ["2", "1", "True"]
    clean = da.from_zarr(tmp_path / "clean.zarr")
    assert_array_equal(clean.compute(), wr.denoise(image))
    labels = da.from_zarr(tmp_path / "labels.zarr").compute()
    assert_numbered_and_connected(labels, int(output.split()[3]))
    assert_array_equal(labels, wd.superpixels(clean, size=20).labels.compute())


def test_memory_holds_a_few_chunks_and_not_the_image(python):
    output = python("""
        import resource
        import dask, dask.array as da
        import windrow.dask as wd

        def peak_after(side):
            image = da.random.default_rng(0).integers(0, 9, (side, side), "u1", chunks=1024)
            parts = wd.superpixels(wd.denoise(image, radius=1), size=64, iterations=1)
            parts.labels.to_zarr(f"{side}.zarr")
            return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024

        with dask.config.set(scheduler="threads", num_workers=2):
            print(-peak_after(2048) + peak_after(8192))
    """)
    label_bytes = 4 * 8192**2
    assert int(output) < label_bytes / 4
