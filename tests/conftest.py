import os
from typing import NamedTuple

import pytest
from hypothesis import settings

from jostle.cli import main
from jostle.models import open_model

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("seeded")


class Finished(NamedTuple):
    code: int
    out: str
    err: str


@pytest.fixture
def jostle(capsys):
    """Run the command line in this process."""

    def run(*arguments):
        with pytest.raises(SystemExit) as ended:
            main([str(argument) for argument in arguments])
        return Finished(ended.value.code or 0, *capsys.readouterr())

    return run


@pytest.fixture(scope="session")
def practice_model():
    """The real practice model, loaded once."""
    return open_model("practice")


@pytest.fixture(scope="session")
def ollama_url():
    """Real Ollama, serving `practice` and `smol`."""
    return _server("JOSTLE_TEST_OLLAMA")


@pytest.fixture(scope="session")
def llamacpp_url():
    """Real llama.cpp, serving `practice`."""
    return _server("JOSTLE_TEST_LLAMACPP")


def _server(variable):
    if variable not in os.environ:
        pytest.skip(f"{variable} is not set: run 'scripts/servers.sh start && . .servers/env'")
    return os.environ[variable]
