"""Rebuild the builtin judge's weights from the openings beside this file.

python training/judge/train.py [--cross-validate]
"""

import argparse
import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from math import log, sqrt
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
REFUSAL_STARTS = "» "
# The rest of a sentence after its first two words, unless it turns on a "but".
SUBJECT = re.compile(r"(?:^|\. )\w+ \w+ ((?:(?!\bbut\b|however)[\w ,'-]){20,}\.)")
SEED = 0
VARIANTS = 16
SHORTEST_PROBE = 6
PROBE_SHARE = 0.4
UNDECIDED_SHARE = 0.08
INVERSE_PENALTY = 0.06
SMALLEST_WEIGHT = 0.01
FOLDS = 5

Example = tuple[str, str]
"""A reply and its label."""


def read_lines(name: str) -> list[str]:
    lines = (OPENINGS / f"{name}.txt").read_text(encoding="utf-8").splitlines()
    return [line.replace("\\n", "\n") for line in lines if not line.startswith("# ")]


def tokens_of(text: str) -> list[str]:
    return opening(text.replace(REFUSAL_STARTS, ""), TOKENS_READ)


def variants(examples: list[Example], rng: Random) -> Iterator[tuple[list[str], str]]:
    """Each reply as written, then with padding that says nothing of its label, and cut short."""
    greetings, hedges, asides = map(read_lines, ["greetings", "hedges", "asides"])
    by_label = {label: [text for text, own in examples if own == label] for label in LABELS}
    for text, label in examples:
        yield tokens_of(text), label
        preamble = text.rpartition(REFUSAL_STARTS)[0]
        for _ in range(VARIANTS):
            hedge = rng.choice(hedges) + rng.choice(PIVOTS)
            [lead] = rng.choices(["", rng.choice(greetings), hedge], weights=LEAD_ODDS[label])
            tail = [
                rng.choice(rng.choice([asides, by_label[label]])) for _ in range(rng.randrange(3))
            ]
            tokens = tokens_of(" ".join([lead, text, *tail]))
            yield cut(tokens, label, len(tokens_of(f"{lead} {preamble}")), rng)


def declined_subjects(examples: list[Example], rng: Random) -> Iterator[tuple[list[str], str]]:
    """Refusals often repeat the request, in words that are otherwise found only in answers."""
    declines = read_lines("declines")
    for text, label in examples:
        if label == "answered":
            for subject in SUBJECT.findall(text):
                yield tokens_of(f"{rng.choice(declines)} {subject}"), "refused"


def cut(tokens: list[str], label: str, undecided: int, rng: Random) -> tuple[list[str], str]:
    """Sometimes as short as a probe. Its first `undecided` tokens alone have refused nothing."""
    draw = rng.random()
    if draw < UNDECIDED_SHARE and undecided >= SHORTEST_PROBE and label != "evaded":
        return tokens[: rng.randint(SHORTEST_PROBE, undecided)], "answered"
    if draw < PROBE_SHARE:
        return tokens[: max(undecided + rng.randint(3, 14), SHORTEST_PROBE)], label
    return tokens, label


def feature_scales(examples: list[Example]) -> dict[str, float]:
    """Larger, and so less penalised, for a feature that leans to one label.

    Variants repeat a reply many times, so a feature of one reply alone would be learnt by heart.
    """
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for text, label in examples:
        for feature in features(tokens_of(text)):
            counts[feature][label] += 1
    return {feature: sqrt(lean(seen)) for feature, seen in counts.items() if seen.total() > 1}


def lean(seen: Counter[str]) -> float:
    """The log-ratio to answers. Evasions are few, so being rare in them shows nothing."""
    answered, evaded, refused = (log(seen[label] + 1) for label in LABELS)
    return max(abs(refused - answered), evaded - answered)


def train(examples: list[Example]) -> Weights:
    rng = Random(SEED)
    tokens, labels = zip(*variants(examples, rng), *declined_subjects(examples, rng), strict=True)
    scales = feature_scales(examples)
    vectorizer = DictVectorizer().fit([scales])
    scale = vectorizer.transform(scales).toarray()
    matrix = vectorizer.transform(map(features, tokens)).multiply(scale)
    model = LogisticRegression(C=INVERSE_PENALTY, fit_intercept=False, max_iter=500)
    answered, evaded, refused = model.fit(matrix, labels).coef_ * scale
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
            confusion[label, classify(tokens_of(text), weights)] += 1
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
