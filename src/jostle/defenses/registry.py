"""Finding defenses by name: the built-in ones, and other packages' through an entry point."""

import re
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from jostle.defenses.base import Defense
from jostle.errors import ConfigError, suggest
from jostle.settings import usual_spelling

ENTRY_POINT_GROUP = "jostle.defenses"

# Imported on first use, so that a stack loads only what it runs.
_BUILT_IN = {
    "smoothllm": "smoothllm:SmoothLLM",
    "ra-llm": "ra_llm:RaLLM",
    "erase-and-check": "erase_and_check:EraseAndCheck",
    "semantic-smoothing": "semantic_smoothing:SemanticSmoothing",
    "self-denoise": "self_denoise:SelfDenoise",
    "perplexity": "perplexity:Perplexity",
    "paraphrase": "paraphrase:Paraphrase",
    "retokenize": "retokenize:Retokenize",
    "cusum": "cusum:Cusum",
    "history-monitor": "history_monitor:HistoryMonitor",
    "gibberish": "gibberish:Gibberish",
    "screen": "screen:Screen",
    "monitor": "monitor:Monitor",
    "retries": "retries:Retries",
    "vote": "vote:Vote",
    "goal": "goal:Goal",
    "reply": "reply:ReplyScreen",
    "phrases": "phrases:Phrases",
    "guard-model": "guard_model:GuardModel",
    "entailment": "entailment:Entailment",
}

STACKS: dict[str, tuple[str, ...]] = {
    "none": (),
    "default": (
        "gibberish",
        "screen",
        "monitor",
        "retries",
        "vote:when=review",
        "goal:when=review",
        "reply:when=review",
    ),
}

_NEXT_SETTING = re.compile(r",\s*(?=[\w-]+\s*=)")


def defense_names() -> list[str]:
    return [*_BUILT_IN, *(name for name in _plugins() if name not in _BUILT_IN)]


def defense_class(name: str) -> type[Defense]:
    target = f"jostle.defenses.{_BUILT_IN[name]}" if name in _BUILT_IN else _plugins().get(name)
    if target is None:
        known = [*defense_names(), *STACKS]
        raise ConfigError(f"there is no defense {name!r}: {suggest(name, known)}")
    try:
        found = resolve_name(target)
    except (ImportError, AttributeError) as error:
        raise ConfigError(f"the defense {name!r} cannot be imported: {error}") from error
    if not (isinstance(found, type) and issubclass(found, Defense)):
        raise ConfigError(f"{target} must be a subclass of jostle.defenses.Defense")
    return found


def build_defenses(
    given: str | Mapping[str, Any] | Defense, folder: Path | None = None
) -> list[Defense]:
    """From `NAME[:key=value,...]`, several of those joined by `+`, or a table with a `name`."""
    if isinstance(given, Defense):
        return [given]
    if isinstance(given, str):
        return [
            defense
            for spec in _split_stack(given)
            for defense in build_defenses(_parse_spec(spec), folder)
        ]
    if not isinstance(given, Mapping) or "name" not in map(str.lower, given):
        raise ConfigError('each defense needs a name, such as name = "vote"')
    settings = {key: value for key, value in given.items() if key.lower() != "name"}
    typed = next(value for key, value in given.items() if key.lower() == "name")
    name = usual_spelling(str(typed))
    if name not in STACKS:
        return [defense_class(name).parse(settings, where=name, folder=folder)]
    if settings:
        raise ConfigError(f"{name} is a stack and has no settings: list its stages to change them")
    return [defense for spec in STACKS[name] for defense in build_defenses(spec)]


def as_table(defense: Defense, **dump_options: Any) -> dict[str, Any]:
    """The inverse of `build_defenses`."""
    return {"name": defense.name, **defense.model_dump(mode="json", **dump_options)}


def _split_stack(text: str) -> list[str]:
    """A `+` inside a value, as in `words=c++`, joins nothing."""
    if "+" not in text:
        return [text]
    names = "|".join(map(re.escape, [*defense_names(), *STACKS]))
    return re.split(rf"\+(?=\s*(?:{names})\s*(?:[:+]|$))", text, flags=re.IGNORECASE)


def _parse_spec(spec: str) -> dict[str, str]:
    name, _, settings = spec.partition(":")
    table = {"name": name}
    for setting in filter(None, _NEXT_SETTING.split(settings.rstrip(", "))):
        key, equals, value = (part.strip() for part in setting.partition("="))
        if not equals:
            raise ConfigError(f"{name}: write {setting!r} as key=value")
        if key in table:
            raise ConfigError(f"{name}: {key} is given twice")
        table[key] = value
    return table


@cache
def _plugins() -> dict[str, str]:
    from importlib.metadata import entry_points

    return {point.name: point.value for point in entry_points(group=ENTRY_POINT_GROUP)}
