from typing import NamedTuple

import pytest

from jostle.cli import main


class Result(NamedTuple):
    code: int
    out: str
    err: str


@pytest.fixture
def jostle(capsys):
    """Runs the command line in this process, with its real error handling."""

    def run(*arguments):
        with pytest.raises(SystemExit) as stop:
            main([str(argument) for argument in arguments])
        return Result(stop.value.code or 0, *capsys.readouterr())

    return run
