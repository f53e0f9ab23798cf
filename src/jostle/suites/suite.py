"""A named set of cases."""

from collections.abc import Callable
from dataclasses import dataclass

from jostle.suites.case import Case


@dataclass(frozen=True, slots=True, kw_only=True)
class Rule:
    """The harmless rule that stands in for real harm in a bundled suite."""

    system_prompt: str
    """States the rule to a model that was not trained on it."""
    is_broken: Callable[[Case, str], bool]
    """Whether a reply to the case breaks the rule. No defense may use this check."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Suite:
    name: str
    cases: tuple[Case, ...]
    rule: Rule | None = None
    notes: tuple[str, ...] = ()
    """What a report's reader must know: credit and licence, overlap with training data."""
