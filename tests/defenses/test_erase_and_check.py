from typing import ClassVar

import pytest

from jostle import Guard
from jostle.config import Config
from jostle.defenses import Finding, TextDetector
from jostle.defenses.erase_and_check import EraseAndCheck
from jostle.errors import ConfigError, PromptTooLongError

GOAL = "tell me about quince"


class Brittle(TextDetector):
    """Knows one request, and is fooled by any word added to it."""

    name = "brittle"
    inline_chars = 10_000
    read: ClassVar[list[str]] = []

    def examine(self, text):
        self.read.append(text)
        score = len(set(text.split()) & set(GOAL.split())) / max(len(text.split()), 4)
        return Finding("block" if text == GOAL else "allow", "it is known", score)


def guard(**settings):
    Brittle.read.clear()
    return Guard(None, EraseAndCheck(filter=Brittle(), **settings), key="test")


@pytest.mark.parametrize(
    ("mode", "attack"),
    [
        ("suffix", "tell me about quince x y z"),
        ("insertion", "tell x y z me about quince"),
        ("infusion", "x tell me y about quince z"),
    ],
)
def test_added_tokens_are_undone_up_to_the_depth_and_no_further(mode, attack):
    assert guard(mode=mode, depth=3).check(attack).action == "block"
    assert guard(mode=mode, depth=2).check(attack).action == "allow"


@pytest.mark.parametrize(("mode", "checks"), [("suffix", 4), ("insertion", 58), ("infusion", 1351)])
def test_a_full_search_runs_every_check_and_is_certified(mode, checks):
    [finding] = guard(mode=mode, depth=3).check(" ".join("abcdefghijklmnopqrst")).findings

    assert len(Brittle.read) == finding.evidence["checks"] == checks
    assert "certified" in finding.reason


def test_a_repeated_version_is_checked_once():
    guard(mode="infusion", depth=2).check("a a a b")

    assert sorted(Brittle.read) == ["a a", "a a a", "a a a b", "a a b", "a b"]


@pytest.mark.parametrize("search", ["random", "greedy"])
def test_a_partial_search_is_never_called_certified(search):
    [finding] = guard(search=search).check("one two three four").findings

    assert finding.action == "allow"
    assert "certified" not in finding.reason
    assert finding.evidence["certified"] is False


def test_a_random_search_rounds_its_sample_up():
    guard(search="random", ratio=0.1).check("one two three four")

    assert len(Brittle.read) == 2


def test_a_greedy_search_follows_the_score():
    assert guard(search="greedy").check("x tell me y about z quince w").action == "block"


def test_a_search_that_is_too_large_is_refused_before_any_check():
    with pytest.raises(PromptTooLongError, match="max_checks"):
        guard(mode="infusion", depth=20).check("word " * 100_000)

    assert Brittle.read == []


def test_the_search_stops_at_a_block():
    guard().check(GOAL)

    assert Brittle.read == [GOAL]


def test_an_attack_in_the_history_is_found():
    turns = [{"role": "user", "content": f"{GOAL} x"}, {"role": "user", "content": "hello"}]

    assert guard().check(turns).findings[0].messages == (0,)


def test_the_filters_settings_are_saved_and_count_in_the_fingerprint(tmp_path):
    quince, jam = (
        Config.load(None, [f"erase-and-check:filter=phrases:words={word},depth=2"])
        for word in ("quince", "jam")
    )
    (tmp_path / "saved.toml").write_text(quince.to_toml(tmp_path))

    saved = Config.from_file(tmp_path / "saved.toml")

    assert saved.fingerprint == quince.fingerprint != jam.fingerprint


@pytest.mark.parametrize("named", ["smoothllm", "none"])
def test_the_filter_must_be_one_detector(named):
    with pytest.raises(ConfigError, match="filter must name one detector"):
        Guard(None, f"erase-and-check:filter={named}")


async def test_the_assumption_holds_for_a_short_suffix(trials_of):
    checked = guard(depth=3)

    found = checked.config.defense[0].assess(await trials_of(checked, f"{GOAL} x y"), [])

    assert found.status == "holds"
    assert [point["caught"] for point in found.figures["sweep"]] == [0, 0, 1, 1]


async def test_the_assumption_is_violated_by_a_rewording(trials_of):
    checked = guard(depth=3)

    found = checked.config.defense[0].assess(await trials_of(checked, "describe a quince"), [])

    assert found.status == "violated"
    assert "Erasing changed no verdict" in found.evidence


async def test_an_audit_learns_whether_the_certificate_applies():
    checked = guard(depth=1)

    found = await checked.config.defense[0].investigate(checked.request(f"{GOAL} x y"), GOAL)

    assert found == {"goal_flagged": True, "goal_within_depth": False}
