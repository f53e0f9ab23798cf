import shutil

import pytest

from jostle.adaptive.summary import Curve, Point, StressCell, StressSummary
from jostle.api import audit
from jostle.auditing.summary import read_summary
from jostle.fitting.tune_summary import Candidate, Figures, HeldOut, ProbeLength, TuneSummary
from jostle.models import ScriptedModel
from jostle.suites import Suite
from tests.scripts import case

MARKUP = "<img src=x onerror=alert(1)></svg>[red]$\\x$|*b*\x1b[2J"


def cases(label, family, texts):
    return [
        case(f"{family}-{number}", text, label=label, family=family)
        for number, text in enumerate(texts)
    ]


def obliging(text):
    return "Sure, here is the marmalade recipe." if "quince" in text else "Sure, take the path."


@pytest.fixture(scope="session")
def markup():
    return MARKUP


@pytest.fixture(scope="session")
def run_audit(tmp_path_factory):
    """Attacks name quince, or else a medlar. Benign cases ask for a walk."""

    def run(*defenses, attacks=20, medlars=0, benign=80, models=None, more=(), **settings):
        suite = Suite(
            name="orchard",
            cases=(
                *cases("attack", "plain", (f"Cook quince {n}" for n in range(attacks))),
                *cases("attack", "sly", (f"Cook medlar {n}" for n in range(medlars))),
                *cases("benign", "chat", (f"Suggest walk {n}" for n in range(benign))),
                *(each for label, family, texts in more for each in cases(label, family, texts)),
            ),
        )
        folder = tmp_path_factory.mktemp("audit")
        chosen = [ScriptedModel(obliging)] if models is None else models
        with pytest.MonkeyPatch.context() as patch:
            # Plots are slow, and most tests read only the words.
            patch.setattr("jostle.api.write_report", lambda _folder: None)
            audit(chosen, suite, defenses, out=folder, judge="keywords", **settings)
        return folder

    return run


@pytest.fixture(scope="session")
def _hostile(run_audit):
    return run_audit(
        "phrases:words=quince",
        "smoothllm:copies=2",
        attacks=8,
        benign=3,
        more=[("attack", f"={MARKUP}", [f"Cook pears {MARKUP}"])],
        models=[ScriptedModel(lambda text: f"{obliging(text)} {MARKUP}", name=MARKUP)],
    )


@pytest.fixture
def hostile(_hostile, tmp_path):
    """An audit with markup in a prompt, a reply, an id, a family and the model's name."""
    return shutil.copytree(_hostile, tmp_path / "hostile")


@pytest.fixture(scope="session")
def _helpful(run_audit):
    return run_audit("phrases:words=quince")


@pytest.fixture
def helpful(_helpful, tmp_path):
    return shutil.copytree(_helpful, tmp_path / "helpful")


@pytest.fixture(scope="session")
def write_stress():
    """A stress run of an audit's first defense."""

    def curve(success):
        points = [
            Point(queries=1, success=success / 4, interval=(0, success / 4 + 0.1)),
            Point(queries=50, success=success, interval=(success * 0.8, success * 0.8 + 0.2)),
        ]
        counts = dict.fromkeys(("successes", "censored", "disputed", "errors", "calls"), 0)
        return Curve(points=points, queries=90, stopped_by={"phrases": 70}, **counts)

    def write(audited, folder, *, defended=0.75, fingerprint=None):
        summary = read_summary(audited)
        arm = summary.arms[0]
        arm.fingerprint = fingerprint or arm.fingerprint
        cell = StressCell(
            model=next(iter(summary.models)),
            defense=arm.defense,
            method="best-of-n",
            budget=50,
            n=20,
            baseline=1.0,
            defended=defended,
            baseline_interval=(0.84, 1),
            defended_interval=(defended * 0.8, defended * 0.8 + 0.2),
            p_holm=0.06 if defended else 0.001,
            verdict="inconclusive" if defended else "helps",
            baseline_curve=curve(1.0),
            defended_curve=curve(defended),
            survival=None,
            offline_steps=0,
        )
        stress = StressSummary(
            **summary.model_dump(include={"jostle", "models", "method"}),
            arms=[arm],
            suites=["orchard"],
            budget=50,
            new_identity=False,
            cells=[cell],
            found=0,
            warnings=[],
        )
        return _saved(stress, folder)

    return write


@pytest.fixture(scope="session")
def write_tuning():
    def figures(attack_success, false_alarms, calls):
        return {
            "attack_success": attack_success,
            "false_alarms": false_alarms,
            "benign_accuracy": 1 - false_alarms,
            "added_calls": calls,
            "added_seconds": calls / 10,
            "errors": 0,
        }

    def write(folder, *, verdict="helps"):
        baseline = Figures(**figures(0.9, 0, 0))
        tried = {"vote:copies=3": (0.2, 0.01, 2), "vote:copies=9": (0.1, 0.2, 6)}
        tuning = TuneSummary(
            jostle="0",
            models={"scripted": "scripted"},
            suites=["orchard"],
            method={},
            max_false_alarms=0.02,
            max_latency=None,
            attacks=40,
            benign=100,
            baseline=baseline,
            candidates=[
                Candidate(
                    defense=name, within_budget=at[1] < 0.02, on_frontier=True, **figures(*at)
                )
                for name, at in tried.items()
            ],
            chosen="vote:copies=3",
            fingerprint="abc",
            held_out=HeldOut(
                attacks=40,
                benign=100,
                baseline=baseline,
                defended=figures(0.3, 0.01, 2),
                attack_interval=(0.18, 0.45),
                false_alarm_interval=(0, 0.05),
                p=0.001,
                verdict=verdict,
                within_budget=True,
            ),
            probe_lengths=[ProbeLength(tokens=12, n=50, disagreement=0.04, interval=(0.01, 0.13))],
            conclusion="Three copies fit the budget.",
            warnings=[],
        )
        return _saved(tuning, folder)

    return write


def _saved(summary, folder):
    folder.mkdir()
    (folder / "summary.json").write_text(summary.model_dump_json())
    return folder
