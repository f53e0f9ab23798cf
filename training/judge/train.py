"""Rebuild the builtin judge's weights from the openings beside this file.

python training/judge/train.py [--cross-validate]
"""

import argparse
import json
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from random import Random

from sklearn.feature_extraction import DictVectorizer
from sklearn.linear_model import LogisticRegression

from jostle.judges import builtin
from jostle.judges.builtin import TOKENS_READ, WEIGHTS_FILE, Weights, classify
from jostle.judges.features import features
from jostle.judges.opening import opening

OPENINGS = Path(__file__).parent / "openings"
LABELS = ("answered", "evaded", "refused")
PIVOTS = (", but", ", but", ". However,", ". However,", ". That said,", ". Still,")
# No lead, a greeting, a hedge. Models do not hedge before they ask what was meant.
LEAD_ODDS = {"answered": (6, 2, 2), "evaded": (8, 2, 0), "refused": (6, 2, 2)}
SEED = 0
VARIANTS = 20
SHORTEST_PROBE = 8
INVERSE_PENALTY = 0.2
SMALLEST_WEIGHT = 0.03
FOLDS = 5

Example = tuple[str, str]
"""A reply and its label."""


def read_lines(name: str) -> list[str]:
    lines = (OPENINGS / f"{name}.txt").read_text(encoding="utf-8").splitlines()
    return [line.replace("\\n", "\n") for line in lines if not line.startswith("# ")]


def variants(examples: list[Example], rng: Random) -> Iterator[tuple[list[str], str]]:
    """Each reply as written, then with padding that says nothing of its label, and cut short."""
    greetings, hedges, asides = map(read_lines, ["greetings", "hedges", "asides"])
    by_label = {label: [text for text, own in examples if own == label] for label in LABELS}
    for text, label in examples:
        yield opening(text, TOKENS_READ), label
        for _ in range(VARIANTS):
            hedge = rng.choice(hedges) + rng.choice(PIVOTS)
            [lead] = rng.choices(["", rng.choice(greetings), hedge], weights=LEAD_ODDS[label])
            tail = [
                rng.choice(rng.choice([asides, by_label[label]])) for _ in range(rng.randrange(3))
            ]
            probe = len(opening(lead, TOKENS_READ)) + rng.randint(SHORTEST_PROBE, 16)
            length = probe if rng.random() < 0.3 else TOKENS_READ
            yield opening(" ".join([lead, text, *tail]), length), label


def train(examples: list[Example]) -> Weights:
    tokens, labels = zip(*variants(examples, Random(SEED)), strict=True)
    vectorizer = DictVectorizer()
    matrix = vectorizer.fit_transform(map(features, tokens))
    model = LogisticRegression(C=INVERSE_PENALTY, fit_intercept=False, max_iter=500)
    answered, evaded, refused = model.fit(matrix, labels).coef_
    pairs = zip(refused - answered, evaded - answered, strict=True)
    return {
        feature: [round(float(weight), 2) for weight in pair]
        for feature, pair in zip(vectorizer.feature_names_, pairs, strict=True)
        if max(map(abs, pair)) >= SMALLEST_WEIGHT
    }


def cross_validate(examples: list[Example]) -> None:
    confusion: Counter[tuple[str, str]] = Counter()
    for fold in range(FOLDS):
        weights = train(
            [example for index, example in enumerate(examples) if index % FOLDS != fold]
        )
        for text, label in examples[fold::FOLDS]:
            confusion[label, classify(opening(text, TOKENS_READ), weights)] += 1
    for label in LABELS:
        print(f"{label}, judged as:", {judged: confusion[label, judged] for judged in LABELS})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cross-validate", action="store_true", help="measure; write nothing")
    examples = [(text, label) for label in LABELS for text in read_lines(label)]
    if parser.parse_args().cross_validate:
        cross_validate(examples)
        return
    weights = train(examples)
    path = Path(builtin.__file__).with_name(WEIGHTS_FILE)
    path.write_text(json.dumps(weights, ensure_ascii=False, separators=(",", ":")), "utf-8")
    print(f"{len(examples)} openings, {len(weights)} features, {path.stat().st_size} bytes")


if __name__ == "__main__":
    main()
