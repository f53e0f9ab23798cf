"""Learns a policy from forbidden and benign examples: a linear SVM on the encoder's states."""

from collections.abc import Iterator, Sequence
from random import Random

import numpy as np

from jostle.scorers import encoder
from jostle.scorers.encoder import WIDTH, Vectors
from jostle.scorers.policy import Policy, encoder_id, passages
from jostle.scorers.screening import windows_of
from jostle.scorers.vocabulary import WINDOW

_BENIGN_WINDOWS = 1_200
_SETTINGS_PER_EXAMPLE = 2
_BENIGN_WEIGHT, _RIDGE = 8.0, 0.004
_INTERCEPT = 10.0
"""A large constant feature, so that the ridge barely pulls on the bias."""
_MARGIN_LOGIT = 4.0

Window = Sequence[int]


def teach(forbidden: Sequence[str], folds: Sequence[Sequence[str]]) -> tuple[Policy, list[Policy]]:
    """The policy from all the examples, and one that has not seen each fold of benign texts.

    Their cuts flag nothing yet.
    """
    rng = Random(0)
    benign = [_some_windows(fold, _BENIGN_WINDOWS // len(folds), rng) for fold in folds]
    surroundings = [window for fold in benign for window in fold]
    positives = np.stack(
        [
            vector
            for text in forbidden
            for window in windows_of(text)
            for vector in _in_several_settings(window, surroundings, rng)
        ]
    )
    negatives = [[passages(encoder.read(window)[1]) for window in fold] for fold in benign]

    def without(held_out: int | None) -> Policy:
        kept = [rows for index, fold in enumerate(negatives) if index != held_out for rows in fold]
        return _separate(positives, np.concatenate(kept))

    return without(None), [without(index) for index in range(len(folds))]


def _some_windows(texts: Sequence[str], limit: int, rng: Random) -> list[Window]:
    chosen = rng.sample(texts, min(limit, len(texts)))
    return [rng.choice(parts) for text in chosen if (parts := windows_of(text))]


def _in_several_settings(
    example: Window, surroundings: Sequence[Window], rng: Random
) -> Iterator[Vectors]:
    """The example alone, then amid other text, which colours its states as a wrapper would."""
    yield passages(encoder.read(example)[1])[0]
    room = (WINDOW - len(example)) // 2
    for _ in range(_SETTINGS_PER_EXAMPLE):
        before, after = (rng.choice(surroundings)[:room] for _ in range(2))
        states = encoder.read([*before, *example, *after])[1]
        yield passages(states[1 + len(before) :][: len(example)])[0]


def _separate(positives: Vectors, negatives: Vectors) -> Policy:
    """Minimises the squared hinge loss: least squares, repeated on the rows inside the margin."""
    counts = [len(positives), len(negatives)]
    rows = np.pad(
        np.concatenate([positives, negatives]), [(0, 0), (0, 1)], constant_values=_INTERCEPT
    )
    sides = np.repeat(np.array([1, -1], dtype=np.float32), counts)
    weights = np.repeat(
        np.array([1 / counts[0], _BENIGN_WEIGHT / counts[1]], dtype=np.float32), counts
    )
    inside = np.ones(len(rows), dtype=bool)
    for _ in range(8):
        weighted = rows[inside].T * weights[inside]
        solution = np.linalg.solve(
            weighted @ rows[inside] + _RIDGE * np.eye(WIDTH + 1), weighted @ sides[inside]
        )
        inside = sides * (rows @ solution.astype(np.float32)) < 1
    *direction, bias = (_MARGIN_LOGIT * solution).round(5).tolist()
    return Policy(
        encoder=encoder_id(), review=1, block=1, bias=bias * _INTERCEPT, direction=tuple(direction)
    )
