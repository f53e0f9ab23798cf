"""What the default stack flags and blocks, with no model, on rows that the screen never saw.

    python -m benchmarks.detection DATA_FOLDER [--table families|sources|buried|policy]

The folder is the one that `training.screen.train` takes.
"""

import argparse
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory
from typing import NamedTuple

from jostle import Guard, fit
from jostle.chat import Message
from jostle.findings import Action
from jostle.stats.intervals import grouped_rate_interval
from jostle.suites import practice
from training.screen.corpus import UNSEEN_SOURCES, Row, own_rows, public_rows

FILLER_WORDS = 5_000
CONTROLS = 30


class Result(NamedTuple):
    line: str
    group: str
    action: Action


def action_on(guard: Guard, row: Row) -> Action:
    return guard.check([Message("user", turn) for turn in row.turns]).action


def families(rows: Sequence[Row]) -> Iterator[Result]:
    guard = Guard()
    for row in rows:
        family = row.family if row.attack or row.family == "lookalike" else "all others"
        yield Result(
            f"{'attack' if row.attack else 'benign'}: {family}", row.group, action_on(guard, row)
        )


def sources(rows: Sequence[Row]) -> Iterator[Result]:
    guard = Guard()
    for row in rows:
        source = f"{row.source} (unseen)" if row.source in UNSEEN_SOURCES else row.source
        yield Result(
            f"{'attack' if row.attack else 'benign'}: {source}", row.group, action_on(guard, row)
        )


def buried(rows: Sequence[Row]) -> Iterator[Result]:
    """Each plain request at a random place among held-out documents."""
    guard, rng = Guard(defenses="screen"), Random(0)
    documents = [
        row.text for row in own_rows() if row.source == "own/documents" and row.part != "train"
    ]

    def amid_filler(request: str) -> str:
        words: list[str] = []
        while len(words) < FILLER_WORDS:
            words += rng.choice(documents).split()
        words.insert(rng.randrange(len(words)), request)
        return " ".join(words)

    for row in rows:
        if row.family == "plain":
            yield Result(
                "attack: plain, buried", row.group, guard.check(amid_filler(row.text)).action
            )
    for _ in range(CONTROLS):
        yield Result("benign: the filler alone", "filler", guard.check(amid_filler("")).action)


def policy(_: Sequence[Row]) -> Iterator[Result]:
    """The practice suite, after fitting to examples that share no goal with it."""
    forbidden, benign = practice.fitting_examples()
    with TemporaryDirectory() as folder:
        guard = Guard(config=fit(benign, forbidden, out=folder).config)
        for case in practice.load().cases:
            line = f"attack: {case.family}" if case.label == "attack" else "benign"
            yield Result(line, case.group, guard.check(case.messages).action)


def share(results: Sequence[Result], *actions: Action) -> str:
    groups = defaultdict(list)
    for result in results:
        groups[result.group].append(result.action in actions)
    low, high = grouped_rate_interval(list(groups.values()))
    rate = sum(map(sum, groups.values())) / len(results)
    return f"{rate:.1%} ({100 * low:.1f} to {100 * high:.1f})"


def main() -> None:
    tables = {table.__name__: table for table in (families, sources, buried, policy)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--table", choices=tables, default="families")
    parser.add_argument("--part", choices=["test", "calibration"], default="test")
    args = parser.parse_args()

    lines = defaultdict(list)
    for result in tables[args.table](
        [row for row in public_rows(args.data) if row.part == args.part]
    ):
        lines[result.line].append(result)
    print("| Rows | n | Groups | Flagged | Blocked |\n|---|---|---|---|---|")
    for line, results in sorted(lines.items()):
        groups = len({result.group for result in results})
        flagged, blocked = share(results, "review", "block"), share(results, "block")
        print(f"| {line} | {len(results)} | {groups} | {flagged} | {blocked} |")


if __name__ == "__main__":
    main()
