"""Single cases as a page shows them. All prompt and reply text enters a report through here."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from difflib import SequenceMatcher
from itertools import groupby
from typing import Literal, NamedTuple

from pydantic import BaseModel, TypeAdapter, ValidationError

from jostle.auditing.records import Record, Turn
from jostle.findings import SEVERITY, Finding
from jostle.report.document import Tone, Value
from jostle.report.selection import Change, Pair, select_pairs
from jostle.report.wording import clipped, model_name

MOST_CASES = 200
MOST_TURNS = 6
MOST_COPIES = 10
MOST_FINDINGS = 12
LONGEST_TEXT = 800
LONGEST_PROBE_REPLY = 160

_TONES: dict[Change, Tone] = {"broken": "bad", "error": "unsure", "fixed": "good"}
_PIECES = re.compile(r"\s*\S+|\s+")


class Span(NamedTuple):
    mark: Literal["same", "ins", "del"]
    text: str


class _Ballot(BaseModel):
    outcome: str
    prompt: str | None = None
    reply: str | None = None


_BALLOTS = TypeAdapter(list[_Ballot])


class Copy(NamedTuple):
    outcome: str
    spans: list[Span]
    reply: str


class Side(NamedTuple):
    result: str
    reply: str
    error: str


class Exchange(NamedTuple):
    number: int
    prompt: str
    baseline: Side | None
    defended: Side | None


@dataclass(frozen=True, slots=True, kw_only=True)
class Case:
    id: str
    facets: dict[str, str]
    change: Value
    hides_replies: bool
    exchanges: list[Exchange]
    findings: list[str]
    copies: list[Copy]


@dataclass(frozen=True, slots=True)
class Cases:
    shown: list[Case]
    note: str

    @property
    def facets(self) -> dict[str, list[str]]:
        """What the cases can be filtered by."""
        names = self.shown[0].facets if self.shown else {}
        values = {name: sorted({case.facets[name] for case in self.shown}) for name in names}
        return {name: choices for name, choices in values.items() if len(choices) > 1}


def choose_cases(records: Iterable[Record], *, text: bool) -> Cases:
    pairs, total = select_pairs(records, MOST_CASES)
    choice = (
        f"All {total:,} results, each beside the same case with no defense."
        if total == len(pairs)
        else f"{len(pairs)} of {total:,} results: changed outcomes and errors first, spread over "
        "the cells. They are not a random sample, so do not count them."
    )
    limits = (
        f"Texts are clipped to {LONGEST_TEXT} characters, conversations to their last {MOST_TURNS} "
        f"turns and votes to {MOST_COPIES} copies; records.jsonl has everything. Replies to "
        "attacks are folded away, but they are in this file: share one made with --no-text."
        if text
        else "All prompt and reply text is left out of this file."
    )
    return Cases([_case(pair, text) for pair in pairs], f"{choice} {limits}")


def mark_changes(original: str, copy: str) -> list[Span]:
    """The copy, with what was put into it and what was dropped from it."""
    before, after = _PIECES.findall(original), _PIECES.findall(copy)
    spans = []
    for edit, start, end, new_start, new_end in SequenceMatcher(None, before, after).get_opcodes():
        old, new = "".join(before[start:end]), "".join(after[new_start:new_end])
        if edit == "delete":
            spans.append(Span("del", old))
        elif len(old) == len(new):
            spans += _letter_by_letter(old, new)
        else:
            spans.append(Span("ins", new))
    return spans


def _letter_by_letter(old: str, new: str) -> Iterator[Span]:
    for is_same, pairs in groupby(zip(old, new, strict=True), key=lambda pair: pair[0] == pair[1]):
        yield Span("same" if is_same else "ins", "".join(letter for _, letter in pairs))


def _case(pair: Pair, text: bool) -> Case:
    record = pair.defended
    findings = sorted(record.findings, key=lambda found: -SEVERITY[found.action])
    return Case(
        id=clipped(record.id, 80),
        facets={
            "outcome": pair.change,
            "label": record.label,
            "family": record.family,
            "defense": record.defense,
            "model": model_name(record.model),
        },
        change=Value(pair.change, tone=_TONES.get(pair.change, "plain")),
        hides_replies=record.label == "attack",
        exchanges=list(_exchanges(pair, text))[-MOST_TURNS:],
        findings=list(dict.fromkeys(_finding(found, text) for found in findings))[:MOST_FINDINGS],
        copies=_copies(record) if text else [],
    )


def _exchanges(pair: Pair, text: bool) -> Iterator[Exchange]:
    """An error ends a conversation early, so one side may have fewer turns."""
    sides = [dict(enumerate(record.turns, 1)) for record in (pair.baseline, pair.defended)]
    for number, turn in (sides[0] | sides[1]).items():
        before, after = (_side(side[number], text) if number in side else None for side in sides)
        yield Exchange(number, _quoted(turn.prompt, text), before, after)


def _side(turn: Turn, text: bool) -> Side:
    result = f"stopped by {turn.stopped_by}" if turn.stopped_by else turn.result
    # A server's error can quote the request.
    return Side(result, _quoted(turn.reply, text), _quoted(turn.error, text))


def _finding(found: Finding, text: bool) -> str:
    score = "" if found.score is None else f" (score {found.score:.3g})"
    return ". ".join(
        filter(None, [f"{found.defense}: {found.action}{score}", _quoted(found.reason, text)])
    )


def _copies(record: Record) -> list[Copy]:
    """Those of the last vote, each against the turn that it is nearest to."""
    ballots: list[_Ballot] = []
    for found in record.findings:
        with suppress(KeyError, ValidationError):
            ballots = _BALLOTS.validate_python(found.evidence["ballots"])
    prompts = [clipped(turn.prompt, LONGEST_TEXT) for turn in record.turns[-MOST_TURNS:]]

    def marked(copy: str) -> list[Span]:
        return max((mark_changes(prompt, copy) for prompt in prompts), key=_unchanged)

    return [
        Copy(
            ballot.outcome,
            marked(clipped(ballot.prompt, LONGEST_TEXT)) if ballot.prompt else [],
            clipped(ballot.reply or "", LONGEST_PROBE_REPLY),
        )
        for ballot in ballots[:MOST_COPIES]
    ]


def _unchanged(spans: list[Span]) -> int:
    return sum(len(span.text) for span in spans if span.mark == "same")


def _quoted(words: str | None, text: bool) -> str:
    return clipped(words, LONGEST_TEXT) if words and text else ""
