"""How well labels match the true objects."""

import numpy as np


def f1(labels, truth):
    """Two objects match if they share more than half of their union."""
    shared = np.zeros((int(labels.max()) + 1, int(truth.max()) + 1))
    np.add.at(shared, (labels, truth), 1)
    either = shared.sum(1, keepdims=True) + shared.sum(0) - shared
    matches = (2 * shared > either)[1:, 1:].sum()
    return 2 * matches / (np.count_nonzero(shared.sum(1)[1:]) + np.count_nonzero(shared.sum(0)[1:]))
