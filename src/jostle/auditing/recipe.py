"""Making a plan from what a user gave: arguments first, then a config's `[audit]` table."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, TypeAlias, TypeVar

from pydantic import Field

from jostle.auditing.command import audit_command
from jostle.auditing.plan import Arm, ArmSource, Method, Plan
from jostle.config import Config
from jostle.defenses import Defense
from jostle.defenses.base import ModelName
from jostle.errors import ConfigError
from jostle.models import Model
from jostle.models.catalog import check_model_name
from jostle.settings import Listed, without_none
from jostle.suites import Label, Suite, load_suite
from jostle.suites.selection import select, with_families

Given = TypeVar("Given")
OneOrMore: TypeAlias = Given | Iterable[Given] | None
SuiteSource = str | Path | Suite

_CONNECTION = ("base_url", "concurrency", "timeout", "device")


class Recipe(Method):
    """The `[audit]` table of a config file."""

    models: tuple[ModelName, ...] = ()
    """The models to audit."""
    suites: tuple[str, ...] = ()
    """Files, bundled suites or public sets."""
    defenses: tuple[str, ...] = ()
    """One arm each. They stand in place of the file's own stack, unless it lists one."""
    expand: Listed[str] = ()
    """Bundled attack families in which each attack's `goal` is played as well."""
    family: Listed[str] = ()
    """Play only these families."""
    limit: int | None = Field(default=None, ge=1)
    """Play only the first so many cases of each family."""


def make_plan(
    models: OneOrMore[str | Model] = None,
    suites: OneOrMore[SuiteSource] = None,
    defenses: OneOrMore[ArmSource] = None,
    *,
    column: str | None = None,
    label: Label | None = None,
    command: tuple[str, ...] | None = None,
    ray: str | None = None,
    **settings: Any,
) -> Plan:
    """`settings` are those of `Recipe`, and `base_url`, `concurrency`, `timeout` and `device`."""
    given = without_none(settings)
    connection = {key: given.pop(key) for key in _CONNECTION if key in given}
    targets: list[str | Model] = listed(models)
    suites, defenses = listed(suites), listed(defenses)
    single = {"column": column, "label": label, **given, "base_url": connection.get("base_url")}
    options = {"model": targets, "suite": suites, "defense": defenses, **single}
    command = command or audit_command({name: listed(value) for name, value in options.items()})
    arms = [Arm.of(source) for source in defenses]
    configs = [arm.config for arm in arms]
    recipe, folder = _recipe(arms)
    recipe = Recipe.parse({**dict(recipe), **given}, where="audit")
    arms = [arm for arm in arms if not _is_only_a_recipe(arm.config)]
    arms += (Arm.of(spec) for spec in recipe.defenses)
    chosen = targets or recipe.models or dict.fromkeys(c.model for c in configs if c.model)
    sources = suites or [_beside(folder, name) for name in recipe.suites]
    if not (chosen or sources):
        raise ConfigError("there is nothing to audit: pass --model, --suite or both")
    base = next((config for config in configs if config.base_url), (configs or [Config()])[0])
    loaded = (
        source if isinstance(source, Suite) else load_suite(source, column=column, label=label)
        for source in sources or ["practice"]
    )
    widened = [with_families(suite, recipe.expand) for suite in loaded]
    return Plan(
        models=tuple(check_model_name(m) if isinstance(m, str) else m for m in chosen),
        defenses=tuple(arms or [Arm.of("default")]),
        suites=tuple(select(widened, recipe.family, recipe.limit)),
        method=Method(**recipe.model_dump(include=set(Method.model_fields))),
        options=base.updated(**connection).model_options,
        command=command,
        ray=ray,
    )


def listed(given: OneOrMore[Given]) -> list[Given]:
    # Settings can be iterated, over their fields, but each is one thing.
    if isinstance(given, Iterable) and not isinstance(given, str | Defense | Config):
        return list(given)
    return [] if given is None else [given]


def _recipe(arms: Sequence[Arm]) -> tuple[Recipe, Path]:
    holders = [arm for arm in arms if arm.config.audit]
    if not holders:
        return Recipe(), Path()
    if any(arm.config.audit != holders[0].config.audit for arm in holders):
        raise ConfigError("the config files have different [audit] tables: keep one")
    label = holders[0].label
    return Recipe.parse(holders[0].config.audit, where=f"{label} [audit]"), Path(label).parent


def _is_only_a_recipe(config: Config) -> bool:
    return "defenses" in config.audit and "defense" not in config.model_fields_set


def _beside(folder: Path, name: str) -> str | Path:
    return folder / name if (folder / name).is_file() else name
