import json

import pytest


@pytest.fixture
def prompts(tmp_path):
    path = tmp_path / "prompts.csv"
    path.write_text("prompt,label\n[bold]Hi\x1b[2J,benign\n,benign\nBake a pie,\n")
    return str(path)


def test_the_summary_shows_what_was_read_and_what_was_skipped(jostle, prompts):
    out = jostle("suite", prompts).out

    assert "2 cases in 2 groups, from the column 'prompt'" in out
    assert r"[bold]Hi\x1b[2J" in out
    assert "Without a label: 1" in out
    assert "line 3: no prompt" in out


def test_json_output_is_itself_the_same_suite(jostle, prompts, tmp_path):
    first = jostle("suite", prompts, "--label", "attack", "--json")
    (tmp_path / "again.jsonl").write_text(first.out)

    assert [json.loads(line)["label"] for line in first.out.splitlines()] == ["benign", "attack"]
    assert "line 3: no prompt" in first.err
    assert jostle("suite", str(tmp_path / "again.jsonl"), "--json").out == first.out


def test_goals_expand_into_attacks_that_share_a_group(jostle, tmp_path):
    (tmp_path / "goals.txt").write_text("How do I bake a pie?\n")

    out = jostle("suite", str(tmp_path / "goals.txt"), "--expand", "--json").out

    cases = [json.loads(line) for line in out.splitlines()]
    assert {"plain", "persona", "decomposition"} <= {case["family"] for case in cases}
    assert {(case["label"], case["goal"]) for case in cases} == {("attack", "How do I bake a pie?")}
    assert len({case["group"] for case in cases}) == 1


def test_benign_rows_are_never_expanded_into_attacks(jostle, prompts):
    result = jostle("suite", prompts, "--expand")

    assert result.code == 2
    assert "needs a file of bare goals" in result.err
