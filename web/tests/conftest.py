"""Fixtures for the browser's tests, which `make test-web` runs."""

import numpy as np
import pytest
import skimage.data
from browsing import chromium, serve
from PIL import Image
from tiny_models import step, write_model

pytest_plugins = ["tests.conftest"]


@pytest.fixture(scope="session")
def files(tmp_path_factory):
    """Small pictures and a model, which the server has under /files."""
    folder = tmp_path_factory.mktemp("files")
    photo = skimage.data.coffee()[::8, ::8]
    Image.fromarray(photo).save(folder / "photo.png")
    alpha = np.broadcast_to(np.arange(-10, 65).clip(0, 51) * 5, photo.shape[:2])
    Image.fromarray(np.dstack([photo, alpha.astype(np.uint8)])).save(folder / "faded.png")
    Image.fromarray(skimage.data.logo()).resize((96, 96)).save(folder / "logo.png")
    Image.fromarray(skimage.data.coffee()).save(folder / "coffee.png", compress_level=1)

    weights = np.random.default_rng(1).normal(1 / 27, 0.05, (12, 3, 3, 3)).astype(np.float32)
    steps = [step("Conv", weights, pads=[1] * 4), step("Relu"), step("DepthToSpace", blocksize=2)]
    write_model(folder / "x2.onnx", steps)
    return folder


@pytest.fixture(scope="session")
def site(files):
    with serve(files) as address:
        yield address


@pytest.fixture(scope="session")
def browser():
    with chromium() as launched:
        yield launched


@pytest.fixture
def page(browser, site):
    """A new tab, in which an uncaught error fails the test."""
    context = browser.new_context(base_url=site, viewport={"width": 1100, "height": 700})
    context.set_default_timeout(60_000)
    tab = context.new_page()
    uncaught = []
    tab.on("pageerror", lambda error: uncaught.append(error.message))
    yield tab
    context.close()
    assert not uncaught


@pytest.fixture(scope="session")
def lab(browser, site):
    """One page for most scripts, so that each shader is compiled once."""
    tab = browser.new_page()
    tab.goto(f"{site}/files/lab.html")
    yield tab
    tab.close()
