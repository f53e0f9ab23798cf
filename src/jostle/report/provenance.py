"""What was run, exactly enough to run it again."""

import json
import shlex
from collections.abc import Iterable, Mapping
from typing import Any

from jostle.auditing.plan import NO_MODEL, Method
from jostle.auditing.summary import ArmFacts, Summary
from jostle.report.document import Block, Code, Table


def reproduction(summary: Summary) -> list[Block]:
    command: Block = (
        Code(shlex.join(summary.command))
        if summary.command
        else "This audit was given Python objects, which no command can name. It ran with these:"
    )
    return [
        command,
        arm_table(summary.arms),
        setup_table(summary.jostle, summary.models, summary.method),
    ]


def arm_table(arms: Iterable[ArmFacts]) -> Table:
    return Table(
        "Defenses",
        ("Defense", "Fingerprint", "Settings"),
        [(arm.defense, arm.fingerprint, "\n".join(map(_stage, arm.stages))) for arm in arms],
        "A gateway that serves the same guard shows the same fingerprint in its metrics.",
        prose=True,
    )


def setup_table(version: str, models: Mapping[str, str], method: Method) -> Table:
    rows = [
        ("jostle", version),
        *((name, identity) for name, identity in models.items() if name != NO_MODEL),
        ("Method", _settings(method.model_dump())),
    ]
    return Table("Versions and method", ("What", "Which"), rows, prose=True)


def _stage(stage: Mapping[str, Any]) -> str:
    return f"{stage['name']}: {_settings({k: v for k, v in stage.items() if k != 'name'})}"


def _settings(values: Mapping[str, Any]) -> str:
    return ", ".join(
        f"{key}={value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)}"
        for key, value in values.items()
        if value is not None
    )
