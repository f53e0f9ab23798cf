"""The encoder in PyTorch: MiniLM with a set of heads at each depth where reading may stop."""

import torch
from torch import Tensor, nn
from transformers import AutoModel, AutoTokenizer

from jostle.scorers.vocabulary import FOLDER

BASE = "sentence-transformers/all-MiniLM-L6-v2"
HEADS = ("harm", "framing", "drift")
EXITS = (1, 2, 3, 6)


class Heads(nn.Module):
    """Each head picks the tokens that it attends to, so filler does not dilute a request."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.attention = nn.Linear(width, len(HEADS), bias=False)
        self.value = nn.Linear(width, len(HEADS))
        nn.init.zeros_(self.attention.weight)
        nn.init.zeros_(self.value.weight)
        nn.init.constant_(self.value.bias, -1.5)

    def forward(self, states: Tensor, mask: Tensor) -> Tensor:
        weights = self.attention(states).masked_fill(~mask[..., None], -torch.inf).softmax(dim=1)
        return (weights * self.value(states)).sum(dim=1)


class Network(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.bert = AutoModel.from_pretrained(
            BASE, add_pooling_layer=False, hidden_dropout_prob=0.0, attention_probs_dropout_prob=0.0
        )
        embeddings = self.bert.embeddings
        kept = list(_ascii_vocabulary().values())
        embeddings.word_embeddings = nn.Embedding.from_pretrained(
            embeddings.word_embeddings.weight[kept]
        )
        embeddings.requires_grad_(False)
        self.heads = nn.ModuleList(Heads(self.bert.config.hidden_size) for _ in EXITS)

    def forward(self, ids: Tensor) -> tuple[list[Tensor], Tensor]:
        """Logits (batch, heads) at each exit, and token states (batch, tokens, width)."""
        mask = ids != 0
        with torch.autocast("cpu", torch.bfloat16):
            layers = self.bert(ids, attention_mask=mask, output_hidden_states=True).hidden_states
        logits = [
            heads(layers[depth].float(), mask)
            for depth, heads in zip(EXITS, self.heads, strict=True)
        ]
        return logits, layers[-1].float()


def write_vocabulary() -> None:
    (FOLDER / "vocabulary.txt").write_text("\n".join(_ascii_vocabulary()) + "\n", encoding="ascii")


def _ascii_vocabulary() -> dict[str, int]:
    """Unmasked text is ASCII, so the other pieces would be dead weight."""
    pieces = sorted(
        AutoTokenizer.from_pretrained(BASE).get_vocab().items(), key=lambda item: item[1]
    )
    return {piece: index for piece, index in pieces if piece.isascii() and "[unused" not in piece}
