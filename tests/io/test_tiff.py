"""Bands, stacks and maps, as tifffile and GDAL write them and read them back."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import shapely
import tifffile
from PIL import Image

UNFILTERED = ("--median", 0, "--radius", 0)
TYPES = ["u1", "i1", "u2", "i2", "u4", "i4", "f4"]
UTM = ("-a_srs", "EPSG:32618", "-a_ullr", 500_000, 4_001_200, 501_500, 4_000_000)


def noise(*shape, dtype="u2"):
    low = 1 if np.dtype(dtype).kind == "u" else -100
    return np.random.default_rng(1).integers(low, 127, shape).astype(dtype)


def notes_of(windrow, *arguments):
    return " ".join(windrow.report(*arguments)["files"][0]["notes"])


@pytest.fixture
def gdal(tmp_path):
    """Runs one of GDAL's programs in the test's folder."""

    def run(program, *arguments):
        path = Path(sys.prefix) / "bin" / program
        done = subprocess.run(
            [path, *map(str, arguments)], cwd=tmp_path, capture_output=True, text=True, check=True
        )
        assert not done.stderr
        return json.loads(done.stdout) if "-json" in arguments else done.stdout

    return run


@pytest.fixture
def scene(gdal, tmp_path):
    """Has GDAL write samples of shape (height, width, bands) as a GeoTIFF."""

    def write(samples, *options, name="scene.tif"):
        planar = {"planarconfig": "contig"} if samples.shape[2] > 1 else {}
        plain = samples if planar else samples[..., 0]
        tifffile.imwrite(tmp_path / "plain.tif", plain, photometric="minisblack", **planar)
        gdal("gdal_translate", "-q", *options, "plain.tif", name)
        return name

    return write


def test_bands_keep_every_value_in_every_layout(windrow, tmp_path):
    layouts = [
        {"planarconfig": "contig"},
        {"planarconfig": "contig", "tile": (16, 32), "compression": "zlib", "byteorder": ">"},
        {"planarconfig": "separate", "rowsperstrip": 7, "byteorder": ">", "bigtiff": True},
        {"planarconfig": "separate", "tile": (32, 16)},
    ]
    arrays = {}
    for dtype in [*TYPES, "f2", "f8", "i8"]:
        for index, layout in enumerate(layouts):
            array = arrays[f"{dtype}-{index}.tif"] = noise(37, 45, 2 + index, dtype=dtype)
            stored = array if layout["planarconfig"] == "contig" else np.moveaxis(array, 2, 0)
            path = tmp_path / f"{dtype}-{index}.tif"
            tifffile.imwrite(path, stored, photometric="minisblack", **layout)
    windrow("denoise", ".", "-o", "out", *UNFILTERED)
    for name, array in arrays.items():
        held = {"f2": "f4", "i8": "f8"}.get(name[:2], array.dtype)
        with tifffile.TiffFile(tmp_path / "out" / name) as result:
            np.testing.assert_array_equal(result.asarray(), array.astype(held), name, strict=True)
            assert not any(result.pages[0].extrasamples), name


def test_what_gdal_writes_is_read(windrow, scene, gdal, tmp_path):
    samples = noise(40, 50, 5) * np.uint16(30)
    variants = [
        "-co COMPRESS=LZW -co PREDICTOR=2 -co INTERLEAVE=BAND",
        "-co COMPRESS=ZSTD -co BIGTIFF=YES -co TILED=YES -co BLOCKXSIZE=16 -co BLOCKYSIZE=16",
        "-ot Float64 -co COMPRESS=DEFLATE -co PREDICTOR=3",
        "-co NBITS=12",
        "-co COMPRESS=LERC",
        "-of COG",
    ]
    (tmp_path / "in").mkdir()
    for index, options in enumerate(variants):
        scene(samples, *UTM, *options.split(), name=f"in/{index}.tif")
    gdal("gdaladdo", "-q", "in/0.tif", 2)
    for entry in windrow.report("denoise", "in", "-o", "out", *UNFILTERED)["files"]:
        assert entry["notes"] == []
        np.testing.assert_array_equal(
            tifffile.imread(tmp_path / entry["outputs"]["output"]), samples
        )


def test_one_long_strip_and_large_tiles_are_read(decode, tmp_path):
    samples = np.add.outer(np.arange(1100) * 7, np.arange(1100)).astype("f8")
    for layout in ({"rowsperstrip": 1100}, {"tile": (1024, 512)}):
        tifffile.imwrite(
            tmp_path / "a.tif", samples, compression="zlib", compressionargs={"level": 1}, **layout
        )
        np.testing.assert_array_equal(decode("a.tif"), samples, strict=True)


def test_float64_keeps_its_contrast_on_an_offset(windrow, convert, tmp_path):
    steps = np.repeat(np.arange(40)[None] >= 13, 30, axis=0) * 0.01
    tifffile.imwrite(tmp_path / "a.tif", 1e8 + steps)
    np.testing.assert_allclose(tifffile.imread(convert("a.tif", "b.tif")) - 1e8, steps, atol=1e-7)
    windrow("segment", "a.tif", "-o", "b.npy", "--count", 12, "--merge-count", 2)
    np.testing.assert_array_equal(np.load(tmp_path / "b.npy"), 1 + (steps > 0))


@pytest.mark.parametrize("tag", ["unspecified", "unassalpha"])
def test_a_band_is_alpha_only_if_its_tag_says_so(windrow, photo, tmp_path, tag):
    fourth = np.where(np.arange(150) < 50, 0, 255).astype("u1")
    samples = np.dstack([photo, np.broadcast_to(fourth, photo.shape[:2])])
    tifffile.imwrite(tmp_path / "a.tif", samples, photometric="rgb", extrasamples=[tag])
    windrow("segment", "a.tif", "-o", "b.npy", "--mean", "c.tif", "--table", "d.csv")
    is_alpha = tag == "unassalpha"
    assert (np.load(tmp_path / "b.npy")[:, :50] == 0).all() == is_alpha
    assert ("mean_alpha" in (tmp_path / "d.csv").read_text()) == is_alpha
    with tifffile.TiffFile(tmp_path / "c.tif") as mean:
        assert mean.pages[0].photometric.name == "RGB"
        assert mean.pages[0].extrasamples[0].name == tag.upper()


def test_the_alpha_of_a_page_that_ome_passes_over_masks_nothing(decode, windrow, tmp_path):
    grey = noise(20, 30, dtype="u1")
    grey[::2] = 0
    description = (
        '<OME><Image><Pixels DimensionOrder="XYCZT" SizeC="1" SizeZ="1" SizeT="1">'
        '<TiffData IFD="1"/></Pixels></Image></OME>'
    )
    with tifffile.TiffWriter(tmp_path / "in.tif") as file:
        file.write(noise(8, 8, 4, dtype="u1"), description=description, metadata=None)
        file.write(grey, metadata=None)
    assert np.array_equal(decode("in.tif"), grey)
    windrow("segment", "in.tif", "-o", "labels.npy")
    assert np.load(tmp_path / "labels.npy").all()


def test_commands_that_take_pictures_still_take_such_files(windrow, tmp_path):
    tifffile.imwrite(
        tmp_path / "a.tif", noise(8, 8, 4, dtype="u1"), photometric="rgb", extrasamples=[0]
    )
    assert "first 3 bands" in notes_of(windrow, "trace", "a.tif", "-o", "a.svg")
    windrow("tiles", "a.tif", "-o", "a.npy")
    assert np.load(tmp_path / "a.npy").shape[1] == 4
    tifffile.imwrite(tmp_path / "b.tif", noise(8, 8, 6), photometric="minisblack", planarconfig=1)
    assert "--bands" in windrow.error("tiles", "b.tif", "-o", "b.npy")
    windrow("tiles", "b.tif", "-o", "b.npy", "--bands", "4,3,2")


def test_bands_are_picked_in_their_order(windrow, convert, photo, photo_file, tmp_path):
    samples = noise(20, 30, 300)
    tifffile.imwrite(tmp_path / "a.tif", samples, photometric="minisblack", planarconfig=1)
    picked = np.load(convert("a.tif", "b.npy", "--bands", "300,2-4"))
    np.testing.assert_array_equal(picked, samples[..., [299, 1, 2, 3]])
    np.testing.assert_array_equal(
        np.load(convert(photo_file, "b.npy", "--bands", 2)), photo[..., 1]
    )
    line = ("denoise", "a.tif", "-o")
    assert "at most 256 bands" in windrow.error(*line, "c.tif")
    assert "no band 301" in windrow.error(*line, "c.tif", "--bands", 301)
    assert "from 1" in windrow.error(*line, "c.tif", "--bands", 0, status=2)
    assert "cannot hold 4 bands" in windrow.error(*line, "c.png", "--bands", "1-4")
    assert "--max-pixels" in windrow.error(*line, "c.tif", "--bands", "1-5", "--max-pixels", 1199)


@pytest.mark.parametrize(
    ("dtype", "nodata"), [("i2", -9999), ("f4", np.nan), ("f8", np.finfo("f8").min), ("u2", 0)]
)
def test_nodata_is_left_out_and_kept(windrow, scene, gdal, tmp_path, dtype, nodata):
    samples = noise(40, 50, 2, dtype=dtype) // 30 + 10
    samples[:, 33:] += 100
    samples[:16] = samples[30, 5, 0] = nodata
    missing = np.zeros((40, 50), bool)
    missing[:16] = True
    missing[30, 5] = nodata != 0  # One band of a real pixel can be 0.
    sparse = ("-co", "SPARSE_OK=YES", "-co", "BLOCKYSIZE=8")
    name = scene(samples, *UTM, "-a_nodata", nodata, *sparse)
    outputs = ("-o", "labels.tif", "--mean", "mean.tif", "--overlay", "overlay.tif")
    windrow("segment", name, *outputs, "--count", 12)
    windrow("denoise", name, "-o", "clean.tif")

    labels = tifffile.imread(tmp_path / "labels.tif")
    np.testing.assert_array_equal(labels == 0, missing)
    assert set(np.intersect1d(labels[:, :33], labels[:, 33:])) == {0}
    np.testing.assert_array_equal(~tifffile.imread(tmp_path / "overlay.tif").any(axis=2), missing)
    for result in ("mean.tif", "clean.tif"):
        values = tifffile.imread(tmp_path / result)
        np.testing.assert_array_equal(values[missing], samples[missing], strict=True)
        assert 0 <= values[~missing].min() <= values[~missing].max() < 120
    source = gdal("gdalinfo", "-json", name)
    for result in ("labels", "overlay", "mean", "clean"):
        info = gdal("gdalinfo", "-json", f"{result}.tif")
        assert info["coordinateSystem"] == source["coordinateSystem"]
        assert info["geoTransform"] == source["geoTransform"]
        kept = source["bands"][0]["noDataValue"] if result in ("mean", "clean") else 0
        assert info["bands"][0]["noDataValue"] == kept


@pytest.mark.parametrize(
    "options",
    [
        "-mask 5 --config GDAL_TIFF_INTERNAL_MASK YES -co COMPRESS=DEFLATE",
        "-mask 5 --config GDAL_TIFF_INTERNAL_MASK NO",
        "-b 5 -colorinterp_5 alpha",
    ],
)
def test_a_stored_mask_is_honoured_and_kept(windrow, scene, gdal, tmp_path, options):
    samples = noise(40, 50, 5, dtype="u1")
    samples[..., 4] = 255 * (np.add.outer(np.arange(40), np.arange(50)) > 20)
    name = scene(samples, *UTM, "-b", 1, "-b", 2, "-b", 3, "-b", 4, *options.split())
    assert "frame" not in notes_of(windrow, "segment", name, "-o", "a.npy", "--mean", "b.tif")
    np.testing.assert_array_equal(np.load(tmp_path / "a.npy") > 0, samples[..., 4] > 0)
    gdal("gdal_translate", "-q", "-b", "mask", "b.tif", "mask.tif")
    np.testing.assert_array_equal(tifffile.imread(tmp_path / "mask.tif"), samples[..., 4])


def test_overviews_and_masks_in_a_folder_are_no_inputs(windrow, scene, gdal, tmp_path):
    (tmp_path / "in").mkdir()
    beside = ("-mask", 1, "--config", "GDAL_TIFF_INTERNAL_MASK", "NO")
    gdal("gdaladdo", "-q", "-ro", scene(noise(20, 30, 2), *UTM, *beside, name="in/a.tif"), 2)
    assert {".msk", ".ovr"} <= {path.suffix for path in (tmp_path / "in").iterdir()}
    windrow("denoise", "in", "-o", "out")
    assert [path.name for path in (tmp_path / "out").iterdir()] == ["a.tif"]


def test_the_scale_of_a_band_follows_it(convert, scene, gdal):
    name = scene(noise(8, 8, 2), *UTM, "-a_scale", 0.25, "-a_offset", -3, "-stats")
    (band,) = gdal("gdalinfo", "-json", convert(name, "b.tif", "--bands", 2))["bands"]
    assert (band["scale"], band["offset"]) == (0.25, -3)
    assert "mean" not in band


def test_the_colour_of_a_band_follows_it(convert, scene, gdal):
    name = scene(noise(8, 8, 3), *UTM, "-colorinterp", "blue,green,red")
    for flags, colors in [((), ["Blue", "Green", "Red"]), (("--bands", "3,1"), ["Red", "Blue"])]:
        bands = gdal("gdalinfo", "-json", convert(name, "b.tif", *flags))["bands"]
        assert [band["colorInterpretation"] for band in bands] == colors


@pytest.mark.parametrize(("photometric", "bands"), [("minisblack", 3), ("rgb", 3), ("rgb", 4)])
def test_blue_is_not_taken_for_red(windrow, tmp_path, photometric, bands):
    name, samples = "a.tif", noise(8, 8, bands, dtype="u1")
    items = "".join(
        f'<Item name="COLORINTERP" sample="{band}" role="colorinterp">{color}</Item>'
        for band, color in enumerate(["Blue", "Green", "Red"])
    )
    tags = [("GDAL_METADATA", "s", 0, f"<GDALMetadata>{items}</GDALMetadata>")]
    options = {"photometric": photometric, "planarconfig": "contig", "extratags": tags}
    tifffile.imwrite(tmp_path / name, samples, **options)
    notes = notes_of(windrow, "segment", name, "--table", "a.csv")
    assert "red, green and blue are bands 3, 2 and 1, and were left" in notes
    assert "mean_1," in (tmp_path / "a.csv").read_text()
    windrow("segment", name, "--table", "b.csv", "--bands", "3,2,1")
    assert "mean_red," in (tmp_path / "b.csv").read_text()

    whole = ("--tile", 8, "--overlap", 0, "--layout", "nhwc", "--range", 255)
    assert "put in that order" in notes_of(windrow, "tiles", name, "-o", "a.npy", *whole)
    in_order = samples[..., [2, 1, 0, 3][:bands]]
    np.testing.assert_allclose(np.load(tmp_path / "a.npy")[0], in_order, atol=1e-3)


def test_no_sample_of_12_bit_jpeg_is_made_up(windrow, convert, scene):
    samples = np.full((16, 21, 1), 3000, "u2")
    jpeg = ("-co", "NBITS=12", "-co", "COMPRESS=JPEG")
    assert "odd number of samples" in windrow.error("denoise", scene(samples, *jpeg), "-o", "a.tif")
    tiled = convert(scene(samples, *jpeg, "-co", "TILED=YES"), "a.tif")
    assert np.abs(tifffile.imread(tiled).astype(int) - 3000).max() < 100


def test_a_size_may_be_less_than_the_unit_of_a_volume(windrow, tmp_path):
    np.save(tmp_path / "a.npy", noise(8, 16, 16))
    command = ("segment", "a.npy", "--volume", "--denoise", "--merge-count", 5)
    windrow(*command, "-o", "b.npy", "--spacing", "2,1,1", "--size", 4)
    small = ("--spacing", "0.25,0.125,0.125", "--sigma-space", 0.25)
    windrow(*command, "-o", "c.npy", *small, "--size", 0.5)
    np.testing.assert_array_equal(np.load(tmp_path / "c.npy"), np.load(tmp_path / "b.npy"))
    assert "at least 0.125" in windrow.error(*command, "-o", "d.npy", *small, "--size", 0.1)


def write_stack(path, zcyx, kind):
    """Each with voxels of 0.3 by 0.25 by 1.5, if it can say so."""
    if kind in ("imagej", "imagej-large"):
        metadata = {"axes": "ZCYX", "spacing": 1.5, "unit": "um"}
        options = {"truncate": kind != "imagej", "byteorder": ">"}
        tifffile.imwrite(
            path, zcyx, imagej=True, resolution=(1 / 0.3, 4), metadata=metadata, **options
        )
    elif kind == "ome":
        metadata = {"axes": "CZYX", "PhysicalSizeX": 0.3, "PhysicalSizeY": 0.25}
        metadata |= {"PhysicalSizeZ": 1500, "PhysicalSizeZUnit": "nm"}
        metadata["Channel"] = {"Name": ["DAPI", '<a & "b">']}
        with tifffile.TiffWriter(path, ome=True) as file:
            czyx = zcyx.swapaxes(0, 1)
            options = {"tile": (16, 16), "compression": "zlib", "photometric": "minisblack"}
            file.write(czyx, subifds=1, metadata=metadata, **options)
            file.write(czyx[..., ::2, ::2], subfiletype=1, **options)
    elif kind == "shaped":
        tifffile.imwrite(path, zcyx, photometric="minisblack", metadata={"axes": "ZCYX"})
    elif kind == "volumetric":
        options = {"volumetric": True, "tile": (2, 16, 16), "planarconfig": "separate"}
        tifffile.imwrite(path, zcyx.swapaxes(0, 1), photometric="minisblack", **options)
    else:
        tifffile.imwrite(path, zcyx, photometric="minisblack", planarconfig=2, metadata=None)


@pytest.mark.parametrize("kind", ["imagej", "imagej-large", "ome", "shaped", "volumetric", "plain"])
def test_a_stack_is_a_volume_or_its_first_slice(windrow, convert, tmp_path, kind):
    zcyx = noise(5, 2, 20, 24)
    write_stack(tmp_path / "a.tif", zcyx, kind)
    samples = np.moveaxis(zcyx, 1, 3)
    assert "first frame of 5" in notes_of(windrow, "denoise", "a.tif", "-o", "b.npy", *UNFILTERED)
    np.testing.assert_array_equal(np.load(tmp_path / "b.npy"), samples[0])
    second = np.load(convert("a.tif", "b.npy", "--volume", "--bands", 2))
    np.testing.assert_array_equal(second, samples[..., 1])

    with tifffile.TiffFile(convert("a.tif", "b.tif", "--volume")) as result:
        has_channel_pages = result.is_imagej or result.is_ome
        np.testing.assert_array_equal(result.asarray(), zcyx if has_channel_pages else samples)
        assert (result.is_imagej, result.is_ome) == (kind.startswith("imagej"), kind == "ome")
        if result.is_imagej:
            assert (result.imagej_metadata["spacing"], result.imagej_metadata["unit"]) == (
                1.5,
                "um",
            )
            assert result.pages[0].resolution == pytest.approx((1 / 0.3, 4))
        if result.is_ome:
            pixels = tifffile.xml2dict(result.ome_metadata)["OME"]["Image"]["Pixels"]
            assert [pixels[f"PhysicalSize{axis}"] for axis in "ZYX"] == [1.5, 0.25, 0.3]
            assert [channel["Name"] for channel in pixels["Channel"]] == ["DAPI", '<a & "b">']


def test_a_volume_is_segmented_with_its_spacing(windrow, tmp_path):
    zcyx = noise(6, 2, 30, 25) // 40
    zcyx[..., 11:] += 100
    write_stack(tmp_path / "a.tif", zcyx, "imagej")
    np.save(tmp_path / "a.npy", np.moveaxis(zcyx, 1, 3))
    inside = np.ones((6, 30, 25), bool)
    inside[0, :9] = False
    np.save(tmp_path / "mask.npy", inside)
    flags = ("--volume", "--method", "slic", "--count", 20, "--mask", "mask.npy")
    outputs = ("-o", "labels/", "--overlay", "out/", "--mean", "means/", "--table", "out/")
    windrow("segment", "a.tif", *outputs, *flags)
    windrow("segment", "a.npy", "-o", "labels/", *flags, "--spacing", "1.5,0.25,0.3")
    windrow("segment", "a.npy", "-o", "cubes.npy", *flags)

    with tifffile.TiffFile(tmp_path / "labels/a.tif") as file:
        labels = file.asarray()
        assert file.imagej_metadata["spacing"] == 1.5
    np.testing.assert_array_equal(labels, np.load(tmp_path / "labels/a.npy"), strict=True)
    assert (labels != np.load(tmp_path / "cubes.npy")).any()
    np.testing.assert_array_equal(labels > 0, inside)
    assert set(np.intersect1d(labels[..., :11], labels[..., 11:])) == {0}
    assert tifffile.imread(tmp_path / "out/a.tif").shape == (6, 30, 25, 3)
    mean = tifffile.imread(tmp_path / "means/a.tif")[:, 1][labels == 1]
    assert np.abs(mean - zcyx[:, 1][labels == 1].mean()).max() <= 0.5
    table = np.genfromtxt(tmp_path / "out/a.csv", delimiter=",", names=True)
    np.testing.assert_array_equal(table["area"], np.bincount(labels.ravel())[1:])


def test_arrays_of_any_order_and_type_are_volumes(windrow, tmp_path):
    arrays = {}
    for dtype in ("?", "i1", ">i2", "f2", ">f8"):
        for order in "CF":
            for shape in ((3, 5, 37), (4, 3, 5, 2)):
                name = f"{len(arrays)}.npy"
                arrays[name] = np.array(noise(*shape, dtype="i1"), dtype, order=order)
                np.save(tmp_path / name, arrays[name])
    windrow("denoise", ".", "-o", "out", "--volume", *UNFILTERED)
    for name, array in arrays.items():
        np.testing.assert_array_equal(np.load(tmp_path / "out" / name), array)


def test_what_is_no_volume_is_refused(windrow, photo_file, tmp_path):
    def refusal(name, *flags, status=1):
        return windrow.error("segment", name, "-o", "b.tif", "--volume", *flags, status=status)

    np.save(tmp_path / "a.npy", noise(4, 5, 6))
    assert "only with --volume" in windrow.error("segment", "a.npy", "-o", "b.npy")
    assert "6x5x4 is more than the limit" in refusal("a.npy", "--max-pixels", 119)
    assert ".tif or .npy" in refusal("a.npy", "--overlay", "c.png", status=2)
    assert "2-D" in refusal("a.npy", "--polygons", "c.gpkg", status=2)
    assert "three numbers" in refusal("a.npy", "--spacing", "1,0,1", status=2)
    assert "got PNG" in refusal(photo_file)
    (tmp_path / "a.nii").write_bytes((348).to_bytes(4, "little") + bytes(400))
    assert "nibabel" in refusal("a.nii")
    whole = (tmp_path / "a.npy").read_bytes()
    (tmp_path / "a.npy").write_bytes(whole[:-1])
    assert "cut short" in refusal("a.npy")
    (tmp_path / "a.npy").write_bytes(whole.replace(b"(4, 5, 6), }      ", b"(1024,1024,1024),}"))
    assert "at most 1073741823 voxels" in refusal("a.npy", "--max-pixels", 2**40)

    with tifffile.TiffWriter(tmp_path / "a.tif") as file:
        file.write(noise(8, 8), metadata=None)
        file.write(noise(8, 9), metadata=None)
    assert "pages differ" in refusal("a.tif")
    tifffile.imwrite(tmp_path / "a.tif", noise(5, 6, 8, 8))
    assert "which is the depth" in refusal("a.tif")
    write_stack(tmp_path / "a.tif", noise(5, 2, 20, 24), "imagej")
    (tmp_path / "a.tif").write_bytes((tmp_path / "a.tif").read_bytes()[:5000])
    assert "not in this file" in refusal("a.tif")


@pytest.mark.parametrize("extension", ["gpkg", "geojson"])
def test_polygons_lie_on_their_pixels(windrow, scene, gdal, photo, tmp_path, extension):
    name = scene(photo[:40, :50], *UTM, "-mo", "AREA_OR_POINT=Point", "-b", 1, "-b", 2)
    polygons = f"b.{extension}"
    outputs = ("-o", "a.tif", "--polygons", polygons, "--table", "c.csv")
    assert notes_of(windrow, "segment", name, *outputs, "--count", 15) == ""
    labels = tifffile.imread(tmp_path / "a.tif")
    (layer,) = gdal("ogrinfo", "-json", "-features", polygons)["layers"]
    assert layer["geometryFields"][0]["coordinateSystem"]["projjson"]["id"]["code"] == 32618
    table = np.genfromtxt(tmp_path / "c.csv", delimiter=",", names=True)
    assert tuple(field["name"] for field in layer["fields"]) == table.dtype.names

    assert len(layer["features"]) == labels.max()
    y, x = np.mgrid[:40, :50] + 0.5
    for feature, row in zip(layer["features"], table, strict=True):
        shape = shapely.geometry.shape(feature["geometry"])
        assert shape.is_valid
        assert shape.exterior.is_ccw
        assert shape.area == pytest.approx(900 * row["area"])
        assert feature["properties"]["mean_1"] == pytest.approx(row["mean_1"])
        inside = shapely.contains_xy(shape, 500_000 + 30 * x, 4_001_200 - 30 * y)
        np.testing.assert_array_equal(inside, labels == feature["properties"]["label"])


def test_geojson_says_when_it_cannot_name_the_system(windrow, scene, gdal):
    name = scene(noise(9, 9, 1), "-a_srs", "+proj=laea +lat_0=11 +lon_0=22", *UTM[2:])
    assert "no EPSG code" in notes_of(windrow, "segment", name, "--polygons", "a.geojson")
    assert notes_of(windrow, "segment", name, "--polygons", "a.gpkg") == ""
    assert "+lat_0=11 +lon_0=22" in gdal("gdalsrsinfo", "-o", "proj4", "a.gpkg")


def test_gdal_is_optional_and_sees_no_names(windrow, scene, photo_file, tmp_path):
    name = scene(noise(9, 9, 1), *UTM)
    (tmp_path / "a.vrt").write_text('<VRTDataset rasterXSize="9" rasterYSize="9"/>')
    assert "not a PNG" in windrow.error("segment", "a.vrt", "--polygons", "a.gpkg")
    assert "cannot write" in windrow.error("segment", name, "--polygons", "/vsimem/a.gpkg")
    assert "must end in" in windrow.error("segment", name, "--polygons", "a.shp", status=2)

    (tmp_path / "alone").mkdir()
    windrow.path = shutil.copy(windrow.path, tmp_path / "alone")
    windrow("segment", name, "-o", "a.tif")
    windrow("segment", photo_file, "--polygons", "a.geojson", "--count", 4)
    features = json.loads((tmp_path / "a.geojson").read_text())["features"]
    assert sum(shapely.geometry.shape(f["geometry"]).area for f in features) == 150 * 100
    assert "GDAL" in windrow.error("segment", name, "-o", "b.tif", "--polygons", "b.gpkg")


@pytest.mark.parametrize("beside", ["a.tfw", "a.tif.aux.xml"])
def test_a_transform_beside_the_file_is_kept(windrow, scene, gdal, tmp_path, beside):
    scene(noise(40, 50, 1), *UTM, "-co", "PROFILE=BASELINE", "-co", "TFW=YES", name="a.tif")
    if beside == "a.tfw":
        (tmp_path / "a.tif.aux.xml").unlink()
        (tmp_path / beside).write_text("30\r\n2\r\n1\r\n-30\r\n500015\r\n4.001185e6\r\n")
    notes = notes_of(windrow, "segment", "a.tif", "-o", "b.tif")
    assert ("coordinate system in a.tif.aux.xml" in notes) == (beside != "a.tfw")
    source, result = (gdal("gdalinfo", "-json", name) for name in ("a.tif", "b.tif"))
    assert result["geoTransform"] == source["geoTransform"]
    (tmp_path / "a.tfw").write_text("30 0 0")
    assert "a.tfw is not six numbers" in windrow.error("segment", "a.tif", "-o", "c.tif")


def test_objects_are_found_in_scenes_and_stacks(windrow, scene, gdal, tmp_path):
    z, y, x = np.ogrid[:15, :40, :50]
    balls = (z - 7) ** 2 + (y - 25) ** 2 + (x % 25 - 12) ** 2 < 30
    samples = np.dstack([balls[7] * 900 - 300] * 5).astype("i2")
    samples[:9] = 9999
    name = scene(samples, *UTM, "-a_nodata", 9999)
    outputs = ("-o", "a.tif", "--overlay", "b.tif", "--diameter", 11)
    windrow("objects", name, *outputs, "--polygons", "c.gpkg")
    for result in ("a.tif", "b.tif"):
        assert gdal("gdalinfo", "-json", result)["geoTransform"][0] == 500_000
    (layer,) = gdal("ogrinfo", "-json", "-features", "c.gpkg")["layers"]
    centres = [shapely.geometry.shape(f["geometry"]).centroid.coords[0] for f in layer["features"]]
    np.testing.assert_allclose(centres, [(500_375, 4_000_435), (501_125, 4_000_435)], 0, 1)

    tifffile.imwrite(tmp_path / "stack.tif", balls.astype("u1") * 200)
    windrow("objects", "stack.tif", "--volume", *outputs)
    labels = tifffile.imread(tmp_path / "a.tif")
    assert (labels.max(), *labels[7, 25, [12, 37]], labels[0].max()) == (2, 1, 2, 0)
    assert tifffile.imread(tmp_path / "b.tif").shape == (15, 40, 50, 3)


def test_a_palette_map_keeps_its_place_and_nodata(windrow, gdal, tmp_path):
    indices = noise(20, 20, dtype="u1") % 4
    picture = Image.fromarray(indices)
    picture.putpalette([0, 0, 0, 255, 0, 0, 0, 255, 0, 0, 0, 255])
    picture.save(tmp_path / "palette.tif")
    gdal("gdal_translate", "-q", *UTM, "-a_nodata", 2, "palette.tif", "a.tif")
    windrow("segment", "a.tif", "-o", "b.tif")
    np.testing.assert_array_equal(tifffile.imread(tmp_path / "b.tif") == 0, indices == 2)
    assert gdal("gdalinfo", "-json", "b.tif")["geoTransform"][0] == 500_000


def test_real_scenes(windrow, shared_data, gdal, tmp_path):
    for name in ("landsat_nodata", "rgb_nir"):
        path = shared_data / f"science/{name}.tif"
        windrow("segment", path, "-o", "a.tif", "--polygons", "a.gpkg")
        labels = tifffile.imread(tmp_path / "a.tif")
        gdal("gdal_translate", "-q", path, "plain.tif")
        has_data = tifffile.imread(tmp_path / "plain.tif").any(axis=2)
        np.testing.assert_array_equal(labels > 0, has_data)
        burn = ("-q", "-a", "label", "-add", "a.gpkg", "a.tif")
        gdal("gdal_rasterize", *burn)
        np.testing.assert_array_equal(tifffile.imread(tmp_path / "a.tif"), 2 * labels)
