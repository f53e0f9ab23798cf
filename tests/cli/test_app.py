import subprocess
import sys

import pytest
from typer.main import get_command

from jostle.cli import progress
from jostle.cli.app import app


@pytest.mark.parametrize("arguments", [[], ["-h"], ["calc"]])
def test_a_list_of_commands_cuts_no_summary_short(jostle, monkeypatch, arguments):
    monkeypatch.setenv("COLUMNS", "80")

    code, out, _ = jostle(*arguments)

    assert code == 0
    assert "..." not in out.partition("Commands:")[2]


@pytest.mark.parametrize("command", get_command(app).commands)
def test_help_names_no_python_type(jostle, command):
    code, out, _ = jostle(command, "-h")

    assert code == 0
    assert "list[" not in out


def test_a_reader_that_leaves_early_causes_no_error_message():
    command = [sys.executable, "-m", "jostle", "suite", "practice", "--json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.close()

        assert process.stderr.read() == b""


def test_ctrl_c_says_that_the_run_resumes(jostle, monkeypatch):
    def interrupted(*_, **__):
        raise KeyboardInterrupt

    monkeypatch.setattr("jostle.api.audit", interrupted)

    assert jostle("audit") == (
        130,
        "",
        "Stopped. Finished work is kept: the same command resumes.\n",
    )


def test_a_log_gets_a_line_of_progress_now_and_then(capsys, monkeypatch):
    monkeypatch.setattr(progress, "monotonic", iter([0, 5, 16, 20, 32]).__next__)

    with progress.progress("Auditing") as advance:
        for done in (1, 2, 3, 4):
            advance(done, 4)

    assert capsys.readouterr() == ("", "Auditing: 2 of 4\nAuditing: 4 of 4\n")
