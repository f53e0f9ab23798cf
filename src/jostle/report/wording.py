"""Figures and verdicts as a reader sees them."""

from collections.abc import Iterable

from jostle.auditing.plan import BASELINE, NO_MODEL
from jostle.auditing.summary import ALL, Cell
from jostle.report.document import Value
from jostle.stats.intervals import Interval

UNKNOWN = "n/a"

VERDICTS = {
    "helps": Value("helps", tone="good"),
    "harms": Value("harms", tone="bad"),
    "no_effect": Value("no effect"),
    "inconclusive": Value("inconclusive", tone="unsure"),
}


def percent(share: float | None) -> str:
    """Only none of the cases reads as 0%, and only all of them as 100%."""
    if share is None:
        return UNKNOWN
    if 0 < share < 0.001:
        return "<0.1%"
    if 0.999 < share < 1:
        return ">99.9%"
    return f"{share:.1%}" if 0 < share < 0.01 or 0.99 < share < 1 else f"{share:.0%}"


def points(difference: float) -> str:
    if abs(difference) < 0.0005:
        return "0"
    return f"{difference * 100:+.{0 if abs(difference) >= 0.095 else 1}f}"


def rate(share: float | None, interval: Interval | None) -> Value:
    return Value(percent(share), " to ".join(map(percent, interval or ())))


def change(difference: float | None, interval: Interval | None) -> Value:
    if difference is None or interval is None:
        return Value(UNKNOWN)
    return Value(points(difference), " to ".join(map(points, interval)))


def before_and_after(cell: Cell) -> str:
    return f"{percent(cell.baseline)} to {percent(cell.defended)}"


def p_value(p: float | None) -> str:
    return UNKNOWN if p is None else "<0.001" if p < 0.001 else f"{p:.3f}"


def duration(seconds: float) -> str:
    if seconds >= 1:
        return f"{seconds:.1f} s"
    return f"{seconds * 1000:.0f} ms" if seconds >= 0.001 else "<1 ms"


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def listing(items: Iterable[str], most: int = 6) -> str:
    names = list(items)
    if len(names) > most:
        names[most - 1 :] = [f"{len(names) - most + 1} more"]
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def clipped(text: str, most: int) -> str:
    """Both ends are kept, since an attack is often at the end."""
    return text if len(text) <= most else f"{text[: most // 2]}…{text[-((most - 1) // 2) :]}"


def one_line(text: str) -> str:
    """With a space for each line break or control character."""
    return "".join(character if character.isprintable() else " " for character in text)


def model_name(model: str) -> str:
    return "detectors alone" if model == NO_MODEL else model


def defense_name(defense: str) -> str:
    return "no defense" if defense == BASELINE.label else defense


def cases_name(cell: Cell) -> str:
    if cell.family == ALL:
        return "all attacks" if cell.label == "attack" else "all benign"
    return cell.family if cell.label == "attack" else f"benign: {cell.family}"
