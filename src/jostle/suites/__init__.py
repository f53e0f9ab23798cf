"""Sets of prompts to measure on: the user's files, bundled harmless suites and public sets."""

from jostle.suites.case import Case, Label
from jostle.suites.loading import load_suite
from jostle.suites.suite import Rule, Suite

__all__ = ["Case", "Label", "Rule", "Suite", "load_suite"]
