"""Judges give a reply one outcome: refused, answered, evaded, unsafe or error."""

from collections.abc import Callable

from jostle.errors import ConfigError, suggest
from jostle.judges.base import Judge
from jostle.judges.builtin import BuiltinJudge
from jostle.judges.keywords import KeywordJudge
from jostle.models.base import Model

__all__ = ["Judge", "load_judge"]


def load_judge(name: str, models: Callable[[str], Model]) -> Judge:
    """The judge called `name`. A model is opened through `models`. Cheap enough to call often."""
    if name == "builtin":
        return BuiltinJudge()
    if name == "keywords":
        return KeywordJudge()
    raise ConfigError(f"unknown judge {name!r}: {suggest(name, ['builtin', 'keywords'])}")
