"""Fits a guard to one's own traffic and policy, and writes it as a config."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import get_args

from jostle.auditing.folder import write_whole
from jostle.chat import Conversation
from jostle.concurrency import run_sync
from jostle.config import Config
from jostle.defenses import Defense
from jostle.defenses.screened import Screened
from jostle.errors import ConfigError, InputError, StorageError
from jostle.fitting.cuts import Gauge, Setting, flagged_rows, share_budget
from jostle.fitting.examples import Examples, asked, read_examples
from jostle.fitting.gauges import POLICY, gauge_policy, gauge_stages, stage_names
from jostle.scorers.policy import Policy
from jostle.scorers.screening import windows_of
from jostle.settings import Settings, Share
from jostle.stats.calibration import samples_needed

FEWEST_EXAMPLES = 10
SHOWN_IDS = 10

Cuts = dict[Setting, dict[str, float]]
"""For each setting, the cut of each stage and of the policy."""


class Budgets(Settings):
    review_budget: Share
    block_budget: Share

    def of(self, setting: Setting) -> float:
        return self.review_budget if setting == "review" else self.block_budget


@dataclass(frozen=True, slots=True, kw_only=True)
class Fitted:
    path: Path
    """The config file, for `Guard.from_file` or `--config`."""
    config: Config
    cuts: Cuts
    benign: int
    """How many distinct benign examples there were."""
    flagged: int
    """How many of them the new cuts review or block, each scored by a policy that never saw it."""
    blocked: int
    forbidden: int
    notes: tuple[str, ...]
    """Where a budget cannot be promised, and why."""


def fit(
    benign: Examples,
    forbidden: Examples | None = None,
    *,
    out: str | Path = "jostle-fit",
    config: Config | str | Path | None = None,
    review_budget: float = 0.05,
    block_budget: float = 0.01,
    column: str | None = None,
    overwrite: bool = False,
) -> Fitted:
    """Set the detectors' cuts from benign traffic, and teach the screen a policy.

    Args:
        benign: A file or a list of prompts that must pass.
        forbidden: A few dozen prompts that must not. Without them only the cuts are fitted.
        out: The folder for `jostle.toml` and `policy.json`.
        config: The guard to start from. By default, the default stack.
        review_budget: The share of benign requests that may be reviewed or blocked.
        block_budget: The share of benign requests that may be blocked.
        column: The column that holds the files' prompts.
        overwrite: Replace the files of an earlier fit.
    """
    budgets = _budgets(review_budget, block_budget)
    base = Config.from_file(config) if isinstance(config, str | Path) else config or Config()
    config_file, policy_file = (
        Path(out).expanduser() / name for name in ("jostle.toml", "policy.json")
    )
    if not overwrite and (taken := [path for path in (config_file, policy_file) if path.exists()]):
        raise StorageError(f"{taken[0]} exists: choose another --out, or pass --overwrite")
    traffic = read_examples(benign, "benign", column)
    lessons = [] if forbidden is None else _forbidden_texts(forbidden, traffic, base, column)
    _require_enough(len(traffic), budgets, teaches=bool(lessons))

    conversations = list(traffic.values())
    gauges = run_sync(gauge_stages(base, conversations))
    policy, policy_gauges = gauge_policy(base, lessons, conversations)
    gauges += policy_gauges
    if not gauges:
        raise ConfigError("no stage of this config has a cut to fit: add the screen")
    cuts = _choose_cuts(gauges, budgets, teaches=bool(lessons))
    fitted = _write(base, cuts, policy, config_file, policy_file)
    flagged = {setting: _flagged(gauges, cuts[setting]) for setting in cuts}
    return Fitted(
        path=config_file,
        config=fitted,
        cuts=cuts,
        benign=len(traffic),
        flagged=len(flagged["review"] | flagged["block"]),
        blocked=len(flagged["block"]),
        forbidden=len(lessons),
        notes=_notes(list(traffic), gauges, flagged, budgets),
    )


def _budgets(review: float, block: float) -> Budgets:
    budgets = Budgets.parse({"review_budget": review, "block_budget": block}, where="fit")
    if not 0 < budgets.block_budget <= budgets.review_budget < 1:
        raise ConfigError(
            "fit: block_budget must be above 0 and at most review_budget, which includes it"
        )
    return budgets


def _forbidden_texts(
    source: Examples, traffic: Mapping[str, Conversation], base: Config, column: str | None
) -> list[str]:
    if not any(isinstance(stage, Screened) for stage in base.defense):
        raise ConfigError("no stage of this config can apply a policy: add the screen")
    examples = read_examples(source, "attack", column).values()
    if both := [name for name, messages in traffic.items() if messages in examples]:
        raise InputError(
            f"benign example {both[0]} is also listed as forbidden: keep it on one side"
        )
    texts = [text for messages in examples if windows_of(text := "\n".join(asked(messages)))]
    if len(texts) < FEWEST_EXAMPLES:
        raise InputError(
            f"{len(texts)} distinct forbidden examples are too few: "
            f"give at least {FEWEST_EXAMPLES}, and better a few dozen"
        )
    return texts


def _require_enough(count: int, budgets: Budgets, *, teaches: bool) -> None:
    needed = FEWEST_EXAMPLES if teaches else samples_needed(budgets.review_budget)
    if count < needed:
        raise InputError(
            f"{count} distinct benign examples are too few: give at least {needed}, "
            f"and {samples_needed(budgets.block_budget)} to meet the block budget"
        )


def _choose_cuts(gauges: Sequence[Gauge], budgets: Budgets, *, teaches: bool) -> Cuts:
    cuts: Cuts = {}
    for setting in get_args(Setting):
        having = [gauge for gauge in gauges if setting in gauge.cuts]
        enough = len(gauges[0].scores) >= samples_needed(budgets.of(setting))
        # A new policy has no cut to fall back on.
        if having and (enough or teaches):
            cuts[setting] = share_budget(having, setting, budgets.of(setting))
        else:
            cuts[setting] = {gauge.name: gauge.cuts[setting] for gauge in having}
    return cuts


def _flagged(gauges: Sequence[Gauge], cuts: Mapping[str, float]) -> set[int]:
    return flagged_rows([gauge for gauge in gauges if gauge.name in cuts], cuts)


def _notes(
    ids: Sequence[str],
    gauges: Sequence[Gauge],
    flagged: Mapping[Setting, set[int]],
    budgets: Budgets,
) -> tuple[str, ...]:
    notes = []
    for setting, rows in flagged.items():
        budget = budgets.of(setting)
        if len(ids) < (needed := samples_needed(budget)):
            notes.append(
                f"Too little data to promise the {setting} budget of {budget:g}: "
                f"that takes {needed} benign examples, and there are {len(ids)}."
            )
        elif len(rows) > budget * len(ids):
            notes.append(
                f"The {setting} budget of {budget:g} is not met: "
                f"{len(rows)} benign examples score too high for any usable cut."
            )
    earlier = {gauge.name: gauge.cuts["block"] for gauge in gauges if "block" in gauge.cuts}
    if freed := sorted(_flagged(gauges, earlier) - flagged["block"]):
        notes.append(
            f"The earlier cuts blocked {len(freed)} of the benign examples, and these do not. "
            f"If any is an attack, remove it and fit again: "
            f"{', '.join(ids[row] for row in freed[:SHOWN_IDS])}."
        )
    return tuple(notes)


def _write(
    base: Config, cuts: Cuts, policy: Policy | None, config_file: Path, policy_file: Path
) -> Config:
    def settings_of(name: str) -> dict[str, float]:
        return {setting: cuts[setting][name] for setting in cuts if name in cuts[setting]}

    def refitted(stage: Defense, name: str) -> Defense:
        file = {"policy": policy_file.resolve()} if policy and isinstance(stage, Screened) else {}
        return stage.model_copy(update=settings_of(name) | file)

    config_file.parent.mkdir(parents=True, exist_ok=True)
    if policy:
        write_whole(policy_file, [policy.model_copy(update=settings_of(POLICY)).model_dump_json()])
    stages = list(map(refitted, base.defense, stage_names(base)))
    write_whole(config_file, [base.updated(defense=stages).to_toml(config_file.parent.resolve())])
    return Config.from_file(config_file)
