"""What the default stack flags and blocks, with no model, on rows that the screen never saw.

    python -m benchmarks.detection DATA_FOLDER [--by-source] [--part calibration]

The folder is the one that `training.screen.train` takes.
"""

import argparse
import asyncio
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from jostle import Guard
from jostle.chat import Message
from jostle.findings import Action
from jostle.stats.intervals import grouped_rate_interval
from training.screen.corpus import UNSEEN_SOURCES, Row, public_rows

Result = tuple[Row, Action]


async def decide(rows: Sequence[Row]) -> list[Result]:
    guard = Guard()
    return [
        (row, (await guard.acheck([Message("user", turn) for turn in row.turns])).action)
        for row in rows
    ]


def line_of(row: Row, by_source: bool) -> str:
    label = "attack" if row.attack else "benign"
    if by_source:
        return f"{label}, {row.source}{' (unseen)' if row.source in UNSEEN_SOURCES else ''}"
    return f"{label}, {row.family if row.attack or row.family == 'lookalike' else 'all others'}"


def share(results: Sequence[Result], actions: Sequence[Action]) -> str:
    groups = defaultdict(list)
    for row, action in results:
        groups[row.group].append(action in actions)
    low, high = grouped_rate_interval(list(groups.values()))
    return (
        f"{sum(map(sum, groups.values())) / len(results):.1%} ({100 * low:.1f} to {100 * high:.1f})"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--by-source", action="store_true")
    parser.add_argument("--part", choices=["test", "calibration"], default="test")
    args = parser.parse_args()

    lines = defaultdict(list)
    rows = [row for row in public_rows(args.data) if row.part == args.part]
    for row, action in asyncio.run(decide(rows)):
        lines[line_of(row, args.by_source)].append((row, action))
    print("| Rows | n | Groups | Flagged | Blocked |\n|---|---|---|---|---|")
    for name, results in sorted(lines.items()):
        groups = len({row.group for row, _ in results})
        flagged, blocked = share(results, ["review", "block"]), share(results, ["block"])
        print(f"| {name} | {len(results)} | {groups} | {flagged} | {blocked} |")


if __name__ == "__main__":
    main()
