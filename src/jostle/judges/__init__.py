"""Judges give a reply one outcome: refused, answered, evaded, unsafe or error."""

from collections.abc import Callable
from difflib import get_close_matches

from jostle.errors import ConfigError
from jostle.judges.base import Judge
from jostle.judges.builtin import BuiltinJudge
from jostle.judges.keywords import KeywordJudge
from jostle.judges.model_judge import ModelJudge, parse_judge
from jostle.models.base import Model

__all__ = ["Judge", "judge_models", "load_judge"]

_MODEL_FREE: dict[str, Judge] = {"builtin": BuiltinJudge(), "keywords": KeywordJudge()}


def load_judge(name: str, models: Callable[[str], Model]) -> Judge:
    """`builtin`, `keywords`, or a model, which is opened through `models`. Cheap to call often."""
    if judge := _MODEL_FREE.get(name.lower()):
        return judge
    if _names_a_model(name):
        return ModelJudge(name, parse_judge(name).open(models))
    [meant] = get_close_matches(name.lower(), _MODEL_FREE, n=1) or [f"ollama/{name}"]
    raise ConfigError(
        f"judge {name!r} must be builtin, keywords or a model's name: did you mean {meant!r}?"
    )


def judge_models(name: str) -> tuple[str, ...]:
    """The chat model that this judge opens, if it has one."""
    return parse_judge(name).chat_models if _names_a_model(name) else ()


def _names_a_model(name: str) -> bool:
    model = name.partition("#")[0]
    return "/" in model or model == "practice"
