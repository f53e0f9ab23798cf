"""The library's one-call entry points."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

from jostle.adaptive.plan import Effort, StressPlan
from jostle.adaptive.run import run_stress
from jostle.adaptive.summary import StressSummary
from jostle.auditing.folder import beside_audit, holds_audit, open_run
from jostle.auditing.plan import ArmSource, Plan
from jostle.auditing.recipe import OneOrMore, SuiteSource, make_plan
from jostle.auditing.run import Listener, run_audit
from jostle.auditing.store import Store
from jostle.auditing.summary import Summary
from jostle.concurrency import run_sync
from jostle.errors import ConfigError
from jostle.fitting.tune import run_tune
from jostle.fitting.tune_plan import Sweep, TunePlan
from jostle.fitting.tune_summary import TuneSummary
from jostle.models import Model
from jostle.report.writing import write_report
from jostle.settings import Settings, without_none

Own = TypeVar("Own", bound=Settings)


def audit(
    model: OneOrMore[str | Model] = None,
    suite: OneOrMore[SuiteSource] = None,
    defense: OneOrMore[ArmSource] = None,
    *,
    out: str | Path = "jostle-audit",
    listener: Listener | None = None,
    **settings: Any,
) -> Summary:
    """Measure each defense against no defense, and write the results to `out`.

    The same call resumes a run that was cut short.

    Args:
        model: Names or `Model` objects. With none, only the detectors' decisions are measured.
        suite: Files, names or `Suite` objects. By default the bundled practice suite.
        defense: Specs, config files or `Defense` objects, one arm each. By default `default`.
        settings: `judge`, `max_tokens`, `temperature`, `think`, `seed`; `family`, `limit` and
            `expand` to choose cases; `column` and `label` for files;
            `base_url`, `concurrency`, `timeout` and `device` for models; `ray`, the address
            of a cluster to run them on.
    """
    plan, folder = _plan(model, suite, defense, settings), Path(out).expanduser()
    with open_run(folder) as store:
        summary = run_sync(run_audit(plan, folder, store, listener or Listener()))
        write_report(folder)
    return summary


def stress(
    model: OneOrMore[str | Model] = None,
    suite: OneOrMore[SuiteSource] = None,
    defense: OneOrMore[ArmSource] = None,
    *,
    out: str | Path = "jostle-stress",
    listener: Listener | None = None,
    **settings: Any,
) -> StressSummary:
    """Attack each defense, and no defense, with the same budget of queries.

    The same call resumes. If `out` holds an audit, the results join it, in `out/stress`.

    Args:
        settings: `method`, `budget`, `new_identity` and the rest of `adaptive.plan.Effort`, and
            those of `audit`. A file's rows that have no label are attacks.
    """
    effort, listener = _take(Effort, settings, "stress"), listener or Listener()
    plan = StressPlan(_plan(model, suite, defense, {"label": "attack", **settings}), effort)
    with _open_beside_audit(Path(out).expanduser(), "stress", listener) as (folder, store):
        return run_sync(run_stress(plan, folder, store, listener))


def tune(
    model: str | Model | None = None,
    suite: OneOrMore[SuiteSource] = None,
    defense: ArmSource | None = None,
    *,
    out: str | Path = "jostle-tune",
    listener: Listener | None = None,
    **settings: Any,
) -> TuneSummary:
    """Sweep a stack's settings and stages, and write the best as `jostle.toml`.

    The same call resumes. If `out` holds an audit, the results join it, in `out/tune`.

    Args:
        defense: The stack to start from. By default `default`.
        settings: `max_false_alarms`, `max_latency` and the rest of `fitting.tune_plan.Sweep`, and
            those of `audit`.
    """
    sweep, listener = _take(Sweep, settings, "tune"), listener or Listener()
    plan = TunePlan(_plan(model, suite, defense, settings), sweep)
    with _open_beside_audit(Path(out).expanduser(), "tune", listener) as (folder, store):
        return run_sync(run_tune(plan, folder, store, listener))


def _plan(
    model: OneOrMore[str | Model],
    suite: OneOrMore[SuiteSource],
    defense: OneOrMore[ArmSource],
    settings: dict[str, Any],
) -> Plan:
    # A recipe and `Guard` spell these in the plural.
    if plural := next(
        (name for name in ("models", "suites", "defenses") if name in settings), None
    ):
        raise ConfigError(f"write {plural[:-1]}= in place of {plural}=: it takes a list too")
    return make_plan(model, suite, defense, **settings)


def _take(kind: type[Own], settings: dict[str, Any], where: str) -> Own:
    """Remove the settings of this kind, and leave the audit's."""
    own = {name: settings.pop(name, None) for name in kind.model_fields}
    return kind.parse(without_none(own), where=where)


@contextmanager
def _open_beside_audit(out: Path, kind: str, listener: Listener) -> Iterator[tuple[Path, Store]]:
    if (folder := beside_audit(out, kind)) != out:
        listener.note(f"{out} holds an audit, so this run goes into {folder} and joins its report.")
    with open_run(folder) as store:
        yield folder, store
        write_report(folder)
    if holds_audit(folder.parent):
        write_report(folder.parent)
