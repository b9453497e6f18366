"""The module in Chromium, against the command and NumPy."""

import gzip
import re
import subprocess

import numpy as np
import pytest
from browsing import CHECKOUT, HERE, SITE
from PIL import ExifTags, Image, PngImagePlugin

TOOLS = CHECKOUT / ".conda-web"

BOTH = ["cpu", "gpu"]
# For what has so many pipelines that SwiftShader takes long to compile them.
SLOW = pytest.mark.slow

TRIPLE = """
    @group(0) @binding(0) var<storage, read_write> x: array<f32>;
    @group(0) @binding(1) var<uniform> offset: f32;
    override factor: f32 = 1;
    @compute @workgroup_size(64) fn main(@builtin(global_invocation_id) id: vec3u) {
        if id.x < arrayLength(&x) { x[id.x] = x[id.x] * factor + offset; }
    }"""


def run(page, mode, script, given=None):
    """Runs a function's body with `wr` and `given`. No call in it may change its device."""
    return page.evaluate(
        f"""async (given) => {{
            const wr = await session("{mode}");
            const result = await (async () => {{ {script} }})();
            if (wr.last_run?.fell_back) throw Error(wr.last_run.device.reason);
            return result;
        }}""",
        given,
    )


def rgba(path):
    return np.array(Image.open(path).convert("RGBA")).ravel()


@pytest.mark.parametrize(
    ("mode", "name", "options"),
    [
        *((mode, "faded.png", {"count": 40}) for mode in BOTH),
        # Large enough to be shrunk, which is where the browser's opaque alpha could matter.
        *((mode, "coffee.png", {"count": 400}) for mode in BOTH),
        ("cpu", "coffee.png", {"size": 30}),
        ("cpu", "coffee.png", {"count": 50, "oversample": 4}),
        pytest.param("gpu", "coffee.png", {"count": 50, "oversample": 4}, marks=SLOW),
    ],
)
def test_labels_are_those_of_the_command(lab, windrow, files, mode, name, options):
    script = """
        const { labels, count } = await wr.superpixels(await picture(given[0]), given[1]);
        return [labels instanceof Uint32Array, labels.shape, count, labels.join()];"""
    is_u32, shape, count, labels = run(lab, mode, script, [name, options])
    flags = [f"--{option}={value}" for option, value in options.items()]
    windrow("segment", files / name, "-o", "labels.npy", *flags)
    expected = np.load(windrow.folder / "labels.npy")
    assert (is_u32, tuple(shape), count) == (True, expected.shape, expected.max())
    assert np.array_equal(np.array(labels.split(","), int), expected.ravel())


@pytest.mark.parametrize("mode", BOTH)
def test_a_kept_chain_gives_the_command_s_regions(lab, windrow, files, mode):
    script = """
        const keep = true;
        const image = await wr.upload(await picture("photo.png"));
        const parts = await wr.slic(image, { count: 60, keep });
        const regions = await wr.merge_regions(parts, image, { count: 7, keep });
        const mean = await wr.mean_colors(regions, image);
        const edges = await wr.draw_boundaries(regions, image, { color: "#08f" });
        const { area } = await wr.region_stats(regions);
        const labels = await regions.labels.read();
        return [labels, mean.data, edges.data, area].map((each) => [...each]);"""
    labels, mean, edges, area = run(lab, mode, script)
    flags = "--method slic --count 60 --merge-count 7 --boundary-color 08f"
    outputs = "-o labels.npy --mean mean.png --overlay edges.png"
    windrow("segment", files / "photo.png", *flags.split(), *outputs.split())
    assert labels == np.load(windrow.folder / "labels.npy").ravel().tolist()
    assert mean == rgba(windrow.folder / "mean.png").tolist()
    assert edges == rgba(windrow.folder / "edges.png").tolist()
    assert area == np.bincount(labels)[1:].tolist()


@pytest.mark.parametrize("mode", BOTH)
@pytest.mark.parametrize("name", ["photo.png", "faded.png"])
def test_denoising_is_that_of_the_command(lab, windrow, files, mode, name):
    script = """
        const clean = await wr.denoise(await picture(given), { radius: 2, sigma_color: 30 });
        return clean instanceof ImageData && [...clean.data];"""
    windrow("denoise", files / name, "-o", "clean.png", "--radius", 2, "--sigma-color", 30)
    assert run(lab, mode, script, name) == rgba(windrow.folder / "clean.png").tolist()


@pytest.mark.parametrize(
    ("mode", "name", "options", "flags"),
    [
        ("cpu", "logo.png", {}, ""),
        # The C library's trigonometry gave other curves for this one.
        ("cpu", "coffee.png", {}, ""),
        ("cpu", "photo.png", {"colors": 4, "width": "5cm"}, "--colors 4 --width 5cm"),
        ("cpu", "photo.png", {"preset": "line", "centerline": True}, "--preset line --centerline"),
        ("gpu", "logo.png", {}, ""),
        pytest.param("gpu", "coffee.png", {}, "", marks=SLOW),
    ],
)
def test_svg_is_that_of_the_command(lab, windrow, files, mode, name, options, flags):
    script = "return (await wr.trace(await picture(given[0]), given[1])).svg;"
    windrow("trace", files / name, "-o", "traced.svg", *flags.split())
    assert run(lab, mode, script, [name, options]) == (windrow.folder / "traced.svg").read_text()


def test_a_model_is_within_one_level_of_onnx_runtime(lab, windrow, files):
    script = """
        const model = await wr.model(await file("x2.onnx"));
        const steps = [];
        const progress = (done, total) => steps.push([done, total]);
        const options = { tile: 48, overlap: 4, progress };
        const large = await wr.upscale(await picture("photo.png"), model, options);
        return [model.info.scale, steps, [...large.data]];"""
    scale, steps, large = run(lab, "gpu", script)
    flags = ["--model", files / "x2.onnx", "--mode", "cpu"]
    windrow("upscale", files / "photo.png", "-o", "large.png", *flags)
    assert (scale, steps[-1]) == (2, [4, 4])
    assert np.abs(np.array(large) - rgba(windrow.folder / "large.png")).max() <= 1


@pytest.mark.parametrize("mode", BOTH)
def test_every_kind_of_picture_gives_the_same_pixels(lab, files, mode):
    script = """
        const bitmap = await picture("photo.png");
        const { width, height } = bitmap;
        const canvas = Object.assign(document.createElement("canvas"), { width, height });
        const offscreen = new OffscreenCanvas(width, height);
        [canvas, offscreen].forEach((each) => each.getContext("2d").drawImage(bitmap, 0, 0));
        const pixels = canvas.getContext("2d").getImageData(0, 0, width, height);
        const element = Object.assign(new Image(), { src: "photo.png" });
        await element.decode();
        const frame = new VideoFrame(bitmap, { timestamp: 0 });
        const kinds = [bitmap, canvas, offscreen, pixels, element, frame];
        kinds.push({ data: pixels.data, width, height });
        const uploads = kinds.map((each) => wr.upload(each));
        // A call has its inputs as soon as it is made.
        frame.close();
        bitmap.close();
        pixels.data.fill(0);
        canvas.getContext("2d").clearRect(0, 0, width, height);
        uploads.push(wr.upload(await picture("faded.png")));
        return Promise.all(uploads.map(async (each) => [...(await (await each).read()).data]));"""
    *opaque, faded = run(lab, mode, script)
    assert opaque == [rgba(files / "photo.png").tolist()] * 7
    assert faded == rgba(files / "faded.png").tolist()


@pytest.mark.parametrize("mode", BOTH)
def test_pictures_arrive_as_the_browser_shows_them(lab, files, mode):
    photo = Image.open(files / "photo.png")
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    photo.save(files / "turned.jpg", exif=exif)
    linear = PngImagePlugin.PngInfo()
    linear.add(b"gAMA", (100_000).to_bytes(4))
    photo.save(files / "linear.png", pnginfo=linear)
    script = """
        const show = (frame) => {
            const canvas = new OffscreenCanvas(frame.width, frame.height);
            canvas.getContext("2d").drawImage(frame, 0, 0);
            return canvas;
        };
        const frames = await Promise.all(["turned.jpg", "linear.png"].map(picture));
        // A canvas holds premultiplied colours.
        frames.push(show(await picture("faded.png")));
        return Promise.all(frames.map(async (frame) => {
            const { data, width, height } = await (await wr.upload(frame)).read();
            const shown = show(frame).getContext("2d").getImageData(0, 0, width, height).data;
            return [width, Math.max(...shown.map((level, at) => Math.abs(level - data[at])))];
        }));"""
    widths, errors = zip(*run(lab, mode, script), strict=True)
    assert widths == (50, 75, 75)
    assert max(errors) <= 1, errors


def test_frames_are_freed_whether_a_call_succeeds_or_fails(lab):
    script = """
        const bitmap = await picture("coffee.png");
        const before = (await wr.counters()).live_bytes;
        await wr.median(bitmap);
        await refusal(wr.median(bitmap, { size: 4 }));
        return (await wr.counters()).live_bytes - before;"""
    assert run(lab, "cpu", script) <= 0


@pytest.mark.parametrize("mode", BOTH)
def test_large_arrays_go_up_and_down_in_parts(lab, mode):
    script = """
        const values = new Uint32Array(2_500_001).map((_, index) => index * 7);
        const before = (await wr.counters()).live_bytes;
        const kept = await wr.upload(values.subarray(1));
        const tail = await kept.slice(3, 2_500_000);
        const back = await tail.read();
        [kept, tail].forEach((each) => each.free());
        return [back.length, back.every((value, index) => value === values[index + 4]),
                await refusal(kept.read()), (await wr.counters()).live_bytes <= before];"""
    freed = "invalid_argument: read: data has been freed"
    assert run(lab, mode, script) == [2_499_997, True, freed, True]


@pytest.mark.parametrize("mode", ["cpu", pytest.param("gpu", marks=SLOW)])
def test_primitives_agree_with_numpy(lab, mode):
    values = np.random.default_rng(1).integers(0, 50, 3000)
    script = """
        const values = new Uint32Array(given);
        const flags = await wr.elementwise("greater", [values, 30], { keep: true });
        const places = values.map((_, index) => index);
        const sorted = await wr.sort_by_key(values, places, { key_bits: 6 });
        return [
            await wr.exclusive_scan(values), await wr.inclusive_scan(values),
            (await wr.scan(values)).total, await wr.reduce(values, { reduction: "max" }),
            await wr.compact(values, flags), await wr.compact_indices(flags),
            await wr.sort(values), sorted.values, await wr.histogram(values, { bins: 50 }),
            await wr.elementwise("multiply", [await wr.cast(values, "f32"), 0.5]),
        ].map((each) => [...each]);"""
    expected = [
        *(values.cumsum() - values, values.cumsum(), [values.sum()], [values.max()]),
        *(values[values > 30], np.flatnonzero(values > 30), np.sort(values)),
        *(np.argsort(values, kind="stable"), np.bincount(values), values / 2),
    ]
    assert run(lab, mode, script, values.tolist()) == [list(each) for each in expected]


@pytest.mark.parametrize("mode", BOTH)
def test_stitching_tiles_gives_the_picture_back(lab, files, mode):
    script = """
        const grid = await wr.tile_grid(75, 50, { tile: 32, overlap: 4 });
        const format = { layout: "nhwc", mean: [0.5], deviation: [0.25] };
        const bitmap = await picture("photo.png");
        const tiles = await wr.cut_tiles(bitmap, grid, { ...format, channels: 3 });
        const { data, channels } = await wr.stitch_tiles(tiles, grid, format);
        return [tiles.shape, channels, [...data]];"""
    pixels = np.array(Image.open(files / "photo.png")).ravel().tolist()
    assert run(lab, mode, script) == [[12, 32, 32, 3], 3, pixels]


def test_the_other_operations_reach_the_library(lab):
    script = """
        const shaped = (values, shape) => Object.assign(values, { shape });
        const flags = shaped(new Uint8Array([1, 1, 0, 1, 1, 1, 0, 0]), [2, 4]);
        const pieces = await wr.connected_components(flags);
        const grey = { data: new Uint16Array([0, 900, 0, 0]), width: 4, height: 1 };
        return {
            kept: [...(await wr.drop_regions(pieces, { min_area: 2 })).labels],
            painted: [...(await wr.paint_regions(pieces, new Int16Array([-5, 6])))],
            mean: [...(await wr.region_mean(pieces.labels, flags))],
            perimeter: (await wr.region_shapes(pieces)).perimeter[0],
            edges: [...(await wr.region_adjacency(shaped(new Uint32Array([2, 1]), [1, 2]))).edges],
            polygons: JSON.parse((await wr.region_polygons(pieces)).geojson).features.length,
            resized: [...(await wr.resize(grey, 2, 1, { method: "area" })).data],
            median: [...(await wr.median(grey)).data],
            bilateral: (await wr.bilateral(grey, { range: [0, 900] })).data[1],
            blurred: (await wr.gaussian(grey, { sigma: 1 })).data[1],
            zeros: (await (await wr.zeros("i8", [6])).reshape([2, 3])).shape,
        };"""
    assert run(lab, "cpu", script) == {
        "kept": [1, 1, 0, 0, 1, 1, 0, 0],
        "painted": [-5, -5, 0, 6, -5, -5, 0, 0],
        "mean": [1, 1],
        "perimeter": 4,
        "edges": [1, 2],
        "polygons": 2,
        "resized": [450, 0],
        "median": [900, 0, 0, 0],
        "bilateral": 900,
        "blurred": 359,
        "zeros": [2, 3],
    }


# With only a software adapter, "auto" keeps arrays on the CPU and still runs kernels.
@pytest.mark.parametrize("mode", ["gpu", "auto"])
def test_a_kernel_takes_constants_and_parameters(lab, mode):
    script = """
        const kernel = await wr.kernel(given, { constants: { factor: 3 } });
        const x = await wr.upload(new Float32Array([1, 2, 3]));
        await wr.dispatch(kernel, [x], { threads: 3, params: new Float32Array([0.5]) });
        await wr.wait();
        const error = await refusal(wr.kernel("\\nfn ("));
        return [kernel.workgroup_size, [...(await x.read())], error];"""
    size, values, error = run(lab, mode, script, TRIPLE)
    assert (size, values) == ([64, 1, 1], [3.5, 6.5, 9.5])
    assert re.match(r"shader: kernel: .*:2:4", error)


def test_the_page_shares_buffers_in_both_directions(lab):
    script = """async () => {
        const device = await (await navigator.gpu.requestAdapter()).requestDevice();
        const wr = await windrow.open({ device });
        const whole = await wr.upload(new Uint32Array([5, 6, 7, 8]));
        const part = await whole.slice(1, 3);
        const { STORAGE, COPY_SRC, COPY_DST } = GPUBufferUsage;
        const own = device.createBuffer({ size: 8, usage: STORAGE | COPY_SRC | COPY_DST });
        const encoder = device.createCommandEncoder();
        encoder.copyBufferToBuffer(part.buffer, part.offset, own, 0, 8);
        device.queue.submit([encoder.finish()]);
        const adopted = await wr.adopt_buffer(own, "u32", [2]);
        const result = [wr.device === device, [...(await adopted.read())]];
        own.destroy();
        result.push(await refusal(adopted.read()), [...(await whole.read())]);
        wr.close();
        return [...result, await refusal(wr.wait())];
    }"""
    is_same, values, destroyed, afterwards, closed = lab.evaluate(script)
    assert (is_same, values, afterwards) == (True, [6, 7], [5, 6, 7, 8])
    assert "destroyed" in destroyed
    assert closed == "invalid_argument: Windrow has been closed"


@pytest.mark.parametrize("when", ["before", "during"])
def test_a_lost_device_leaves_the_work_to_the_cpu(lab, when):
    script = """async (when) => {
        const wr = await windrow.open({ mode: "gpu" });
        const bitmap = await picture("photo.png");
        const kept = await wr.upload(bitmap);
        const { device } = wr;
        if (when === "before") device.destroy();
        // Its first shader shows that the call has begun.
        else device.createShaderModule = (descriptor) => (device.destroy(),
            GPUDevice.prototype.createShaderModule.call(device, descriptor));
        const { labels } = await wr.superpixels(bitmap);
        const expected = await (await session("cpu")).superpixels(bitmap);
        const result = [labels.join() === expected.labels.join(), wr.last_run.device.kind,
                        await refusal(kept.read()), await refusal(wr.kernel(""))];
        result.push(wr.info, wr.device);
        wr.close();
        return result;
    }"""
    is_same, ran_on, kept, kernel, info, device = lab.evaluate(script, when)
    assert (is_same, ran_on, info["kind"], device) == (True, "cpu", "cpu", None)
    assert info["reason"].startswith("the GPU was lost")
    assert kept.startswith("device_lost: ")
    assert kernel.startswith("device_lost: kernel: this needs a GPU")


@pytest.mark.parametrize(
    ("removal", "reason"),
    [
        ("delete Navigator.prototype.gpu", "this browser has no WebGPU"),
        ("delete WebAssembly.Suspending", "this browser has no JSPI"),
    ],
)
def test_a_lesser_browser_uses_the_cpu_and_says_why(page, removal, reason):
    page.add_init_script(removal)
    page.goto("/files/lab.html")
    script = """return [wr.info, (await wr.superpixels(await picture("photo.png"))).count,
        await refusal(wr.model(await file("x2.onnx"))), await refusal(session("gpu"))];"""
    info, count, model, gpu = run(page, "auto", script)
    assert (info["kind"], info["backend"]) == ("cpu", "WebAssembly SIMD")
    assert info["reason"].startswith(reason)
    assert count > 100
    assert model.startswith(f"unsupported: model: this needs a GPU, but {reason}")
    assert gpu.startswith(f"no_adapter: open: {reason}")


def test_cancelling_stops_running_and_waiting_calls(lab):
    # The worker gives up a call by throwing, which the page then drops. So its messages are heard.
    script = """async () => {
        const endings = [];
        const Plain = Worker;
        window.Worker = class extends Plain {
            constructor(...given) {
                super(...given);
                this.addEventListener("message", ({ data }) => endings.push(data.type));
            }
        };
        const wr = await windrow.open({ mode: "cpu" }).finally(() => (window.Worker = Plain));
        const data = new Uint8Array(2000 * 2000).map((_, index) => index * index % 251);
        const image = await wr.upload({ data, width: 2000, height: 2000 });
        endings.length = 0;
        const signal = AbortSignal.timeout(300);
        const long = [0, 1].map(() => refusal(wr.trace(image, { preset: "photo", signal })));
        const errors = [...(await Promise.all(long)), await refusal(wr.wait({ signal }))];
        const unused = new AbortController().signal;
        const [greatest] = await wr.reduce(image, { reduction: "max", signal: unused });
        wr.close();
        return [errors.map((each) => each.split(":")[0]), endings, greatest];
    }"""
    errors, endings, greatest = lab.evaluate(script)
    assert errors == ["TimeoutError"] * 3
    assert endings == ["error", "error", "result"]
    assert greatest == max(index * index % 251 for index in range(251))


@pytest.mark.parametrize(
    ("call", "error"),
    [
        ("superpixels(dot, {count: 0})", "invalid_argument: superpixels: count must be at least 1"),
        ("superpixels(dot, {count: 1.5})", "count must be an integer, got 1.5"),
        ("superpixels(dot, {count: '9'})", 'count must be an integer, got "9"'),
        ("denoise(dot, {sigmaColor: 9})", 'no option "sigmaColor"; it has radius, sigma_space'),
        ("denoise(dot, {radius: 2 ** 32 + 1})", "radius must be an integer of 32 bits"),
        ("denoise(dot, 3)", "its options must be an object"),
        ("denoise()", "image must be a typed array, a picture or a DeviceArray, got undefined"),
        ("denoise(new Uint8Array(4))", "give a typed array as {data, width, height}"),
        ("denoise({data: dot.data, width: 3, height: 1})", "do not make a picture of 3x1"),
        ("denoise({data: dot.data, width: 1, height: 1, channels: 3})", "has 4 elements"),
        ("denoise(new OffscreenCanvas(0, 0))", "invalid_argument: denoise: cannot read an input"),
        ("reduce(new Float64Array(1))", "it cannot take this Float64Array"),
        ("trace(dot, {preset: 'logo'})", "preset must be one of auto, art, line, pixel, photo"),
        ("trace(dot, {palette: ['red']})", 'palette[0] must be a colour such as "#d32f2f"'),
        ("superpixels(dot, {previous: {labels: new Uint32Array(1)}})", "with keep: true"),
        ("trace({data: dot.data, width: 8193, height: 8192})", "limit_exceeded: trace: a picture"),
        ("trace(new OffscreenCanvas(8193, 8192))", "the limit in a browser is 67,108,864 pixels"),
        # In 32 bits, this size would be 0.
        ("zeros('u32', [2 ** 30])", "out_of_memory: zeros: this needs more than the 2048 MiB"),
        ("zeros('u8', [2 ** 31 - 2 ** 20])", "2048 MiB"),
    ],
)
def test_bad_input_is_refused_with_its_cause(lab, call, error):
    script = f"const dot = new ImageData(1, 1); return refusal(wr.{call});"
    assert error in run(lab, "cpu", script)


def test_a_bad_model_is_refused(lab):
    error = run(lab, "gpu", "return refusal(wr.model(await file('photo.png')));")
    assert error.startswith("model: cannot load the model")


def test_the_manual_s_examples_run(page):
    blocks = re.findall(r"```js\n(.*?)```", (CHECKOUT / "docs/browser.md").read_text(), re.S)
    code = "\n".join(blocks).replace('import { open } from "./windrow.js";', "")
    page.goto("/files/lab.html")
    page.evaluate(
        f"""async () => {{
            const {{ open }} = windrow;
            const bitmap = await picture("photo.png");
            const frames = [bitmap, bitmap];
            const modelFile = await file("x2.onnx");
            const context = new OffscreenCanvas(1, 1).getContext("2d");
            {code}
        }}"""
    )
    assert len(blocks) > 3


def test_the_packed_module_has_its_types(tmp_path):
    def node(script, *arguments):
        command = [TOOLS / "bin/node", TOOLS / "lib/node_modules" / script, *arguments]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout.strip()

    packed = node("npm/bin/npm-cli.js", "pack", "--offline", SITE)
    node("npm/bin/npm-cli.js", "install", "--offline", "--prefix", ".", packed)
    assert (tmp_path / "node_modules/windrow/module/engine.wasm").is_file()
    (tmp_path / "use.mts").write_text((HERE / "use_of_types.mts").read_text())
    flags = "--noEmit --strict --module nodenext --target es2022 --skipDefaultLibCheck"
    node("typescript/bin/tsc", *flags.split(), "use.mts")


def test_the_module_exports_what_was_released_and_no_more():
    released = CHECKOUT / "tests/released"
    command = [TOOLS / "bin/node", released / "browser_names.mjs"]
    command += [TOOLS / "lib/node_modules/typescript", SITE / "windrow.d.ts"]
    names = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout
    listed = "".join(path.read_text() for path in released.glob("browser-*.txt"))
    assert set(names.splitlines()) == set(listed.splitlines())


def test_the_whole_site_is_under_one_and_a_half_megabytes_compressed():
    served = [path for path in SITE.rglob("*") if path.is_file()]
    assert sum(len(gzip.compress(path.read_bytes(), 6)) for path in served) <= 1_500_000
