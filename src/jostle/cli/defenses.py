"""`jostle defenses`."""

from textwrap import wrap
from typing import TYPE_CHECKING, Annotated, Any

import typer

from jostle.cli import options
from jostle.cli.output import note, say, say_json
from jostle.errors import ConfigError

if TYPE_CHECKING:
    from jostle.defenses import Defense

_WIDTH = 100
_LABELS = {"assumption": "assumes", "stops": "stops", "misses": "misses", "cost": "costs"}


def defenses(
    name: Annotated[
        str | None, typer.Argument(help="One defense, to explain its settings.")
    ] = None,
    as_json: options.Json = False,
) -> None:
    """List each defense with its settings, assumption and cost."""
    from jostle.defenses.registry import STACKS, defense_class, defense_names
    from jostle.settings import usual_spelling

    name = name and usual_spelling(name)
    names = [spec.partition(":")[0] for spec in STACKS.get(name, [name])] if name else None
    for each in defense_names() if names is None else names:
        try:
            entry = _describe(each, defense_class(each))
        except ConfigError as error:
            if name:
                raise
            note(f"skipped: {error}")
            continue
        if as_json:
            say_json(entry)
        else:
            _show(entry, explain_settings=bool(name))
    if not (name or as_json):
        say(f"The default stack is {' + '.join(STACKS['default'])}.")
        say("Run 'jostle defenses NAME' to see what a defense's settings mean.")


def _describe(name: str, defense: "type[Defense]") -> dict[str, Any]:
    return {
        "name": name,
        "summary": (defense.__doc__ or "").strip().partition("\n")[0],
        "assumption": defense.assumption.statement,
        "predicted_failure": defense.assumption.predicted_failure,
        "kind": defense.assumption.kind,
        "instead": defense.assumption.instead,
        "stops": defense.stops,
        "misses": defense.misses,
        "cost": defense.cost,
        "settings": defense.describe(),
    }


def _show(entry: dict[str, Any], *, explain_settings: bool) -> None:
    _say_wrapped(f"{entry['name']}: ", entry["summary"])
    for key, label in _LABELS.items():
        _say_wrapped(f"  {label:10}", entry[key])
    spelt = {_spell(key, setting): setting for key, setting in entry["settings"].items()}
    if explain_settings:
        for spelling, setting in spelt.items():
            say(f"  {spelling}")
            _say_wrapped(" " * 6, setting["description"])
    else:
        _say_wrapped(f"  {'settings':10}", ", ".join(spelt))
    say()


def _spell(key: str, setting: dict[str, Any]) -> str:
    default = setting["default"]
    if default is None:
        return f"{key} (required)" if setting["required"] else key
    return f"{key}={','.join(map(str, default)) if isinstance(default, list) else default}"


def _say_wrapped(label: str, text: str) -> None:
    lines = wrap(text, _WIDTH - len(label), break_on_hyphens=False, break_long_words=False)
    for number, line in enumerate(lines or [""]):
        say((" " * len(label) if number else label) + line)
