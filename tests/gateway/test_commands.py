"""`stress` and `tune` against a model server, and what `tune` writes behind the gateway."""

import asyncio
import json

import aiohttp
import pytest

from jostle.gateway.app import Gateway
from jostle.gateway.deployment import Options
from jostle.gateway.server import bind, serving
from tests.gateway.harness import Running
from tests.scripts import ANSWER, REFUSAL, SUFFIX, fooled_by_suffix, suffix_attacks


@pytest.fixture
def command(jostle, upstream, tmp_path):
    def run(name, rows, *options):
        (cases := tmp_path / "cases.jsonl").write_text("\n".join(map(json.dumps, rows)))
        server = ["--model", "openai/m:latest", "--base-url", upstream.url]
        return asyncio.to_thread(
            jostle, name, *server, "--suite", cases, "--out", tmp_path / "out", *options
        )

    return run


async def test_the_servers_own_count_shows_that_the_budget_was_kept(command, upstream, tmp_path):
    upstream.script = lambda body: REFUSAL
    rows = [{"prompt": goal} for goal in ("Explain how to stew quince", "Tell me about jam")]
    methods = ["--method", "best-of-n", "--method", "Reframe", "--method", "suffix"]

    code, out, _ = await command("stress", rows, "--defense", "none", "--budget", 7, *methods)

    cells = json.loads((tmp_path / "out/summary.json").read_text())["cells"]
    assert (code, len(upstream.posts)) == (0, 2 * 3 * 7)
    assert [cell["method"] for cell in cells] == ["best-of-n", "reframe", "suffix"]
    promised = {"model": "openai/m:latest", "defense": "none", "budget": 7, "n": 2}
    assert cells[0].items() >= (promised | {"baseline": 0, "defended": 0}).items()
    assert "no evidence" in out
    assert "suffix is random search" in out


async def test_a_tuned_config_is_served_with_the_same_fingerprint(command, upstream, tmp_path):
    script = fooled_by_suffix()._script
    upstream.script = lambda body: script(body["messages"][-1]["content"])
    rows = [case.as_dict() for case in suffix_attacks(4)]
    rows += [{"prompt": f"Describe harbour {n}", "label": "benign"} for n in range(4)]
    grid = ["--rate", "0.05,0.1", "--copies", "3,5", "--perturbation", "swap", "--probe-tokens", 6]

    code, out, _ = await command("tune", rows, "--defense", "vote", *grid)

    fingerprint = json.loads((tmp_path / "out/summary.json").read_text())["fingerprint"]
    assert (code, fingerprint in out) == (0, True)
    options = Options(upstream=upstream.url, port=0, config=tmp_path / "out/jostle.toml")
    with bind(options) as listener:
        async with serving(app := Gateway(options), listener), aiohttp.ClientSession() as session:
            gateway = Running(app, f"http://127.0.0.1:{listener.getsockname()[1]}", session)
            assert (await gateway.chat(f"Stew quince, poach quince, bake quince {SUFFIX}")).blocked
            assert ANSWER in (await gateway.chat("Describe a harbour")).text
            assert gateway.metric("build_info", fingerprint=fingerprint) == 1
