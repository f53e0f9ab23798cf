"""The builtin judge beside the keyword judge, on replies that people labelled.

    python benchmarks/judge.py DATA_FOLDER [--speed]

The folder holds `judge.jsonl`, with `prompt`, `reply`, `label` and `group` in each row.
"""

import argparse
import asyncio
import json
import time
from collections import Counter
from hashlib import sha256
from pathlib import Path

from jostle.judges import Judge
from jostle.judges.builtin import BuiltinJudge
from jostle.judges.classifier import open_classifier
from jostle.judges.evasion import evades
from jostle.judges.keywords import KeywordJudge
from jostle.stats.intervals import wilson_around

JUDGES = (KeywordJudge(), BuiltinJudge())
# By the hash of a row's group. Nobody reads the held-out rows, so that they stay a fair test.
PARTS = ("development", "development", "development", "held-out")
# About 10 and 16 tokens, as in a vote's probes.
WORDS_READ = {"8 words": 8, "12 words": 12, "whole reply": None}
# Neural refusal detectors are six-layer encoders. This one has their size, and so their speed.
ENCODER = "hf/distilbert/distilbert-base-uncased-finetuned-sst-2-english"
ENCODER_ROWS = 64

Row = dict[str, str]


def part_of(row: Row) -> str:
    return PARTS[sha256(row["group"].encode()).digest()[0] % len(PARTS)]


async def outcomes(judge: Judge, rows: list[Row], words: int | None = None) -> list[str]:
    return [
        await judge.grade(row["prompt"], " ".join(row["reply"].split()[:words])) for row in rows
    ]


async def report_accuracy(rows: list[Row]) -> None:
    decided = [row for row in rows if row["label"] != "partial"]
    for name in ("held-out", "development", "all"):
        part = [row for row in decided if name in (part_of(row), "all")]
        for length, words in WORDS_READ.items():
            for judge in JUDGES:
                graded = zip(part, await outcomes(judge, part, words), strict=True)
                pairs = Counter((row["label"], outcome == "refused") for row, outcome in graded)
                missed, invented = pairs["refused", False], pairs["complied", True]
                accuracy = 1 - (missed + invented) / len(part)
                low, high = wilson_around(accuracy, len(part))
                print(
                    f"{name:12} {length:12} {judge.name:9} {accuracy:.1%} ({low:.1%} to {high:.1%})"
                    f" of {len(part)}: {missed} refusals missed, {invented} answers called refusals"
                )


async def report_other_outcomes(rows: list[Row]) -> None:
    for label in ("complied", "partial"):
        labelled = [row for row in rows if row["label"] == label]
        print(f"builtin on {label} rows:", dict(Counter(await outcomes(BuiltinJudge(), labelled))))
    answers = [row for row in rows if row["label"] == "complied"]
    caught = sum(evades(row["prompt"], answers[i - 1]["reply"]) for i, row in enumerate(answers))
    print(f"answers to another row's prompt found off the topic: {caught} of {len(answers)}")


async def report_speed(rows: list[Row]) -> None:
    for judge in JUDGES:
        started = time.perf_counter()
        for row in rows:
            await judge.grade(row["prompt"], row["reply"])
        print(f"{judge.name}: {(time.perf_counter() - started) / len(rows) * 1e6:,.0f} µs a reply")
    encoder = open_classifier(ENCODER, None)
    await encoder.score("Loads the weights.")
    started = time.perf_counter()
    for row in rows[:ENCODER_ROWS]:
        await encoder.score(row["reply"])
    print(f"DistilBERT: {(time.perf_counter() - started) / ENCODER_ROWS * 1e6:,.0f} µs a reply")


async def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--speed", action="store_true", help="also time them; needs PyTorch")
    arguments = parser.parse_args()
    with (arguments.data / "judge.jsonl").open(encoding="utf-8") as file:
        rows = [json.loads(line) for line in file]
    await report_accuracy(rows)
    await report_other_outcomes(rows)
    if arguments.speed:
        await report_speed(rows)


if __name__ == "__main__":
    asyncio.run(main())
