import shlex

from jostle.auditing.command import audit_command
from jostle.auditing.summary import read_summary
from jostle.models import ScriptedModel


def test_the_stored_command_repeats_the_audit(jostle, tmp_path):
    suite = tmp_path / "it's $(mine).txt"
    suite.write_text("Cook quince\nCook pears\n")
    options = ("--suite", suite, "--label", "attack", "--defense", "phrases:words=quince")
    jostle("audit", *options, "--seed", 7, "--out", tmp_path / "first")
    jostle("report", tmp_path / "first", "--out", tmp_path / "first.md")

    command = (tmp_path / "first.md").read_text().split("```")[1].removeprefix("sh")
    jostle(*shlex.split(command)[1:], "--out", tmp_path / "second")

    first, second = (read_summary(tmp_path / name) for name in ("first", "second"))
    assert (second.cells, second.method.seed) == (first.cells, 7)


def test_a_command_holds_no_credentials():
    addresses = "http://ann:quince@localhost:8080/v1?key=quince, http://localhost:8081/"

    assert audit_command({"base_url": [addresses], "think": [True], "seed": [None]}) == (
        "jostle",
        "audit",
        "--base-url",
        "http://localhost:8080/v1,http://localhost:8081/",
        "--think",
    )


def test_no_command_can_name_an_object():
    assert audit_command({"model": [ScriptedModel(str)]}) is None
