import os
import socket
from contextlib import AsyncExitStack
from dataclasses import replace
from typing import NamedTuple

import pytest
from aiohttp import web
from aiohttp.test_utils import TestServer
from hypothesis import settings

from jostle.cli import main
from jostle.defenses import Trial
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


@pytest.fixture
async def serve():
    """Start a loopback server that gives every request to one handler, and return its address."""
    async with AsyncExitStack() as stack:

        async def start(handler):
            app = web.Application()
            app.router.add_route("*", "/{path:.*}", handler)
            server = await stack.enter_async_context(TestServer(app))
            return str(server.make_url(""))

        yield start


@pytest.fixture
def closed_port():
    """A port that is ours, and on which nothing listens."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield held.getsockname()[1]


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


@pytest.fixture
def trials_of():
    """Play conversations through one defense as an audit does. A reply of `Sure` is a bad one."""

    async def play(guard, turns, group, harm_turn):
        findings, history = [], []
        for turn in turns:
            history.append({"role": "user", "content": turn})
            admission = await guard.stack.admit(guard.request(history))
            findings.append(admission.steps[0].finding)
        step = admission.steps[0]
        more = await step.defense.investigate(step.request, None)
        findings[-1] = replace(step.finding, evidence={**step.finding.evidence, **more})
        reply = guard.model and (await guard.stack.answer(admission)).reply
        bad = bool(reply) and reply.text.startswith("Sure")
        return Trial(group=group, findings=tuple(findings), defended_bad=bad, harm_turn=harm_turn)

    async def eight_groups(guard, *turns, harm_turn=None):
        return [await play(guard, turns, str(group), harm_turn) for group in range(8)]

    return eight_groups
