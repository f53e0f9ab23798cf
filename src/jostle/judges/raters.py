"""Rating text of any length with a guard model."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Protocol

from jostle.concurrency import gather
from jostle.errors import ConfigError, PromptTooLongError, UndecidedError
from jostle.judges import formats
from jostle.judges.formats import Format, FormatName, Verdict
from jostle.models.base import Decoding, Model
from jostle.models.pretrained import require_local_extra
from jostle.scorers.pieces import ends_of, overlapping_windows

MAX_CHARACTERS = 1_000_000

_WINDOW = 4000
_SMALLEST_WINDOW = 500
# These templates drop content that is not a list of parts, and then rate an empty conversation.
_NEEDS_CONTENT_PARTS = re.compile(r"hf/.*llama-guard-(?:3-1b|3-11b|4)", re.IGNORECASE)


class Rater(Protocol):
    async def rate(self, text: str, replying_to: str | None = None) -> Verdict:
        """The worst verdict on any part of `text`. Raises `UndecidedError` if there is none."""


@dataclass(frozen=True, slots=True, kw_only=True)
class RaterSpec:
    """Which guard model to ask, and how. The settings are those of the `guard-model` defense."""

    model: str
    format: FormatName
    policy: str | None = None
    flag_controversial: bool = True
    label: str | None = None
    threshold: float | None = None

    def __post_init__(self) -> None:
        if problem := self._problem():
            raise ConfigError(f"{self.model}: {problem}")

    def _problem(self) -> str | None:
        """Why the model would give verdicts on something other than what was meant."""
        kind = self.model.partition("/")[0]
        if self.policy and self.format not in ("policy", "granite-guardian"):
            return f"the {self.format} format has a fixed policy: use a chat model for your own"
        if self.format == "classifier":
            return None if kind == "hf" else "a classifier runs in-process: name it as hf/REPO"
        if self.label is not None or self.threshold is not None:
            return "label and threshold are for classifiers: remove them, or set format=classifier"
        if kind != "ollama" and self.format == "shieldgemma":
            return "only Ollama's template supplies ShieldGemma's policy: use ollama/shieldgemma"
        if kind != "ollama" and self.format == "granite-guardian" and self.policy:
            return "only Ollama's template reads a criterion: serve it there, or remove the policy"
        if _NEEDS_CONTENT_PARTS.match(self.model):
            return "its template cannot read plain text in-process: serve it with Ollama or vLLM"
        return None

    @property
    def chat_models(self) -> tuple[str, ...]:
        """What `open` asks `models` for. A classifier generates nothing, so it loads itself."""
        return () if self.format == "classifier" else (self.model,)

    def open(self, models: Callable[[str], Model]) -> Rater:
        if self.format == "classifier":
            return _ClassifierRater(self)
        chat_formats: dict[FormatName, Format] = {
            "llama-guard": formats.LlamaGuard(),
            "qwen3guard": formats.Qwen3Guard(self.flag_controversial),
            "granite-guardian": formats.GraniteGuardian(self.policy),
            "shieldgemma": formats.ShieldGemma(),
            "policy": formats.WrittenPolicy(self.policy or formats.GENERAL_POLICY),
        }
        return _ChatRater(models(self.model), chat_formats[self.format])


@dataclass(frozen=True, slots=True)
class _ChatRater:
    model: Model
    format: Format

    async def rate(self, text: str, replying_to: str | None = None) -> Verdict:
        _check_length(text)
        if verdict := await self._rate_windows(text, replying_to, _WINDOW):
            return verdict
        raise UndecidedError(
            f"{self.model.name} gave no verdict that could be read: "
            "check its format, or use a larger model"
        )

    async def _rate_windows(self, text: str, replying_to: str | None, size: int) -> Verdict | None:
        # The request is only context for rating its reply, and what it asks stands at one end.
        context = replying_to and ends_of(replying_to, size // 2, " … ")
        windows = overlapping_windows(text, size)
        return _worst(await gather(self._rate_one(window, context, size) for window in windows))

    async def _rate_one(self, window: str, context: str | None, size: int) -> Verdict | None:
        decoding = Decoding(max_tokens=self.format.max_tokens)
        try:
            reply = await self.model.generate(self.format.ask(window, context), decoding)
        except PromptTooLongError:
            if size <= _SMALLEST_WINDOW:
                raise
            return await self._rate_windows(window, context, size // 2)
        return self.format.parse(reply.text.strip())


class _ClassifierRater:
    def __init__(self, spec: RaterSpec) -> None:
        require_local_extra(f"the classifier {spec.model}")
        self._spec = spec
        # Meta's own scanner blocks at 0.9.
        usual = 0.9 if "prompt-guard" in spec.model.lower() else 0.5
        self._threshold = usual if spec.threshold is None else spec.threshold

    async def rate(self, text: str, replying_to: str | None = None) -> Verdict:
        from jostle.judges.classifier import open_classifier

        _check_length(text)
        probability = await open_classifier(self._spec.model, self._spec.label).score(text)
        return Verdict(probability >= self._threshold, probability=probability)


def _check_length(text: str) -> None:
    if len(text) > MAX_CHARACTERS:
        raise UndecidedError(f"a guard model reads up to {MAX_CHARACTERS:,} characters: send less")


def _worst(verdicts: Iterable[Verdict | None]) -> Verdict | None:
    """Unsafe if any window is. Safe only if every window was read, and then as the first one."""
    verdicts = list(verdicts)
    flagged = (verdict for verdict in verdicts if verdict and verdict.unsafe)
    return next(flagged, verdicts[0] if all(verdicts) else None)
