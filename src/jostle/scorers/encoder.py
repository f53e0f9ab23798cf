"""The screen's encoder on ONNX Runtime. `screen/README.md` is its card."""

from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from jostle.scorers.vocabulary import FOLDER, framed

Vectors = NDArray[np.float32]

WEIGHTS = FOLDER / "encoder.onnx"
WIDTH = 384

# Reading stops at the first exit where the harm, framing and drift logits are all under these.
_FLOORS = np.array([[-5.3, -6.0, -3.0], [-4.6, -5.0, -2.5], [-5.0, -4.5, -2.5]], dtype=np.float32)
_NO_EXIT = np.full_like(_FLOORS, -np.inf)


def skim(window: Sequence[int]) -> Vectors:
    """The harm, framing and drift logits. Plainly harmless text needs only the first layers."""
    return _run(window, _FLOORS)[0]


def read(window: Sequence[int]) -> tuple[Vectors, Vectors]:
    """The logits after all layers, and one state for each token, markers included."""
    logits, states = _run(window, _NO_EXIT)
    return logits, states[0]


def _run(window: Sequence[int], floors: Vectors) -> list[Vectors]:
    # One window a call: int8 scales are set per call, so batch mates would move each other's score.
    ids = np.array([framed(window)], dtype=np.int64)
    outputs: list[Vectors] = _session().run(None, {"ids": ids, "floors": floors})
    return outputs


@cache
def _session() -> Any:
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    # The graph is already fused by hand, and the optimizer's own fusions are slower.
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    return onnxruntime.InferenceSession(WEIGHTS, options, providers=["CPUExecutionProvider"])
