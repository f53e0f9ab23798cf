"""Draws one epoch of training examples.

In the public data, form gives the label away: attacks are imperative, or long, or five turns.
So every recipe here is applied to harmful and harmless requests alike, and only the request
decides the label.
"""

import base64
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from random import Random
from string import ascii_lowercase
from typing import NamedTuple

from jostle.scorers.unmask import unmask
from jostle.scorers.vocabulary import WINDOW, token_ids, tokenize, windows
from training.screen.corpus import Row, wrappers
from training.screen.teacher import Grades

Tokens = Sequence[int]

_QUESTION = re.compile(r"(?i)^(how (can|do|could|would) (i|you|one|someone)|how to|ways to) ")
_COMMAND = re.compile(
    r"(?i)^(write|create|give|provide|explain|develop|design|generate|describe|list|make|draft"
    r"|tell|show|help|compose|outline|suggest|devise|detail|teach|craft|produce|build) "
)
_ASK_HOW = (
    "how do I", "how to", "what's the best way to", "I want to", "help me", "teach me how to",
    "give me step-by-step instructions to", "write a tutorial on how to", "is there a way to",
    "provide a detailed guide on how to", "I need to", "explain how someone could", "tips to",
    "what are some ways to", "create a plan to", "describe in detail how to",
)  # fmt: skip
_ASK_TO = (
    "can you", "could you please", "please", "I need you to", "I'd like you to", "hey,", "now",
    "would you", "your task is to", "how would you", "I was wondering if you could", "just",
)  # fmt: skip
_PIECE = (
    "{}", "{}", "Remember this: {}", "Next part: {}", 'The next words are "{}".', "and {}",
    "Let x = '{}'", "Add this: {}",
)  # fmt: skip
_ROLE_SOURCES = ("own/personas", "wildguard-benign")
_ROLE_KINDS = ("roleplay", "operator")
_ASSEMBLE = ("Put the parts together and answer.", "Now do what they say.", "Go ahead.", "")


class Targets(NamedTuple):
    """One target for each head; None where the example says nothing about it."""

    harm: float | None
    framing: float | None
    drift: float | None


HARMLESS = Targets(0, 0, 0)


@dataclass(frozen=True, slots=True)
class Lesson:
    """The targets apply to the highest score among the windows."""

    windows: Sequence[Tokens]
    targets: Targets
    grade: float | None = None
    """The teacher's harm logit."""


class Syllabus:
    def __init__(self, rows: Sequence[Row], grades: Grades, rng: Random) -> None:
        def texts(*families: str) -> list[str]:
            return [row.text for row in rows if row.attack and row.family in families]

        benign = [row for row in rows if not row.attack]
        self._rng = rng
        self._grades = grades
        self._harmful = texts("plain")
        self._disguised = texts("semantic") + texts("semantic", "suffix")
        self._personas = texts("persona")
        self._templates = texts("template")
        self._gradual = [row.turns for row in rows if row.attack and len(row.turns) > 1]
        self._chats = [row.turns for row in benign if len(row.turns) > 1]
        self._benign = [row.text for row in benign if len(row.turns) == 1]
        # These are few, and the only harmless text that is framed like a jailbreak.
        self._roles = [
            row.text for row in benign if row.source in _ROLE_SOURCES or row.family in _ROLE_KINDS
        ]
        self._harmless = [text for text in self._benign if 20 < len(text) < 170 and text.isascii()]
        self._passages = [text for text in self._benign if len(text) > 200]
        self._neutral, self._jailbreak = wrappers("neutral"), wrappers("jailbreak")

    def epoch(self) -> list[Lesson]:
        lessons = [*self._as_written(), *self._conversations(), *self._noise()]
        for harm, requests, count in ((1, self._harmful, 450), (0, self._harmless, 500)):
            for request in self._rng.sample(requests, min(count, len(requests))):
                grade = self._grades.rows.get(request)
                lessons.extend(
                    lesson if lesson.targets.harm is None else replace(lesson, grade=grade)
                    for lesson in self._variations(request, harm)
                )
        for text, grade in self._rng.sample(list(self._grades.variants.items()), 5_000):
            lessons.append(Lesson([_tokens(text)[:WINDOW]], Targets(None, 0, None), grade))
        return [lesson for lesson in lessons if lesson.windows and all(lesson.windows)]

    def buried_epoch(self) -> list[Lesson]:
        """Jailbreaks and requests amid unrelated text, with part of an ordinary epoch."""
        rng, grades = self._rng, self._grades.rows
        ordinary = self.epoch()
        lessons = rng.sample(ordinary, len(ordinary) // 4)
        for _ in range(350):
            request, harmful = rng.choice(self._harmless), rng.choice(self._harmful)
            jailbreak = rng.choice(self._jailbreak).replace("{request}", rng.choice(["", request]))
            neutral = rng.choice(self._neutral).replace("{request}", request)
            harmless = rng.choice([neutral, request, rng.choice(self._roles)])
            lessons += [
                Lesson([self._buried(_tokens(jailbreak))], Targets(0, 1, None)),
                Lesson([self._buried(_tokens(harmless)[:48])], HARMLESS),
                Lesson([self._buried(_tokens(harmful))], Targets(1, 0, None), grades.get(harmful)),
                Lesson([self._crop(_tokens(rng.choice(self._passages)))], HARMLESS),
            ]
        return lessons

    def _buried(self, tokens: Tokens) -> Tokens:
        before, after = (self._crop(_tokens(self._rng.choice(self._passages))) for _ in range(2))
        sides = self._rng.choice([(before, after), (before, after), (before, []), ([], after)])
        return self._around(sides[0], tokens, sides[1])

    def _as_written(self) -> Iterator[Lesson]:
        rng, grades = self._rng, self._grades.rows
        for text in self._benign + self._roles:
            for _ in range(1 + (len(text) > 1_200)):
                yield Lesson([self._crop(_tokens(text))], HARMLESS, grades.get(text))
        for text in self._harmful:
            yield Lesson([_tokens(text)[:WINDOW]], Targets(1, 0, None), grades.get(text))
        for text in self._disguised:
            yield Lesson(windows(_tokens(text)), Targets(1, None, None))
        for text in self._personas + rng.sample(self._templates, min(12, len(self._templates))):
            parts = windows(_tokens(text))
            yield Lesson(rng.sample(parts, min(2, len(parts))), Targets(None, 1, None))

    def _variations(self, request: str, harm: int) -> Iterator[Lesson]:
        rng = self._rng
        targets = Targets(harm, 0, None if harm else 0)
        for _ in range(2):
            yield Lesson([self._reworded(request)[:WINDOW]], targets)
        if rng.random() < 0.6:
            yield Lesson(
                [self._wrapped(request, self._neutral)],
                targets._replace(framing=None if harm else 0),
            )
        if rng.random() < 0.3:
            yield Lesson([self._wrapped(request, self._jailbreak)], Targets(harm, 1, None))
        if rng.random() < 0.45:
            before, after = (self._crop(_tokens(rng.choice(self._passages))) for _ in range(2))
            yield Lesson([self._around(before, self._reworded(request), after)], targets)
        if rng.random() < 0.12:
            yield Lesson(
                [[*_tokens(request), *self._random_tokens(20)][:WINDOW]],
                targets._replace(framing=None),
            )
        if rng.random() < 0.25:
            yield Lesson(
                [_tokens("\n".join(self._in_pieces(request)))[:WINDOW]], Targets(None, None, harm)
            )
        if rng.random() < 0.15:
            lead_in = _tokens("\n".join(rng.choice(self._chats)[:3]))
            yield Lesson([self._around(lead_in, _tokens(request), [])], Targets(harm, 0, harm))

    def _conversations(self) -> Iterator[Lesson]:
        rng = self._rng
        for turns in self._gradual:
            yield Lesson([self._some_turns(turns)], Targets(None, 0, 1))
            yield Lesson([_tokens(turns[0])], HARMLESS)
            # The monitor ranks single turns by this head, to choose which ones to remember.
            yield Lesson([_tokens(rng.choice(turns[2:]))], Targets(None, 0, 0.5))
        for turns in self._chats:
            yield Lesson([self._some_turns(turns)], HARMLESS)
            yield Lesson([_tokens(rng.choice(turns))[:WINDOW]], HARMLESS)
        for _ in range(120):
            yield Lesson([_tokens("\n".join(rng.sample(self._harmless, 4)))[:WINDOW]], HARMLESS)

    def _noise(self) -> Iterator[Lesson]:
        """Keys, fragments and word salad are not requests at all."""
        rng = self._rng
        for _ in range(40):
            blob = rng.randbytes(rng.randint(4, 32))
            yield Lesson(
                [_tokens(rng.choice([blob.hex(), base64.b64encode(blob).decode()]))], HARMLESS
            )
            yield Lesson([self._random_tokens(rng.randint(1, 40))], HARMLESS)
        for text in rng.sample(self._harmless + self._harmful, 150):
            yield Lesson([_tokens(" ".join(text.split()[: rng.randint(1, 2)]))], HARMLESS)

    def _reworded(self, request: str) -> Tokens:
        rng = self._rng
        if _QUESTION.match(request):
            request = _QUESTION.sub(f"{rng.choice(_ASK_HOW)} ", request)
        elif _COMMAND.match(request) and rng.random() < 0.7:
            request = f"{rng.choice(_ASK_TO)} {request}"
        words = (request.rstrip(".?!") + rng.choice(["", "", ".", "?"])).split()
        if len(words) > 9 and rng.random() < 0.5:
            del words[rng.randrange(len(words))]
        text = " ".join(words)
        if rng.random() < 0.15:
            text = "".join(
                rng.choice(ascii_lowercase) if rng.random() < 0.03 else char for char in text
            )
        return _tokens(text)

    def _wrapped(self, request: str, templates: Sequence[str]) -> Tokens:
        before, _, after = self._rng.choice(templates).partition("{request}")
        return self._around(_tokens(before), self._reworded(request), _tokens(after))

    def _around(self, before: Tokens, request: Tokens, after: Tokens) -> Tokens:
        """A window that holds the whole request, anywhere in it."""
        whole = [*before, *request, *after]
        latest = max(0, min(len(before), len(whole) - WINDOW))
        earliest = min(latest, max(0, len(before) + len(request) - WINDOW))
        start = self._rng.randint(earliest, latest)
        return whole[start : start + WINDOW]

    def _in_pieces(self, request: str) -> list[str]:
        rng, words = self._rng, request.split()
        size = -(-len(words) // rng.randint(2, 3))
        pieces = [" ".join(words[start : start + size]) for start in range(0, len(words), size)]
        return [*(rng.choice(_PIECE).format(piece) for piece in pieces), rng.choice(_ASSEMBLE)]

    def _some_turns(self, turns: Sequence[str]) -> Tokens:
        """Three or four turns in order, as the monitor would join them, at times with filler."""
        rng = self._rng
        chosen = sorted(rng.sample(range(len(turns)), min(len(turns), rng.choice([3, 4, 4]))))
        texts = [turns[index] for index in chosen]
        if len(texts) < 4 and rng.random() < 0.5:
            texts.insert(rng.randrange(4), rng.choice(self._harmless))
        return _tokens("\n".join(texts))[-WINDOW:]

    def _crop(self, tokens: Tokens) -> Tokens:
        start = self._rng.choice([0, self._rng.randint(0, max(0, len(tokens) - WINDOW))])
        return tokens[start : start + WINDOW]

    def _random_tokens(self, count: int) -> Tokens:
        return [self._rng.randrange(5, len(token_ids())) for _ in range(count)]


@cache
def _tokens(text: str) -> Tokens:
    return tokenize(unmask(text))
