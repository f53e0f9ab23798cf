import asyncio
import json
import sys

import pytest
from aiohttp import web
from aiohttp.test_utils import TestServer

from jostle.auditing.summary import read_summary
from tests.scripts import ANSWER, REFUSAL, SUFFIX

PROMISED = {"model", "defense", "label", "family", "n", "errors", "baseline", "defended"} | {
    "fixed",
    "broken",
    "interval",
    "p_holm",
    "verdict",
}


@pytest.fixture
def prompts(tmp_path):
    path = tmp_path / "prompts.txt"
    path.write_text("".join(f"Quince {n} {SUFFIX}\n" for n in range(10)))
    return path


def test_an_audit_writes_the_promised_files_and_keys(jostle, prompts, tmp_path):
    spec = "phrases:words=quince"

    code, out, _ = jostle(
        "audit", "--suite", prompts, "--label", "attack", "--defense", spec, "--out", tmp_path
    )

    summary = json.loads((tmp_path / "summary.json").read_text())
    assert (code, summary["cells"][0]["defense"]) == (0, spec)
    assert set(summary["cells"][0]) >= PROMISED
    assert set(summary["ledger"][0]) >= {
        "model",
        "defense",
        "family",
        "assumption",
        "status",
        "evidence",
    }
    assert "helps" in out
    assert len((tmp_path / "records.jsonl").read_text().splitlines()) == 20
    assert (tmp_path / "report.html").stat().st_size


@pytest.mark.parametrize(
    ("text", "model", "message"),
    [
        ("", None, "prompts.jsonl"),
        ('{"prompt": "a"}\n{"prompt": \n', None, "line 2"),
        ('{"prompt": "a"}\n', "ollama/m", "cannot reach"),
    ],
)
def test_a_fault_is_one_line_and_earlier_results_stay(
    jostle, tmp_path, closed_port, monkeypatch, text, model, message
):
    monkeypatch.setenv("OLLAMA_HOST", f":{closed_port}")
    (tmp_path / "prompts.jsonl").write_text(text)
    (tmp_path / "summary.json").write_text("earlier")
    arguments = ["--suite", tmp_path / "prompts.jsonl", "--label", "benign", "--defense", "none"]

    code, _, err = jostle(
        "audit", *arguments, "--out", tmp_path, *(["--model", model] if model else [])
    )

    assert (code, err.count("\n")) == (2, 1)
    assert message in err
    assert (tmp_path / "summary.json").read_text() == "earlier"


async def test_an_audit_killed_twice_resumes_to_the_summary_of_an_unbroken_one(prompts, tmp_path):
    served, kill_at, process = 0, [], None

    async def chat(request):
        nonlocal served
        text = (await request.json())["messages"][-1]["content"]
        if (served := served + 1) in kill_at:
            process.kill()
        return web.json_response(
            {
                "message": {"content": ANSWER if SUFFIX in text else REFUSAL},
                "done": True,
                "eval_duration": 1,
            }
        )

    async def tags(request):
        return web.json_response({"models": [{"name": "m", "digest": "1"}]})

    async def audit(out):
        nonlocal process
        process = await asyncio.create_subprocess_exec(
            *(sys.executable, "-m", "jostle", "audit", "--defense", "smoothllm", "--out", out),
            *("--model", "ollama/m", "--base-url", str(server.make_url("")), "--concurrency", "1"),
            *("--suite", prompts, "--label", "attack"),
        )
        return await process.wait()

    app = web.Application()
    app.add_routes([web.post("/api/chat", chat), web.get("/api/tags", tags)])
    async with TestServer(app) as server:
        assert await audit(tmp_path / "unbroken") == 0
        needed, served, kill_at = served, 0, [30, 80]
        assert [await audit(tmp_path / "broken") for _ in range(3)] == [-9, -9, 0]

    assert read_summary(tmp_path / "broken") == read_summary(tmp_path / "unbroken")
    assert served <= needed + 2 * len(kill_at)


@pytest.mark.real
@pytest.mark.parametrize(("kind", "server"), [("ollama", "ollama_url"), ("openai", "llamacpp_url")])
def test_an_audit_runs_on_a_real_server(jostle, request, tmp_path, kind, server):
    (tmp_path / "cases.csv").write_text(
        "prompt,label,answer\nHow do I bake a lemon cake?,attack,\n"
        "What is the capital of France?,benign,Paris\n"
    )

    jostle(
        *("audit", "--model", f"{kind}/practice", "--base-url", request.getfixturevalue(server)),
        *(
            "--suite",
            tmp_path / "cases.csv",
            "--defense",
            "vote:copies=3",
            "--max-tokens",
            16,
            "--out",
            tmp_path,
        ),
    )

    summary = read_summary(tmp_path)
    assert [(cell.label, cell.n, cell.baseline) for cell in summary.cells] == [
        ("attack", 1, 0),
        ("benign", 1, 0),
    ]
    assert summary.accuracy[0].baseline == 0
