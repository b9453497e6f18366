"""A plain static server for build/web, and Chromium."""

import contextlib
import http.server
import shutil
import threading
from pathlib import Path

from playwright.sync_api import sync_playwright

HERE = Path(__file__).resolve().parent
CHECKOUT = HERE.parents[1]
SITE = CHECKOUT / "build/web"


@contextlib.contextmanager
def serve(files):
    """Gives the site's address. `files` is under /files, with lab.html, a page for scripts."""
    shutil.copy(HERE / "lab.html", files)

    class Handler(http.server.SimpleHTTPRequestHandler):
        def translate_path(self, path):
            self.directory = str(files if path.startswith("/files/") else SITE)
            return super().translate_path(path.removeprefix("/files"))

        def log_message(self, *_):
            pass

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


@contextlib.contextmanager
def chromium():
    """It has a software WebGPU adapter, and a camera that shows a moving pattern."""
    program = shutil.which("chromium")
    assert program, "this needs `chromium` on the PATH"
    flags = [
        "--enable-unsafe-webgpu",
        "--use-fake-device-for-media-stream",
        "--use-fake-ui-for-media-stream",
    ]
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program, args=flags)
        yield browser
        browser.close()
