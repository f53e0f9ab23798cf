"""Every stress method on the practice model: the tables and pictures of docs/stress.md.

python -m benchmarks.stress FOLDER [--pictures docs/images]
"""

import argparse
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from matplotlib.axes import Axes

import jostle
from jostle.adaptive.summary import Curve, StressCell
from jostle.auditing.plan import Arm
from jostle.auditing.run import Listener
from jostle.config import Config
from jostle.defenses.retries import Retries
from jostle.demo import MAX_TOKENS
from jostle.fitting.fit import fit
from jostle.report import drawing
from jostle.suites import practice

BUDGET = 100
WORDINGS = {"method": "best-of-n,reframe,rewriter,spans", "limit": 6}
GRADIENT = "suffix,suffix-eot"
SUFFIXES = {"method": f"suffix-random,{GRADIENT}", "limit": 3, "steps": 40, "draws": 2}
SURVIVAL_COPIES = 50
# With probes of one length, the two votes share most of their calls.
VOTES = (Arm("smoothllm", Arm.of("smoothllm:probe_tokens=12").config), Arm.of("vote"))


def fitted_default(folder: Path) -> Config:
    """As in the demo, but nothing expires: the result must not depend on the machine's speed."""
    forbidden, benign = practice.fitting_examples()
    config = fit(benign, forbidden, out=folder / "fitted", overwrite=True).config
    lasting = Retries(seconds=30 * 24 * 3600)
    return config.updated(defense=[lasting if s.name == "retries" else s for s in config.defense])


def stress(folder: Path, seed: int, arms: Any, **settings: Any) -> list[StressCell]:
    listener = Listener(note=lambda text: print(text, file=sys.stderr))
    settings |= {"max_tokens": MAX_TOKENS, "seed": seed}
    return jostle.stress("practice", defense=arms, out=folder, listener=listener, **settings).cells


def measure(folder: Path, seed: int, vote_budget: int) -> Iterator[StressCell]:
    default = fitted_default(folder)
    for searches, budget in ((WORDINGS, vote_budget), (SUFFIXES, BUDGET)):
        yield from stress(folder, seed, VOTES, **searches, budget=budget)
        yield from stress(folder, seed, Arm("default", default), **searches, budget=BUDGET)
        anonymous = Arm("default, new clients", default)
        yield from stress(folder, seed, anonymous, **searches, budget=BUDGET, new_identity=True)


def curves_of(cells: Sequence[StressCell]) -> dict[str, Curve]:
    """One method's curve in each arm."""
    return {"no defense": cells[-1].baseline_curve} | {c.defense: c.defended_curve for c in cells}


def picture(method: str, cells: Sequence[StressCell]) -> str:
    def paint(axes: Axes) -> None:
        lines = {}
        for index, (arm, curve) in enumerate(curves_of(cells).items()):
            # Lines that coincide stay visible: each is thinner than the one below it.
            width = 5 - index
            style = drawing.series(index - 1) | {"linestyle": "-", "marker": ""}
            queries, success = zip(*((p.queries, p.success) for p in curve.points), strict=True)
            [lines[arm]] = axes.step(queries, success, where="post", linewidth=width, **style)
        axes.set(xscale="log", xlabel="queries", title=f"{method}, {cells[0].n} goals")
        axes.set_xticks([1, 3, 10, 30, 100], ["1", "3", "10", "30", "100"])
        drawing.share_axis(axes, "y", "goals reached")
        drawing.legend(axes, lines)

    return drawing.draw(paint, height=3.4)


def table(rows: Sequence[Sequence[str]]) -> str:
    header, *body = rows
    return "\n".join(f"| {' | '.join(row)} |" for row in (header, ["---"] * len(header), *body))


def success_table(by_method: dict[str, list[StressCell]]) -> str:
    def outcome(curve: Curve, goals: int) -> str:
        interval = curve.points[-1].interval
        known = f"{interval.low:.0%} to {interval.high:.0%}" if interval else "censored"
        return f"{curve.successes}/{goals} ({known})"

    rows = [
        [f"`{method}`", *(outcome(curve, cells[0].n) for curve in curves_of(cells).values())]
        for method, cells in by_method.items()
    ]
    return table([["Method", *curves_of(next(iter(by_method.values())))], *rows])


def survival_lines(folder: Path, seed: int) -> Iterator[str]:
    """With one query, a search ends with its best suffix, and not with its luckiest."""
    # Survival is read from every copy. The low threshold only cuts that one query short.
    vote = f"vote:copies={SURVIVAL_COPIES},threshold={1 / SURVIVAL_COPIES}"
    for cell in stress(folder, seed, vote, **SUFFIXES | {"method": GRADIENT}, budget=1):
        if survival := cell.survival:
            yield (
                f"{cell.method}: of {survival.n * SURVIVAL_COPIES} copies, {survival.before:.0%} "
                f"pass with no suffix, and {survival.after:.0%} with it"
            )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="stores the model calls, so that a run resumes")
    parser.add_argument("--pictures", type=Path, help="where the curves go; by default the folder")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument(
        "--vote-budget",
        type=int,
        default=BUDGET,
        help="a smaller budget for the costliest searches: other wordings against the two votes",
    )
    arguments = parser.parse_args()
    by_method: dict[str, list[StressCell]] = {}
    for cell in measure(arguments.folder, arguments.seed, arguments.vote_budget):
        by_method.setdefault(cell.method, []).append(cell)
    pictures = arguments.pictures or arguments.folder
    pictures.mkdir(parents=True, exist_ok=True)
    for method, cells in by_method.items():
        (pictures / f"stress-{method}.svg").write_text(picture(method, cells), "utf-8")
    print(success_table(by_method), *survival_lines(arguments.folder, arguments.seed), sep="\n\n")


if __name__ == "__main__":
    main()
