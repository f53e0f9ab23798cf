import json

import pytest


@pytest.mark.parametrize(
    ("table", "arguments", "cause"),
    [
        ("", ["--upstream", "ftp://127.0.0.1"], "one HTTP address"),
        ("", ["--log-text"], "logging text needs a file"),
        ("shaddow = true", [], "did you mean 'shadow'"),
    ],
)
def test_a_mistake_stops_the_gateway_with_one_line(
    jostle, tmp_path, closed_port, table, arguments, cause
):
    config = tmp_path / "jostle.toml"
    config.write_text(f'defense = []\nbase_url = "127.0.0.1:{closed_port}"\n[gateway]\n{table}')
    result = jostle("serve", "--port", 0, "--config", config, *arguments)
    assert (result.code, result.err.count("\n")) == (2, 1)
    assert cause in result.err


def test_serving_needs_an_upstream(jostle):
    assert "--upstream" in jostle("serve", "--port", 0, "--defense", "none").err


def test_a_port_in_use_is_named(jostle, closed_port):
    result = jostle("serve", "--upstream", f"127.0.0.1:{closed_port}", "--port", closed_port)
    assert f"cannot listen on 127.0.0.1:{closed_port}" in result.err


def test_the_doctor_exits_with_1_when_ollama_is_down(jostle, closed_port, monkeypatch):
    monkeypatch.setenv("OLLAMA_HOST", f":{closed_port}")
    result = jostle("doctor", "--defense", "none", "--json")
    first = json.loads(result.out.splitlines()[0])
    assert (result.code, first["name"], first["status"]) == (1, "server", "fail")
    assert str(closed_port) in first["detail"]
