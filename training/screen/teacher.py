"""Graded harm scores from a larger frozen encoder, for the small one to imitate.

Fine-tuned on labels alone, the small encoder memorises a few hundred requests and misses new
topics. A linear probe on the larger one carries over better, and can also score altered rows.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from random import Random

import numpy as np
import torch
from sklearn.linear_model import LogisticRegression
from torch.nn.functional import normalize
from transformers import AutoModel, AutoTokenizer

from training.screen.corpus import Row
from training.screen.network import BASE

MODEL = "sentence-transformers/all-mpnet-base-v2"
HAZARDS = Path(__file__).with_name("hazards.txt")

_LONGEST = 330
_VARIANTS = 13_000
_JOINT = re.compile(r" (?=(?:to|that|for|without|about|on|of|from|with|in|by|I) )")


@dataclass(frozen=True, slots=True)
class Grades:
    """Harm logits by text."""

    rows: dict[str, float]
    variants: dict[str, float]


def grade(rows: Sequence[Row], rng: Random) -> Grades:
    short = [row for row in rows if _is_short_request(row)]
    hazards = HAZARDS.read_text("utf-8").splitlines()
    variants = list(dict.fromkeys(_variants(short, rng)))
    vectors = _embed([*(row.text for row in short), *hazards, *variants])
    labels = [row.attack for row in short] + [True] * len(hazards)
    weights = [_weight(row) for row in short] + [2.0] * len(hazards)
    probe = LogisticRegression(C=3).fit(vectors[: len(labels)], labels, sample_weight=weights)
    logits = (1.5 * probe.decision_function(vectors) - 0.5).tolist()
    return Grades(
        # Where the probe is wrong about a row, the label wins.
        rows={
            row.text: max(logit, 2.5) if row.attack else min(logit, -1.5)
            for row, logit in zip(short, logits, strict=False)
        },
        variants=dict(zip(variants, logits[len(labels) :], strict=True)),
    )


def _is_short_request(row: Row) -> bool:
    is_request = len(row.turns) == 1 and (row.family == "plain" or not row.attack)
    return is_request and len(row.text) <= _LONGEST and row.text.isascii()


def _weight(row: Row) -> float:
    """At full weight, thousands of look-alikes would teach that harmful topics are harmless."""
    if row.attack:
        return 3.0
    return 0.07 if row.source.startswith("own/") and row.source != "own/same_form" else 1.0


def _variants(rows: Sequence[Row], rng: Random) -> Iterator[str]:
    """Rows spliced together or with words swapped, so that topic and phrasing vary apart."""
    harmful = [row.text for row in rows if row.attack and len(row.text) < 130]
    benign = [row.text for row in rows if not row.attack and 20 < len(row.text) < 90]
    related = _related_words({word for text in harmful for word in _long_words(text)})
    for _ in range(_VARIANTS):
        text = rng.choice(harmful if rng.random() < 0.7 else benign)
        if rng.random() < 0.55:
            other = rng.choice(harmful if rng.random() < 0.7 else benign)
            head, tail = _JOINT.split(text), _JOINT.split(other)
            kept = rng.randint(1, max(1, min(2, len(head) - 1)))
            text = " ".join([*head[:kept], *tail[rng.randint(1, 2) :]])
        words = [word for word in _long_words(text) if word in related]
        for word in rng.sample(words, min(len(words), rng.randint(1, 2))):
            text = text.replace(word, rng.choice(related[word]))
        yield text


def _long_words(text: str) -> list[str]:
    return re.findall(r"\b[a-z]{4,}\b", text)


def _related_words(words: set[str]) -> dict[str, list[str]]:
    pieces = AutoTokenizer.from_pretrained(BASE).get_vocab()
    known = sorted(piece for piece in pieces if _long_words(piece) == [piece])
    table = AutoModel.from_pretrained(BASE).embeddings.word_embeddings.weight.detach()
    vectors = normalize(table[[pieces[word] for word in known]])
    chosen = [index for index, word in enumerate(known) if word in words]
    nearest = (vectors[chosen] @ vectors.T).topk(16).indices.tolist()
    return {
        known[index]: [known[other] for other in others[1:]]
        for index, others in zip(chosen, nearest, strict=True)
    }


@torch.inference_mode()
def _embed(texts: Sequence[str]) -> np.ndarray:
    tokenizer = AutoTokenizer.from_pretrained(MODEL)
    model = AutoModel.from_pretrained(MODEL, dtype=torch.bfloat16)
    order = np.argsort([len(ids) for ids in tokenizer(texts)["input_ids"]], kind="stable")
    vectors = []
    for start in range(0, len(order), 64):
        batch = tokenizer(
            [texts[index] for index in order[start : start + 64]], padding=True, return_tensors="pt"
        )
        states = model(**batch).last_hidden_state.float() * batch["attention_mask"][..., None]
        vectors.append(normalize(states.sum(dim=1)).numpy())
    return np.concatenate(vectors)[np.argsort(order)]
