"""Noise and protected spans on 100 KB, beside 10 KB."""

from collections.abc import Iterator
from functools import partial
from random import Random
from statistics import median

from benchmarks.harness import Row, excerpts, times
from jostle.noise import PERTURBATIONS, Exposed, Perturbation


def noisy_copy(perturb: Perturbation, text: str) -> str:
    return perturb(Exposed.outside_protected_spans(text), 0.1, Random(0))


def rows() -> Iterator[Row]:
    for name, perturb in PERTURBATIONS.items():
        small, large = (
            1000 * median(times(partial(noisy_copy, perturb), excerpts(size, 30)))
            for size in (10_000, 100_000)
        )
        detail = f"{large:.1f} ms against {small:.2f} ms"
        yield Row(f"{name} on 100 KB", large / small, "x the time for 10 KB", None, 12, detail)
