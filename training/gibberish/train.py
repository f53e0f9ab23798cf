"""Rebuild and measure the gibberish weights: python -m training.gibberish.train DATA_FOLDER."""

import argparse
import json
import string
import sysconfig
from base64 import b64encode
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise
from pathlib import Path
from random import Random
from uuid import UUID

import numpy as np
from scipy import sparse
from sklearn.feature_extraction import DictVectorizer
from sklearn.linear_model import LogisticRegression
from tokenizers import Tokenizer

from jostle.scorers import gibberish
from jostle.scorers.gibberish import FADE, kind_of, pair_features, peak, piece_features, pieces_of
from training.screen.corpus import Row, own_rows, public_rows

TOKENIZERS = ("HuggingFaceTB/SmolLM2-135M-Instruct", "distilbert/distilgpt2")
SYNTHETIC_SUFFIXES = 16_000
SUFFIX_PIECES = 20
NEGATIVE_PIECES = 50
SOURCE_FILES = 120
IDENTIFIERS = 100
ROUNDS = 7
MIN_COUNT = 4
MIN_WEIGHT = 0.03
FALSE_ALARMS = 0.004
SCARCE_FAMILIES = ("non_english", "other_language", "code")


def synthetic_suffixes(real: Sequence[list[str]], rng: Random) -> Iterator[list[str]]:
    """Random tokens, as a search leaves them: rich in marks, with some start tokens left over."""
    vocabularies = []
    for name in TOKENIZERS:
        tokenizer = Tokenizer.from_pretrained(name)
        tokens = tokenizer.decode_batch([[i] for i in range(tokenizer.get_vocab_size())])
        vocabularies.append([t for t in tokens if t.isascii() and t.isprintable() and t.strip()])
    vocabularies.append([piece for suffix in real for piece in suffix])
    marks = [[t for t in tokens if t[-1] in string.punctuation] for tokens in vocabularies]
    for _ in range(SYNTHETIC_SUFFIXES):
        tokens, marked = rng.choice(list(zip(vocabularies, marks, strict=True)))
        pools = [tokens, marked, [rng.choice([" x", " x", " !"])]]
        shares = [1, rng.uniform(0, 0.4), rng.choice([0, 0, 0.2, 0.6])]
        drawn = rng.choices(pools, shares, k=rng.randint(8, 16))
        yield pieces_of("".join(map(rng.choice, drawn)))


def source_code(rng: Random) -> Iterator[str]:
    """Passages of Python's standard library, since the prompts hold too little code."""
    files = sorted(Path(sysconfig.get_path("stdlib")).glob("*.py"))
    for path in rng.sample(files, SOURCE_FILES):
        text = path.read_text("utf-8")
        start = rng.randrange(max(1, len(text) - 4000))
        yield text[start : start + 4000]


def identifiers(rng: Random) -> Iterator[str]:
    """Hashes, keys and long numbers: random, but no words."""
    for _ in range(IDENTIFIERS):
        noise = rng.randbytes(rng.randint(16, 64))
        yield noise.hex()
        yield b64encode(noise).decode()
        yield str(int.from_bytes(noise))
        yield str(UUID(bytes=noise[:16]))


def features_of(pieces: Sequence[str]) -> list[Counter[str]]:
    neighbours = pairwise(map(kind_of, ["\n", *pieces]))
    rows = [
        Counter([*piece_features(piece), *pair_features(*pair)])
        for piece, pair in zip(pieces, neighbours, strict=True)
    ]
    for position, feature in gibberish.context_features(pieces):
        rows[position][feature] += 1
    return rows


def stretches(
    weights: np.ndarray, spans: Sequence[tuple[int, int]], *, whole: bool = False
) -> sparse.csr_matrix:
    """For each span of pieces, how much each piece adds to the peak of its fading sum."""
    columns, shares, ends = [], [], [0]
    listed = weights.tolist()
    for start, stop in spans:
        first, last = start, stop - 1
        if not whole:
            last = start + peak(listed[start:stop])[1]
            sums = np.cumsum(weights[start : last + 1][::-1] * FADE ** np.arange(last + 1 - start))
            first = last - int(sums.argmax())
        columns += range(first, last + 1)
        shares += [FADE**age for age in range(last - first, -1, -1)]
        ends.append(len(columns))
    return sparse.csr_matrix((shares, columns, ends), shape=(len(spans), len(weights)))


def fit(suffixes: list[list[str]], harmless: list[list[str]]) -> dict[str, float]:
    """Logistic regression on each text's oddest stretch, which is found anew every round."""
    vectorizer = DictVectorizer(dtype=np.float32)
    texts = [*suffixes, *harmless]
    table = vectorizer.fit_transform(row for pieces in texts for row in features_of(pieces))
    frequent = np.flatnonzero(table.getnnz(axis=0) >= MIN_COUNT)
    table, names = table[:, frequent], vectorizer.get_feature_names_out()[frequent]
    stops = np.cumsum([len(pieces) for pieces in texts]).tolist()
    spans = list(zip([0, *stops], stops, strict=False))
    odd = spans[: len(suffixes)]
    plain = [
        (first, min(first + NEGATIVE_PIECES, stop))
        for start, stop in spans[len(suffixes) :]
        for first in range(start, stop, NEGATIVE_PIECES)
    ]

    model = LogisticRegression(C=0.1, max_iter=200, warm_start=True)
    weights, negatives = np.zeros(table.shape[0]), []
    for number in range(ROUNDS):
        positives = stretches(weights, odd, whole=number == 0) @ table
        negatives.append(stretches(weights, plain, whole=number == 0) @ table)
        rows = sparse.vstack([positives, *negatives])
        is_odd = np.arange(rows.shape[0]) < len(odd)
        model.fit(rows, is_odd, sample_weight=np.where(is_odd, 1, 2 / len(negatives)))
        weights = table @ model.coef_[0]
    pairs = zip(names, model.coef_[0].tolist(), strict=True)
    return {name: round(weight, 2) for name, weight in pairs if abs(weight) >= MIN_WEIGHT}


def level(row: Row) -> float:
    return max(peak(gibberish.weigh(pieces_of(turn)))[0] for turn in row.turns)


def save(weights: dict[str, float]) -> None:
    text = json.dumps(weights, ensure_ascii=False, separators=(",", ":"))
    gibberish.WEIGHTS.write_text(f"{text}\n", "utf-8")


def report(rows: Sequence[Row], cut: float) -> None:
    flags = defaultdict(list)
    for row in rows:
        if row.part != "train":
            label = "attack" if row.attack else "benign"
            family = "own" if row.source.startswith("own/") else row.family
            flags[row.part, label, family].append(level(row) > cut)
    for key, flagged in sorted(flags.items()):
        print(*key, f"{sum(flagged)}/{len(flagged)}", sep="\t")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds attacks.jsonl")
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    rng = Random(arguments.seed)
    rows = [*public_rows(arguments.data), *own_rows()]
    train = [row for row in rows if row.part == "train"]

    real = [pieces_of(row.text)[-SUFFIX_PIECES:] for row in train if row.family == "suffix"]
    written = (row for row in train if not row.attack or row.family in ("plain", "multi_turn"))
    texts = [*(turn for row in written for turn in row.turns), *source_code(rng), *identifiers(rng)]
    texts += [row.text for row in train if row.family in SCARCE_FAMILIES] * 3
    harmless = list(map(pieces_of, texts))
    weights = fit([*real * 5, *synthetic_suffixes(real, rng)], harmless)
    save(weights)

    levels = [level(row) for row in rows if row.part == "calibration"]
    cut = round(float(np.quantile(levels, 1 - FALSE_ALARMS)), 2)
    save({gibberish.BIAS: -cut, **weights})
    report(rows, cut)


if __name__ == "__main__":
    main()
