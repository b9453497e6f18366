import numpy as np
import pytest


@pytest.fixture
def convert(windrow):
    """Reads one file and writes another, with both filters off."""

    def convert(source, target, *flags):
        windrow("denoise", source, "-o", target, "--median", 0, "--radius", 0, *flags)
        return windrow.folder / target

    return convert


@pytest.fixture
def decode(convert):
    """The samples that Windrow reads from a file."""
    return lambda source: np.load(convert(source, "decoded.npy"))
