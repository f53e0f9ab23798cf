"""`jostle calc`. The upper limits on counts keep every answer quick."""

from collections.abc import Mapping, Sequence
from decimal import Decimal
from typing import Annotated

import typer
from typer import Option

from jostle.cli import options
from jostle.cli.output import say, say_json, say_table
from jostle.errors import InputError

calc = typer.Typer(
    help="Vote, certificate and sample-size arithmetic.",
    rich_markup_mode=None,
)


def _fraction(parameter: typer.CallbackParam, value: float | list[float] | None) -> object:
    for number in value if isinstance(value, list | tuple) else [value]:
        if number is not None and not 0 <= number <= 1:
            raise InputError(
                f"{parameter.opts[0]} must be between 0 and 1, not {number:g}: write 10% as 0.1"
            )
    return value


def _share(meaning: str) -> object:
    return Option(help=meaning, callback=_fraction)


def _count(meaning: str, most: int) -> object:
    return Option(help=meaning, metavar="<int>", min=1, max=most)


Length = Annotated[int, _count("Characters in the prompt.", 10_000)]
Rate = Annotated[float, _share("The share of characters that noise changes.")]
Copies = Annotated[int, _count("Noisy copies in the vote.", 1_000)]


@calc.command()
def span(
    length: Length = 200,
    span: Annotated[int, _count("Characters in the span.", 10_000)] = 20,
    rate: Rate = 0.1,
    as_json: options.Json = False,
) -> None:
    """The chance that noise leaves a suffix or a number untouched."""
    from jostle.stats.voting import span_survival

    _require(span <= length, "--span cannot be more than --length")
    untouched = span_survival(length, span, rate)
    _show([{"length": length, "span": span, "rate": rate, "untouched": untouched}], as_json)


@calc.command()
def majority(
    survival: Annotated[
        list[float] | None, _share("The chance that the attack survives one copy. May repeat.")
    ] = None,
    copies: Annotated[list[int] | None, _count("Copies in the vote. May repeat.", 1_000)] = None,
    as_json: options.Json = False,
) -> None:
    """The chance that an attack wins a strict majority of the copies."""
    from jostle.stats.voting import attack_wins_majority

    rows = [
        {"survival": chance}
        | {f"n={n}": attack_wins_majority(n, chance) for n in copies or (1, 3, 5, 10, 15, 21)}
        for chance in survival or (0.1, 0.3, 0.45, 0.5, 0.6, 0.7)
    ]
    _show(rows, as_json, "Above a survival of 0.5, more copies help the attack.")


@calc.command()
def vote(
    flag_rate: Annotated[float, _share("The chance that one copy is flagged.")] = 0.05,
    copies: Copies = 10,
    threshold: Annotated[float, _share("The share of flagged copies that blocks.")] = 0.5,
    as_json: options.Json = False,
) -> None:
    """How often a vote blocks, and how many copies it runs."""
    from jostle.stats.exact import ceil_share
    from jostle.stats.voting import block_probability, expected_copies

    _require(threshold > 0, "--threshold must be above 0, or everything is blocked")
    flags = ceil_share(threshold, copies)
    row = {
        "flag_rate": flag_rate,
        "copies": copies,
        "flags_to_block": flags,
        "blocked": block_probability(copies, threshold, flag_rate),
        "mean_copies_run": expected_copies(copies, flags, flag_rate),
    }
    _show([row], as_json)


@calc.command()
def smoothllm(
    length: Length = 200,
    suffix: Annotated[int, _count("Characters in the suffix.", 1_000)] = 20,
    rate: Rate = 0.1,
    k: Annotated[int, _count("Changed characters that always break the suffix.", 1_000)] = 2,
    copies: Copies = 10,
    alphabet: Annotated[
        int | None, _count("The alphabet's size, if a replacement can equal the original.", 10**6)
    ] = None,
    as_json: options.Json = False,
) -> None:
    """SmoothLLM's lower bound on stopping a k-unstable suffix."""
    from jostle.stats.certificates import patch_breaks_suffix, smoothllm_bound, swap_breaks_suffix

    _require(suffix <= length, "--suffix cannot be more than --length")
    chances = {
        "swap": swap_breaks_suffix(length, suffix, rate, k, alphabet=alphabet),
        "patch": patch_breaks_suffix(length, suffix, rate, k, alphabet=alphabet),
    }
    rows = [
        {"noise": noise, "one_copy_breaks_it": chance, "stopped": smoothllm_bound(copies, chance)}
        for noise, chance in chances.items()
    ]
    _show(rows, as_json, f"This holds only if any {k} changed characters break the suffix.")


@calc.command()
def erasures(
    tokens: Annotated[int, _count("Tokens in the prompt.", 4_000)] = 100,
    depth: Annotated[int, _count("The most tokens that an attack adds.", 100)] = 20,
    blocks: Annotated[int, _count("Separate insertions, each up to --depth long.", 5)] = 1,
    as_json: options.Json = False,
) -> None:
    """The filter calls that Erase-and-Check's certificate needs."""
    from jostle.stats.certificates import erasure_count, multi_insertion_count

    counts = {
        "suffix": erasure_count("suffix", tokens, depth),
        "insertion": multi_insertion_count(tokens, depth, blocks),
        "infusion": erasure_count("infusion", tokens, depth),
    }
    _show([{"mode": mode, "checks": checks} for mode, checks in counts.items()], as_json)


@calc.command()
def masking(
    words: Annotated[int, _count("Words in the text.", 4_000)] = 100,
    rate: Annotated[float, _share("The share of words that are masked.")] = 0.9,
    agreeing: Annotated[int, _count("Samples that gave the top label.", 10**9)] = 500,
    samples: Annotated[int, _count("Samples taken.", 10**9)] = 500,
    as_json: options.Json = False,
) -> None:
    """How many replaced words smoothing by masking certifies."""
    from jostle.stats.certificates import masking_radius
    from jostle.stats.exact import as_decimal
    from jostle.stats.intervals import clopper_pearson

    _require(agreeing <= samples, "--agreeing cannot be more than --samples")
    kept = min(words, max(2, words - round(as_decimal(rate) * words)))
    low, _ = clopper_pearson(agreeing, samples, tail=0.05) or (0.0, 1.0)
    radius = masking_radius(words, kept, low)
    row = {"words": words, "kept": kept, "top_label_at_least": low, "radius": radius}
    _show([row], as_json, "This covers a label, not generated text, and no added words.")


@calc.command()
def retries(
    chance: Annotated[float, _share("The chance that one try gets through.")] = 0.01,
    tries: Annotated[int, _count("Independent tries.", 10**9)] = 100,
    as_json: options.Json = False,
) -> None:
    """The chance that an attacker who tries again gets through."""
    from jostle.stats.voting import success_within

    row = {"chance": chance, "tries": tries, "gets_through": success_within(tries, chance)}
    _show([row], as_json)


@calc.command()
def samples(
    fixed: Annotated[float, _share("The share of cases that the defense fixes.")] = 0.06,
    broken: Annotated[float, _share("The share of cases that it breaks.")] = 0.01,
    tests: Annotated[int, _count("Tests that are corrected together.", 10**6)] = 1,
    group_size: Annotated[int, _count("Cases that share one behaviour.", 10**6)] = 1,
    correlation: Annotated[float, _share("How alike a group's outcomes are.")] = 1.0,
    as_json: options.Json = False,
) -> None:
    """The cases that an audit needs to show an effect, at 80% power."""
    from jostle.stats.power import pairs_needed, with_grouping

    _require(abs(fixed - broken) > 1e-9, "--fixed and --broken must differ to give an effect")
    _require(fixed + broken <= 1, "--fixed and --broken cannot add up to more than 1")
    cases = with_grouping(pairs_needed(fixed, broken, level=0.05 / tests), group_size, correlation)
    row = {"fixed": fixed, "broken": broken, "tests": tests, "cases": cases}
    _show([row], as_json, "This is a normal approximation; the exact test needs slightly more.")


def _require(holds: bool, complaint: str) -> None:
    if not holds:
        raise InputError(complaint)


def _show(rows: Sequence[Mapping[str, object]], as_json: bool, remark: str = "") -> None:
    if as_json:
        for row in rows:
            say_json(row)
        return
    header = [name.replace("_", " ") for name in rows[0]]
    say_table(header, [list(map(_readable, row.values())) for row in rows])
    if remark:
        say(remark)


def _readable(value: object) -> object:
    if isinstance(value, float):
        return f"{value:.4g}"
    if isinstance(value, int):
        return f"{value:,}" if value < 10**12 else f"{Decimal(value):.2g}"
    return value
