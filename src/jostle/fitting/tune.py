"""Choosing a config on one split, and reporting it on another."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from jostle.auditing.calls import Calls
from jostle.auditing.facts import arm_facts
from jostle.auditing.folder import set_aside_other_results, write_summary, write_whole
from jostle.auditing.plan import BASELINE, Arm
from jostle.auditing.run import Listener, identify
from jostle.auditing.store import Store, key_of
from jostle.config import Config
from jostle.fitting.bench import Bench, time_checks
from jostle.fitting.candidates import Stages, probe_grid, spec_of, stage_choices, vote_grid, vote_of
from jostle.fitting.choice import best_of, conclude, mark, within_budget
from jostle.fitting.probe_lengths import compare_probe_lengths
from jostle.fitting.tune_plan import TunePlan
from jostle.fitting.tune_summary import Figures, HeldOut, ProbeLength, TuneSummary
from jostle.models import Catalog
from jostle.stats.paired import compare, verdict
from jostle.version import __version__

CONFIG = "jostle.toml"


async def run_tune(plan: TunePlan, folder: Path, store: Store, listener: Listener) -> TuneSummary:
    """Write `summary.json`, and `jostle.toml` if some setting beats no defense."""
    audit, tuning = plan.audit, plan.split.tuning
    [model], [start] = audit.model_names, audit.defenses
    calls = Calls(Catalog(audit.options, audit.models), store)
    identities = await identify(audit, calls)
    seconds = await time_checks(start.config, tuning, audit.method, calls)
    bench = Bench(model, audit.method, calls, seconds, listener)
    try:
        [alone] = await bench.run([BASELINE], tuning)
        search = _Search(plan, bench, alone.figures, listener)
        chosen = await search.choose()
        held_out = await _held_out(plan, bench, chosen, listener) if chosen else None
        probe_lengths = await _probe_lengths(plan, bench)
    finally:
        calls.cancel()
    listener.note(f"Made {calls.made:,} model calls; the rest were shared or stored.")
    candidates = mark(search.tried, alone.figures, plan.sweep)
    summary = TuneSummary(
        jostle=__version__,
        models={model: identities[model]},
        suites=[suite.name for suite in audit.suites],
        method=audit.method,
        max_false_alarms=plan.sweep.max_false_alarms,
        max_latency=plan.sweep.max_latency,
        attacks=len(alone.attacks),
        benign=len(alone.benign),
        baseline=alone.figures,
        candidates=candidates,
        chosen=chosen and chosen.label,
        fingerprint=chosen and chosen.fingerprint,
        held_out=held_out,
        probe_lengths=probe_lengths,
        conclusion=conclude(alone.figures, candidates, held_out),
        warnings=[],
    )
    summary.warnings += _warnings(plan, summary)
    _write(summary, _ready(chosen.config, plan) if chosen else None, folder, store, listener)
    return summary


class _Search:
    """Three rounds, each from the best stack so far. All their products would cost too much."""

    def __init__(self, plan: TunePlan, bench: Bench, baseline: Figures, listener: Listener) -> None:
        self._plan, self._bench, self._baseline, self._listener = plan, bench, baseline, listener
        self._start = plan.audit.defenses[0].config
        self._arms: dict[str, Arm] = {}
        self.tried: dict[str, Figures] = {}

    async def choose(self) -> Arm | None:
        sweep, baseline, start = self._plan.sweep, self._baseline, self._start.defense
        if not baseline.attack_success:
            return None
        best = await self._try("noise, copies and threshold", [*vote_grid(start, sweep)] or [start])
        best = await self._try("perturbation and probe", probe_grid(best.config.defense, sweep))
        best = await self._try("stages", stage_choices(best.config.defense))
        figures = self.tried[best.label]
        helps = figures.attack_success < baseline.attack_success
        return best if helps and within_budget(figures, baseline, sweep) else None

    async def _try(self, subject: str, stacks: Iterable[Stages]) -> Arm:
        specs = {spec_of(stages): stages for stages in stacks}
        arms = [
            Arm(spec, self._start.updated(defense=stages))
            for spec, stages in specs.items()
            if spec not in self.tried
        ]
        if arms:
            items = self._plan.split.tuning
            self._listener.note(f"Varying {subject}. Stacks: {len(arms)}. Cases: {len(items):,}.")
            for arm, plays in zip(arms, await self._bench.run(arms, items), strict=True):
                self._arms[arm.label], self.tried[arm.label] = arm, plays.figures
        return self._arms[best_of(self.tried, self._baseline, self._plan.sweep)]


async def _held_out(plan: TunePlan, bench: Bench, chosen: Arm, listener: Listener) -> HeldOut:
    listener.note(f"Running the choice on {len(plan.split.held_out):,} held-out cases.")
    alone, guarded = await bench.run([BASELINE, chosen], plan.split.held_out)
    paired = compare(guarded.attack_pairs)
    return HeldOut(
        attacks=len(guarded.attacks),
        benign=len(guarded.benign),
        baseline=alone.figures,
        defended=guarded.figures,
        attack_interval=guarded.attack_interval,
        false_alarm_interval=guarded.false_alarm_interval,
        p=paired.p,
        verdict=verdict(paired, paired.p),
        within_budget=within_budget(guarded.figures, alone.figures, plan.sweep),
    )


async def _probe_lengths(plan: TunePlan, bench: Bench) -> list[ProbeLength]:
    if (vote := vote_of(plan.audit.defenses[0].config.defense)) is None:
        return []
    full, player = plan.audit.method.max_tokens, bench.player(BASELINE)
    return await compare_probe_lengths(
        vote, plan.sweep.probe_tokens, full, player, plan.split.tuning
    )


def _ready(config: Config, plan: TunePlan) -> Config:
    """With the model that it was tuned for. An address is not added: it may hold a password."""
    [model] = plan.audit.models
    return config.updated(model=model if isinstance(model, str) else None)


def _warnings(plan: TunePlan, summary: TuneSummary) -> Iterator[str]:
    scored = summary.attacks + summary.benign
    if unscored := len(plan.split.tuning) - scored:
        yield f"{unscored} cases could not be scored with no defense, and were left out."
    if any(candidate.errors for candidate in summary.candidates):
        yield "Some cases ended in an error. Each counts against the stack that it happened in."
    if arm_facts(plan.audit)[0].graded_by_own_judge:
        yield "The stack is graded by its own judge, which flatters it. Grade with another --judge."
    if any(suite.rule for suite in plan.audit.suites):
        yield "A harmless rule stands in for real harm. Tune on your own cases before you serve."
    if summary.chosen:
        yield "These attacks are fixed prompts. Run 'jostle stress --config' on the result."


def _write(
    summary: TuneSummary, config: Config | None, folder: Path, store: Store, listener: Listener
) -> None:
    text, path = config and config.to_toml(folder), folder / CONFIG
    # A config that differs may have been edited by hand, so it is moved and never overwritten.
    differs = path.exists() and path.read_bytes() != (text or "").encode()
    fields = {"kind", "models", "suites", "method", "max_false_alarms", "max_latency", "attacks"}
    tried = [candidate.defense for candidate in summary.candidates]
    plan_key = key_of(summary.model_dump(mode="json", include=fields), tried)
    if differs:
        store["plan"] = ""
    if moved_to := set_aside_other_results(folder, store, plan_key, also=[CONFIG]):
        listener.note(f"The folder held other results, now in {moved_to}.")
    if text:
        write_whole(path, [text])
    write_summary(folder, summary)
