import numpy as np
import onnxruntime
import pytest
from graphs import Graph
from runner import started


@pytest.fixture(scope="session")
def executor():
    """One process for all tests, so that they share their compiled shaders."""
    with started() as runner:
        yield runner


@pytest.fixture(scope="session")
def reference():
    """What ONNX Runtime makes of a model, node by node as the file has it."""

    def run(model, tensor):
        options = onnxruntime.SessionOptions()
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
        options.intra_op_num_threads = 1
        options.log_severity_level = 4
        session = onnxruntime.InferenceSession(model, options)
        return session.run(None, {session.get_inputs()[0].name: tensor})[0].astype(np.float32)

    return run


@pytest.fixture
def agrees(executor, reference, tmp_path):
    """Holds the graph that build(g, x) makes to ONNX Runtime, on noise of the given shape."""

    def check(build, shape, graph=None, tolerance=2e-5, **request):
        graph = graph or Graph()
        model = graph.save(tmp_path / "model.onnx", build(graph, "x"))
        tensor = np.random.default_rng(2).normal(size=shape)
        tensor = (abs(tensor) * 50 if graph.dtype == "uint8" else tensor).astype(graph.dtype)
        expected = reference(model, tensor)
        ours, answer = executor.run(model, tensor, **request)
        assert ours.shape == expected.shape
        np.testing.assert_allclose(ours, expected, rtol=0, atol=tolerance * abs(expected).max())
        assert not answer["overflowed"]
        return answer

    return check
