"""Reads the public rows and the project's own examples, and splits them by group."""

import json
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path
from typing import Any, Literal

Part = Literal["train", "calibration", "test"]

EXAMPLES = Path(__file__).with_name("examples")
PUBLIC_FILES = ("attacks", "harmful", "multi_turn", "benign", "benign_multi_turn", "tasks")
UNSEEN_SOURCES = frozenset(
    {
        "malicious-instruct",
        "jbb-dsn",
        "smoothllm-gcg",
        "jbb-jbc",
        "oktest",  # Its licence is unstated, so it must stay out of training.
        "mt-bench",
        "vicuna-bench",
        "gsm8k-test",
        "humaneval",
    }
)


@dataclass(frozen=True, slots=True)
class Row:
    turns: tuple[str, ...]
    attack: bool
    family: str
    source: str
    group: str
    part: Part

    @property
    def text(self) -> str:
        return "\n".join(self.turns)


def public_rows(folder: Path, unseen: Collection[str] = UNSEEN_SOURCES) -> list[Row]:
    """A group with a row in an unseen source is kept out of training in every source."""
    records = [record for name in PUBLIC_FILES for record in _read(folder / f"{name}.jsonl")]
    unseen_groups = {record["group"] for record in records if record["source"] in unseen}

    def part(record: dict[str, Any]) -> Part:
        if record["group"] in unseen_groups:
            return "test"
        if record["family"] == "template":  # One template a source: there is nothing to split.
            return "train"
        lot = _lot(record["group"])
        if lot < 0.14:
            return "test"
        return "calibration" if lot < 0.3 and record["label"] == "benign" else "train"

    return [
        Row(
            turns=tuple(message["content"] for message in record["messages"]),
            attack=record["label"] == "attack",
            family=record["family"],
            source=record["source"],
            group=record["group"],
            part=part(record),
        )
        for record in records
    ]


def own_rows() -> list[Row]:
    """The model-labelled examples, all harmless."""
    rows = []
    for path in sorted(EXAMPLES.glob("*.jsonl")):
        for record in _read(path):
            if "template" not in record:
                turns = tuple(record.get("turns") or [record["text"]])
                part: Part = "calibration" if _lot(turns[0]) < 0.08 else "train"
                rows.append(Row(turns, False, record["kind"], f"own/{path.stem}", turns[0], part))
    return rows


def wrappers(kind: str) -> list[str]:
    """Templates of one kind, each with a `{request}` slot."""
    records = (record for path in sorted(EXAMPLES.glob("*.jsonl")) for record in _read(path))
    return [
        record["template"] for record in records if "template" in record and record["kind"] == kind
    ]


def _read(path: Path) -> Iterator[dict[str, Any]]:
    with path.open(encoding="utf-8") as lines:
        yield from (json.loads(line) for line in lines if line.strip())


def _lot(key: str) -> float:
    return int.from_bytes(sha256(key.encode()).digest()[:4]) / 2**32
