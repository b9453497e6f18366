"""The page, used as a visitor would."""

import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

expect.set_options(timeout=60_000)


def pixels(path):
    return np.array(Image.open(path).convert("RGB"), int)


def open_file(page, path, button="Open a picture or video"):
    with page.expect_file_chooser() as chooser:
        page.get_by_role("button", name=button).click()
    chooser.value.set_files(path)


def wait_for(page, status):
    expect(page.locator("#status")).to_contain_text(status)
    expect(page.locator("#result")).to_have_attribute("aria-busy", "false")


def download(page):
    with page.expect_download() as started:
        page.get_by_role("button", name="Download").click()
    return started.value


def hand_over(page, event, name):
    """Drops or pastes one of the server's files."""
    page.evaluate(
        """async ([type, name]) => {
            const blob = await (await fetch(`/files/${name}`)).blob();
            const data = new DataTransfer();
            data.items.add(new File([blob], name, { type: blob.type }));
            const Kind = type === "drop" ? DragEvent : ClipboardEvent;
            const details = { dataTransfer: data, clipboardData: data, bubbles: true };
            document.body.dispatchEvent(new Kind(type, details));
        }""",
        [event, name],
    )


def test_superpixels_by_keyboard_match_the_command(page, site, windrow, files):
    requests = []
    page.context.on("request", lambda request: requests.append(request))
    page.goto("/")
    wait_for(page, "600 × 400")
    expect(page.locator("#device-name")).to_contain_text("CPU")
    expect(page.locator("#device-reason")).to_contain_text("software")
    expect(page.locator("#time")).to_contain_text("s on the CPU")

    open_file(page, files / "photo.png")
    wait_for(page, "75 × 50")
    page.get_by_role("slider", name="Superpixels").press("Home")
    for key in ["ArrowRight", "ArrowRight", "Tab", "Tab", "Space", "Tab", "Home", "ArrowRight"]:
        page.keyboard.press(key)
    page.keyboard.press("Tab")
    page.keyboard.press("ArrowRight")
    expect(page.get_by_role("radio", name="Colours")).to_be_checked()
    wait_for(page, "in 3 regions")

    saved = download(page)
    flags = "-o labels.npy --mean mean.png --count 40 --merge-count 3"
    windrow("segment", files / "photo.png", *flags.split())
    assert saved.suggested_filename == "photo-regions.png"
    assert np.array_equal(pixels(saved.path()), pixels(windrow.folder / "mean.png"))
    assert {request.method for request in requests} == {"GET"}
    assert all(request.url.removeprefix("blob:").startswith(site) for request in requests)


def test_a_dropped_picture_is_traced_zoomed_and_saved(page, windrow, files):
    page.goto("/")
    page.get_by_role("tab", name="Superpixels").press("ArrowRight")
    wait_for(page, "as an illustration")
    hand_over(page, "drop", "logo.png")
    expect(page.locator("#name")).to_have_text("logo.png")
    wait_for(page, "path")

    after = page.get_by_alt_text("The traced drawing")
    fitted = after.bounding_box()
    page.locator("#viewport").press("+")
    zoomed = after.bounding_box()
    assert zoomed["width"] == pytest.approx(1.5 * fitted["width"], abs=1)
    page.keyboard.press("ArrowDown")
    assert after.bounding_box()["y"] < zoomed["y"]
    assert page.locator("#before canvas").bounding_box() == after.bounding_box()

    windrow("trace", files / "logo.png", "-o", "logo.svg")
    assert download(page).path().read_text() == (windrow.folder / "logo.svg").read_text()


def test_long_work_shows_progress_and_can_be_cancelled(page, tmp_path):
    noise = np.random.default_rng(1).integers(0, 256, (300, 300, 3), np.uint8)
    Image.fromarray(noise).resize((2400, 2400)).save(tmp_path / "busy.jpg")
    page.goto("/#trace")
    wait_for(page, "path")
    open_file(page, tmp_path / "busy.jpg")
    expect(page.get_by_role("progressbar")).to_be_visible()
    page.get_by_role("button", name="Cancel").click()
    wait_for(page, "Cancelled")
    expect(page.get_by_role("button", name="Download")).to_be_disabled()
    page.get_by_role("button", name="a line drawing").click()
    wait_for(page, "path")


def test_a_pasted_picture_is_upscaled_by_the_user_s_model(page, windrow, files):
    page.goto("/#upscale")
    wait_for(page, "Open an ONNX model")
    hand_over(page, "paste", "photo.png")
    expect(page.locator("#name")).to_have_text("photo.png")
    open_file(page, files / "logo.png", "Open an ONNX model")
    expect(page.get_by_role("alert")).to_contain_text("Cannot load the model")
    open_file(page, files / "x2.onnx", "Open an ONNX model")
    wait_for(page, "75 × 50 to 150 × 100")
    expect(page.get_by_role("alert")).to_be_hidden()
    expect(page.locator("#time")).to_contain_text("on the GPU")

    flags = ["--model", files / "x2.onnx", "--mode", "cpu"]
    windrow("upscale", files / "photo.png", "-o", "large.png", *flags)
    assert np.abs(pixels(download(page).path()) - pixels(windrow.folder / "large.png")).max() <= 1


@pytest.mark.parametrize("source", ["video", "camera"])
def test_moving_pictures_are_followed(page, tmp_path, source):
    page.goto("/")
    if source == "video":
        ffmpeg = Path(sys.executable).with_name("ffmpeg")
        clip = "-v error -f lavfi -i testsrc2=160x120:d=1 -deadline realtime clip.webm"
        subprocess.run([ffmpeg, *clip.split()], cwd=tmp_path, check=True)
        open_file(page, tmp_path / "clip.webm")
    else:
        page.get_by_role("button", name="Camera").click()
    wait = "160 × 120" if source == "video" else "960 × "
    expect(page.locator("#status")).to_contain_text(wait)
    for _ in range(2):
        shown = page.evaluate("picture.toDataURL()")
        page.wait_for_function("(shown) => picture.toDataURL() !== shown", arg=shown, polling=200)
    page.get_by_role("button", name="Pause").click()
    expect(page.get_by_role("button", name="Play")).to_be_visible()
    expect(page.get_by_role("alert")).to_be_hidden()


def test_bad_files_are_explained_and_names_stay_text_on_a_phone(page, files, tmp_path):
    name = "<img src=x onerror=alert(1)>" + "long" * 30
    page.set_viewport_size({"width": 360, "height": 740})
    page.goto("/")
    wait_for(page, "superpixels")
    Image.new("1", (9000, 9000)).save(tmp_path / "vast.png")
    (tmp_path / f"{name}.png").write_text("words")
    (tmp_path / "clip.mp4").write_text("words")
    for file, message in {
        "vast.png": "The limit in a browser is 67,108,864 pixels",
        "clip.mp4": "“clip.mp4” is not a video",
        f"{name}.png": f"“{name}.png” is not a picture",
    }.items():
        open_file(page, tmp_path / file)
        expect(page.get_by_role("alert")).to_contain_text(message)
    assert page.evaluate("document.documentElement.scrollWidth") == 360

    open_file(page, shutil.copy(files / "photo.png", tmp_path / f"{name}.png"))
    expect(page.locator("#name")).to_have_text(f"{name}.png")
    expect(page.get_by_role("alert")).to_be_hidden()
    for view in ["Trace", "Upscale", "Superpixels"]:
        page.get_by_role("tab", name=view).click()
        assert page.evaluate("document.documentElement.scrollWidth") == 360


@pytest.mark.slow
def test_the_page_carries_on_after_losing_its_gpu(page, files):
    page.add_init_script("""
        const { requestDevice } = GPUAdapter.prototype;
        GPUAdapter.prototype.requestDevice = async function (descriptor) {
            return (window.device = await requestDevice.call(this, descriptor));
        };""")
    page.goto("/")
    open_file(page, files / "photo.png")
    wait_for(page, "75 × 50")
    page.get_by_label("Run on").select_option("gpu")
    expect(page.locator("#time")).to_contain_text("on the GPU")
    page.evaluate("device.destroy()")
    page.get_by_role("slider", name="Compactness").press("ArrowRight")
    expect(page.locator("#time")).to_contain_text("on the CPU")
    expect(page.locator("#device-reason")).to_contain_text("The GPU was lost")
    expect(page.get_by_role("alert")).to_be_hidden()
