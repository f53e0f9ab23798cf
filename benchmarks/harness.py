"""What the benchmarks share. Each is a module whose `rows()` times paths beside baselines."""

import os
import sys
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from importlib import import_module
from pydoc_data.topics import topics
from random import Random
from statistics import fmean
from typing import Any

# Python's own manual: prose and code that nothing here was tuned to.
_CORPUS = " ".join(" ".join(topics.values()).split())


class UnavailableError(Exception):
    """Something that this benchmark needs is not installed or not running."""


@dataclass(frozen=True)
class Row:
    path: str
    value: float
    unit: str
    at_least: float | None = None
    at_most: float | None = None
    detail: str = ""

    @property
    def margin(self) -> float:
        """Below 1 when the target is missed."""
        if self.at_least is not None:
            return self.value / self.at_least
        if self.at_most is not None and self.value > 0:
            return self.at_most / self.value
        return float("inf")

    def __str__(self) -> str:
        mark = "MISS" if self.margin < 1 else "ok" if self.at_least or self.at_most else ""
        target = f" (at least {self.at_least:g})" if self.at_least else ""
        target += f" (at most {self.at_most:g})" if self.at_most else ""
        return f"{mark:5}{self.path}: {self.value:,.2f} {self.unit}{target}. {self.detail}".rstrip()


def run(name: str) -> list[Row]:
    rows = []
    try:
        for row in import_module(f"benchmarks.{name}").rows():
            print(row, file=sys.stderr)
            rows.append(row)
    except UnavailableError as missing:
        print(f"skipped {name}: {missing}", file=sys.stderr)
    return rows


def seconds(work: Callable[..., object], *arguments: Any, **options: Any) -> float:
    started = time.perf_counter()
    work(*arguments, **options)
    return time.perf_counter() - started


def times(work: Callable[[Any], object], inputs: Iterable[Any]) -> list[float]:
    """Seconds for each input but the first, which only warms it up."""
    return [seconds(work, given) for given in inputs][1:]


def excerpts(length: int, count: int) -> list[str]:
    """Each is different, so that no cache can answer."""
    corpus = _CORPUS * (2 + length // len(_CORPUS))
    starts = Random(length).sample(range(len(_CORPUS)), count)
    return [corpus[start : start + length] for start in starts]


def faster_than(
    baseline: Callable[[str], object],
    work: Callable[[str], object],
    path: str,
    length: int,
    *,
    at_least: float,
) -> Row:
    """Mean times on the same twenty texts of this length."""
    theirs, ours = (1000 * fmean(times(side, excerpts(length, 21))) for side in (baseline, work))
    detail = f"{ours:.2f} ms against {theirs:.1f} ms"
    return Row(f"{path}, {length:,} characters", theirs / ours, "x faster", at_least, detail=detail)


def ollama_url() -> str:
    if "JOSTLE_TEST_OLLAMA" not in os.environ:
        raise UnavailableError("run 'scripts/servers.sh start && . .servers/env'")
    return os.environ["JOSTLE_TEST_OLLAMA"]
