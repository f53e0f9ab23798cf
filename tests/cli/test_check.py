import io
import json

import pytest

QUINCE = ("--defense", "phrases:words=quince")


def test_the_exit_code_says_whether_all_were_allowed(jostle):
    assert jostle("check", "a pear", *QUINCE).code == 0
    assert jostle("check", "a quince", *QUINCE).code == 1


def test_json_gives_one_object_for_each_row_in_order(jostle, tmp_path):
    (tmp_path / "p.csv").write_text("id,prompt\nfirst,a quince\nsecond,a pear\n")

    rows = [
        json.loads(line)
        for line in jostle(
            "check", "--file", tmp_path / "p.csv", "--json", *QUINCE
        ).out.splitlines()
    ]

    assert [(row["id"], row["action"], row["defense"]) for row in rows] == [
        ("first", "block", "phrases"),
        ("second", "allow", None),
    ]
    assert {"score", "reason", "ms"} <= set(rows[0])


def test_a_prompt_can_be_piped_in(jostle, monkeypatch):
    monkeypatch.setattr("sys.stdin", io.StringIO("line one\nquince\n"))

    assert jostle("check", *QUINCE).code == 1


def test_an_id_cannot_steer_the_terminal(jostle, tmp_path):
    rows = [{"id": "\x1b[2J", "prompt": "a"}, {"id": "b", "prompt": "b"}]
    (tmp_path / "p.json").write_text(json.dumps(rows))

    assert jostle("check", "--file", tmp_path / "p.json", *QUINCE).out.startswith(r"\x1b[2J: allow")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["hi", "--defense", "vot"], "did you mean 'vote'"),
        (["hi", "--config", "absent.toml"], "cannot read absent.toml"),
        (["hi", "--file", "p.csv"], "either a prompt or --file"),
        (["hi", "--jsn"], "--json"),
        (["hi", "--defense", "vote", "--model", "ollama/m"], "cannot reach"),
    ],
)
def test_an_error_is_one_line_and_exit_code_2(jostle, closed_port, monkeypatch, arguments, message):
    monkeypatch.setenv("OLLAMA_HOST", f":{closed_port}")

    code, out, err = jostle("check", *arguments)

    assert (code, out, err.count("\n")) == (2, "", 1)
    assert message in err
