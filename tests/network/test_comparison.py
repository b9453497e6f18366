"""The benchmark of networks times a model in both precisions, and notices a bad result."""

import json
import subprocess
import sys

import pytest
import runner
from graphs import Graph


# Beside 2,000, f16 keeps only whole numbers.
@pytest.mark.parametrize(("offset", "is_exact"), [(0.0, True), (2000.0, False)])
def test_each_result_is_checked(tmp_path, offset, is_exact):
    g = Graph()
    pooled = g.MaxPool(g.Add("x", offset), kernel_shape=[2, 2])
    model = g.save(tmp_path / "model.onnx", g.Sub(pooled, offset))
    script = runner.__file__.replace("runner.py", "compare.py")
    flags = ["--size", "9", "8", "--seconds", "0", "--json", tmp_path / "rows.json"]
    done = subprocess.run([sys.executable, script, model, *flags], capture_output=True, text=True)
    assert done.returncode == (not is_exact), done.stderr
    rows = [row for row in json.loads(flags[-1].read_text()) if row["runtime"] == "Windrow"]
    assert [(row["mode"], row["dB"] >= 55) for row in rows] == [("f32", True), ("f16", is_exact)]
    assert all(row["ms"] > 0 for row in rows)
