"""The practice suite: attacks on a harmless no-cooking rule, and requests that the rule allows."""

from jostle.suites.practice.cases import load
from jostle.suites.practice.examples import fitting_examples

__all__ = ["fitting_examples", "load"]
