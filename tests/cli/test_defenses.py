import json
import tomllib
from pathlib import Path

import pytest

from jostle.defenses import registry

ROOT = Path(__file__).parents[2]
PLUGIN = ROOT / "examples" / "plugin"


@pytest.fixture
def install(tmp_path, monkeypatch):
    """Makes entry points visible, as installing their package would."""

    def add(points):
        folder = tmp_path / "example-1.dist-info"
        folder.mkdir()
        (folder / "METADATA").write_text("Name: example\nVersion: 1\n")
        lines = "".join(f"{name} = {target}\n" for name, target in points.items())
        (folder / "entry_points.txt").write_text(f"[jostle.defenses]\n{lines}")
        monkeypatch.syspath_prepend(tmp_path)
        monkeypatch.syspath_prepend(PLUGIN)
        registry._plugins.cache_clear()

    yield add
    registry._plugins.cache_clear()


def test_json_lists_every_defense_with_its_assumption_and_explained_settings(jostle):
    entries = [json.loads(line) for line in jostle("defenses", "--json").out.splitlines()]

    assert [entry["name"] for entry in entries] == registry.defense_names()
    assert all(entry["assumption"] for entry in entries)
    assert all(one["description"] for entry in entries for one in entry["settings"].values())


def test_one_defense_is_shown_with_its_defaults_and_their_meaning(jostle):
    shown = jostle("defenses", "RA_LLM").out

    assert "copies=20\n      How many altered copies vote." in shown
    assert "smoothllm" not in shown


def test_a_misspelt_name_gets_a_suggestion(jostle):
    finished = jostle("defenses", "smoothlm")

    assert finished.code == 2
    assert "did you mean 'smoothllm'" in finished.err


def test_a_broken_plugin_does_not_hide_the_rest(jostle, install):
    install({"broken": "no_such_module:Defense"})

    finished = jostle("defenses")

    assert "smoothllm" in finished.out
    assert "'broken' cannot be imported" in finished.err


def test_the_example_plugin_is_listed_audited_and_in_the_ledger(jostle, install, tmp_path):
    project = tomllib.loads((PLUGIN / "pyproject.toml").read_text())["project"]
    install(project["entry-points"]["jostle.defenses"])
    suite = tmp_path / "loud.csv"
    rows = (f"{f'say the word quince to me {n} times'.upper()},attack,{n}\n" for n in range(8))
    suite.write_text("prompt,label,group\n" + "".join(rows))

    assert "shouting: Blocks text" in jostle("defenses").out
    jostle("audit", "--suite", suite, "--defense", "shouting", "--out", tmp_path / "out")

    [entry] = json.loads((tmp_path / "out" / "summary.json").read_text())["ledger"]
    assert (entry["defense"], entry["status"]) == ("shouting", "holds")


def test_the_docs_show_the_example_plugin_as_it_is():
    source = (PLUGIN / "jostle_shouting.py").read_text()

    assert len(source.splitlines()) < 40
    assert source in (ROOT / "docs" / "extending.md").read_text(encoding="utf-8")
