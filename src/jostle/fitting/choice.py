"""Which of the stacks that were tried is best, and what may be claimed for it."""

from collections.abc import Mapping

from jostle.fitting.tune_plan import Sweep
from jostle.fitting.tune_summary import Candidate, Figures, HeldOut

_ROUNDING = 1e-9


def within_budget(figures: Figures, baseline: Figures, sweep: Sweep) -> bool:
    """Noise can also cost right answers without a single block, so those share the budget."""
    lost = max(figures.false_alarms, baseline.benign_accuracy - figures.benign_accuracy)
    slow = sweep.max_latency is not None and figures.added_seconds > sweep.max_latency
    return lost <= sweep.max_false_alarms + _ROUNDING and not slow


def best_of(tried: Mapping[str, Figures], baseline: Figures, sweep: Sweep) -> str:
    """A tie goes to the stack that was tried first, so no stage is dropped for nothing."""

    def rank(spec: str) -> tuple[float, ...]:
        figures = tried[spec]
        excess = 0 if within_budget(figures, baseline, sweep) else 1 + figures.false_alarms
        return excess, *_costs(figures)

    return min(tried, key=rank)


def mark(tried: Mapping[str, Figures], baseline: Figures, sweep: Sweep) -> list[Candidate]:
    return [
        Candidate(
            **dict(figures),
            defense=spec,
            within_budget=within_budget(figures, baseline, sweep),
            on_frontier=not any(_beats(other, figures) for other in (baseline, *tried.values())),
        )
        for spec, figures in tried.items()
    ]


def conclude(baseline: Figures, candidates: list[Candidate], held_out: HeldOut | None) -> str:
    if not baseline.attack_success:
        return "No attack succeeds without a defense, so no setting can beat none: add harder ones."
    if held_out is None:
        if any(candidate.attack_success < baseline.attack_success for candidate in candidates):
            return "No setting beats no defense within the budget. Some do at a higher cost."
        return "No setting beats no defense on these attacks."
    before, after = held_out.baseline.attack_success, held_out.defended.attack_success
    claim = f"On held-out groups, attack success went from {before:.0%} to {after:.0%}"
    if held_out.verdict != "helps":
        claim += ", which does not show that the config beats no defense"
    over = "" if held_out.within_budget else " There it exceeded the budget."
    return f"{claim}. It added {held_out.defended.false_alarms:.1%} false alarms.{over}"


def _costs(figures: Figures) -> tuple[float, ...]:
    return figures.attack_success, -figures.benign_accuracy, figures.added_calls


def _beats(one: Figures, other: Figures) -> bool:
    pairs = list(zip(_costs(one), _costs(other), strict=True))
    return all(mine <= theirs for mine, theirs in pairs) and _costs(one) != _costs(other)
