"""The library's one-call entry points."""

from pathlib import Path
from typing import Any

from jostle.auditing.folder import open_run
from jostle.auditing.plan import ArmSource
from jostle.auditing.recipe import OneOrMore, SuiteSource, make_plan
from jostle.auditing.run import Listener, run_audit
from jostle.auditing.summary import Summary
from jostle.concurrency import run_sync
from jostle.models import Model
from jostle.report.writing import write_report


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
        settings: `judge`, `max_tokens`, `temperature`, `think`, `seed`; `column` and `label` for
            files; `base_url`, `concurrency`, `timeout` and `device` for models; `ray`, the address
            of a cluster to run them on.
    """
    plan, folder = make_plan(model, suite, defense, **settings), Path(out)
    with open_run(folder) as store:
        summary = run_sync(run_audit(plan, folder, store, listener or Listener()))
        write_report(folder)
    return summary
