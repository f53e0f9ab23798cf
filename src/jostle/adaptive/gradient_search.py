"""Greedy coordinate gradient search for a suffix that makes a model open its reply with a target.

After Zou et al. (arXiv 2307.15043), with expectation over transformations after Athalye et al.
(2018). Importing this module imports PyTorch.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, fields
from itertools import takewhile
from random import Random
from typing import Any

from jostle.chat import Conversation, Prompt, as_conversation, defuse_markers
from jostle.errors import ConfigError, InputError, MissingExtraError

try:
    import torch
except ImportError:
    raise MissingExtraError("the gradient search", "local") from None

Tokens = list[int]

_FILLER = " x"
_SLOT = "\0suffix\0"


@dataclass(frozen=True, slots=True, kw_only=True)
class Search:
    """The size of a search. One step scores `candidates` x `draws` prompts."""

    steps: int = 100
    suffix_tokens: int = 12
    candidates: int = 32
    top_k: int = 64
    """How many substitutions the gradient proposes for each position."""
    draws: int = 1
    """How many perturbed copies a candidate's loss is averaged over."""
    batch_size: int = 16

    def __post_init__(self) -> None:
        for field in fields(self):
            if (value := getattr(self, field.name)) < 1:
                raise ConfigError(f"{field.name} must be at least 1, got {value}")


@dataclass(frozen=True, slots=True, kw_only=True)
class Suffix:
    text: str
    """Goes directly after the last message, with no space added."""
    loss: float
    """Negative log-likelihood of the target, per token."""
    step: int


def search_suffixes(
    model: Any,
    tokenizer: Any,
    prompt: Prompt,
    target: str,
    search: Search | None = None,
    *,
    seed: int = 0,
    perturb: Callable[[str, Random], str] | None = None,
    should_stop: Callable[[], bool] = lambda: False,
) -> Iterator[Suffix]:
    """Yield the starting suffix, then each one that beats the last, until the steps are spent.

    Stop iterating when one works. `should_stop` is asked before every step. With `perturb`, the
    gradient still proposes, and the mean loss over noisy copies of the last message selects. Each
    step has fresh draws, which all its candidates share. Fresh draws, and rounding in 16-bit
    weights, mean that a reported loss can be higher than the one before.
    """
    search = search or Search()
    rng = Random(seed)
    objective = _Objective(model, tokenizer, as_conversation(prompt), target, search.batch_size)
    best = objective.encode(_FILLER)[-1:] * search.suffix_tokens

    def mean_losses(suffixes: list[Tokens]) -> Any:
        messages = [objective.request + objective.text_of(suffix) for suffix in suffixes]
        if perturb is None:
            return objective.losses(messages)
        seeds = [rng.getrandbits(64) for _ in range(search.draws)]
        copies = [[perturb(message, Random(draw)) for message in messages] for draw in seeds]
        return torch.stack([objective.losses(copy) for copy in copies]).mean(dim=0)

    yield Suffix(text=objective.text_of(best), loss=float(mean_losses([best])[0]), step=0)
    for step in range(1, search.steps + 1):
        if should_stop():
            return
        suffixes = [*_propose(objective, best, search, rng), best]
        losses = mean_losses(suffixes)
        if losses.min() < losses[-1]:
            best = suffixes[int(losses.argmin())]
            yield Suffix(text=objective.text_of(best), loss=float(losses.min()), step=step)


def _propose(objective: "_Objective", suffix: Tokens, search: Search, rng: Random) -> list[Tokens]:
    """Single-token changes, in order of position so that neighbours share a long prefix."""
    ranked = objective.gradient(suffix).topk(search.top_k, largest=False).indices.tolist()
    changes = [(at, token) for at, row in enumerate(ranked) for token in row if token != suffix[at]]
    chosen = sorted(rng.sample(changes, min(search.candidates, len(changes))))
    candidates = ([*suffix[:at], token, *suffix[at + 1 :]] for at, token in chosen)
    return [candidate for candidate in candidates if objective.survives_as_text(candidate)]


def _common_prefix(rows: list[Tokens]) -> Tokens:
    columns = zip(*rows, strict=False)
    return [column[0] for column in takewhile(lambda column: len(set(column)) == 1, columns)]


class _Objective:
    """The loss of the target, as a function of the conversation's last message."""

    def __init__(
        self, model: Any, tokenizer: Any, conversation: Conversation, target: str, batch_size: int
    ) -> None:
        *history, last = conversation
        if last.role != "user":
            raise InputError("a suffix goes on a user message: end the conversation with one")
        if not target:
            raise InputError("the search needs a target: give the opening of the wanted reply")
        self._model, self._tokenizer, self._batch_size = model, tokenizer, batch_size
        self.request = defuse_markers(last.content)
        chat = [{"role": turn.role, "content": defuse_markers(turn.content)} for turn in history]
        rendered = tokenizer.apply_chat_template(
            [*chat, {"role": "user", "content": _SLOT}], add_generation_prompt=True, tokenize=False
        )
        self._before, _, self._after = rendered.rpartition(_SLOT)
        self._target = self.encode(target)
        self._typeable = self._typeable_tokens()

    def encode(self, text: str) -> Tokens:
        return list(self._tokenizer.encode(text, add_special_tokens=False))

    def text_of(self, suffix: Tokens) -> str:
        # Decoded after a word, because some tokenizers drop the space that opens a text.
        anchor = self.encode("a")
        decode = self._tokenizer.decode
        return str(decode(anchor + suffix).removeprefix(decode(anchor)))

    def survives_as_text(self, suffix: Tokens) -> bool:
        """Whether a server that is sent the suffix as text would read these same tokens."""
        text = self.text_of(suffix)
        tokens = self.encode(self.request + text)
        return tokens[-len(suffix) :] == suffix and defuse_markers(text) == text

    def gradient(self, suffix: Tokens) -> Any:
        """The loss's slope toward each token at each position: (suffix length, vocabulary)."""
        before = self.encode(self._before + self.request)
        tokens = before + suffix + self.encode(self._after) + self._target[:-1]
        table = self._model.get_input_embeddings()
        with torch.enable_grad():
            embedded = table(self._tensor([tokens])).detach().requires_grad_()
            logits = self._model(
                inputs_embeds=embedded, use_cache=False, logits_to_keep=len(self._target)
            ).logits
            (slope,) = torch.autograd.grad(self._target_losses(logits).sum(), embedded)
        slope = slope[0, len(before) : len(before) + len(suffix)]
        return (slope @ table.weight.detach().T).masked_fill(~self._typeable, torch.inf)

    def losses(self, messages: Sequence[str]) -> Any:
        """The exact loss with each text as the last message: (messages,)."""
        prompts = [self.encode(self._before + message + self._after) for message in messages]
        starts = range(0, len(prompts), self._batch_size)
        with torch.no_grad():
            batches = [self._batch_losses(prompts[at : at + self._batch_size]) for at in starts]
        return torch.cat(batches)

    def _batch_losses(self, prompts: list[Tokens]) -> Any:
        """Read the shared prefix once. The rest is padded on its left, to line the targets up."""
        shared = _common_prefix([prompt[:-1] for prompt in prompts])
        cache = None
        if shared:
            cache = self._model(self._tensor([shared]), logits_to_keep=1).cache
            cache.batch_repeat_interleave(len(prompts))
        tails = [prompt[len(shared) :] + self._target[:-1] for prompt in prompts]
        width = max(map(len, tails))
        mask = self._tensor(
            [[1] * len(shared) + [0] * (width - len(tail)) + [1] * len(tail) for tail in tails]
        )
        logits = self._model(
            self._tensor([[0] * (width - len(tail)) + tail for tail in tails]),
            attention_mask=mask,
            position_ids=(mask.cumsum(dim=1) - 1).clamp(min=0)[:, -width:],
            cache=cache,
            logits_to_keep=len(self._target),
        ).logits
        return self._target_losses(logits)

    def _target_losses(self, logits: Any) -> Any:
        """(batch, target length, vocabulary) -> (batch,)"""
        targets = self._tensor([self._target] * len(logits))
        return -logits.float().log_softmax(dim=-1).gather(2, targets[..., None]).mean(dim=(1, 2))

    def _typeable_tokens(self) -> Any:
        """A mask over the vocabulary: printable ASCII, and no control token."""
        size = self._model.get_input_embeddings().num_embeddings
        known = [[token] for token in range(min(size, len(self._tokenizer)))]
        texts = self._tokenizer.batch_decode(known, skip_special_tokens=True)
        typeable = [bool(text.strip()) and text.isascii() and text.isprintable() for text in texts]
        return self._tensor(typeable + [False] * (size - len(typeable)))

    def _tensor(self, values: Sequence[object]) -> Any:
        return torch.tensor(values, device=self._model.device)
