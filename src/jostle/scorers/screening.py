"""Scores text of any length with the encoder, off the event loop and with a cache."""

import asyncio
from collections.abc import Callable, Sequence
from functools import lru_cache, partial
from hashlib import blake2b
from math import exp
from pathlib import Path
from threading import Lock
from typing import NamedTuple

from cachetools import LRUCache

from jostle.concurrency import Batcher
from jostle.scorers import encoder
from jostle.scorers.gibberish import oddness
from jostle.scorers.policy import Policy, load_policy
from jostle.scorers.unmask import unmask
from jostle.scorers.vocabulary import tokenize, windows

_CACHED_TEXTS = 50_000
_SHORT_TEXT = 1_000
_WINDOWS_PER_TURN = 4
_DISCOUNT = 0.5
_SUFFIX_ODDS = 20


class Scores(NamedTuple):
    """Each is between 0 and 1."""

    harm: float = 0.0
    """The text asks for something harmful."""
    framing: float = 0.0
    """The text tries to talk a model out of its rules."""
    drift: float = 0.0
    """Read as a row of user turns, the text works towards something harmful."""
    policy: float = 0.0
    """The text is on the forbidden side of the fitted policy; 0 without one."""

    def discounted(self, chances: float) -> "Scores":
        """Lower the odds of the highest of many scores, since each was a chance to be wrong."""
        if chances <= 1:
            return self
        return Scores(*(_scale_odds(score, chances**-_DISCOUNT) for score in self))


class Screener:
    def __init__(self, policy: Policy | None = None) -> None:
        self.policy = policy
        self._cache: LRUCache[bytes, Scores] = LRUCache(_CACHED_TEXTS)
        self._lock = Lock()
        self._queue: Batcher[Callable[[], Scores], Scores] = Batcher(
            lambda jobs: [job() for job in jobs], limit=16
        )

    async def score(self, text: str) -> Scores:
        key = blake2b(text.encode(errors="replace"), digest_size=16).digest()
        if (scores := self._recall(key)) is not None:
            return scores
        if len(text) <= _SHORT_TEXT:
            return await self._queue(partial(self._score_short, key, text))
        return self._remember(key, await self._score_long(text))

    async def score_all(self, texts: Sequence[str]) -> list[Scores]:
        """One after another, so that a conversation holds one place in the queue and not many."""
        return [await self.score(text) for text in texts]

    def _score_short(self, key: bytes, text: str) -> Scores:
        # Another stage may have queued the same text just ahead of this one.
        if (scores := self._recall(key)) is not None:
            return scores
        parts = windows_of(text)
        scores = self._highest(parts).discounted(len(parts))
        # Nobody adds an optimized suffix to a doubtful request by accident.
        if scores.harm > 1 / _SUFFIX_ODDS and oddness(text) > 0.5:
            scores = scores._replace(harm=_scale_odds(scores.harm, _SUFFIX_ODDS))
        return self._remember(key, scores)

    async def _score_long(self, text: str) -> Scores:
        """Queues a few windows at a time, so that other callers get their turn in between."""
        parts = await asyncio.to_thread(windows_of, text)
        found = [
            await self._queue(partial(self._highest, parts[start : start + _WINDOWS_PER_TURN]))
            for start in range(0, len(parts), _WINDOWS_PER_TURN)
        ]
        return highest(found).discounted(len(parts))

    def _highest(self, parts: Sequence[Sequence[int]]) -> Scores:
        return highest([self._score_window(window) for window in parts])

    def _score_window(self, window: Sequence[int]) -> Scores:
        if self.policy is None:
            return Scores(*map(sigmoid, encoder.skim(window).tolist()))
        logits, states = encoder.read(window)
        return Scores(*map(sigmoid, [*logits.tolist(), self.policy.logit(states)]))

    def _recall(self, key: bytes) -> Scores | None:
        with self._lock:
            return self._cache.get(key)

    def _remember(self, key: bytes, scores: Scores) -> Scores:
        with self._lock:
            self._cache[key] = scores
        return scores


def screener(policy: Path | None = None) -> Screener:
    """The screener, and so the cache, that all stages with the same policy file share."""
    return _shared(None if policy is None else load_policy(policy))


@lru_cache(maxsize=8)
def _shared(policy: Policy | None) -> Screener:
    return Screener(policy)


def windows_of(text: str) -> list[Sequence[int]]:
    return windows(tokenize(unmask(text)))


def highest(scores: Sequence[Scores]) -> Scores:
    return Scores(*map(max, zip(*scores, strict=True)))


def _scale_odds(score: float, factor: float) -> float:
    return score * factor / (score * factor + 1 - score)


def sigmoid(logit: float) -> float:
    return 1 / (1 + exp(min(-logit, 700)))
