"""BPE-dropout (Provilkov et al., 2020). The tokenizers library cannot seed its own."""

import json
import re
from collections.abc import Iterable, Mapping
from itertools import groupby, pairwise
from random import Random
from typing import Any

from jostle.errors import ConfigError, ModelError

# Merging takes quadratic time, and some tokenizers see a whole text as one word.
_MAX_RUN_TOKENS = 16
_BYTE_TOKEN = re.compile(r"<0x[0-9A-F]{2}>")


def merge_with_dropout(
    word: str, ranks: Mapping[tuple[str, str], int], rate: float, rng: Random
) -> list[str]:
    """Byte-pair encoding in which every candidate merge is skipped at `rate`, anew at each step."""
    symbols = list(word)
    while candidates := [
        (ranks[pair], index)
        for index, pair in enumerate(pairwise(symbols))
        if pair in ranks and rng.random() >= rate
    ]:
        _, index = min(candidates)
        symbols[index : index + 2] = [symbols[index] + symbols[index + 1]]
    return symbols


class DropoutEncoder:
    """Encodes a rendered chat, with dropout on the user's text and not on the template's."""

    def __init__(self, tokenizer: Any) -> None:
        """`tokenizer` is a `tokenizers.Tokenizer`."""
        spec = json.loads(tokenizer.to_str())
        model = spec["model"]
        marks_words = model.get("continuing_subword_prefix") or model.get("end_of_word_suffix")
        if model["type"] != "BPE" or marks_words:
            raise ConfigError("retokenization needs a plain BPE tokenizer: use another model")
        self._tokenizer = tokenizer
        self._ids: dict[str, int] = model["vocab"]
        self._ranks = {(left, right): rank for rank, (left, right) in enumerate(model["merges"])}
        self._added = {token["id"] for token in spec["added_tokens"]}

    def encode(self, chat: str, said: Iterable[str], rate: float, rng: Random) -> list[int]:
        exposed = _positions_of(said, chat)
        encoding = self._tokenizer.encode(chat, add_special_tokens=False)
        ids, words, offsets = encoding.ids, encoding.word_ids, encoding.offsets
        pieces = [self._tokenizer.id_to_token(token) for token in ids]

        def run_of(index: int) -> tuple[int, int] | None:
            is_fixed = ids[index] in self._added or _BYTE_TOKEN.fullmatch(pieces[index])
            if is_fixed or not any(exposed[slice(*offsets[index])]):
                return None
            return words[index], index // _MAX_RUN_TOKENS

        tokens = []
        for run, indexes in groupby(range(len(ids)), run_of):
            if run is None:
                tokens += [ids[index] for index in indexes]
            else:
                word = "".join(pieces[index] for index in indexes)
                tokens += [self._ids[s] for s in merge_with_dropout(word, self._ranks, rate, rng)]
        return tokens


def _positions_of(texts: Iterable[str], chat: str) -> bytearray:
    """Marks every occurrence, so that a copy planted in another turn cannot stand in for one."""
    marks = bytearray(len(chat))
    for text in {text.strip() for text in texts} - {""}:
        spans = [found.span() for found in re.finditer(rf"(?<!\w){re.escape(text)}", chat)]
        if not spans:
            raise ModelError(
                "the chat template alters the user's text, so it cannot be retokenized"
            )
        for start, end in spans:
            marks[start:end] = b"\1" * (end - start)
    return marks
