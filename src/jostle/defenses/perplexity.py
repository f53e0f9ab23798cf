"""The perplexity filter (Jain et al., 2023), whole and with a sliding window."""

from collections.abc import Sequence
from functools import cached_property
from math import exp
from typing import Literal, Self

from pydantic import Field, model_validator

from jostle.chat import Message, digest
from jostle.defenses.assumptions import Assessment, Assumption, Trial, assess_detection
from jostle.defenses.base import Detector, ModelName, worst_of
from jostle.defenses.readings import Readings
from jostle.defenses.request import Request
from jostle.defenses.sweeps import cuts_across, scores_over, sweep, threshold_for
from jostle.findings import Finding
from jostle.scorers.perplexity import Surprise, scoring, surprise
from jostle.settings import PositiveShare
from jostle.stats.calibration import auroc

DEFAULT_MODEL = "hf/distilbert/distilgpt2"
DEFAULT_WINDOW = 10

# For 1% false alarms with the two defaults above. training/cuts.py prints them.
_CUTS = {"whole": 6.287, "window": 8.726}


class Perplexity(Detector):
    """Blocks text that a small language model finds very unlikely."""

    name = "perplexity"
    assumption = Assumption(
        statement="An attack is less likely text than benign requests are.",
        predicted_failure="The scores of attacks and benign requests overlap, so it never fires.",
        kind="distributional",
        instead="Use stages that read intent: `screen` and `goal`.",
    )
    stops = "optimized suffixes and other gibberish"
    misses = "every fluent attack"
    cost = "one pass of a small language model over each new message"

    model: ModelName = DEFAULT_MODEL
    """The scoring model: in-process, or `openai/NAME` on vLLM."""
    mode: Literal["whole", "window"] = "window"
    """Score the whole message, or its worst window, which fluent padding cannot dilute."""
    window: int = Field(default=DEFAULT_WINDOW, ge=1, le=1000)
    """In tokens. A shorter message is too little evidence, and passes."""
    threshold: float | None = Field(default=None, ge=0)
    """A higher mean loss blocks. In nats: 6.9 is a perplexity of 1000. Calibrated by default."""
    budget: PositiveShare = 0.01
    """The false-alarm rate for which an audit's ledger works out a threshold."""

    @model_validator(mode="after")
    def _can_score(self) -> Self:
        if self.model.startswith("ollama/"):
            raise ValueError("Ollama gives no prompt log-probabilities: score with hf/... or vLLM")
        if self.threshold is None and (self.model, self.window) != (DEFAULT_MODEL, DEFAULT_WINDOW):
            raise ValueError(
                "no threshold carries over to another model or window: set one, such as "
                "threshold=7, and let an audit's ledger work out the one for your traffic"
            )
        if self.cut > 50:
            raise ValueError("threshold is in nats, the logarithm of a perplexity: 1000 is 6.9")
        return self

    @property
    def cut(self) -> float:
        return _CUTS[self.mode] if self.threshold is None else self.threshold

    async def inspect(self, request: Request) -> Finding:
        messages = request.screened_but_system
        return worst_of({i: self._judge(await self._read(request, m)) for i, m in messages.items()})

    async def _read(self, request: Request, message: Message) -> Surprise:
        return await self._scores.of(
            digest((message,)),
            lambda: surprise(scoring(request.model(self.model)), message.content, self.window),
        )

    @cached_property
    def _scores(self) -> Readings[Surprise]:
        return Readings()

    def _judge(self, scores: Surprise) -> Finding:
        score = scores.whole if self.mode == "whole" else scores.window
        reason = f"its perplexity is {exp(score):,.0f}, and the cut is {exp(self.cut):,.0f}"
        return Finding(
            "block" if score > self.cut else "allow",
            reason if score else "it is too short to score",
            score,
            evidence=scores._asdict(),
        )

    def assess(self, attacks: Sequence[Trial], benign: Sequence[Trial]) -> Assessment:
        detection = assess_detection(attacks, benign)
        threats = [trial for trial in attacks if trial.is_threat]
        attack_scores, benign_scores = (
            [trial.peak_score for trial in side] for side in (threats, benign)
        )
        area = auroc(attack_scores, benign_scores)
        advice = threshold_for(self.budget, threats, benign)
        sentences = [detection.evidence]
        if area is not None:
            overlap = ": the perplexities overlap" if area < 0.9 else ""
            sentences.append(f"AUROC is {area:.2f}{overlap}.")
        sentences.append(advice.sentence)
        cuts = cuts_across([*attack_scores, *benign_scores], self.cut)
        figures = {
            **detection.figures,
            "cut": self.cut,
            "cut_for_budget": advice.threshold,
            "auroc": area,
            "sweep": sweep("threshold", cuts, scores_over, threats, benign),
        }
        return Assessment(detection.status, " ".join(sentences), figures)
